package sweep

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

func (d *decider) covers(sweep *Sweep) bool { return sweep.Covers == d.Pull.Head }

// carryOver keeps the sweeps for a head that changes nothing for them.
func (d *decider) carryOver() {
	if d.Review == nil {
		return
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		// The key of one change may differ between releases or settings, so the commits are compared too.
		sameCommits := sweep.Head == d.Pull.Head && sweep.MergeBase == d.Review.MergeBase || d.covers(sweep) && !d.BaseChanged
		stillNeeded := sweep.SentPlan && sweep.wanted() && d.plansUnfinished(sweep, sweep.Request)
		isKept := sameCommits || sweep.Key == d.Review.Key || stillNeeded
		if sweep.Confirms != nil {
			isKept = sweep.stillConfirms(*d.Review)
		}
		if isKept {
			d.keep(sweep)
		} else if d.covers(sweep) {
			sweep.Covers = ""
		}
	}
}

func (d *decider) keep(sweep *Sweep) {
	if !d.covers(sweep) && (sweep.wanted() || sweep.Passed()) {
		d.audit("keep", "", "the push changes nothing for the sweep", sweep)
	}
	sweep.Covers, sweep.Key = d.Pull.Head, d.Review.Key
}

// plansUnfinished reports whether a request still asks for every point that a run with a plan has yet to measure.
func (d *decider) plansUnfinished(sweep *Sweep, request Request) bool {
	planned := plan.ByID(d.pointsOf(request))
	isDropped := func(id plan.ID) bool { return planned[id].ID == "" }
	return !slices.ContainsFunc(sweep.Jobs, func(job evidence.Job) bool { return job.Conclusion == "" && slices.ContainsFunc(job.Points, isDropped) })
}

func (d *decider) supersedeUnwanted() {
	request, block := d.request()
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if sweep.Superseded {
			continue
		}
		reason, actor := d.stopReason(sweep)
		asksForAnother := block.Reason == "" && !sweep.External && (!sweep.sameWork(request) || sweep.Mode != request.Mode)
		stillNeeded := sweep.SentPlan && sweep.wanted() && d.plansUnfinished(sweep, request)
		if reason == "" && asksForAnother && !stillNeeded {
			reason, actor = "the labels now ask for another sweep", request.Actor
		}
		if reason == "" && d.wasOvertakenAtLimit(sweep, block) {
			reason = "the pull request changed before it could start"
		}
		if reason != "" {
			d.supersede(sweep, reason, actor)
		}
	}
}

// wasOvertakenAtLimit reports whether a run that waits at a limit, perhaps for hours, would no longer be started as it was planned.
func (d *decider) wasOvertakenAtLimit(sweep *Sweep, block Block) bool {
	if !sweep.IsHeld() || sweep.Phase() != Pending || d.ReadFailed || d.Review == nil {
		return false
	}
	hasNewHead := sweep.Head != d.Pull.Head && sweep.Confirms == nil
	return block.Reason != "" || hasNewHead || sweep.SentPlan != d.sendsPlan() || !d.plansUnfinished(sweep, sweep.Request)
}

// stopReason says why a sweep has lost its right to run, and through whom.
func (d *decider) stopReason(sweep *Sweep) (reason, actor string) {
	label := d.Labels[sweep.Label]
	reappliedByOutsider := label.On && !label.Writer && !sweep.External
	switch {
	case !d.Pull.Open && sweep.Live():
		return reasonClosed, ""
	case !d.Served || !sweep.External && label.InvalidReason == Retargeted:
		return "the pull request was retargeted", ""
	case d.Review != nil && !d.covers(sweep):
		return "a push changed what it measures", ""
	case sweep.Label != "" && (!d.Pull.HasLabel(sweep.Label) || reappliedByOutsider):
		return reasonUnlabelled, label.Actor
	}
	return "", ""
}

// reclaim takes back a superseded sweep that the labels ask for again, if it has
// passed or someone has rerun it by hand.
func (d *decider) reclaim() {
	request, _ := d.request()
	if request.Label == "" || !d.Pull.Open || !d.Served {
		return
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		fits := d.covers(sweep) && sweep.sameWork(request)
		rerunByHand := sweep.wanted() && sweep.Mode == request.Mode
		if !sweep.Superseded || !fits || !sweep.Passed() && !rerunByHand {
			continue
		}
		if sweep.Label != "" {
			sweep.Label, sweep.Mode = request.Label, request.Mode
		}
		if reason, _ := d.stopReason(sweep); reason == "" {
			sweep.Superseded = false
		}
	}
}
