package approval

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

type files = map[string]string

// version lays base over the example, and head over that.
func version(t *testing.T, base, head files) Version {
	t.Helper()
	before := example.Files()
	maps.Copy(before, base)
	after := maps.Clone(before)
	maps.Copy(after, head)
	v := Version{Base: example.Commit("base", before), Head: example.Commit("head", after)}
	var err error
	if v.Report, err = review.Run(t.Context(), review.Input{Base: v.Base, Head: v.Head, Settings: config.Default(), PR: 8}); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEdits(t *testing.T) {
	const log, notes = example.Changelog, "notes.md"
	history, linked := example.Files()[log], example.Entry(8, "Measure again", example.SingleNode)
	entry, other := strings.Replace(linked, "pull/8", "pull/XXX", 1), example.Entry(5, "Another change", example.MultiNode)
	lines := func(first, last string) string { return first + "\nb\nc\nd\n" + last + "\n" }
	approved := version(t, files{notes: lines("a", "e")}, files{notes: lines("ours", "e"), log: history + entry})

	for name, test := range map[string]struct {
		base, head files
		want       []string
	}{
		"nothing":                      {},
		"a sync of another file":       {base: files{"new.md": "text\n"}},
		"a sync of the same file":      {base: files{notes: lines("a", "theirs")}, head: files{notes: lines("ours", "theirs")}},
		"a sync of the changelog":      {base: files{log: history + other}, head: files{log: history + other + linked}},
		"the link":                     {head: files{log: history + linked}},
		"a sync that undoes main's":    {base: files{notes: lines("a", "theirs")}, want: []string{notes}},
		"a resolved conflict":          {base: files{notes: lines("theirs", "e")}, want: []string{notes}},
		"a sync that drops an entry":   {base: files{log: history + other}, want: []string{log}},
		"another pull request's link":  {head: files{log: history + strings.Replace(entry, "XXX", "9", 1)}, want: []string{log}},
		"an old entry's link":          {head: files{log: strings.Replace(history, "/pull/", "/pull/99", 1) + entry}, want: []string{log}},
		"other words":                  {head: files{log: history + strings.Replace(entry, "again", "twice", 1)}, want: []string{log}},
		"a comment in the changelog":   {head: files{log: history + entry + "# A remark.\n"}, want: []string{log}},
		"a new file":                   {head: files{"new.md": "text\n"}, want: []string{"new.md"}},
		"an approved edit, taken back": {head: files{notes: lines("a", "e")}, want: []string{notes}},
	} {
		base, head := files{notes: lines("a", "e")}, files{notes: lines("ours", "e"), log: history + entry}
		maps.Copy(base, test.base)
		maps.Copy(head, test.head)
		got, err := Edits(t.Context(), approved, version(t, base, head), "https://github.example/example/benchmarks/pull/8")
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, test.want)
		}
	}
}

func TestASyncThatBringsManyLinesIsNoEdit(t *testing.T) {
	notes := func(theirs int, ours string) files {
		added := strings.Repeat("theirs\n", theirs)
		return files{"notes.md": added + "a\nb\n" + ours + "\nd\ne\n" + added}
	}
	approved := version(t, notes(0, "c"), notes(0, "ours"))
	for ours, want := range map[string]int{"ours": 0, "more": 1} {
		got, err := Edits(t.Context(), approved, version(t, notes(200, "c"), notes(200, ours)), "")
		if err != nil || len(got) != want {
			t.Errorf("%s: got %v, %v", ours, got, err)
		}
	}
}
