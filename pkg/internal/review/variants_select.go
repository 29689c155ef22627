package review

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var indexedSelector = lazy.Regexp(`^(.*)\[(\d+)\]$`)

func isOverride(key string) bool {
	return strings.HasPrefix(strings.TrimPrefix(key, "zip_"), "override")
}

// selects reports whether a selector, less its index, names a top-level key.
func selects(pattern, key string) bool {
	return pattern == key || isOverride(key) && (pattern == "" || matrix.Fits(pattern, key))
}

// selectVariants lays each selected override over the file's base.
func selectVariants(root *yamlx.Node, selector string) []*variant {
	base := root.Get("base")
	switch {
	case !root.Is(yamlx.Map):
		return nil
	case selector == "" && base == nil:
		return []*variant{{own: root}}
	case selector == "" && !slices.ContainsFunc(root.Pairs, func(p yamlx.Pair) bool { return isOverride(p.Key) }):
		selector = "base"
	}
	index := -1
	if match := indexedSelector().FindStringSubmatch(selector); match != nil {
		selector = match[1]
		index, _ = strconv.Atoi(match[2]) // too large a number becomes one that no list has
	}
	var variants []*variant
	for _, pair := range root.Pairs {
		isZip := strings.HasPrefix(pair.Key, "zip_")
		isSetting := !isOverride(pair.Key) && !pair.Value.Is(yamlx.Map)
		if !selects(selector, pair.Key) || isSetting || !isZip && index >= 0 {
			continue
		}
		if !isZip {
			variants = append(variants, &variant{name: pair.Key, line: pair.Line, own: layOver(base, pair.Value)})
			continue
		}
		for i := range zipLength(pair.Value) {
			if index < 0 || i == index {
				variants = append(variants, &variant{name: pair.Key + "[" + strconv.Itoa(i) + "]", line: pair.Line, own: layOver(base, zipItem(pair.Value, i))})
			}
		}
	}
	return variants
}

func layOver(base, over *yamlx.Node) *yamlx.Node {
	if over.Is(yamlx.Null) {
		return base
	}
	if !base.Is(yamlx.Map) || !over.Is(yamlx.Map) {
		return over
	}
	merged := &yamlx.Node{Kind: yamlx.Map, Line: over.Line, Pairs: slices.Clone(base.Pairs)}
	places := make(map[string]int, len(base.Pairs))
	for at, pair := range base.Pairs {
		places[pair.Key] = at
	}
	for _, pair := range over.Pairs {
		at, inBase := places[pair.Key]
		if !inBase {
			merged.Pairs = append(merged.Pairs, pair)
			continue
		}
		if !pair.Value.Is(yamlx.Null) {
			pair.Value = layOver(merged.Pairs[at].Value, pair.Value)
		}
		merged.Pairs[at] = pair
	}
	return merged
}

// zipLength returns the length of the longest list in an override.
func zipLength(node *yamlx.Node) int {
	length := max(len(node.Elements()), 1)
	for _, pair := range node.Fields() {
		length = max(length, zipLength(pair.Value))
	}
	return length
}

// shortList finds a list in an override that has several items, but fewer than length.
func shortList(node *yamlx.Node, length int) (field yamlx.Pair, found bool) {
	for _, pair := range node.Fields() {
		if items := len(pair.Value.Elements()); items > 1 && items < length {
			return pair, true
		}
		if field, found = shortList(pair.Value, length); found {
			return field, true
		}
	}
	return yamlx.Pair{}, false
}

// zipItem takes one item of each list. A list of one serves every index.
func zipItem(node *yamlx.Node, index int) *yamlx.Node {
	if items := node.Elements(); len(items) > 0 {
		return items[min(index, len(items)-1)]
	}
	if !node.Is(yamlx.Map) {
		return node
	}
	item := &yamlx.Node{Kind: yamlx.Map, Line: node.Line, Pairs: slices.Clone(node.Pairs)}
	for i, pair := range item.Pairs {
		item.Pairs[i].Value = zipItem(pair.Value, index)
	}
	return item
}
