package released

import (
	"context"
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// A new sweep key cancels running sweeps, a new finding id repeats an inline
// comment, and a new finding key voids a waiver.
func TestSweepKeysAndFindingIDsAndKeys(t *testing.T) {
	sections := txtar.Parse([]byte(read(t, "testdata/changes.txtar"))).Files
	var heads, lines []string
	for _, section := range sections {
		words := strings.Fields(section.Name)
		if head := words[0] + " " + words[1]; (words[1] == "fails" || words[1] == "passes") && !slices.Contains(heads, head) {
			heads = append(heads, head)
		}
	}
	for _, head := range heads {
		name, _, _ := strings.Cut(head, " ")
		base := edited(t, repository(t), sections, name+" given")
		recipes := commitOf("recipes", edited(t, map[string]string{}, sections, name+" recipes"))
		in := review.Input{
			Base: commitOf("base", base), Head: commitOf("head", edited(t, base, sections, head)), PR: 8, Today: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
			Recipes: func(context.Context) (*repo.Commit, error) { return recipes, nil },
		}
		var err error
		in.Settings, err = config.Load(t.Context(), in.Base, review.RuleIDs())
		must(t, err)
		report, err := review.Run(t.Context(), in)
		must(t, err)
		lines = append(lines, fmt.Sprintf("%s: sweep-key=%s", head, report.SweepKey))
		for _, finding := range report.Findings {
			lines = append(lines, fmt.Sprintf("%s: rule=%s id=%s key=%s", head, finding.Rule, finding.ID, waiver.MessageKey(finding)))
			lines = append(lines, fmt.Sprintf("%s: id=%s waiver-keys=%s", head, finding.ID, strings.Join(waiver.KeysOf(finding), ",")))
		}
	}
	checkPinned(t, "reviews.txt", lines)

	pinned := read(t, "testdata/pinned/reviews.txt")
	for _, rule := range review.RuleIDs() {
		if mention := " rule=" + rule + " "; !strings.Contains(pinned, mention) {
			own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, mention) })
			t.Errorf("%s is not pinned; give it a case in changes.txtar, and add its lines to pinned/reviews.txt:\n%s", rule, strings.Join(own, "\n"))
		}
	}
}

// edited returns the files after the sections of one case and role.
func edited(t *testing.T, files map[string]string, sections []txtar.File, caseAndRole string) map[string]string {
	t.Helper()
	files = maps.Clone(files)
	for _, section := range sections {
		path, applies := strings.CutPrefix(section.Name, caseAndRole+" ")
		if !applies {
			continue
		}
		var before, after string
		for line := range strings.Lines(string(section.Data)) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if before == "" {
			files[path] += after
		} else {
			files[path] = replaced(t, files[path], before, after)
		}
	}
	return files
}

func replaced(t *testing.T, text string, oldAndNew ...string) string {
	t.Helper()
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%q is not in:\n%s", pair[0], text)
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

type blobs map[string]string

func (b blobs) ReadBlob(_ context.Context, id string) ([]byte, error) { return []byte(b[id]), nil }

// commitOf gives the files the ids that git would, as sweep keys hash them.
func commitOf(sha string, files map[string]string) *repo.Commit {
	entries, contents := map[string]repo.Entry{}, blobs{}
	for path, content := range files {
		id := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		entries[path], contents[id] = repo.Entry{ID: id}, content
	}
	return repo.NewCommit(sha, entries, contents.ReadBlob)
}
