package reconcile

import (
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// noteMergeIntents ends the intents that are met, and takes in the new ones. What
// follows from them rests on the sign-off too, and is for planLanding to decide.
func (p *plan) noteMergeIntents(in inputs, commands []sweep.Delegated) {
	rules := in.policy.value
	seen := merge.Sight{Now: in.now, Pull: in.pull.value, ClosedAt: p.State.Sweep.ClosedAt}
	if comparison := in.change.value.comparison; comparison != nil {
		seen.Commits = comparison.Commits
	}
	observed, audit := p.State.Merge.Observe(seen)
	p.State.Merge, p.Audit = observed, append(p.Audit, audit...)
	for _, given := range commands {
		command := merge.Command{Verb: given.Verb, Actor: given.Event.Actor, Access: given.Event.Access, At: given.Event.At, Seen: given.Seen}
		next, refusal := p.State.Merge.Obey(command, seen.Pull, rules.Settings.Merge)
		switch {
		case refusal != "" && !rules.Sound():
			p.State.Sweep.Refuse(given, "The settings on the default branch have a mistake. Ask again once they are corrected.")
		case refusal != "":
			p.State.Sweep.Refuse(given, refusal)
		}
		p.State.Merge = next
	}
}
