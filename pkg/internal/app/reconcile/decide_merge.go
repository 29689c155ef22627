package reconcile

import (
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// noteMergeIntents ends the intents that are met, and takes in the new ones. What
// follows from them rests on the sign-off too, and is for decideMerge to decide.
func (s *step) noteMergeIntents(in inputs, commands []sweep.Delegated) {
	rules := in.policy.value
	seen := merge.Snapshot{Now: in.now, Pull: in.pull.value, ClosedAt: s.State.Sweep.ClosedAt}
	if comparison := in.change.value.comparison; comparison != nil {
		seen.Commits = comparison.Commits
	}
	observed, audit := s.State.Merge.Observe(seen)
	s.State.Merge, s.Audit = observed, append(s.Audit, audit...)
	for _, given := range commands {
		command := merge.Command{Verb: given.Verb, Actor: given.Event.Actor, Access: given.Event.Access, At: given.Event.At, Seen: given.Seen}
		next, refusal := s.State.Merge.ApplyCommand(command, seen.Pull, rules.Settings.Merge)
		switch {
		case refusal != "" && !rules.Valid():
			s.State.Sweep.Refuse(given, "The settings on the default branch have a mistake. Ask again once they are corrected.")
		case refusal != "":
			s.State.Sweep.Refuse(given, refusal)
		}
		s.State.Merge = next
	}
	if c := in.change.value; c.report != nil {
		s.State.Merge = s.State.Merge.WithMergeBase(seen.Pull.BaseRef, c.input.Base.SHA, c.targetWasReset, in.now)
	}
}

// noteSlowerCurves records the slower curves that are about to be shown, which an order waits for.
func (t *task) noteSlowerCurves(facts desired.Facts) {
	if !facts.AllRead() || facts.Sweep == nil {
		return
	}
	names := map[string]string{}
	if report := facts.Sweep.Results; report != nil {
		for _, curve := range report.Curves {
			if curve.Verdict == results.Slower {
				name := curve.Config + " " + curve.Label()
				names[pull.Digest(fmt.Sprint(name, curve.Change))] = name
			}
		}
	}
	t.stored.State.Merge.Slower = t.stored.State.Merge.Slower.With(names, t.Now())
}
