package sweep

import "slices"

func (d *decider) covers(sweep *Sweep) bool { return sweep.Covers == d.Pull.Head }

// noteCoverage carries sweeps over to a head that changes nothing for them.
func (d *decider) noteCoverage() {
	if d.Review == nil {
		return
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		sameKey := sweep.Key == d.Review.Key
		if d.TargetWasReset && !sameKey {
			sweep.Covers = ""
		}
		sameChange := sweep.Head == d.Pull.Head && !slices.Contains(d.Review.Commits, sweep.MergeBase)
		if !sameChange && !d.covers(sweep) && !sameKey {
			continue
		}
		if !d.covers(sweep) && (sweep.wanted() || sweep.mayBeGreen()) {
			d.audit("keep", "", "the push changes nothing for the sweep", sweep)
		}
		// The key is taken anew, as settings or a release may have changed its making.
		sweep.Covers, sweep.Key = d.Pull.Head, d.Review.Key
	}
}

func (d *decider) supersedeUnwanted() {
	request, block := d.request()
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if sweep.Superseded {
			continue
		}
		reason, actor := d.objection(sweep)
		asksForAnother := block.Reason == "" && (!sweep.sameWork(request) || sweep.Mode != request.Mode)
		if reason == "" && asksForAnother && !sweep.External {
			reason, actor = "the labels now ask for another sweep", request.Actor
		}
		if reason != "" {
			d.supersede(sweep, reason, actor)
		}
	}
}

// objection says why a sweep has lost its right to run, and through whom.
func (d *decider) objection(sweep *Sweep) (reason, actor string) {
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

// reclaim takes back a superseded sweep that the labels ask for again, if it is
// green or someone has rerun it by hand.
func (d *decider) reclaim() {
	request, _ := d.request()
	if request.Label == "" || !d.Pull.Open || !d.Served {
		return
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		fits := d.covers(sweep) && sweep.sameWork(request)
		rerunByHand := sweep.wanted() && sweep.Mode == request.Mode
		if !sweep.Superseded || !fits || !sweep.mayBeGreen() && !rerunByHand {
			continue
		}
		if sweep.Label != "" {
			sweep.Label, sweep.Mode = request.Label, request.Mode
		}
		if reason, _ := d.objection(sweep); reason == "" {
			sweep.Superseded = false
		}
	}
}
