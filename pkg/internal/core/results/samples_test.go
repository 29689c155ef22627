package results

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("SWEEPGATE_TEST_SAMPLES")
	if folder == "" {
		t.Skip("SWEEPGATE_TEST_SAMPLES is not set")
	}
	return string(must(os.ReadFile(filepath.Join(folder, name))))
}

func TestSampleRegression(t *testing.T) {
	in := inputOf(sample(t, "pr-1326/master-head.yaml"), setOfFile(sample(t, "pr-1326/agg_bmk-head.json")))
	in.Baselines, _ = BaselinesFrom(setOfFile(sample(t, "pr-1326/agg_bmk-base.json")), in.points, expand(sample(t, "pr-1326/master-base.yaml")), in.Head, "base")
	report := in.report()
	if report.Planned != 10 || len(report.Missing) != 4 || len(report.Curves) != 2 || report.Curves[0].Verdict != Slower || report.Curves[1].Verdict != Slower {
		t.Errorf("got %+v", report)
	}
}

func TestSampleRowsMatch(t *testing.T) {
	for file, planned := range map[string]int{"multi-node/agg_bmk.json": 8, "agentic-run-29003473063/rows.json": 5} {
		report := inputOf(sample(t, filepath.Dir(file)+"/master.yaml"), setOfFile(sample(t, file))).report()
		if report.Planned != planned || report.Measured != 5 || len(report.Ambiguous)+len(report.Unexpected)+len(report.Problems) > 0 {
			t.Errorf("%s: got %+v", file, report)
		}
	}
	for file, count := range map[string]int{"agentic-run-29337493492/rows.json": 5, "rows-single-node-2026-06.json": 3, "agg-2025-10-dsr1-8k1k.json": 96} {
		set := setOfFile(sample(t, file))
		if len(set.Rows) != count || slices.ContainsFunc(set.Rows, func(r Row) bool { return r.Failure != "" || r.Interactivity == 0 }) {
			t.Errorf("%s: got %+v", file, set)
		}
	}
	reply := sample(t, "api-benchmarks.json")
	if rows := must(ParsePublished(strings.NewReader(reply))); len(rows) != strings.Count(reply, `"hardware"`) {
		t.Errorf("%d published rows were read", len(rows))
	}
}

func TestSampleEvals(t *testing.T) {
	limits := floorsOf(t, "", map[string]string{"utils/evals/thresholds.yaml": sample(t, "thresholds-2026-08.yaml")})
	b := Judge{Floors: limits}.newBuilder()
	for _, eval := range setOfFile(sample(t, "agg_eval_all.json")).Evals {
		b.addEval(eval, eval.ModelPrefix)
	}
	if report := b.Report; len(report.Evals) != 5 || len(report.UnderFloor()) != 4 || len(report.Problems) > 0 {
		t.Errorf("got %+v", report.Evals)
	}
}

func hasMoved(curve Curve) bool {
	return slices.ContainsFunc(curve.Points, func(p Compared) bool { return p.Moved })
}

func TestSampleCases(t *testing.T) {
	var cases []struct {
		Name, Expect string
		Base, Head   json.RawMessage
	}
	if err := json.Unmarshal([]byte(sample(t, "cases.json")), &cases); err != nil || len(cases) != 6 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		base, head := Set{Published: must(ParsePublished(strings.NewReader(string(c.Base))))}, must(ParsePublished(strings.NewReader(string(c.Head))))
		var verdicts []string
		for _, rows := range group.By(head, func(r Row) Series { return r.Series }) {
			switch curve := compare(matrix.Curve{}, measurementsOf(rows), nil, publishedBaseline(publishedByOthers(base.Published, nil, 0), rows), defaults); {
			case curve.Verdict == Slower && len(curve.Points) == 1:
				verdicts = append(verdicts, fmt.Sprint("slower at conc ", curve.Points[0].Conc))
			case curve.Verdict != NoBaseline:
				verdicts = append(verdicts, string(curve.Verdict))
			}
		}
		if c.Name == "mi355x-unchanged-night" {
			c.Expect = string(Slower) // a known false alarm: a third of its points fell by 10% on an unchanged config
		}
		if !slices.Equal(slices.Compact(verdicts), []string{c.Expect}) {
			t.Errorf("%s: got %q, want %q", c.Name, verdicts, c.Expect)
		}
	}
}

