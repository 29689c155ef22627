package review_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// The seed is fixed unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type plainRow struct {
	tp        int
	attention bool
	note      string
	concs     []int
}

// plainMatrix gives the rows of each config.
type plainMatrix map[string][]plainRow

var matrices = rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SliceOfN(rapid.Custom(func(t *rapid.T) plainRow {
	return plainRow{
		rapid.SampledFrom([]int{4, 8}).Draw(t, "tp"), rapid.Bool().Draw(t, "attention"), rapid.SampledFrom([]string{"x", "y", "中文"}).Draw(t, "note"),
		rapid.SliceOfNDistinct(rapid.SampledFrom([]int{1, 2, 4, 1024}), 1, 3, rapid.ID).Draw(t, "concs"),
	}
}), 1, 4), 0, 3)

func oneOf(t *rapid.T, options ...string) string {
	return rapid.SampledFrom(options).Draw(t, "spelling")
}

// spelled writes a row in any of the ways that mean the same.
func (r plainRow) spelled(t *rapid.T) string {
	var concs []string
	for _, conc := range rapid.Permutation(r.concs).Draw(t, "order") {
		concs = append(concs, strings.Replace(fmt.Sprint(conc), "1024", oneOf(t, "1024", "1_024"), 1))
	}
	attention := oneOf(t, "dp-attn: false", "dp-attn: no", "dp-attn: null", "ep: 1")
	if r.attention {
		attention = "dp-attn: " + oneOf(t, "true", "True", "yes", "on")
	}
	fields := rapid.Permutation([]string{
		fmt.Sprint("tp: ", r.tp), attention, fmt.Sprintf(oneOf(t, "note: %s", "note: '%s'", `"note": "%s"`), r.note),
		"conc-list: [" + strings.Join(concs, ", ") + oneOf(t, "]", ",]", " ]"),
	}).Draw(t, "order")
	return oneOf(t, "      - {"+strings.Join(fields, ", ")+oneOf(t, "}", ", }"), "      - "+strings.Join(fields, " # why\n        ")) + "\n"
}

func (m plainMatrix) spelled(t *rapid.T) string {
	text, shared := oneOf(t, "", "---\n", "# Configs\n\n"), "  image: vllm/a:1\n  model: m\n  runner: h200\n"
	if rapid.Bool().Draw(t, "anchor") {
		text, shared = text+"shared: &shared\n"+shared, "  <<: *shared\n"
	}
	for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(m))).Draw(t, "order") {
		text += key + ":\n" + shared + oneOf(t, "  scenarios:\n    fixed-seq-len:\n", "  seq-len-configs:\n") +
			"    - isl: 1024\n      osl: 1024\n      search-space:\n"
		for _, row := range rapid.Permutation(m[key]).Draw(t, "order") {
			text += row.spelled(t)
		}
	}
	return oneOf(t, "", "\ufeff") + strings.ReplaceAll(text, "\n", oneOf(t, "\n", "\r\n"))
}

func compare(t *rapid.T, base, head files) *review.Report {
	report, err := review.Run(t.Context(), review.Input{Base: example.Commit("base", base), Head: example.Commit("head", head), Settings: config.Default(), PR: 8})
	if err != nil || len(report.Unread) > 0 {
		t.Fatalf("%v: %+v", err, report.Findings)
	}
	return report
}

func ids(points []matrix.Point) []string {
	var all []string
	for _, point := range points {
		all = append(all, point.ID().String())
	}
	return slices.Sorted(slices.Values(all))
}

func TestTheDiffIsOfMeaningAndLeadsFromBaseToHead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, head := plainMatrix(matrices.Draw(t, "base")), plainMatrix(matrices.Draw(t, "head"))
		var diffs [2]string
		for i := range diffs {
			report := compare(t, files{example.Master: base.spelled(t)}, files{example.Master: head.spelled(t)})
			gone, pairs := slices.Clone(report.Diff.Removed), []string{}
			for _, change := range report.Diff.Changed {
				gone, pairs = append(gone, change.Base), append(pairs, change.Base.ID().String()+change.Head.ID().String())
			}
			// Base and what is new hold just what head and what is gone do.
			if left, right := ids(append(report.BaseMatrix.Points(), report.Diff.New()...)),
				ids(append(report.HeadMatrix.Points(), gone...)); !slices.Equal(left, right) || len(slices.Compact(left)) != len(right) {
				t.Fatalf("base plus the diff is not head: %+v", report.Diff)
			}
			diffs[i] = fmt.Sprint(ids(report.Diff.Added), ids(report.Diff.Removed), slices.Sorted(slices.Values(pairs)))
		}
		if diffs[0] != diffs[1] {
			t.Fatalf("two spellings give\n%s\n%s", diffs[0], diffs[1])
		}
		if diff := compare(t, files{example.Master: base.spelled(t)}, files{example.Master: base.spelled(t)}).Diff; !diff.Empty() {
			t.Fatalf("reformatting gives %+v", diff)
		}
	})
}

func TestFixIsIdempotentAndItsResultPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var history string
		var pieces, added []string
		for i := range rapid.IntRange(1, 5).Draw(t, "old") {
			entry := example.Entry(100+i, fmt.Sprint("Old ", i), example.SingleNode)
			history += entry
			pieces = append(pieces, strings.ReplaceAll(strings.ReplaceAll(entry, `"`, oneOf(t, `"`, "'", "")), "    - ", oneOf(t, "    - ", "  - ")))
		}
		for i := range rapid.IntRange(0, 3).Draw(t, "new") {
			added = append(added, fmt.Sprint("新 ", i))
			entry := example.Entry(8, added[i], example.MultiNode)
			pieces = slices.Insert(pieces, rapid.IntRange(0, len(pieces)).Draw(t, "place"),
				oneOf(t, entry, "<<<<<<< ours"+entry+"=======\n>>>>>>> theirs\n", entry+"\n\n"))
		}
		head := strings.ReplaceAll(strings.TrimSuffix(strings.Join(pieces, ""), oneOf(t, "", "\n")), "\n", oneOf(t, "\n", "\r\n"))
		fixed, losses, err := repair([]byte(history), []byte(head))
		again, _, againErr := repair([]byte(history), fixed)
		if err != nil || againErr != nil || len(losses) > 0 || string(again) != string(fixed) {
			t.Fatalf("%v, %v, %v:\n%s\nbecomes\n%s\nand then\n%s", err, againErr, losses, head, fixed, again)
		}
		master := example.Files()[example.Master]
		report := compare(t, files{example.Master: master, example.Changelog: history}, files{example.Master: master, example.Changelog: string(fixed)})
		if len(report.Findings) > 0 || report.Changelog.NewEntries != len(added) ||
			slices.ContainsFunc(added, func(text string) bool { return !strings.Contains(string(fixed), text) }) {
			t.Fatalf("%+v in\n%s", report.Findings, fixed)
		}
	})
}

func repair(base, head []byte) ([]byte, []changelog.Loss, error) {
	fixed, err := changelog.Branch{Base: base, Head: head}.Fix()
	return fixed.Text, fixed.Losses, err
}
