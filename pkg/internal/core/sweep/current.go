package sweep

import "github.com/sweepgate/sweepgate/pkg/internal/core/ci"

// current returns the sweep that speaks for the head, or nil.
func (d *decider) current() *Sweep {
	request, _ := d.request()
	var best *Sweep
	bestRank := rankSuperseded
	for i := range d.Sweeps {
		if rank := d.rank(&d.Sweeps[i], request); rank >= bestRank {
			best, bestRank = &d.Sweeps[i], rank
		}
	}
	return best
}

// rank says how well a sweep speaks for the head.
type rank int

// The ranks, from the least. An idle run is an external one without a benchmark
// job: such a workflow also starts on pushes and other labels.
const (
	rankNone rank = iota
	rankSuperseded
	rankIdleEnded
	rankOtherWork
	rankIdleLive
	rankIdleFailed
	rankEnded
	rankExternalGreen
	rankActive
)

func (d *decider) rank(sweep *Sweep, request Request) rank {
	attempt := sweep.Attempt()
	idle := sweep.External && attempt.Jobs == 0
	// Where a fork's sweep is a run that another workflow dispatches, the ones that skip it say nothing.
	skipsForks := d.Pull.Fork && len(d.Settings.FollowNamed) > 0 && !sweep.TrustedPipeline
	leftToWorkflow := request.Label != "" && !d.Settings.Dispatches(d.Pull.Fork) && !d.nothingToRun()
	expected := leftToWorkflow && !skipsForks && attempt.Conclusion != ci.NeedsApproval
	switch {
	case !d.covers(sweep), idle && !expected, sweep.Live() && d.repeated(sweep) != nil:
		return rankNone
	case sweep.wanted() && !idle:
		return rankActive
	case sweep.Superseded && !sweep.Green(), sweep.Replaced:
		return rankSuperseded
	case idle && !sweep.Live() && len(attempt.Failures) == 0:
		return rankIdleEnded
	case sweep.Superseded, sweep.External && request.Label != "" && !sweep.sameWork(request):
		return rankOtherWork
	case idle && sweep.Live():
		return rankIdleLive
	case idle:
		return rankIdleFailed
	case sweep.External && sweep.Green():
		return rankExternalGreen
	}
	return rankEnded
}
