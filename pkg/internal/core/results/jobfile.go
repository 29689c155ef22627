package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// JobFileName is the file in which the workflow describes a job, beside the job's results.
const JobFileName = "sweepgate-job.json"

// JobFile is that file: the job's item in the plan, and when it ran. The pull request's code can
// change it, so the server uses it only to choose which of the dashboard's rows to fetch.
type JobFile struct {
	Eval bool `json:"eval"`
	Job  struct {
		matrix.Curve
		Concs    []int           `json:"concs"`
		Settings json.RawMessage `json:"settings"`
	} `json:"job"`
	Date string `json:"date"`
}

// points rebuilds the points of the job. Their IDs are not those of any plan.
func (f *JobFile) points() (points []plan.Point) {
	if f == nil {
		return nil
	}
	doc, err := yamlx.Parse(f.Job.Settings)
	if err != nil || !doc.Root.Is(yamlx.Map) {
		return nil
	}
	row, kind := &matrix.Row{Curve: f.Job.Curve, Settings: doc.Root}, plan.Throughput
	if f.Eval {
		kind = plan.Eval
	}
	for _, conc := range f.Job.Concs {
		points = append(points, plan.Point{ID: plan.ID(fmt.Sprint(conc)), Kind: kind, Point: matrix.Point{Row: row, Conc: conc}})
	}
	return points
}

// jobsOldestFirst returns the ids of the set's jobs.
func (s Set) jobsOldestFirst() []string {
	date := func(id string) string { return cmp.Or(s.Jobs[id].Job, &JobFile{}).Date }
	return slices.SortedFunc(maps.Keys(s.Jobs), func(a, b string) int { return cmp.Or(cmp.Compare(date(a), date(b)), cmp.Compare(a, b)) })
}

// MatchFolder matches what ReadFolder read with the points of a plan. A job whose ID is not in the plan,
// such as one that ran only some concurrencies, counts for the points whose settings its JobFile has.
func MatchFolder(points []plan.Point, set Set) Matching {
	if len(set.Jobs) == 0 {
		evalJobs := 0
		if !slices.ContainsFunc(points, func(p plan.Point) bool { return p.Kind != plan.Eval }) {
			evalJobs = 1 // a sweep of evals alone must show a score
		}
		return MatchByRow(points, set, evalJobs)
	}
	key := func(p plan.Point) string { return fmt.Sprint(p.Kind, p.Row.Curve, p.Conc, p.Row.Settings.Canonical()) }
	bySettings, byID := map[string]plan.Point{}, map[string][]plan.Point{}
	for _, job := range plan.Jobs(points) {
		byID[job.ID] = job.Points
	}
	for _, point := range points {
		bySettings[key(point)] = point
	}
	var jobs []plan.Job
	for _, id := range set.jobsOldestFirst() {
		job := plan.Job{ID: id, Points: byID[id]}
		for _, ran := range set.Jobs[id].Job.points() {
			if point, isPlanned := bySettings[key(ran)]; isPlanned && byID[id] == nil {
				job.Points = append(job.Points, point)
			}
		}
		if job.Points != nil {
			jobs = append(jobs, job)
		} else {
			set.Notes = append(slices.Clip(set.Notes), fmt.Sprintf("`bmk_%s` is left out: its job is not in the plan.", id))
		}
	}
	return MatchByJob(jobs, set)
}
