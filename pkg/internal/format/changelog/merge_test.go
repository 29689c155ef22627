package changelog

import (
	"fmt"
	"strings"
	"testing"
)

const pulls = "https://github.example/example/benchmarks/pull/"

// item is an entry as it is appended, after an empty line.
func item(words, pull string) string {
	return fmt.Sprintf("\n- config-keys:\n    - heron\n  description:\n    - %q\n  pr-link: %s%s\n", words, pulls, pull)
}

func noted(comment, item string) string { return "\n" + comment + item }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestMergeSides(t *testing.T) {
	first := "# Append only.\n" + item("First, see #12", "1")
	old := first + item("Second", "2")
	theirs, mine, filled := item("Theirs", "7"), item("Mine", "XXX"), item("Mine", "10")
	unlinked, _, _ := strings.Cut(mine, "  pr-link")
	for _, c := range []struct{ name, ancestor, target, change, want, refusal string }{
		{name: "both append", target: old + theirs, change: old + mine, want: old + theirs + filled},
		{name: "only the change", target: old, change: old + "\n\n" + mine, want: old + "\n\n" + filled},
		{name: "only the change, which edits", target: old, change: first + mine, want: first + filled},
		{name: "only the target", target: old + mine, change: old, want: old + mine},
		{name: "no link", target: old + theirs, change: old + unlinked, want: old + theirs + filled},
		{name: "another's link", target: old + theirs, change: old + item("Mine", "9"), want: old + theirs + item("Mine", "9")},
		{name: "misplaced", target: old + theirs, change: first + mine + item("Second", "2"), want: old + theirs + filled},
		{name: "twins with links", target: old + item("Mine", "7"), change: old + filled, want: old + item("Mine", "7") + filled},
		{name: "twin with a link", target: old + item("Mine", "7"), change: old + mine, want: old + item("Mine", "7") + filled},
		{name: "twins without links", target: old + mine, change: old + mine, want: old + mine + filled},
		{name: "twin of an old entry", target: old + theirs, change: old + item("Second", "XXX"), want: old + theirs + item("Second", "10")},
		{name: "squashed parent", target: old + theirs, change: old + theirs + mine, want: old + theirs + filled},
		{name: "squashed parent, filled in", target: old + item("Other", "6") + theirs, change: old + item("Theirs", "XXX") + mine,
			want: old + item("Other", "6") + theirs + filled},
		{name: "merged parent, filled in", ancestor: old + item("Theirs", "XXX"), target: old + theirs, change: old + item("Theirs", "XXX") + mine,
			want: old + theirs + filled},
		{name: "the target corrects", target: first + item("Second", "3"), change: old + mine, want: first + item("Second", "3") + filled},
		{name: "the target reverts", target: first, change: old + mine, want: first + filled},
		{name: "the change corrects", target: old + theirs, change: first + item("Second", "3") + mine, want: first + item("Second", "3") + theirs + filled},
		{name: "a correction and a copy of an old entry", ancestor: old + mine, target: old + mine + theirs, change: first + item("Second", "3") + mine +
			item("More", "10") + mine, want: first + item("Second", "3") + mine + theirs + item("More", "10") + filled},
		{name: "both revert", target: first + theirs, change: first + mine, want: first + theirs + filled},
		{name: "comments", target: old + theirs, change: old + noted("# Append only.\n", mine) + "# Append\n",
			want: old + theirs + noted("# Append only.\n", filled) + "# Append\n"},
		{name: "an old last comment", ancestor: old + "# End\n", target: old + "# End\n" + theirs, change: old + "# End\n" + mine,
			want: old + "# End\n" + theirs + filled},
		{name: "CRLF and a BOM", ancestor: "\ufeff" + crlf(old), target: "\ufeff" + crlf(old+theirs), change: "\ufeff" + crlf(old) + mine,
			want: "\ufeff" + crlf(old+theirs+filled)},
		{name: "no final newlines", ancestor: strings.TrimSpace(old), target: strings.TrimSpace(old + theirs), change: strings.TrimSpace(old + mine),
			want: old + theirs + filled},

		{name: "an edit", target: old + theirs, change: first + item("Reworded", "2"), refusal: "(PR 2) is edited"},
		{name: "a deletion", target: old + theirs, change: first, refusal: "(PR 2) is deleted"},
		{name: "a comment in the history", target: old + theirs, change: first + noted("# Append", item("Second", "2")), refusal: "`# Append` is new"},
		{name: "a removed comment", target: old + theirs, change: strings.TrimPrefix(old, "# Append only.\n"), refusal: "`# Append only.` is removed"},
		{name: "two corrections", target: first + item("Second", "3"), change: first + item("Second", "4"), refusal: "changed that entry too"},
		{name: "a correction of a reverted entry", target: first + theirs, change: first + item("Second", "4"), refusal: "changed that entry too"},
		{name: "a correction of one of two equal entries", ancestor: old + mine + mine, target: old + mine + mine + theirs,
			change: old + item("Mine", "3") + mine, refusal: "has it twice"},
		{name: "a filled-in or a new entry", ancestor: old + mine, target: old + mine + theirs, change: first + item("Mine", "3") + item("Second", "2") + mine,
			refusal: "either may be the old one"},
		{name: "an old entry taken over", target: old + theirs, change: first + item("Second", "10"), refusal: "in the old one's place"},
		{name: "a reworded parent", target: old + theirs, change: old + item("Draft", "7") + mine, refusal: "another version"},
		{name: "a parent or a twin", target: old + mine + theirs, change: old + mine + item("More", "XXX"), refusal: "no link tells"},
		{name: "a comment on the parent", target: old + theirs, change: old + noted("# Why", theirs) + mine, refusal: "without the comment `# Why`"},
		{name: "a broken target", target: old + "- [", change: old + mine, refusal: "target branch's changelog does not parse"},
		{name: "a link that cannot be added", target: old + theirs, change: old + "- {description: [Mine]}\n", refusal: "cannot be changed safely"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.ancestor == "" {
				c.ancestor = old
			}
			got, err := mergeSides([]byte(c.ancestor), []byte(c.target), []byte(c.change), pulls+"10")
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Fatalf("got %v, want a refusal with %q:\n%s", err, c.refusal, got)
				}
				return
			}
			if err != nil || string(got) != c.want {
				t.Fatalf("got %v:\n%s\nwant:\n%s", err, got, c.want)
			}
			ancestors := []string{c.target, c.ancestor}
			if c.change == c.ancestor {
				ancestors = ancestors[:1] // two equal sides with a placeholder are twins
			}
			for _, ancestor := range ancestors {
				if again, err := mergeSides([]byte(ancestor), []byte(c.target), got, pulls+"10"); err != nil || string(again) != c.want {
					t.Errorf("merged again, got %v:\n%s", err, again)
				}
			}
		})
	}
}

func BenchmarkMergeSides(b *testing.B) {
	var history strings.Builder
	for i := 1; history.Len() < 300<<10; i++ {
		history.WriteString(item(fmt.Sprint("Change ", i), fmt.Sprint(i)))
	}
	old := history.String()
	for name, change := range map[string]string{"appended": old, "corrected": strings.Replace(old, "pull/1\n", "pull/2\n", 1)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := mergeSides([]byte(old), []byte(old+item("Theirs", "9998")), []byte(change+item("Mine", "XXX")), pulls+"9999"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func mergeSides(ancestor, target, change []byte, link string) ([]byte, error) {
	return Sides{Ancestor: ancestor, Target: target, Change: change, Link: link}.Merge()
}
