package markdown_test

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

func curveOf(config string, verdict results.Verdict, median, atC64 float64) results.Curve {
	curve := results.Curve{
		Curve: matrix.Curve{Config: config, Scenario: matrix.FixedSeqLen, ISL: 1024, OSL: 1024}, Verdict: verdict, Change: median,
		Points: []results.Compared{{
			Measurement: results.Measurement{Conc: 64, Layout: "tp8", Throughput: 1000 * (1 + atC64)},
			Method:      results.SamePoint, Base: 1000, Change: atC64, Moved: atC64 <= -0.1 || atC64 >= 0.1,
		}},
	}
	if verdict != results.NoBaseline {
		curve.Baseline = &results.Baseline{Name: "PR #7", URL: "https://github.example/pull/7"}
	}
	return curve
}

func gsm8k(strict, flexible float64) results.Eval {
	return results.Eval{Task: "gsm8k", ModelPrefix: "heron", Where: "h200", Conc: 32, Strict: &strict,
		Flexible: &flexible, Floor: 0.92, Passed: min(strict, flexible) >= 0.92}
}

func TestResultsLine(t *testing.T) {
	for want, report := range map[string]results.Report{
		"2 curves slower, worst −30% at c64; 7 of 7 points; GSM8K 0.95 ≥ 0.92": {
			Planned: 7, Measured: 7, Evals: []results.Eval{gsm8k(0.97, 0.97), gsm8k(0.95, 0.96)},
			Curves: []results.Curve{curveOf("a", results.Slower, -0.1, -0.12), curveOf("b", results.Slower, -0.08, -0.3)},
		},
		"1 curve the same, but −40% at c64": {Curves: []results.Curve{curveOf("a", results.Same, 0, -0.4)}},
		"1 curve faster, 1 without a baseline": {Curves: []results.Curve{
			curveOf("a", results.NoBaseline, 0, 0), curveOf("b", results.Faster, 0.1, 0.1),
		}},
		"1 curve slower":                                     {Curves: []results.Curve{{Verdict: results.Slower, Change: -0.2}}},
		"GSM8K 0.9196 < 0.92":                                {Evals: []results.Eval{gsm8k(0.95, 0.9196)}},
		"`mmlu` has no score (2 of 2 evals fail)":            {Evals: []results.Eval{gsm8k(0, 0), {Task: "mmlu", Floor: 0.85}}},
		"1 problem with the results; 0 of 3 points measured": {Planned: 3, Problems: []string{"It has expired."}},
		"No points planned, and no evals":                    {},
	} {
		if got := phrase.ResultsLine(report); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestResultsSectionShowsOnlyWhatNeedsALook(t *testing.T) {
	slower := curveOf("slow", results.Slower, -0.2, -0.3)
	missing := func(conc int) results.Point { return results.Point{Curve: slower.Curve, Conc: conc, Layout: "tp8"} }
	section := markdown.ResultsSection(results.Report{
		Missing: []results.Point{missing(4), missing(8), missing(16)},
		Curves:  []results.Curve{curveOf("steady", results.Same, 0, 0.01), curveOf("fresh", results.NoBaseline, 0, 0), slower},
		Evals:   []results.Eval{gsm8k(0.5, 0.95), gsm8k(0.977, 0.977)},
	}, func(point results.Point) bool { return point.Conc == 16 })
	for text, wanted := range map[string]bool{
		"**Missing points:**\n- `slow 1024/1024` `tp8` c4, 8\n":                                                            true,
		"**Missing points, waived:**\n- `slow 1024/1024` `tp8` c16\n":                                                      true,
		"strict 0.500, flexible 0.950, floor 0.92":                                                                         true,
		"| `slow 1024/1024` | slower, −20% | −30% at c64 `tp8` | 1,000 → 700 | [`PR #7`](https://github.example/pull/7) |": true,
		"**No baseline, so not compared:**\n- `fresh 1024/1024`":                                                           true,
		"1 curve did not move against `PR #7`.":                                                                            true,
		"steady":                                                                                                           false, "0.977": false,
	} {
		if strings.Contains(section, text) != wanted {
			t.Errorf("%q should be there: %t\n%s", text, wanted, section)
		}
	}
}

func TestResultsSectionIsBoundedAndQuoted(t *testing.T) {
	if testing.Short() {
		t.Skip("it renders thousands of long names")
	}
	code := regexp.MustCompile("`[^`\n]*`")
	for _, length := range []int{0, 20, 5000} {
		var report results.Report
		for i := range 300 {
			text := "@team`|\n<b>" + strings.Repeat("𝕏", length) + strings.Repeat("x", i)
			sentence := "It has `@team <b>" + strings.Repeat("𝕏", length) + "`."
			moved, eval := curveOf(text, results.Faster, 1e300, 1e300), gsm8k(-1e300, 0)
			moved.TooGood, moved.Points[0].Layout, moved.Baseline = true, text, &results.Baseline{Name: text, URL: "https://a.example/" + text}
			steady := curveOf(text, results.Same, 0, 0)
			steady.Baseline.Name = text
			eval.Task, eval.Where, eval.ModelPrefix, eval.Sliced = text, text, text, true
			report.Curves = append(report.Curves, moved, steady, curveOf(text, results.NoBaseline, 0, 0))
			report.Missing = append(report.Missing, results.Point{Curve: moved.Curve, Conc: i, Layout: text, Reason: sentence})
			report.Evals, report.Problems = append(report.Evals, eval), append(report.Problems, sentence)
		}
		report.Ambiguous, report.Unexpected, report.Notes = report.Missing, report.Missing, report.Problems
		section := markdown.ResultsSection(report, func(point results.Point) bool { return point.Conc%2 == 0 })
		if len(section) > 15<<10 {
			t.Errorf("with names of %d letters, it has %d bytes", length, len(section))
		}
		if bare := code.ReplaceAllString(section, ""); strings.ContainsAny(bare, "@`") || strings.Contains(bare, "<b>") {
			t.Errorf("text stands outside backticks:\n%s", bare)
		}
	}
}

func TestAFallOfInteractivityIsNamed(t *testing.T) {
	point := results.Compared{Measurement: results.Measurement{Conc: 8, Throughput: 100},
		Method: results.SamePoint, Base: 100, InteractivityChange: -0.5, Moved: true}
	report := results.Report{Curves: []results.Curve{{Verdict: results.Slower, Points: []results.Compared{{}, point}, Baseline: &results.Baseline{}}}}
	if text := terminal.ResultsText(report, false); strings.Count(text, "−50% interactivity at c8") != 2 {
		t.Errorf("got\n%s", text)
	}
}

func TestTheTextFormIsLinearInUnexpectedRows(t *testing.T) {
	allocated := func(rows int) uint64 {
		report := results.Report{Unexpected: make([]results.Point, rows)}
		for i := range report.Unexpected {
			report.Unexpected[i].Layout = fmt.Sprint("tp", i)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		terminal.ResultsText(report, false)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(1000), allocated(8000); many > 16*few {
		t.Errorf("1,000 rows allocate %d bytes, and 8,000 rows %d", few, many)
	}
}
