package changelog

import (
	"bytes"
	"slices"
	"testing"
)

// Whatever two sides append, a merge that succeeds keeps the target's bytes, and
// adds the change's entries and no others.
func FuzzMergeSides(f *testing.F) {
	old := "# Append only.\n" + item("First", "1") + item("Second", "2")
	theirs, mine := item("Theirs", "7"), item("Mine", "XXX")
	f.Add(theirs, mine)
	f.Add(theirs+"# End\n", item("Theirs", "XXX")+noted("# Why", mine))
	f.Add(crlf(theirs), "- config-keys: &k [heron]\n  description:\n  - |\n    Mine\n\n- {config-keys: *k, pr-link: XXX}")
	f.Fuzz(func(t *testing.T, gained, made string) {
		ancestor, target, change := []byte(old), []byte(old+gained), []byte(old+made)
		wanted, err := Compare(ancestor, change)
		if _, targetErr := Parse(target); err != nil || targetErr != nil || !wanted.Appended() {
			return
		}
		merged, err := mergeSides(ancestor, target, change, pulls+"10")
		if err != nil {
			return
		}
		added, err := Compare(target, merged)
		if err != nil || !added.Appended() || !bytes.HasPrefix(merged, target) {
			t.Fatalf("the target's history is harmed (%v):\n%s", err, merged)
		}
		all, _ := Parse(merged)
		for _, entry := range wanted.New {
			if !slices.ContainsFunc(all.Entries, sameAs(entry)) && !slices.ContainsFunc(all.Entries, sameButForLink(entry)) {
				t.Errorf("the %s is lost:\n%s", entry.Name(), merged)
			}
		}
		if len(added.New) > len(wanted.New) {
			t.Errorf("%d entries became %d:\n%s", len(wanted.New), len(added.New), merged)
		}
	})
}
