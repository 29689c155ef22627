package changelog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
)

// entry is five lines, the last one blank.
func entry(key string, pr any) string {
	return fmt.Sprintf("- config-keys: [%s]\n  description:\n    - about %s\n  pr-link: https://host/o/r/pull/%v\n\n", key, key, pr)
}

func outline(c *changelog.Change) string {
	var parts []string
	for _, e := range c.New {
		parts = append(parts, fmt.Sprintf("new %s@%d", e.Keys()[0].Text, e.Line))
	}
	for _, e := range c.Misplaced {
		parts = append(parts, "misplaced "+e.Keys()[0].Text)
	}
	for _, r := range c.Rewrites {
		parts = append(parts, fmt.Sprintf("%s %s@%d", r.Kind, r.Base.Keys()[0].Text, r.Line))
	}
	for _, p := range c.Relinked {
		parts = append(parts, "relinked "+p.Base.Keys()[0].Text)
	}
	if c.ReformattedAt > 0 {
		parts = append(parts, fmt.Sprint("reformatted@", c.ReformattedAt))
	}
	return strings.Join(parts, ", ")
}

func TestCompare(t *testing.T) {
	a, b, c, n := entry("a", 1), entry("b", "XXX"), entry("c", 3), entry("n", 9)
	abc := a + b + c
	for _, test := range []struct{ name, base, head, want string }{
		{"untouched", abc, abc, ""},
		{"appended", abc, abc + n, "new n@16"},
		{"first entry", "", n, "new n@1"},
		{"copy of the last", abc, abc + c, "new c@16"},
		{"copy with a new link", abc, abc + entry("c", 9), "new c@16"},
		{"copy before its original", abc, a + b + entry("c", 9) + c, "new c@11, misplaced c"},
		{"inserted", abc, a + n + b + c, "new n@6, misplaced n"},
		{"deleted", abc, a + c + n, "new n@11, deleted b@6"},
		{"overwritten", abc, a + b + n, "new n@11, deleted c@11"},
		{"moved", abc, b + c + a, "moved a@11"},
		{"reworded", abc, a + b + strings.Replace(c, "about", "on", 1), "edited c@13"},
		{"reworded under a placeholder", abc, a + strings.Replace(b, "about", "on", 1) + c, "edited b@8"},
		{"given another key", abc, strings.Replace(a, "[a]", "[a, z]", 1) + b + c, "edited a@1"},
		{"lines added to the last", abc, abc + "  evals-only: true\n", "edited c@16"},
		{"link removed", a, strings.Split(a, "  pr-link")[0], "edited a@1"},
		{"link corrected", abc, a + entry("b", 2) + c + n, "new n@16, relinked b"},
		{"link corrected and reformatted", abc, a + entry("b", 2) + strings.Replace(c, "[c]", "['c']", 1), "relinked b, reformatted@11"},
		{"trailing blank line dropped", abc, abc[:len(abc)-1] + n, "new n@15, reformatted@15"},
		{"line ends", abc, strings.ReplaceAll(abc, "\n", "\r\n"), "reformatted@1"},
		{"final newline supplied", strings.TrimSpace(a), strings.TrimSpace(a) + "\n" + n, "new n@5"},
		{"anchor from the history", "- &x {config-keys: [a]}\n", "- &x {config-keys: [a]}\n- {<<: *x, pr-link: XXX}\n", "new a@2"},
		{"base repaired", a + "  " + c, a + c + n, "new n@11"},
	} {
		change, err := changelog.Compare([]byte(test.base), []byte(test.head))
		if err != nil {
			t.Errorf("%s: %v", test.name, err)
		} else if got := outline(change); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestAnAppendedTailMustParseAsPartOfTheFile(t *testing.T) {
	base := entry("a", 1)
	for _, tail := range []string{"  " + entry("n", 2), "---\n" + entry("n", 2), "- config-keys: [\n", "key: value\n"} {
		if _, err := changelog.Compare([]byte(base), []byte(base+tail)); err == nil || !strings.Contains(err.Error(), "line 6") {
			t.Errorf("%q: got %v, want an error at line 6", tail, err)
		}
	}
}

func TestEntryProblems(t *testing.T) {
	const sound = "config-keys: [a], description: [b], pr-link: XXX"
	for fields, want := range map[string]string{
		sound + ", scenario-type: [x], all-evals: yes, evals-only: true, novel: 1": "",
		"config-keys: [a], description: [b]":                                       "no `pr-link`",
		"config-keys: [], description: [b], pr-link: XXX":                          "`config-keys` is empty",
		"config-keys: [a], description: b, pr-link: XXX":                           "Make it a list",
		"config-keys: [a], description: [{Image: x}], pr-link: XXX":                "double quotes",
		"config-keys: [a], description: [' '], pr-link: XXX":                       "is empty",
		"config-keys: [a], description: [b], pr-link: 12":                          "`pr-link` is `12`",
		sound + ", scenario-type: [a，b]":                                           "full-width comma",
		sound + ", append-only: maybe":                                             "`true` or `false`",
		sound + ", eval-min-prefill-ep: 0":                                         "positive integer",
		sound + ", no-evals: true, eval-min-prefill-ep: 2":                         "exclude each other",
	} {
		file, err := changelog.Parse([]byte("- {" + fields + "}"))
		if err != nil {
			t.Fatal(err)
		}
		problems := file.Entries[0].Problems()
		if want == "" && len(problems) > 0 || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, want)) {
			t.Errorf("%s: got %v, want %q", fields, problems, want)
		}
	}
}

func TestAnEntryMovesToAFileHoweverTheListEnds(t *testing.T) {
	const want = "config-keys: [n]\ndescription:\n  - about n\n"
	for _, end := range []string{"", "\n", "\n\n"} {
		base := []byte(strings.TrimSpace(entry("a", 1)) + end)
		if got, err := changelog.ToEntryFile(base, changelog.Append(base, entry("n", 9))); string(got) != want {
			t.Errorf("after %q: got %q, %v", end, got, err)
		}
	}
}
