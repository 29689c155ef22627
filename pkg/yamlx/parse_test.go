package yamlx_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func TestValuesAreReadAsYAML11(t *testing.T) {
	for source, want := range map[string]string{
		`[yes, No, on, OFF, True, y, "yes", !!str no]`:       `[true,false,true,false,true,"y","yes","no"]`,
		`[2_047_536, 0x10, 010, -3, 0o7, 1e3, 0.80, 1.0e+2]`: `[2047536,16,8,-3,"0o7","1e3",0.8,100]`,
		`{a: ~, b: null, c: , d: "", e: 2026-01-02}`:         `{"a":null,"b":null,"c":null,"d":"","e":"2026-01-02"}`,
		"a: 1\nb: 2\na: 3": `{"a":3,"b":2}`,
		"on: push":         `{"on":"push"}`,
		"\ufeff---\r\na: [1, 2,]\r\nb: 并发\r\n":                         `{"a":[1,2],"b":"并发"}`,
		"- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {<<: [*x, *y], a: 3}": `[{"a":1,"b":1},{"b":2,"c":2},{"a":3,"b":1,"c":2}]`,
		"# only a comment": `null`,
	} {
		doc, err := yamlx.Parse([]byte(source))
		if err != nil {
			t.Fatalf("%q: %v", source, err)
		}
		if got, _ := json.Marshal(doc.Root); string(got) != want {
			t.Errorf("%q reads as %s, want %s", source, got, want)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	deep := func(inner string) string { return strings.Repeat("[", 60) + inner + strings.Repeat("]", 60) }
	filler := strings.Repeat("  k: v\n", 40)
	for _, c := range []struct {
		source string
		line   int
		says   string
		limit  bool
	}{
		{source: "a:\n  b: 1\n\tc: 2\n", line: 3, says: "tab"},
		{source: "a:\n- \"增加并发，使用 C:\\path\"\n", line: 2, says: "backslash"},
		{source: "a:\n  b: [4, 8 } # 低，先\n", line: 2, says: "closing bracket"},
		{source: "a:\n  b: 1\n\u00a0\u00a0c: 2\n  d: 3\n", line: 3, says: "indented with a non-breaking"},
		{source: "a: 1\n\ufeffb: 2\n", line: 2, says: "byte order mark"},
		{source: "- a\n-\x00 \x00b\x00\n\x00", line: 2, says: "UTF-16"},
		{source: "```yaml\na: 1\n```\n", line: 1, says: "Markdown fence"},
		{source: "a:\n  b:\u00a01\n  c: 2\n", line: 3, says: "non-breaking space follows"},
		{source: "a:\n  - \"b\"\u00a0\n", line: 2, says: "ends in a non-breaking space"},
		{source: "a:\n  - {tp: 8，ep: 1}\n", line: 2, says: "full-width comma"},
		{source: "- keys: a\n" + filler + "\n  - keys: b\n", line: 43, says: "indented by 2"},
		{source: "a:\n" + filler + "  x: \"open\n" + filler, line: 42, says: "quote"},
		{source: "a: 1\nb: [1, 2\nc: 3\n", line: 2, says: "closing bracket"},
		{source: "a: 1\nb: c: d\n", line: 2, says: "quote the text"},
		{source: "a: 1\nb: *missing\n", line: 2, says: "anchor"},
		{source: "a: 1\n---\nb: 2\n", line: 2, says: "second YAML document"},
		{source: "\xff\xfea\x00:\x00", line: 1, says: "UTF-16"},
		{source: "a: 1\nb: caf\xe9\n", line: 2, says: "UTF-8"},
		{source: "a: 1\nb: \x1b[0m\n", line: 2, says: "U+001B"},
		{source: "a: &x\n  b: *x\n", line: 2, says: "inside the value"},
		{source: "a: {{ b }}\n", line: 1, says: "doubled brackets"},
		{source: aliasBomb(), line: 7, says: "Aliases expand", limit: true},
		{source: "- &a " + deep("") + "\n- " + deep("*a"), line: 2, says: "nested", limit: true},
		{source: strings.Repeat("[", 200) + strings.Repeat("]", 200), line: 1, says: "nested", limit: true},
		{source: strings.Repeat("[", 20_000), line: 1, says: "nested", limit: true},
	} {
		_, err := yamlx.Parse([]byte(c.source))
		fault, ok := errors.AsType[*yamlx.Error](err)
		if !ok || fault.Line != c.line || !strings.Contains(fault.Message, c.says) || fault.Limit != c.limit {
			t.Errorf("%.40q: got %v, want line %d and %q", c.source, err, c.line, c.says)
		}
	}
}

func TestRepeatedKeysAreNotedOnceHoweverOftenTheyAreAliased(t *testing.T) {
	doc, err := yamlx.Parse([]byte("a: &x\n  k: 1\n  k: 2\nb: *x\nc: {<<: *x, k: 3}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if want := (yamlx.Duplicate{Key: "k", Under: "a", Line: 3, FirstLine: 2}); len(doc.Duplicates) != 1 || doc.Duplicates[0] != want {
		t.Errorf("got %+v", doc.Duplicates)
	}
}

func TestQuoteKeepsTextInsideItsBackticks(t *testing.T) {
	if got, want := yamlx.Quote("a`b\n@c\x1b\u202e"), "`a'b @c  `"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
