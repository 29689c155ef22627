package sweep

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/confirm"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Confirmation is a run for `/sweep confirm`. Its Verdict is "" until its rows have been read.
type Confirmation struct {
	Sweep Sweep
	confirm.Answer
}

// confirmations returns the latest of each curve, of those whose points the head still has.
func (d *decider) confirmations() (all []Confirmation) {
	for _, sweep := range slices.Backward(d.Sweeps) {
		if sweep.Confirms == nil || d.Review == nil || !d.covers(&sweep) {
			continue
		}
		one, reading := Confirmation{Sweep: sweep}, d.Readings[sweep.RunID]
		passed := func(planned plan.Job) bool {
			return slices.ContainsFunc(sweep.Jobs, func(job evidence.Job) bool { return job.ID == planned.ID && job.Conclusion == ci.Succeeded })
		}
		if attempt := sweep.Attempt(); !sweep.Live() && (attempt.Passed == 0 || reading.Attempt == attempt.Number && !reading.Partial) {
			one.Answer = sweep.Confirms.Judge(d.Review.Plan, passed, reading.Set, d.Results.Settings)
		}
		all = append(all, one)
	}
	return group.Unique(all, func(one Confirmation) matrix.Curve { return one.Sweep.Confirms.Curve })
}

// confirm starts a run for the slowest curve that has no clear answer yet. It returns why it did not, or "".
func (d *decider) confirm(given invocation, key string) string {
	coverage, earlier := d.assess(), d.confirmations()
	request, block := d.request()
	switch {
	case d.CI.TakesWorkloads:
		return "A " + d.CI.Terms.System + " build runs one commit, so it cannot measure the head beside the merge base."
	case d.ReadFailed:
		return "sweepgate could not read all of this pull request just now. Ask again."
	case block.Reason != "":
		return refusalWhileBlocked
	case !d.sendsPlan():
		return "The workflow has no `plan` input, so it cannot run single points on two commits."
	case d.awaitsRun(coverage) || slices.ContainsFunc(d.Sweeps, Sweep.Live):
		return "A run is in progress, or its rows are being read. Ask again when it has ended."
	}
	curves := cmp.Or(coverage.Report(), &results.Report{}).Curves
	slices.SortStableFunc(curves, func(a, b results.Curve) int { return cmp.Compare(a.Change, b.Change) })
	refusal := ""
	for _, curve := range curves {
		if curve.Verdict != results.Slower || !matrix.Fits(cmp.Or(key, everyConfig), curve.Config) {
			continue
		}
		name, subject := yamlx.Quote(curve.Config+" "+curve.Label()), confirm.Choose(curve, coverage, d.Review.Plan, d.Results.Settings)
		switch {
		case slices.ContainsFunc(earlier, func(one Confirmation) bool {
			return one.Sweep.Confirms.Curve == curve.Curve && one.Verdict != confirm.Unclear
		}):
			refusal = cmp.Or(refusal, name+" was already measured again. The result is in the summary.")
		case len(subject.Head) == 0:
			refusal = "The merge base has none of the points at which " + name + " is slower, so there is nothing to compare them with."
		default:
			d.startConfirming(given, request, subject)
			return ""
		}
	}
	if key != "" {
		return cmp.Or(refusal, "No curve of "+yamlx.Quote(key)+" is slower than its baseline, so there is nothing to confirm.")
	}
	return cmp.Or(refusal, "No curve is slower than its baseline, so there is nothing to confirm.")
}

func (d *decider) startConfirming(given invocation, request Request, subject confirm.Subject) {
	jobs := subject.Jobs(d.Review.Plan, d.Review.MergeBase)
	work := Work{Key: d.Review.Key, Covers: d.Pull.Head, SentPlan: true, Confirms: &subject, Planned: len(jobs), Loads: plan.LoadsOf(jobs)}
	for _, planned := range jobs {
		job := evidence.NewJob(planned, false, d.Durations)
		job.Points = nil // so it can never be taken for a point's measurement
		work.Jobs = append(work.Jobs, job)
	}
	request.Actor, request.Mode = given.Actor, config.Mode{}
	sweep := d.newSweep(request, work)
	sweep.AskedAt = given.At
	d.Sweeps = append(d.Sweeps, sweep)
	d.audit("dispatch", sweep.Actor, "asked for with /sweep confirm", &sweep)
}

// stillConfirms reports whether the sweep is a confirmation, and both the head and the merge base still have its points.
func (s Sweep) stillConfirms(review Review) bool {
	return s.Confirms != nil && len(s.Confirms.Jobs(review.Plan, "")) > 0
}
