package desired

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
)

// describePoint says how a point stands. current is the correlation id of the sweep that the check shows.
func describePoint(point evidence.Point, current string) state.Point {
	described, try := state.Point{Name: plan.Job{Points: []plan.Point{point.Point}}.Name()}, point.LastTry()
	if point.Kind == plan.Throughput {
		described.Mark = chart.MarkID(point.Point.Point)
	}
	if point.State != evidence.Assigned && point.Measurement != nil {
		try, described.Note = *point.Measurement, point.Measurement.Reason
	}
	switch {
	case point.State == evidence.Needed && (try.Run == nil || try.State.OK()):
		return state.Point{Name: described.Name, Mark: described.Mark, State: state.Planned}
	case point.State == evidence.Assigned && try.Job == nil:
		described.State = state.InProgress
	case point.State == evidence.Assigned:
		described.State, described.Job = jobState(*try.Job, state.Reading), try.Job.ID
	case point.State == evidence.Good && try.Run.SweepID != current:
		described.State = state.Kept
	case point.State == evidence.Good:
		described.State = state.Passed
	case point.State == evidence.Waived:
		described.State = state.Waived
	case point.State == evidence.NoRow:
		described.State = state.Missing
	case point.State == evidence.Needed && try.Job != nil && try.Job.Conclusion == ci.Cancelled:
		described.State = state.Cancelled
	case point.State == evidence.Needed, point.State == evidence.Failed && try.Job == nil:
		described.State, described.Note = state.Unmeasured, "its run did not pass"
	default:
		described.State = state.Failed
	}
	if try.Job != nil {
		described.Machine = try.Job.Machine
	}
	return described
}

func hasEnded(point state.Point) bool {
	return point.Job == "" && point.State != state.Planned && point.State != state.InProgress
}

// jobState gives a job that has passed the state ifPassed.
func jobState(job evidence.Job, ifPassed state.PointState) state.PointState {
	switch {
	case job.Conclusion == ci.Succeeded:
		return ifPassed
	case job.Failed():
		return state.Failed
	case job.Conclusion != "":
		return state.Cancelled
	case job.StartedAt.IsZero():
		return state.Waiting
	}
	return state.Running
}

// Progress is how far the head's points have come.
type Progress struct {
	Points []state.Point `json:"points"`
	// Jobs are those of a live run that was not sent a plan, so that they cannot be tied to points.
	Jobs []state.Point `json:"jobs"`
	// Counts are of the jobs of such a run, with those that it has yet to create. Otherwise they are of the points.
	Counts map[state.PointState]int `json:"counts"`
	// CountsJobs is set for such a run.
	CountsJobs bool `json:"counts_jobs"`
	// StartedAt is zero unless a run is live. EndsAt is an estimate, and is zero if no earlier job gives one.
	StartedAt time.Time `json:"started_at,omitzero"`
	EndsAt    time.Time `json:"estimated_end,omitzero"`
}

// NewProgress brings the stored points up to date with the stored jobs of the current run, because
// the start of a job causes no reconcile. times are the earlier jobs' by runner label.
func NewProgress(points []state.Point, run sweep.Sweep, jobs []ci.Job, times map[string]evidence.JobTime, now time.Time) Progress {
	p := Progress{Points: append([]state.Point{}, points...), Jobs: []state.Point{}, Counts: map[state.PointState]int{}}
	if run.RunID != 0 && run.Outcome == "" {
		jobs = group.Filter(ci.LatestJobs(jobs, run.Attempt().Number), func(job ci.Job) bool { return job.Conclusion != ci.Skipped })
		p.StartedAt, p.CountsJobs = cmp.Or(run.RerunAt, run.CreatedAt), !run.SentPlan
		if run.SentPlan {
			p.EndsAt = estimateEnd(p.updatePoints(run, jobs), times, now)
		} else {
			p.EndsAt = estimateEnd(p.listJobs(run, jobs), times, now)
		}
	}
	for i := 0; i < len(p.Points) && !p.CountsJobs; i++ {
		p.Counts[p.Points[i].State]++
	}
	return p
}

func withJob(point state.Point, job ci.Job, ifPassed state.PointState) state.Point {
	point.State = jobState(evidence.Job{Conclusion: job.Conclusion, StartedAt: job.StartedAt}, ifPassed)
	point.Machine, point.URL, point.Since = job.Runner, job.URL, job.StartedAt
	return point
}

// updatePoints returns the run's planned jobs, as they stand now.
func (p *Progress) updatePoints(run sweep.Sweep, jobs []ci.Job) []evidence.Job {
	byID := map[string]ci.Job{}
	for _, job := range jobs {
		byID[job.PlanID] = job
	}
	for i, point := range p.Points {
		if job, exists := byID[point.Job]; exists && point.Job != "" {
			p.Points[i] = withJob(point, job, state.Reading)
		}
	}
	return evidence.WithStatus(run.Jobs, jobs)
}

// listJobs takes the jobs on the sweep's runner labels for its benchmarks, or all jobs where no label is known.
// It returns them with those that the run has yet to create.
func (p *Progress) listJobs(run sweep.Sweep, jobs []ci.Job) (all []evidence.Job) {
	runnerOf := func(job ci.Job) string {
		at := slices.IndexFunc(run.Loads, func(load plan.RunnerLoad) bool { return slices.Contains(job.Labels, load.Runner) })
		if at < 0 {
			return ""
		}
		return run.Loads[at].Runner
	}
	if onGPUs := group.Filter(jobs, func(job ci.Job) bool { return runnerOf(job) != "" }); len(onGPUs) > 0 || run.Attempt().Jobs == 0 {
		jobs = onGPUs
	}
	created := map[string]int{}
	for _, job := range jobs {
		p.Jobs = append(p.Jobs, withJob(state.Point{Name: job.Name}, job, state.Passed))
		all = append(all, evidence.Job{Runner: runnerOf(job), Conclusion: job.Conclusion, StartedAt: job.StartedAt})
		created[runnerOf(job)]++
	}
	for _, load := range run.Loads {
		missing := min(load.Jobs-created[load.Runner], run.Total()-len(all))
		all = append(all, slices.Repeat([]evidence.Job{{Runner: load.Runner}}, max(missing, 0))...)
	}
	for _, job := range all {
		p.Counts[jobState(job, state.Passed)]++
	}
	return all
}

// estimateEnd assumes that each job takes its usual time, and that each runner label goes on running as many at once as it does now.
func estimateEnd(jobs []evidence.Job, times map[string]evidence.JobTime, now time.Time) time.Time {
	var longest time.Duration
	unended := group.Filter(jobs, func(job evidence.Job) bool { return job.Conclusion == "" })
	for _, ofRunner := range group.By(unended, func(job evidence.Job) string { return job.Runner }) {
		var sum, running time.Duration
		for _, job := range ofRunner {
			left := cmp.Or(job.Usual, time.Duration(times[job.Runner].Seconds/max(times[job.Runner].Jobs, 1))*time.Second)
			if left == 0 {
				return time.Time{}
			}
			if !job.StartedAt.IsZero() {
				left, running = max(left-now.Sub(job.StartedAt), 0), running+1
			}
			sum, longest = sum+left, max(longest, left)
		}
		longest = max(longest, sum/max(running, 1))
	}
	if longest == 0 { // every job has ended, or is overdue
		return time.Time{}
	}
	return now.Add(longest).Truncate(time.Minute)
}
