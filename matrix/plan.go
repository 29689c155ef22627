package matrix

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Plan is what a sweep runs.
type Plan struct {
	// Points are the throughput points, each once.
	Points []Point
	// Evals are the keys of the configs whose accuracy the workflow may evaluate.
	Evals []string
	// EvalJobs are set only where the workflow is sent its jobs. Otherwise it chooses the evals. Jobs does not list them.
	EvalJobs []Job
	// Workloads are the changed ones, by path. Each is one job, which Jobs does not list.
	Workloads []Workload
}

// NewPlan makes a plan from selections that may overlap.
func NewPlan(points []Point, evals []string) Plan {
	sorted := append([]string{}, evals...)
	slices.Sort(sorted)
	return Plan{Points: distinct(points), Evals: slices.Compact(sorted)}
}

// Empty reports whether there is nothing to run.
func (p Plan) Empty() bool { return len(p.Points)+len(p.Evals)+len(p.Workloads) == 0 }

// Trim keeps the lowest concurrency of each set of equal settings.
func (p Plan) Trim() Plan {
	lowest := map[[sha256.Size]byte]int{}
	for _, point := range p.Points {
		if conc, seen := lowest[point.Row.digest]; !seen || point.Conc < conc {
			lowest[point.Row.digest] = point.Conc
		}
	}
	p.Points = slices.DeleteFunc(slices.Clone(p.Points), func(point Point) bool { return point.Conc != lowest[point.Row.digest] })
	return p
}

// Job is one workflow job: a row, at one concurrency or at several in turn.
type Job struct {
	Row   *Row
	Concs []int
}

// IsOneJob reports whether one job measures all of the row's concurrencies.
func (r *Row) IsOneJob() bool {
	return r.Scenario == VideoGeneration || r.Scenario == FixedSeqLen && r.MultiNode()
}

// Jobs groups the points into jobs. The result is never nil.
func (p Plan) Jobs() []Job {
	jobs := []Job{}
	jobOfRow := map[*Row]int{}
	for _, point := range p.Points {
		row := point.Row
		if at, started := jobOfRow[row]; started {
			jobs[at].Concs = append(jobs[at].Concs, point.Conc)
			continue
		}
		if row.IsOneJob() {
			jobOfRow[row] = len(jobs)
		}
		jobs = append(jobs, Job{row, []int{point.Conc}})
	}
	return jobs
}

// MarshalJSON writes the points and the number of jobs.
func (p Plan) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Jobs      int        `json:"jobs"`
		Points    []Point    `json:"points"`
		Evals     []string   `json:"evals"`
		Workloads []Workload `json:"workloads,omitempty"`
	}{len(p.Jobs()) + len(p.EvalJobs) + len(p.Workloads), append([]Point{}, p.Points...), append([]string{}, p.Evals...), p.Workloads})
}

// NodeKind is "single-node" or "multi-node".
func (j Job) NodeKind() string {
	if j.Row.MultiNode() {
		return "multi-node"
	}
	return "single-node"
}

// Name describes the job in a line.
func (j Job) Name() string {
	concs := make([]string, len(j.Concs))
	for i, conc := range j.Concs {
		concs[i] = strconv.Itoa(conc)
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s %s c%s", j.Row.Config, j.Row.Label(), j.Row.Layout(), strings.Join(concs, ","))), " ")
}

// MarshalJSON writes the job as an item for a workflow's strategy.matrix.
func (j Job) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
		Curve
		Concs    []int       `json:"concs"`
		Runner   string      `json:"runner"`
		GPUs     int         `json:"gpus"`
		Settings *yamlx.Node `json:"settings"`
	}{j.Name(), j.NodeKind(), j.Row.Curve, j.Concs, j.Row.Runner(), j.Row.GPUs(), j.Row.Settings})
}
