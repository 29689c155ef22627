package workload

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Parse is yamlx.Parse, and also refuses what only PyYAML does, and a key that nobody can mean. Any error is a *yamlx.Error.
func Parse(data []byte) (*yamlx.Document, error) {
	doc, err := yamlx.Parse(data)
	if err != nil {
		return nil, err
	}
	if line := strayTab(data); line > 0 {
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
			return nil, &yamlx.Error{Line: node.Line, Message: fmt.Sprintf("The anchor %s is defined twice, which PyYAML refuses. Rename one.", quote("&"+node.Anchor))}
		case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(safeTags, node.Tag):
			return nil, &yamlx.Error{Line: node.Line, Message: fmt.Sprintf("%s is a YAML tag, and PyYAML does not know it. Remove it, or quote the text.", quote(node.Tag))}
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

// strayTab returns the line of the first tab outside quotes, text blocks and comments, or 0.
// Only in those can a letter stand in for a tab without breaking the file or joining a plain value.
func strayTab(data []byte) int {
	const standIn = "\U0010FFFD"
	tabs := bytes.Count(data, []byte("\t"))
	straysAmong := func(first int) bool {
		nodes, err := nodesOf(bytes.Replace(data, []byte("\t"), []byte(standIn), first))
		return err != nil || slices.ContainsFunc(nodes, func(n *yaml.Node) bool { return n.Style == 0 && strings.Contains(n.Value, standIn) })
	}
	if tabs == 0 || !straysAmong(tabs) {
		return 0
	}
	before, line := sort.Search(tabs, func(i int) bool { return straysAmong(i + 1) }), 0
	for text := range bytes.Lines(data) {
		line++
		before -= bytes.Count(text, []byte("\t"))
		if before < 0 {
			break
		}
	}
	return line
}

// nodesOf lists a document's values as they are written.
func nodesOf(data []byte) ([]*yaml.Node, error) {
	var root yaml.Node
	err := yaml.Unmarshal(data, &root)
	var nodes []*yaml.Node
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		nodes = append(nodes, node)
		for _, child := range node.Content {
			visit(child)
		}
	}
	visit(&root)
	return nodes, err
}
