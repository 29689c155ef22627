package official

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func TestConstant(t *testing.T) {
	for name, c := range map[string]struct {
		source, want string
		known        bool
	}{
		"literals": {"export const c = { a: 'x', \"b-c\": [1, -2.50, 0x10, true, null,], /* } */ d: `y`, // \"\n };",
			`{"a":"x","b-c":[1,-2.5,16,true,null],"d":"y"}`, true},
		"escapes":     {`const c = {a: 'it\'s \"\u00e9\"\t\d\\', b: "x\` + "\n" + `y"}`, `{"a":"it's \"é\"\td\\","b":"xy"}`, true},
		"a key twice": {`const c = {a: 1, a: 2}`, `{"a":2}`, true},
		"nonLiteral": {"const c = {a: (s) => { return `${s.x ? `}` : 1}` }, b: f(), c: N, d: 'x' + 1, e: `${N}`, f: [...L], g: 1}",
			`{"a":null,"b":null,"c":null,"d":null,"e":null,"f":[null],"g":1}`, false},
		"a pattern":    {`const c = {a: s => /['}]/.test(s) ? s.n / 2 : 1, b: 2}`, `{"a":null,"b":2}`, false},
		"more keys":    {`const c = {...D, [k]: 1, a: 1}`, `{"...":null,"a":1}`, false},
		"JSX after it": {`export const Page = () => { const c = {a: 1}; return <p>It's {c.a}</p>; };`, `{"a":1}`, true},
		"look-alikes":  {"// const c = {a: 1}\nconst t = 'const c = {a: 2}', cc = {a: 3};\nconst c = {a: 4}", `{"a":4}`, true},
		"no such name": {`const d = {a: 1}`, `null`, true},
	} {
		node, err := parseConstant([]byte(c.source), "c")
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if got, _ := node.MarshalJSON(); string(got) != c.want || isLiteral(node) != c.known {
			t.Errorf("%s: got %s, known %v", name, got, isLiteral(node))
		}
	}
}

func TestConstantRefuses(t *testing.T) {
	var names strings.Builder
	for i := range maxNames + 1 {
		fmt.Fprintf(&names, "n%d,", i)
	}
	for source, want := range map[string]string{
		"{a: [1}":                         "does not end",
		"{a: 'x}":                         "does not end",
		"{a: 1 2}":                        "is not JavaScript",
		"{a: " + strings.Repeat("[", 100): "64 levels",
		"{a: [" + names.String() + "]}":   "2,000 names",
		"{a: " + strings.Repeat("!", 9000) + "1}": "is not JavaScript",
		"{}" + strings.Repeat(" ", maxBytes):      "1 MiB",
	} {
		_, err := parseConstant([]byte("const c = "+source), "c")
		if fault, is := errors.AsType[*yamlx.Error](err); !is || !strings.Contains(fault.Message, want) {
			t.Errorf("%.20s: got %v, want %q", source, err, want)
		}
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"\nconst c = {\n  a: “x”,\n}":    "line 3: The value of `c` does not end. It has curly quotes",
		"\nconst c = {\n  a: 1\n  b: 2}": "line 4: The value of `c` is not JavaScript.",
		"\xff\xfec\x00o\x00":             "line 1: The file is saved as UTF-16.",
	} {
		if _, err := parseConstant([]byte(source), "c"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzConstant(f *testing.F) {
	f.Add("export const c = { a: 'x\\n', \"b\": [1, -2.5, , null, ...L], [k]: `y${1}`, f() { return /}/ }, g: (s) => s / 2, h };\n<p/>")
	f.Add("\ufeff/* c */ const t = `${{}}`;\r\nconst c = {\r\n\t'a\\u00e9\\\n': [0x1F, 1_000, 1e400, 2n, true], b: {c: “d”} }")
	f.Fuzz(func(t *testing.T, source string) {
		node, err := parseConstant([]byte(source), "c")
		if _, isFault := errors.AsType[*yamlx.Error](err); err != nil && (!isFault || node != nil) {
			t.Errorf("got %v and %v", node, err)
		}
		if _, err := node.MarshalJSON(); err != nil {
			t.Error(err)
		}
	})
}
