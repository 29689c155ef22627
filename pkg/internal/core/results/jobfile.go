package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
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

// decodeJobFile returns the file, or says why it cannot be read.
func decodeJobFile(data []byte) (job *JobFile, problem string) {
	data = asUTF8(data[:min(len(data), maxJobFile)])
	if json.Unmarshal(data, &job) != nil {
		return nil, cmp.Or(pasted.JSONFault(data), "it is cut off, or a field has the wrong type")
	}
	return job, ""
}

// pointsOfJob rebuilds a job's points from its JobFile. Their IDs are not those of any plan.
func (s Set) pointsOfJob(id string) []plan.Point {
	file := cmp.Or(s.Jobs[id].Job, &JobFile{})
	doc, err := yamlx.Parse(file.Job.Settings)
	if err != nil || !doc.Root.Is(yamlx.Map) {
		return nil
	}
	row, kind := &matrix.Row{Curve: file.Job.Curve, Settings: doc.Root}, plan.Throughput
	if file.Eval {
		kind = plan.Eval
	}
	return group.Map(file.Job.Concs, func(conc int) plan.Point {
		return plan.Point{ID: plan.ID(fmt.Sprintln(id, conc)), Kind: kind, Point: matrix.Point{Row: row, Conc: conc}}
	})
}

// downloadedJobs returns the set's jobs, oldest first. A job whose id is not in the plan gets the
// points that standIn returns for each point of its JobFile. The notes name the jobs that got none.
func (s Set) downloadedJobs(planned []plan.Point, standIn func(plan.Point) []plan.Point) (jobs []plan.Job, notes []string) {
	byID := map[string][]plan.Point{}
	for _, job := range plan.Jobs(planned) {
		byID[job.ID] = job.Points
	}
	date := func(id string) string { return cmp.Or(s.Jobs[id].Job, &JobFile{}).Date }
	for _, id := range slices.SortedFunc(maps.Keys(s.Jobs), func(a, b string) int { return cmp.Or(cmp.Compare(date(a), date(b)), cmp.Compare(a, b)) }) {
		ran := s.pointsOfJob(id)
		if byID[id] == nil {
			byID[id] = group.FlatMap(ran, standIn)
		}
		switch {
		case len(byID[id]) > 0:
			jobs = append(jobs, plan.Job{ID: id, Points: byID[id]})
		case len(ran) > 0:
			notes = append(notes, fmt.Sprintf("`bmk_%s` is left out: its job is not in the plan.", id))
		default:
			notes = append(notes, fmt.Sprintf("`bmk_%s` is left out: its id is not in the plan, and its `%s` cannot be read: %s.",
				id, JobFileName, cmp.Or(s.Jobs[id].JobProblem, "the file is missing, or it lacks `job.settings` or `job.concs`")))
		}
	}
	return jobs, notes
}

// MatchFolder matches what ReadFolder read with the points of a plan. A job whose ID is not in the plan,
// such as one that ran only some concurrencies, counts for the points whose settings its JobFile has.
func MatchFolder(points []plan.Point, set Set) Matching {
	if len(set.Jobs) == 0 {
		evalJobs := 0
		if len(ofKind(points, plan.Eval)) == len(points) {
			evalJobs = 1 // a sweep of evals alone must show a score
		}
		return MatchByRow(points, set, evalJobs)
	}
	key := func(p plan.Point) string { return fmt.Sprint(p.Kind, p.Row.Curve, p.Conc, p.Row.Settings.Canonical()) }
	bySettings := map[string][]plan.Point{}
	for _, point := range points {
		bySettings[key(point)] = []plan.Point{point}
	}
	jobs, notes := set.downloadedJobs(points, func(ran plan.Point) []plan.Point { return bySettings[key(ran)] })
	set.Notes = slices.Concat(set.Notes, notes)
	return MatchByJob(jobs, set)
}
