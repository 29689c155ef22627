package workload

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Parse is yamlx.Parse, but also rejects what PyYAML rejects, and keys with pasted characters. Any error is a *yamlx.Error.
func Parse(data []byte) (*yamlx.Document, error) {
	doc, err := yamlx.Parse(data)
	if err != nil {
		return nil, err
	}
	if line := firstBadTab(data); line > 0 {
		return nil, &yamlx.Error{Line: line, Message: "This line has a tab outside quotes, which PyYAML refuses. Use spaces."}
	}
	anchors := map[string]bool{}
	nodes, _ := nodesOf(data) // it has just been parsed
	for _, node := range nodes {
		if key := pastedKey(node); key != nil {
			return nil, &yamlx.Error{Line: key.Line, Message: quote(key.Value) + " is not the key that it looks like." + pasted.Hint(key.Value)}
		}
		switch {
		case anchors[node.Anchor]:
			return nil, &yamlx.Error{Line: node.Line, Message: "The anchor " + quote("&"+node.Anchor) + " is defined twice, which PyYAML refuses. Rename one."}
		case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(safeTags, node.Tag):
			return nil, &yamlx.Error{Line: node.Line, Message: quote(node.Tag) + " is a YAML tag, and PyYAML does not know it. Remove it, or quote the text."}
		case node.Anchor != "":
			anchors[node.Anchor] = true
		}
	}
	return doc, nil
}

// pastedKey returns the first of a mapping's keys that has curly quotes or odd spaces, or nil.
// A line that is indented with such spaces parses, as a key of the top level.
func pastedKey(node *yaml.Node) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; pasted.Hint(key.Value) != "" {
			return key
		}
	}
	return nil
}

var safeTags = strings.Fields("!!null !!bool !!int !!float !!str !!seq !!map !!merge !!binary !!timestamp !!set !!omap !!pairs")

// firstBadTab returns the line of the first tab outside quotes, text blocks and comments, or 0.
// It replaces tabs by a rare letter and parses again. A bad tab then breaks the file, or shows up in an unquoted value.
func firstBadTab(data []byte) int {
	const letter = "\U0010FFFD"
	lines := bytes.SplitAfter(data, []byte("\n"))
	hasBadTabUpTo := func(line int) bool {
		replaced := bytes.ReplaceAll(bytes.Join(lines[:line], nil), []byte("\t"), []byte(letter))
		nodes, err := nodesOf(append(replaced, bytes.Join(lines[line:], nil)...))
		return err != nil || slices.ContainsFunc(nodes, func(n *yaml.Node) bool { return n.Style == 0 && strings.Contains(n.Value, letter) })
	}
	if !bytes.Contains(data, []byte("\t")) || !hasBadTabUpTo(len(lines)) {
		return 0
	}
	return sort.Search(len(lines), hasBadTabUpTo)
}

// nodesOf lists a document's values as they are written.
func nodesOf(data []byte) ([]*yaml.Node, error) {
	var root yaml.Node
	err := yaml.Unmarshal(data, &root)
	return flatten(&root), err
}

func flatten(node *yaml.Node) []*yaml.Node {
	return append([]*yaml.Node{node}, group.FlatMap(node.Content, flatten)...)
}
