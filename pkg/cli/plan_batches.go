package cli

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// maxBatch is the most jobs that GitHub runs in one matrix.
const maxBatch = 256

// batchesJSON is a plan as deploy/sweep.yml runs it: a matrix of matrices.
type batchesJSON struct {
	Version int           `json:"version"`
	Canary  []numberedJob `json:"canary"`
	Batches []batch       `json:"batches"`
}

type batch struct {
	// Name starts the names of its jobs, by which the server tells their kind.
	Name string        `json:"name"`
	Jobs []numberedJob `json:"jobs"`
}

type numberedJob struct {
	// Number counts from 1 through the canary and the batches. Names alone may repeat.
	Number int        `json:"number"`
	Eval   bool       `json:"eval"`
	Job    matrix.Job `json:"job"`
}

func inBatches(canary, throughput, evals []matrix.Job) batchesJSON {
	count := 0
	number := func(jobs []matrix.Job, eval bool) []numberedJob {
		numbered := []numberedJob{}
		for _, job := range jobs {
			count++
			numbered = append(numbered, numberedJob{count, eval, job})
		}
		return numbered
	}
	out := batchesJSON{Version: 1, Canary: number(canary, false), Batches: []batch{}}
	for _, jobs := range split(throughput) {
		out.Batches = append(out.Batches, batch{kindOf(jobs[0]), number(jobs, false)})
	}
	for _, jobs := range split(evals) {
		out.Batches = append(out.Batches, batch{kindOf(jobs[0]) + " eval", number(jobs, true)})
	}
	return out
}

// split cuts jobs into lists of one kind that each fit a matrix.
func split(jobs []matrix.Job) [][]matrix.Job {
	var lists [][]matrix.Job
	for _, alike := range group.By(jobs, kindOf) {
		lists = slices.AppendSeq(lists, slices.Chunk(alike, maxBatch))
	}
	return lists
}

// kindOf gives one of the names that `sweep.jobs` has by default.
func kindOf(job matrix.Job) string {
	switch job.Row.Scenario {
	case matrix.AgenticCoding:
		return "agentic"
	case matrix.VideoGeneration:
		return "video"
	default:
		return job.NodeKind()
	}
}

// evalJobs chooses the highest concurrency of each curve that the new entries want
// evaluated, as faults of batching show under load. With all-evals it takes every point.
func evalJobs(report *review.Report, all bool) []matrix.Job {
	var chosen []matrix.Point
	for _, entry := range report.Changelog.Entries {
		points := evalCandidates(report, entry)
		if all || entry.Has("all-evals") {
			chosen = append(chosen, points...)
			continue
		}
		for _, curve := range group.By(points, func(p matrix.Point) matrix.Curve { return p.Row.Curve }) {
			chosen = append(chosen, slices.MaxFunc(curve, func(a, b matrix.Point) int { return cmp.Compare(a.Conc, b.Conc) }))
		}
	}
	return matrix.NewPlan(chosen, nil).Jobs()
}

// evalCandidates returns the points that an entry lets be evaluated.
func evalCandidates(report *review.Report, entry changelog.Entry) []matrix.Point {
	if slices.ContainsFunc([]string{"no-evals", "append-only", "retired"}, entry.Has) {
		return nil
	}
	var points []matrix.Point
	for _, key := range entry.Keys() {
		for _, cfg := range report.HeadMatrix.Match(key.Text) {
			for _, point := range cfg.Points() {
				if mayEvaluate(entry, point.Row) {
					points = append(points, point)
				}
			}
		}
	}
	return points
}

func mayEvaluate(entry changelog.Entry, row *matrix.Row) bool {
	scenarios := entry.ScenarioTypes()
	isSelected := len(scenarios) == 0 || slices.ContainsFunc(scenarios, func(name *yamlx.Node) bool { return name.Text == row.Scenario })
	leastEP, _ := entry.Source.Get("eval-min-prefill-ep").Int()
	prefillEP, _ := row.Settings.Get("prefill", "ep").Int()
	isTooNarrow := row.MultiNode() && max(prefillEP, 1) < leastEP
	return isTextScenario(row.Scenario) && isSelected && !isTooNarrow
}

// isTextScenario reports whether a scenario is one of the two that have evals, and
// that an entry selects unless it names others.
func isTextScenario(scenario string) bool {
	return scenario == matrix.FixedSeqLen || scenario == matrix.AgenticCoding
}
