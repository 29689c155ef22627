// Package results reads a run's artifacts into a Set, matches the Set with the planned points,
// and judges each point against the floors and baselines. It is pure: artifacts come in as readers.
//
// All text in a report may come from a pull request. In sentences it stands in backticks.
package results

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Report is the verdict on a sweep's results. Its JSON is that of `sweepgate results`
// and of the API, and is stored. Its lists are never nil, except Workloads.
type Report struct {
	Version int `json:"version"`
	// Planned counts the plan's points, and Measured those of them that have a good row. An eval that was
	// sent as a job is a point, and so is each benchmark run and each eval of a workload.
	Planned  int `json:"planned"`
	Measured int `json:"measured"`
	// Missing holds the planned points that have no row, or only a failed one.
	Missing []Point `json:"missing"`
	// Ambiguous holds the points whose rows look the same as another point's. They count as measured.
	Ambiguous []Point `json:"ambiguous"`
	// Unexpected holds the rows and evals that belong to no planned point.
	Unexpected []Point `json:"unexpected"`
	Curves     []Curve `json:"curves"`
	Evals      []Eval  `json:"evals"`
	// EvalJobs counts the eval jobs that passed, and MissingEvals those of them that left no score of a whole task.
	// Both are 0 if no score is known to be missing.
	MissingEvals int `json:"missing_evals,omitempty"`
	EvalJobs     int `json:"eval_jobs,omitempty"`
	// Workloads holds what was measured of each planned workload.
	Workloads []Workload `json:"workloads,omitempty"`
	// Problems say what could not be read, and what to do. Any problem fails the results.
	Problems []string `json:"problems"`
	// Notes say what else a reader should know, such as why there is no baseline.
	Notes []string `json:"notes"`
}

// Point names a planned point or an unexpected row. For a workload, Config is the
// workload's name, Scenario is the benchmark run or the task, and Conc is 0.
type Point struct {
	matrix.Curve
	Conc   int    `json:"conc"`
	Layout string `json:"layout"`
	// ID is what a waiver of the point holds. An unexpected row has none.
	ID string `json:"id,omitempty"`
	// Reason is a few words on why it is listed, such as "its row has the image `a:1`".
	Reason string `json:"reason,omitempty"`
}

// Verdict is how a curve compares with its baseline.
type Verdict string

// The verdicts.
const (
	Slower     Verdict = "slower"
	Faster     Verdict = "faster"
	Same       Verdict = "same"
	NoBaseline Verdict = "no-baseline"
)

// Curve is one curve's measurements, beside its baseline's.
type Curve struct {
	matrix.Curve
	Verdict Verdict `json:"verdict"`
	// Change is the median change of the points' throughput: -0.3 is 30% slower.
	Change float64 `json:"change"`
	// TooGood marks a gain so large that it deserves a look.
	TooGood bool `json:"too_good,omitempty"`
	// Points are the head's, by layout and then concurrency.
	Points []Compared `json:"points"`
	// Baseline is nil for NoBaseline.
	Baseline *Baseline `json:"baseline"`
	// Carried are the baseline's points that the head still has and did not run again.
	Carried []Measurement `json:"carried,omitempty"`
}

// Baseline is an earlier measurement of a curve.
type Baseline struct {
	// Name says where it is from, in plain text, such as "PR #12, merged 2026-03-01". URL may be "".
	Name   string        `json:"name"`
	URL    string        `json:"url,omitempty"`
	Points []Measurement `json:"points"`
}

// Measurement is one point's numbers. All are finite.
type Measurement struct {
	Conc int `json:"conc"`
	// Layout is how the model is served, such as "tp8 ep8". It distinguishes a curve's points of one concurrency.
	Layout string `json:"layout"`
	// Throughput is in tokens a second for each GPU, and Interactivity in tokens a second for each user.
	Throughput    float64 `json:"throughput"`
	Interactivity float64 `json:"interactivity"`
	// Workload is an agentic row's dataset and duration, or a workload's GPU. Two measurements are compared only if it is equal.
	Workload string `json:"workload,omitempty"`
}

// Method is how a point was compared.
type Method string

// The methods. A point that could not be compared has none.
const (
	// SamePoint compares with the baseline's point of that layout and concurrency.
	SamePoint Method = "point"
	// ByFrontier compares with the baseline's frontier at the same interactivity.
	ByFrontier Method = "frontier"
)

