package yamlx

import (
	"cmp"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// builder turns the library's nodes into Nodes. It stops at the first error.
type builder struct {
	linesBefore int
	anchors     map[*yaml.Node]*Node // the finished values that aliases may refer to
	path        []string
	duplicates  []Duplicate
	aliasWeight int // of all that the aliases so far stand for
	err         *Error
}

func (b *builder) fail(err *Error) { b.err = cmp.Or(b.err, err) }

func (b *builder) build(source *yaml.Node, depth int) *Node {
	if depth > maxDepth {
		b.fail(tooDeep(source.Line))
	}
	if b.err != nil {
		return nil
	}
	if source.Kind == yaml.AliasNode {
		b.checkAlias(source, b.anchors[source.Alias], depth)
		return b.anchors[source.Alias]
	}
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
			b.fail(&Error{Line: source.Line, Limit: true, Message: "This mapping is past the limit of 1,000 fields. Remove some."})
		}
	default:
		node.Kind, node.Text = scalarKind(source), source.Value
	}
	if source.Anchor != "" {
		b.anchors[source] = node
	}
	return node
}

func tooDeep(line int) *Error {
	return &Error{Line: line, Limit: true, Message: fmt.Sprintf("Values are nested past the limit of %d levels. Flatten them.", maxDepth)}
}

// checkAlias counts the value that an alias stands for against the limits, as if it were written out.
func (b *builder) checkAlias(alias *yaml.Node, value *Node, depth int) {
	switch {
	case b.err != nil:
	case value == nil:
		b.fail(Errorf(alias.Line, "The alias %s stands inside the value that it names. Write the value out.", Quote("*"+alias.Value)))
	case depth > maxDepth:
		b.fail(tooDeep(alias.Line))
	case b.aliasWeight+len(value.Text) > maxAliasWeight:
		b.fail(&Error{Line: alias.Line, Limit: true, Message: "Aliases expand past the limit of 20 MB. Use fewer aliases of aliases."})
	default:
		b.aliasWeight += valueWeight + len(value.Text)
		for _, item := range value.Items {
			b.checkAlias(alias, item, depth+1)
		}
		for _, pair := range value.Pairs {
			b.aliasWeight += len(pair.Key)
			b.checkAlias(alias, pair.Value, depth+1)
		}
	}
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
		return source.Value
	}
	key := b.build(source, depth)
	if !key.IsScalar() {
		b.fail(&Error{Line: source.Line, Message: "A list or mapping stands where a key belongs. Remove the doubled brackets, or quote the text."})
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
			b.fail(&Error{Line: source.Line, Message: "`<<` merges only mappings. Point it at an anchored mapping."})
		}
		pairs = append(pairs, one.Fields()...)
	}
	return pairs
}

func joinPath(keys []string) string {
	return strings.Join(group.Map(keys, func(key string) string { return key[:min(len(key), maxQuoted)] }), ".")
}
