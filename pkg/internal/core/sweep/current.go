package sweep

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// current returns the sweep that people are shown and that commands mean, or nil.
// It only explains the coverage, and has no say in the verdict.
func (d *decider) current(coverage evidence.Coverage) *Sweep {
	request, _ := d.request()
	var best *Sweep
	bestRank := rankIdleEnded
	for i := range d.Sweeps {
		if rank := d.rank(&d.Sweeps[i], request, coverage); rank >= bestRank {
			best, bestRank = &d.Sweeps[i], rank
		}
	}
	return best
}

// rank says how well a sweep explains how the head stands.
type rank int

// The ranks, from the least.
const (
	rankNone rank = iota
	rankIdleEnded
	rankEarlier
	rankIdleLive
	rankIdleFailed
	rankDecisive
	rankActive
)

func (d *decider) rank(sweep *Sweep, request Request, coverage evidence.Coverage) rank {
	answersLabels := d.covers(sweep) && !sweep.Superseded && (request.Label == "" || !sweep.LabelsKnown || sweep.sameWork(request))
	isBehindGreen := coverage.RestsOn(sweep.CorrelationID, evidence.State.OK) || sweep.holdsAll(coverage)
	leftUnaskedPoint := slices.ContainsFunc(coverage.Points, func(p evidence.Point) bool {
		return !p.Asked && p.State == evidence.Needed && p.LastTry().Run.SweepID == sweep.CorrelationID
	})
	switch {
	case sweep.Confirms != nil:
		return rankNone
	case sweep.isIdle():
		return d.rankIdle(sweep, request)
	case sweep.Live() && d.repeated(sweep, coverage) != nil:
		return rankNone
	case sweep.wanted() && d.covers(sweep):
		return rankActive
	case coverage.Green() && isBehindGreen:
		return rankDecisive
	case !coverage.Green() && (coverage.RestsOn(sweep.CorrelationID, evidence.State.Bad) || leftUnaskedPoint || answersLabels && !sweep.Passed()):
		return rankDecisive
	case d.covers(sweep), isBehindGreen:
		return rankEarlier
	}
	return rankNone
}

// rankIdle ranks an external run without a benchmark job. It matters only where it should have had some.
func (d *decider) rankIdle(sweep *Sweep, request Request) rank {
	// Where a fork's sweep is a run that another workflow dispatches, the ones that skip it say nothing.
	skipsForks := d.Pull.Fork && len(d.Settings.FollowNamed) > 0 && !sweep.TrustedPipeline
	leftToWorkflow := request.Label != "" && !d.Settings.Dispatches(d.Pull.Fork) && !d.nothingToRun()
	switch {
	case !d.covers(sweep) || sweep.Superseded || !leftToWorkflow || skipsForks || sweep.Attempt().Conclusion == ci.NeedsApproval:
		return rankNone
	case sweep.Live():
		return rankIdleLive
	case len(sweep.Attempt().Failures) > 0:
		return rankIdleFailed
	}
	return rankIdleEnded
}

// repeated returns the green sweep that an external run only repeats, or nil. Such a
// workflow starts on every push, also on one that changes nothing for the sweep.
func (d *decider) repeated(sweep *Sweep, coverage evidence.Coverage) *Sweep {
	measuresHead := sweep.LabelsKnown && d.covers(sweep) && sweep.Attempt().Jobs > 0
	rerunOnRequest := sweep.Attempt().Number > 1 || sweep.Rerun != nil
	if !sweep.External || !measuresHead || rerunOnRequest {
		return nil
	}
	for i := range d.Sweeps {
		if other := &d.Sweeps[i]; other.RunID < sweep.RunID && d.standsForHead(other, coverage) && other.sameWork(sweep.Request) {
			return other
		}
	}
	return nil
}

// standsForHead reports whether a run alone could be published for a green head.
func (d *decider) standsForHead(sweep *Sweep, coverage evidence.Coverage) bool {
	hasAllRows := d.covers(sweep) && len(sweep.Discarded) == 0
	if sweep.SentPlan {
		hasAllRows = sweep.holdsAll(coverage)
	}
	return coverage.Green() && hasAllRows && sweep.Passed() && sweep.LabelsKnown && slices.Contains(d.Review.Commits, sweep.Head)
}

func (d *decider) stopRedundant(coverage evidence.Coverage) {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if green := d.repeated(sweep, coverage); green != nil && d.Settings.CancelRedundant && !slices.Contains(d.SharedRunIDs, sweep.RunID) {
			d.stop(sweep, fmt.Sprintf("it repeats run %d, which passed", green.RunID), "")
		}
	}
}

// CostOfPush tells what any push does to a sweep that the repository's own workflow
// starts: it interrupts one that runs, or repeats one that has passed.
func (s Status) CostOfPush(pr pull.PullRequest, reuse ReuseAdvice) (interrupts, repeats bool) {
	standing := s.Sweep
	if standing == nil || !standing.External || standing.TrustedPipeline {
		return false, false
	}
	runsAgain := slices.ContainsFunc(pr.Labels, s.Settings.Starts) && !reuse.Usable() && !s.Settings.CancelRedundant
	return standing.Live() || standing.ReadingResults(), s.Coverage.Green() && runsAgain
}
