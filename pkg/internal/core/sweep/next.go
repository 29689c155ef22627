package sweep

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// everyConfig is the pattern that fits all keys.
const everyConfig = "*"

// Retry is a writer's wish to try again the points of some configs. It is zero if there is none.
type Retry struct {
	// Configs holds patterns of keys.
	Configs []string `json:"configs"`
	// Actor gave `/sweep rerun`. It is "" where a label was applied.
	Actor string `json:"actor,omitempty"`
}

func (r *Retry) add(pattern, actor string) {
	if !slices.Contains(r.Configs, pattern) {
		r.Configs = append(slices.Clone(r.Configs), pattern)
	}
	r.Actor = cmp.Or(actor, r.Actor)
}

func (r Retry) covers(point plan.Point) bool {
	return slices.ContainsFunc(r.Configs, func(pattern string) bool { return matrix.Fits(pattern, point.Config()) })
}

// start adds a sweep for the points that lack a measurement, if the labels allow one.
func (d *decider) start(coverage evidence.Coverage) {
	if d.Review == nil || d.awaitsRun(coverage) {
		return
	}
	if coverage.Green() && d.Retry.Actor == "" || d.lostAccess(d.Retry.Actor) {
		d.Retry = Retry{}
	}
	request, block := d.request()
	if block.Reason != "" {
		return
	}
	retry, reason := d.Retry, "the label "+request.Label
	due, byItself := d.pointsDue(coverage, request)
	work, needed := d.nextWork(coverage, due, request)
	d.Retry = Retry{}
	if !needed {
		return
	}
	sweep := d.newSweep(request, work)
	switch {
	case retry.Actor != "":
		sweep.Actor, sweep.RerunAt, reason = retry.Actor, d.Now, "asked for with /sweep rerun"
	case byItself:
		sweep.AutoReruns, reason = d.latestOwn().AutoReruns+1, "the cluster made jobs fail"
	case work.ToCollect:
		reason = "to collect the rows that count"
	}
	// Commands can start and cancel a sweep within one decision. That one was never sent.
	d.Sweeps = slices.DeleteFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == d.CorrelationID })
	for i := range d.Sweeps {
		if earlier := &d.Sweeps[i]; !earlier.External && (byItself && !earlier.cancelStands() || slices.Contains(retry.Configs, everyConfig)) {
			earlier.Superseded = true
		}
	}
	d.Sweeps = append(d.Sweeps, sweep)
	d.audit("dispatch", sweep.Actor, reason, &sweep)
}

func (d *decider) newSweep(request Request, work Work) Sweep {
	return Sweep{CorrelationID: d.CorrelationID, Request: request, Work: work, Dispatch: Dispatch{RunNameHasID: d.CI.RunNameHasID}, Origin: Origin{
		Workflow: d.CI.Pipeline, LabelsKnown: true, Head: d.Pull.Head, MergeBase: d.Review.MergeBase,
		CreatedAt: d.Now, AskedAt: later(d.Labels[request.Label].At, d.Heads.Latest().Since),
	}}
}

// awaitsRun reports whether a run may yet measure some of the points, or its rows are being read.
// So a pull request has one run at a time, and no point is sent while its measurement is on its way.
func (d *decider) awaitsRun(coverage evidence.Coverage) bool {
	return slices.ContainsFunc(coverage.Points, func(p evidence.Point) bool { return p.Asked && p.State == evidence.Assigned }) ||
		slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.wanted() && !sweep.External }) ||
		slices.ContainsFunc(d.reads(), func(read Read) bool { return d.OfRun(read.RunID).SentPlan })
}

// pointsDue returns the points to send now. A point that failed is sent again only if someone asks
// or, with byItself, if the cluster was at fault. A point that its run left out waits while that run is halted.
func (d *decider) pointsDue(coverage evidence.Coverage, request Request) (due []plan.Point, byItself bool) {
	retryable := d.retryablePoints(coverage)
	halted := d.haltedSweeps(coverage, retryable)
	latest := d.latestOwn()
	allHalted := latest != nil && d.covers(latest) && (halted[latest.CorrelationID] || latest.cancelStands())
	for _, point := range coverage.Points {
		if point.State.OK() || !request.canFix(point) {
			continue
		}
		last := point.LastTry()
		neverTried, wasDiscarded := last.Run == nil, last.State.OK()
		isDue := neverTried || wasDiscarded || retryable[point.ID] || last.State == evidence.Needed && !halted[last.Run.SweepID]
		if asked := d.Retry.covers(point.Point); asked || isDue && !allHalted {
			due, byItself = append(due, point.Point), byItself || !asked && retryable[point.ID]
		}
	}
	return due, byItself
}