// Compared is a head's point beside the baseline.
type Compared struct {
	Measurement
	Method Method `json:"method,omitempty"`
	// Base is the throughput that it was compared with, and Change how it differs from that.
	Base   float64 `json:"base,omitempty"`
	Change float64 `json:"change"`
	// InteractivityChange is set only for SamePoint.
	InteractivityChange float64 `json:"interactivity_change,omitempty"`
	// Moved marks a change of throughput, or a fall of interactivity, past the threshold for a single point.
	Moved bool `json:"moved,omitempty"`
}

// WorstChange is the lower of the changes of throughput and of interactivity.
func (c Compared) WorstChange() float64 { return min(c.Change, c.InteractivityChange) }

// Eval is one accuracy score beside its floor.
type Eval struct {
	Task        string `json:"task"`
	ModelPrefix string `json:"model_prefix"`
	// Where names the GPU, framework, precision and layout.
	Where string `json:"where"`
	Conc  int    `json:"conc"`
	// The scores run from 0 to 1, and are nil where the row has none.
	Strict   *float64 `json:"strict"`
	Flexible *float64 `json:"flexible"`
	Floor    float64  `json:"floor"`
	Passed   bool     `json:"passed"`
	// BrokeDown marks an eval whose scores, if it has any, say nothing of the model.
	BrokeDown bool `json:"broke_down,omitempty"`
	// Samples is 0 where it is not known. Sliced marks fewer than the whole task has.
	Samples int  `json:"samples,omitempty"`
	Sliced  bool `json:"sliced,omitempty"`
}

// Workload holds the results of one workload.
type Workload struct {
	Path        string      `json:"path"`
	Name        string      `json:"name"`
	GPU         string      `json:"gpu"`
	ServingGPUs int         `json:"serving_gpus"`
	Benchmarks  []Benchmark `json:"benchmarks"`
	Scores      []Score     `json:"scores"`
}

// Speed is a benchmark run's numbers. All but Throughput are 0 where the file has none.
type Speed struct {
	// The throughputs are in tokens a second, for all GPUs together.
	Throughput       float64 `json:"throughput"`
	OutputThroughput float64 `json:"output_throughput,omitempty"`
	// TTFT and TPOT are the median times to the first token and for each later one.
	TTFT float64 `json:"ttft_ms,omitempty"`
	TPOT float64 `json:"tpot_ms,omitempty"`
}

// Benchmark is one run of a workload beside its floor, which is nil unless the settings give one.
type Benchmark struct {
	Run string `json:"run"`
	Speed
	PerGPU float64  `json:"throughput_per_gpu"`
	Floor  *float64 `json:"floor"`
	Passed bool     `json:"passed"`
}

// Metric is one way to score a task, such as "exact_match,strict-match".
type Metric struct {
	Name  string  `json:"metric"`
	Value float64 `json:"value"`
}

// Score is one metric of a workload's task beside its floor. Without a floor, only a score of 0 fails.
type Score struct {
	Task string `json:"task"`
	Metric
	Floor  *float64 `json:"floor"`
	Passed bool     `json:"passed"`
}

// WorkloadsUnderFloor counts the workloads' benchmarks and scores that did not pass.
func (r Report) WorkloadsUnderFloor() (count int) {
	for _, workload := range r.Workloads {
		count += group.CountIf(workload.Benchmarks, func(b Benchmark) bool { return !b.Passed })
		count += group.CountIf(workload.Scores, func(s Score) bool { return !s.Passed })
	}
	return count
}

// HasScores reports whether any eval was judged.
func (r Report) HasScores() bool {
	return len(r.Evals) > 0 || slices.ContainsFunc(r.Workloads, func(w Workload) bool { return len(w.Scores) > 0 })
}

// UnderFloor returns the evals that did not pass.
func (r Report) UnderFloor() []Eval {
	return group.Filter(r.Evals, func(e Eval) bool { return !e.Passed })
}

// EvalGap stands for the missing evals in a waiver. It is not known which evals are missing, so the ID holds their number.
func (r Report) EvalGap() Point {
	return Point{ID: fmt.Sprintf("evals-%d-of-%d", r.MissingEvals, r.EvalJobs), Reason: "an eval job wrote no score for all samples of its task"}
}

// Gaps returns all that is missing, which is what a writer can waive.
func (r Report) Gaps() []Point {
	if r.MissingEvals == 0 {
		return r.Missing
	}
	return append(slices.Clone(r.Missing), r.EvalGap())
}

// Passed reports whether the results are complete and correct. A slower curve does not fail them.
func (r Report) Passed() bool {
	return len(r.Gaps())+len(r.Problems)+len(r.UnderFloor())+r.WorkloadsUnderFloor() == 0
}
