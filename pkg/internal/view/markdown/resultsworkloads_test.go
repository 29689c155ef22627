package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

func workloadReport(name string, rateFloor, scoreFloor *float64) results.Report {
	bench := func(run string, perGPU float64) results.Benchmark {
		speed := results.Speed{Throughput: 4 * perGPU, TTFT: 420.4, TPOT: 18.21}
		return results.Benchmark{Run: run, Speed: speed, PerGPU: perGPU, Floor: rateFloor, Passed: rateFloor == nil || perGPU >= *rateFloor}
	}
	score := func(metric string, value float64) results.Score {
		return results.Score{Task: "gsm8k", Metric: results.Metric{Name: metric, Value: value}, Floor: scoreFloor, Passed: scoreFloor == nil || value >= *scoreFloor}
	}
	return results.Report{Planned: 3, Measured: 3, Workloads: []results.Workload{{
		Name: name, Benchmarks: []results.Benchmark{bench("a-conc-64", 3000), bench("a-conc-8", 1999.75)},
		Scores: []results.Score{score("flexible", 0.95), score("strict", 0.8996)},
	}}}
}

func TestWorkloadsLine(t *testing.T) {
	for want, floors := range map[string][2]*float64{
		"3 of 3 points; up to 3,000 tok/s/GPU; GSM8K 0.90":                                                   {},
		"3 of 3 points; up to 3,000 tok/s/GPU; GSM8K 0.90 ≥ 0.80":                                            {new(100.0), new(0.8)},
		"3 of 3 points measured; 1,999.75 < 2,000 tok/s/GPU; GSM8K 0.8996 < 0.90; 2 results under the floor": {new(2000.0), new(0.9)},
	} {
		if got := phrase.ResultsLine(workloadReport("heron", floors[0], floors[1])); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAZeroWithoutAFloorIsNamed(t *testing.T) {
	report := workloadReport("heron", nil, nil)
	report.Workloads[0].Scores[1] = results.Score{Task: "gpqa", Metric: results.Metric{Name: "acc"}}
	section := markdown.ResultsSection(report, nil)
	for _, want := range []string{"; `gpqa` is 0.", "- `gpqa` of `heron`: `acc` is 0", "| 0.000 | 0 fails |"} {
		if !strings.Contains(section, want) {
			t.Errorf("no %q in\n%s", want, section)
		}
	}
}

func TestWorkloadsSection(t *testing.T) {
	report := workloadReport("heron", new(2500.0), nil)
	report.Planned, report.Missing = 4, []results.Point{{Curve: matrix.Curve{Config: "heron", Scenario: "mmlu"}, ID: "1", Reason: "no result file"}}
	want := strings.ReplaceAll(`**Results:** 3 of 4 points measured; 2,000 < 2,500 tok/s/GPU; GSM8K 0.90.

**Missing points:**
- 'heron mmlu': no result file

**Results under their floor:**
- 'a-conc-8' of 'heron': 2,000 tok/s/GPU, floor 2,500

| Workload | Run | tok/s | Output tok/s | TTFT ms | TPOT ms | tok/s/GPU | Floor |
|---|---|---|---|---|---|---|---|
| 'heron' | 'a-conc-8' | 7,999 |  | 420 | 18.2 | 2,000 | under 2,500 |
| 'heron' | 'a-conc-64' | 12,000 |  | 420 | 18.2 | 3,000 | ≥ 2,500 |

| Workload | Task | Metric | Score |
|---|---|---|---|
| 'heron' | 'gsm8k' | 'flexible' | 0.950 |
| 'heron' | 'gsm8k' | 'strict' | 0.900 |`, "'", "`")
	if got := markdown.ResultsSection(report, nil); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestManyWorkloadsWithOddNamesStayShortAndText(t *testing.T) {
	report := workloadReport("a`|\n@all\x1b[2J"+strings.Repeat("长", 400), new(9000.0), new(1.0))
	report.Workloads = slices.Repeat(report.Workloads, 200)
	section := markdown.ResultsSection(report, nil)
	if len(section) > 12000 || !strings.Contains(section, "more rows.") || strings.Contains(section+terminal.ResultsText(report, false), "\x1b") {
		t.Errorf("got %d bytes:\n%s", len(section), section)
	}
	for line := range strings.Lines(section) {
		for i, part := range strings.Split(line, "`") {
			if isCode := i%2 == 1; !isCode && strings.Contains(part, "@all") || strings.HasPrefix(line, "|") && strings.Contains(part, "'|") {
				t.Errorf("a name is markup in %q", line)
			}
		}
	}
}
