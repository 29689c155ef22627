package yamlx

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// anchored is a finished value that aliases may refer to.
type anchored struct {
	node   *Node
	weight int
	height int
}

type builder struct {
	linesBefore int
	anchors     map[*yaml.Node]anchored
	path        []string
	duplicates  []Duplicate
	weight      int // of all that is built, with aliases expanded
	aliased     int // the part of weight that comes from aliases
	deepest     int
	err         *Error
}

func (b *builder) fail(err Error) *Node {
	if b.err == nil {
		b.err = &err
	}
	return nil
}

func (b *builder) build(source *yaml.Node, depth int) *Node {
	if b.err != nil || !b.checkDepth(source, depth) {
		return nil
	}
	if source.Kind == yaml.AliasNode {
		return b.alias(source, depth)
	}
	weightBefore, deepestBefore := b.weight, b.deepest
	b.weight += valueWeight + len(source.Value)
	b.deepest = depth

	node := &Node{Line: b.linesBefore + source.Line, Anchored: source.Anchor != ""}
	switch source.Kind {
	case yaml.SequenceNode:
		node.Kind, node.Items = List, make([]*Node, len(source.Content))
		for i, item := range source.Content {
			node.Items[i] = b.build(item, depth+1)
		}
	case yaml.MappingNode:
		node.Kind, node.Pairs = Map, b.pairs(source, depth+1)
		if depth > 0 && len(node.Pairs) > maxNestedFields {
			b.fail(Error{Line: source.Line, Limit: true, Message: "This mapping is past the limit of 1,000 fields. Remove some."})
		}
	default:
		node.Kind, node.Text = scalarKind(source), source.Value
	}
	if source.Anchor != "" {
		b.anchors[source] = anchored{node, b.weight - weightBefore, b.deepest - depth}
	}
	b.deepest = max(b.deepest, deepestBefore)
	return node
}

// checkDepth records a depth, and reports whether it is within the limit.
func (b *builder) checkDepth(source *yaml.Node, depth int) bool {
	b.deepest = max(b.deepest, depth)
	if depth > maxDepth {
		b.fail(*tooDeep(source.Line))
	}
	return depth <= maxDepth
}

func tooDeep(line int) *Error {
	return &Error{Line: line, Limit: true, Message: fmt.Sprintf("Values are nested past the limit of %d levels. Flatten them.", maxDepth)}
}

func (b *builder) alias(source *yaml.Node, depth int) *Node {
	target, finished := b.anchors[source.Alias]
	if !finished {
		return b.fail(Error{Line: source.Line, Message: "The alias " + Quote("*"+source.Value) + " stands inside the value that it names. Write the value out."})
	}
	b.weight += target.weight
	b.aliased += target.weight
	if b.aliased > maxAliasWeight {
		return b.fail(Error{Line: source.Line, Limit: true, Message: "Aliases expand past the limit of 20 MB. Use fewer aliases of aliases."})
	}
	b.checkDepth(source, depth+target.height)
	return target.node
}

func (b *builder) pairs(source *yaml.Node, depth int) []Pair {
	pairs := make([]Pair, 0, len(source.Content)/2)
	index := make(map[string]int)
	var merged []Pair
	for i := 0; i+1 < len(source.Content) && b.err == nil; i += 2 {
		keyNode := source.Content[i]
		if keyNode.Tag == "!!merge" {
			merged = append(b.merge(source.Content[i+1], depth), merged...)
			continue
		}
		key := b.key(keyNode, depth)
		b.path = append(b.path, key)
		pair := Pair{Key: key, Line: b.linesBefore + keyNode.Line, Value: b.build(source.Content[i+1], depth)}
		b.path = b.path[:len(b.path)-1]
		if at, seen := index[key]; seen {
			same := pair.Value.IsScalar() && pairs[at].Value.IsScalar() && pair.Value.scalar() == pairs[at].Value.scalar()
			b.duplicates = append(b.duplicates, Duplicate{Key: key, Under: joinPath(b.path), Line: pair.Line, FirstLine: pairs[at].Line, SameValue: same})
			pairs[at] = pair
			continue
		}
		index[key] = len(pairs)
		pairs = append(pairs, pair)
	}
	for _, pair := range merged {
		if _, seen := index[pair.Key]; !seen {
			index[pair.Key] = len(pairs)
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (b *builder) key(source *yaml.Node, depth int) string {
	if source.Kind == yaml.ScalarNode && source.Anchor == "" {
		b.weight += len(source.Value)
		return source.Value
	}
	key := b.build(source, depth)
	if !key.IsScalar() {
		b.fail(Error{Line: source.Line, Message: "A list or mapping stands where a key belongs. Remove the doubled brackets, or quote the text."})
	}
	return key.Str()
}

// merge returns the fields that a `<<` key adds. If a key occurs twice, the first counts.
func (b *builder) merge(source *yaml.Node, depth int) []Pair {
	value := b.build(source, depth)
	maps := []*Node{value}
	if value.Is(List) {
		maps = value.Items
	}
	var pairs []Pair
	for _, one := range maps {
		if !one.Is(Map) {
			b.fail(Error{Line: source.Line, Message: "`<<` merges only mappings. Point it at an anchored mapping."})
		}
		pairs = append(pairs, one.Fields()...)
	}
	return pairs
}

func joinPath(keys []string) string {
	return strings.Join(group.Map(keys, func(key string) string { return key[:min(len(key), maxQuoted)] }), ".")
}
