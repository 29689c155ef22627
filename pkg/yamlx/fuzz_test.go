package yamlx

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// dump writes all that a parse tells, lines included.
func dump(doc *Document, err error) string {
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	var walk func(*Node)
	walk = func(n *Node) {
		if n == nil {
			return
		}
		fmt.Fprintf(&out, "(%d %d %q %t", n.Kind, n.Line, n.Text, n.Anchored)
		for _, item := range n.Items {
			walk(item)
		}
		for _, pair := range n.Pairs {
			fmt.Fprintf(&out, " %q %d", pair.Key, pair.Line)
			walk(pair.Value)
		}
		out.WriteString(")")
	}
	walk(doc.Root)
	return fmt.Sprint(out.String(), doc.Duplicates)
}

// Parsing by sections must never show, whatever the parser has seen before.
func FuzzSections(f *testing.F) {
	padding := " # " + strings.Repeat("x", 120) + "\n"
	for _, text := range []string{
		"a:\n  b: [1, 2]\n  b: 3\nc: {d: yes}\n", "---\n# first\na: |+\n  text\n\n# next\nb:\n- 1\n", "a: \"one\nb: two\"\nc: 1\n", "a: [1,\nb]\nc: 1\n",
		"a: &x {k: 1}\nb:\n  <<: *x\n", "a: 1\nb: 2\na: 3\n", "a: 1\r\nb:\r\nc: 2\r\n", "a: 1\n...\nb: 2\n", "a:\nb\n", "a: 1\n\"b\": 2\nc: 3\n", "a: >\nb: 1\n",
	} {
		f.Add(text + padding)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parser Parser
		for _, version := range []string{text, "first: 1" + padding + "\n" + text, text} {
			doc, err := Parse([]byte(version))
			if fault, ours := errors.AsType[*Error](err); err != nil && (!ours || fault.Line < 1) {
				t.Fatalf("%q fails with %#v", version, err)
			}
			if whole, cut := dump(doc, err), dump(parser.Parse([]byte(version))); whole != cut {
				t.Fatalf("%q\nwhole: %s\nby sections: %s", version, whole, cut)
			}
		}
	})
}