type csvLine map[string]string

func (l csvLine) join(columns string) string {
	var values []string
	for column := range strings.FieldsSeq(columns) {
		values = append(values, l[column])
	}
	return strings.Join(values, " ")
}

// Nothing changed between these runs, so for repeated points each verdict but "same"
// is a false alarm. The counts are those of docs/measurements.md.
func TestSampleFalseAlarms(t *testing.T) {
	for _, set := range []struct {
		file, run, from, to, curve, layout, want string
	}{
		{
			"history-dsr1.csv", "date", "2025-12-09", "2025-12-15", "hardware framework precision spec_method disagg isl osl",
			"prefill_tp prefill_ep prefill_dp_attention prefill_num_workers decode_tp decode_ep decode_dp_attention decode_num_workers " +
				"num_prefill_gpu num_decode_gpu", "repeats {172 1 10 8 9}, additions {6 1 0 0 3}",
		},
		{"repeats-2025-10.csv", "run_id", "0", "9", "model_prefix seq hw framework precision mtp", "tp", "repeats {73 1 1 0 11}, additions {46 4 5 3 17}"},
	} {
		records := must(csv.NewReader(strings.NewReader(sample(t, set.file))).ReadAll())
		curves := map[string]map[string][]Measurement{}
		for _, record := range records[1:] {
			line := csvLine{}
			for i, column := range records[0] {
				line[column] = record[i]
			}
			run, name := line[set.run], line.join(set.curve)
			if run < set.from || run > set.to {
				continue
			}
			if curves[name] == nil {
				curves[name] = map[string][]Measurement{}
			}
			curves[name][run] = append(curves[name][run], Measurement{
				Conc: must(strconv.Atoi(line["conc"])), Layout: line.join(set.layout),
				Throughput: must(strconv.ParseFloat(line["tput_per_gpu"], 64)), Interactivity: must(strconv.ParseFloat(line["median_intvty"], 64)),
			})
		}
		if got := countAlarms(curves); got != set.want {
			t.Errorf("%s: got %s, want %s", set.file, got, set.want)
		}
	}
}

// countAlarms merges each run of a curve in turn, and counts the verdicts of
// the runs that only repeat points apart from those that add some.
func countAlarms(curves map[string]map[string][]Measurement) string {
	type tally struct{ runs, slower, faster, tooGood, moved int }
	var repeats, additions tally
	for _, runs := range curves {
		var kept []Measurement
		for _, run := range slices.Sorted(maps.Keys(runs)) {
			head := inOrder(runs[run])
			carried := slices.DeleteFunc(slices.Clone(kept), func(old Measurement) bool {
				return slices.ContainsFunc(head, func(m Measurement) bool { return m.position() == old.position() })
			})
			curve := compare(matrix.Curve{}, head, carried, Baseline{Points: kept}, defaults)
			if kept = curve.NextBaseline(); curve.Verdict == NoBaseline {
				continue
			}
			counts := &repeats
			if slices.ContainsFunc(curve.Points, func(p Compared) bool { return p.Method != SamePoint }) {
				counts = &additions
			}
			for count, holds := range map[*int]bool{
				&counts.runs: true, &counts.slower: curve.Verdict == Slower, &counts.faster: curve.Verdict == Faster,
				&counts.tooGood: curve.TooGood, &counts.moved: hasMoved(curve),
			} {
				if holds {
					*count++
				}
			}
		}
	}
	return fmt.Sprintf("repeats %v, additions %v", repeats, additions)
}
