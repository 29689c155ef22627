package sweep

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

// RunsToJudge returns the sweeps whose artifacts may say something about a reviewed head.
func (s State) RunsToJudge(head string, review Review) []Sweep {
	planned := review.Plan.AllByID()
	isPlanned := func(id plan.ID) bool { return planned[id].ID != "" }
	return slices.DeleteFunc(slices.Clone(s.Sweeps), func(sweep Sweep) bool {
		mayCover := sweep.Covers == head || sweep.Head == head || sweep.Key == review.Key
		hasPoint := slices.ContainsFunc(sweep.Jobs, func(job evidence.Job) bool { return slices.ContainsFunc(job.Points, isPlanned) })
		return sweep.RunID == 0 || !mayCover && !hasPoint && !sweep.stillConfirms(review)
	})
}

// Read asks for a run's artifacts to be read. The last three fields go into the evidence.Reading.
type Read struct {
	Pipeline string `json:"pipeline"`
	RunID    int64  `json:"run_id"`
	// ByJob is set where each job has an artifact of its own.
	ByJob    bool   `json:"by_job,omitempty"`
	Attempt  int    `json:"attempt"`
	Partial  bool   `json:"partial,omitempty"`
	Revision string `json:"revision"`
}

// reads returns the runs whose artifacts have not been read as they are now.
func (d *decider) reads() []Read {
	if d.Review == nil || d.Readings == nil {
		return nil
	}
	endedRuns := len(slices.DeleteFunc(slices.Clone(d.Sweeps), Sweep.Live))
	var reads []Read
	for _, sweep := range d.RunsToJudge(d.Pull.Head, *d.Review) {
		attempt, last := sweep.Attempt(), d.Readings[sweep.RunID]
		// A partial reading never replaces a whole one, which a run has if it was lost for a while.
		partial := sweep.Outcome == "" && (last.Partial || last.Attempt != attempt.Number)
		read := Read{Pipeline: sweep.Workflow, RunID: sweep.RunID, Attempt: attempt.Number, Partial: partial, Revision: strconv.Itoa(d.Rechecks)}
		var isDue bool
		if sweep.SentPlan {
			read.ByJob, read.Revision = !d.CI.TakesWorkloads, fmt.Sprint(d.Rechecks, " ", attempt.Passed)
			// An artifact may have expired, so the runs to carry rows from are listed again before each new run.
			if read.ByJob {
				read.Revision += fmt.Sprint(" ", endedRuns, " ", d.Review.Key)
			}
			isStale := last.Revision != read.Revision || last.Attempt != read.Attempt || last.Partial != read.Partial
			hasRows := slices.ContainsFunc(sweep.Jobs, func(job evidence.Job) bool { return job.Conclusion == ci.Succeeded })
			isDue = hasRows && (read.ByJob || !read.Partial) && isStale
		} else {
			ranToItsEnd := (sweep.Outcome == Passed || sweep.Outcome == Failed) && attempt.Passed+len(attempt.Failures) > 0
			rechecked := sweep.Results == ResultsFailed && last.Revision != read.Revision
			isDue = ranToItsEnd && d.covers(&sweep) && !sweep.isIdle() && (last.Attempt != read.Attempt || rechecked)
		}
		if isDue && d.readsResults(sweep) {
			reads = append(reads, read)
		}
	}
	return reads
}
