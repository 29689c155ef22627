package evidence

import (
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

// Measurement is what one run made of one point.
type Measurement struct {
	PointID plan.ID
	State   State
	// Reason is a few words on a bad state, or "".
	Reason string
	// Gaps are the ids under which what is missing can be waived.
	Gaps []string
	// ByRows is set if the run's artifacts gave the state, and not only its jobs' status.
	ByRows bool
	Run    *Run
	// Job is nil unless the run was sent a plan.
	Job *Job
	At  time.Time
	// Result is zero unless the run's artifacts were read.
	Result results.Result

	// matching is nil unless the run's artifacts were read.
	matching *results.Matching
}

// Failures returns the point's failed job or, where jobs cannot be matched to points, all failed jobs of its run.
func (m Measurement) Failures() Failures {
	if m.State != Failed {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Run.Attempt.Failures), func(f Failure) bool { return m.Job != nil && f.JobID != m.Job.JobID })
}

// measurer judges the points of one run.
type measurer struct {
	Input
	run      *Run
	matching *results.Matching
}

// measure returns a measurement for each of the given points that the run was to measure.
func (in Input) measure(run *Run, points map[plan.ID]plan.Point) []Measurement {
	m := measurer{Input: in, run: run}
	if run.SentPlan {
		return m.byJob(points)
	}
	return m.byRun()
}

// byJob judges each point by its own job, and by that job's artifact.
func (m measurer) byJob(points map[plan.ID]plan.Point) []Measurement {
	stillPlanned, withRows := make([]plan.Job, len(m.run.Jobs)), []plan.Job{}
	for i, job := range m.run.Jobs {
		stillPlanned[i].ID = job.ID
		for _, id := range job.Points {
			if point, planned := points[id]; planned {
				stillPlanned[i].Points = append(stillPlanned[i].Points, point)
			}
		}
		// In a rerun, any job may have the score of an earlier attempt.
		if (job.Conclusion == ci.Succeeded || m.run.Attempt.Number > 1) && len(stillPlanned[i].Points) > 0 {
			withRows = append(withRows, stillPlanned[i])
		}
	}
	if m.hasRows() {
		m.matching = new(results.MatchByJob(withRows, m.run.Reading.Set))
	}
	var all []Measurement
	for i, planned := range stillPlanned {
		for _, point := range planned.Points {
			one := m.ofJob(point, &m.run.Jobs[i], len(planned.Points) < len(m.run.Jobs[i].Points))
			one.Job, one.At = &m.run.Jobs[i], m.run.Jobs[i].EndedAt
			all = append(all, one)
		}
	}
	return all
}

// ofJob judges a point by its job. isShortened is set if the head has dropped some of the job's points.
func (m measurer) ofJob(point plan.Point, job *Job, isShortened bool) Measurement {
	one, reading := m.ofRows(point, m.inState(point, Good)), m.run.Reading
	switch {
	case job.Conclusion == "" && m.run.Going:
		return m.inState(point, Assigned)
	case job.Conclusion != ci.Succeeded && one.State == UnderFloor: // a low score stands until a new one is read
		return one
	case job.Failed() && isShortened: // a dropped point may have been the cause
		return m.inState(point, Needed)
	case job.Failed():
		return m.inState(point, Failed)
	case job.Conclusion != ci.Succeeded && m.run.Passed:
		return m.missing(point, "its job did not run")
	case job.Conclusion != ci.Succeeded:
		return m.inState(point, Needed)
	}
	// In a later attempt, the artifact may still be that of the attempt before.
	isRead := reading != nil && reading.Attempt >= job.Attempt &&
		(!reading.Partial || job.Attempt == 1 && (one.ByRows && one.State == Good || reading.Set.HasJob(job.ID)))
	if m.run.ReadsResults && !isRead {
		return m.inState(point, Assigned)
	}
	return one
}

// byRun judges the points of a run whose jobs cannot be matched to points. They pass or fail with the run.
func (m measurer) byRun() []Measurement {
	run, attempt := m.run, m.run.Attempt
	if m.hasRows() {
		m.matching = new(results.MatchByRow(run.Points, run.Reading.Set, attempt.EvalsPassed))
	}
	isRead := run.Reading != nil && run.Reading.Attempt == attempt.Number
	awaited := run.Going || run.Passed && run.ReadsResults && !isRead
	passed, planned := attempt.Passed-attempt.EvalsPassed, len(plan.Jobs(plan.WithoutEvals(run.Points)))
	var all []Measurement
	for _, point := range run.Points {
		byStatus := m.inState(point, Good)
		if passed < planned && point.Kind != plan.Eval {
			byStatus = m.missing(point, fmt.Sprintf("only %d of %d planned jobs ran", passed, planned))
		}
		one := m.ofRows(point, byStatus)
		switch {
		case one.State == UnderFloor: // a low score stands, whatever became of the run, until a new one is read
		case awaited:
			one = m.inState(point, Assigned)
		case run.Failed && isRead:
			one.State, one.Gaps = Failed, nil
		case run.Failed:
			one = m.inState(point, Failed)
		case !run.Passed:
			one = m.inState(point, Needed)
		}
		all = append(all, one)
		if one.State == UnderFloor && awaited {
			all = append(all, m.inState(point, Assigned))
		}
	}
	return all
}

// hasRows reports whether the run's artifacts have been read, and have a say.
func (m measurer) hasRows() bool {
	return m.run.ReadsResults && m.run.Reading != nil && (m.run.NeedsResults || !m.run.Reading.Set.Absent)
}

// ofRows judges a point by the run's artifacts. Where they say nothing of it, byStatus stands.
func (m measurer) ofRows(point plan.Point, byStatus Measurement) Measurement {
	if m.matching == nil {
		return byStatus
	}
	one := m.inState(point, Good)
	one.Result, one.matching = m.matching.Results[point.ID], m.matching
	verdict := m.Judge.Point(point, one.Result)
	one.ByRows, one.Reason, one.Gaps = true, verdict.Reason, verdict.Gaps
	switch {
	case verdict.UnderFloor:
		one.State = UnderFloor
	case verdict.Unreadable:
		one.State = Unreadable
	case len(verdict.Gaps) > 0:
		one.State = m.gapState(verdict.Gaps)
	case !verdict.Judged:
		byStatus.Result, byStatus.matching = one.Result, one.matching
		return byStatus
	}
	return one
}

func (m measurer) missing(point plan.Point, reason string) Measurement {
	gaps := []string{string(point.ID)}
	one := m.inState(point, m.gapState(gaps))
	one.Reason, one.Gaps = reason, gaps
	return one
}

func (m measurer) gapState(gaps []string) State {
	if slices.ContainsFunc(gaps, func(gap string) bool { return !m.Waived[gap] }) {
		return NoRow
	}
	return Waived
}

func (m measurer) inState(point plan.Point, state State) Measurement {
	return Measurement{PointID: point.ID, State: state, Run: m.run, At: m.run.EndedAt}
}