// canFix reports whether a run for the request would measure a point so that it counts. A narrow run clears no low score of a full one.
func (r Request) canFix(point evidence.Point) bool {
	return point.Asked && (point.State != evidence.UnderFloor || !r.Narrow() || point.Measurement.Run.Narrow)
}

// labelsAreTooNarrow reports whether points must run again, and no run under the present labels can fix any of them.
func (d *decider) labelsAreTooNarrow(coverage evidence.Coverage) bool {
	isCollected := d.collected(coverage) != nil
	lacking := group.Filter(coverage.Points, func(p evidence.Point) bool { return !p.State.OK() || !isCollected && d.needsFullLabel(p) })
	return len(lacking) > 0 && coverage.In(evidence.Assigned) == 0 && !slices.ContainsFunc(lacking, d.askedFor().canFix)
}

// haltedSweeps returns the sweeps whose remaining points must not be sent unasked. Either the sweep stops
// at a failure, and that failure stands, or it ended early for a reason that has not gone away, such as a cancel.
func (d *decider) haltedSweeps(coverage evidence.Coverage, retryable map[plan.ID]bool) map[string]bool {
	halted, leftPoints, isRetried := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, point := range coverage.Points {
		last := point.LastTry()
		if last.Run == nil {
			continue
		}
		switch sweepID := last.Run.SweepID; {
		case retryable[point.ID]:
			isRetried[sweepID] = true
		case last.State == evidence.Needed:
			leftPoints[sweepID] = true
		case last.State == evidence.Failed && last.Job != nil && (last.Job.Canary || d.byID(sweepID).Mode.FailFast):
			halted[sweepID] = true
		}
	}
	for sweepID := range leftPoints {
		if sweep := d.byID(sweepID); !sweep.External && !sweep.Superseded && !isRetried[sweepID] && !d.failureWasEdited(*sweep) {
			halted[sweepID] = true
		}
	}
	return halted
}

// failureWasEdited reports whether a run ended by failing, and a push has changed or deleted a point that failed in it.
// A push that comes before the run's end does not supersede the sweep.
func (d *decider) failureWasEdited(sweep Sweep) bool {
	if sweep.Outcome != Failed || !d.mayRerunUnasked(sweep) {
		return false
	}
	planned := d.Review.Plan.AllByID()
	return slices.ContainsFunc(sweep.Jobs, func(job evidence.Job) bool {
		return job.Failed() && slices.ContainsFunc(job.Points, func(id plan.ID) bool { return planned[id].ID == "" })
	})
}

// retryablePoints returns the points whose last try failed through the cluster, within sweep.reruns.
func (d *decider) retryablePoints(coverage evidence.Coverage) map[plan.ID]bool {
	byCluster, failedInSetUp := map[int64]evidence.Failure{}, map[string]bool{}
	for _, sweep := range d.Sweeps {
		if !sweep.SentPlan || !d.mayRerunUnasked(sweep) {
			continue
		}
		failures := sweep.Attempt().Failures
		for _, failure := range failures.Retryable() {
			byCluster[failure.JobID] = failure
		}
		onlyHelpersFailed := !slices.ContainsFunc(sweep.Jobs, evidence.Job.Failed)
		failedInSetUp[sweep.CorrelationID] = onlyHelpersFailed && failures.AllRetryable() && sweep.AutoReruns < d.Settings.Reruns
	}
	retryable := map[plan.ID]bool{}
	for _, point := range coverage.Points {
		switch last := point.LastTry(); {
		case last.Job == nil:
		case last.State == evidence.Needed:
			retryable[point.ID] = failedInSetUp[last.Run.SweepID]
		case last.State == evidence.Failed && point.State == evidence.Failed:
			failure, isClusters := byCluster[last.Job.JobID]
			earlier := earlierFailures(point)
			retryable[point.ID] = isClusters && len(earlier) < d.Settings.Reruns && !evidence.Failures{failure}.Repeat(earlier)
		}
	}
	return retryable
}

// earlierFailures returns the failed jobs of a point's tries before the one that counts.
func earlierFailures(point evidence.Point) (earlier evidence.Failures) {
	for _, try := range point.Tries {
		if try.Run != point.Measurement.Run {
			earlier = append(earlier, try.Failures()...)
		}
	}
	return earlier
}

// latestOwn returns the last sweep that sweepgate started for the head's points, or nil.
func (d *decider) latestOwn() *Sweep {
	for i, sweep := range slices.Backward(d.Sweeps) {
		if !sweep.External && sweep.Confirms == nil {
			return &d.Sweeps[i]
		}
	}
	return nil
}
