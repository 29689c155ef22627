package workload

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Parse is yamlx.Parse, and also refuses what only PyYAML does. Any error is a *yamlx.Error.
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
		if before -= bytes.Count(text, []byte("\t")); before < 0 {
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
