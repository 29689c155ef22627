package reconcile

import (
	"crypto/rand"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// step is what decide wants stored, and then done.
type step struct {
	// err is set if the pull request or its policy could not be read. The rest is then zero.
	err        error
	facts      sweep.Facts
	State      state.State
	Actions    []ci.Action
	Audit      []pull.AuditEntry
	background []queue.BackgroundJob
	// consumesEvents is false while the stored events wait for facts that are missing.
	consumesEvents bool
}

func (s *step) decided() bool { return s.err == nil }

// decide is pure but for the random id that a new sweep gets.
func decide(repoID int64, stored state.State, in inputs, dryRun bool) step {
	if err := in.policy.err; err != nil {
		return step{err: err}
	}
	rules, facts := in.policy.value, sweepFacts(stored, in)
	var random [6]byte
	_, _ = rand.Read(random[:]) // it never fails
	facts.CorrelationID = ci.NewCorrelationID(random)
	if facts.Review != nil {
		stored.Sweep.Waivers = stored.Sweep.Waivers.Rekeyed(facts.Review.Findings, func(id string) bool {
			return stored.Status.Head == facts.Pull.Head && stored.Status.Waived[id] != ""
		})
	}
	decision := sweep.Decide(stored.Sweep, facts)
	if dryRun {
		decision = decision.AsDryRun(facts.CorrelationID)
	}
	next := step{facts: facts, State: stored, Actions: decision.Actions, Audit: decision.Audit, consumesEvents: rules.Valid() && in.events.err == nil}
	next.State.Sweep, next.State.Seen = decision.State, stored.Seen.With(facts.Pull)
	next.noteMergeIntents(in, decision.Delegated)
	next.background = in.runs.value.background
	for _, read := range decision.Reads {
		next.background = append(next.background, queue.BackgroundJob{RepoID: repoID, Results: &queue.ReadResults{Read: read, Policy: rules.Tip.SHA}})
	}
	if next.consumesEvents && rules.Checklist != "" {
		next.State.Texts = stored.Texts.With(signoff.Update{
			Now: in.now, Pull: facts.Pull, Head: stored.Sweep.Heads.Latest().SHA, Events: in.events.value.delivered,
			Comments: in.texts(), Phrase: rules.Settings.SignOff.Phrase,
		})
	}
	next.State.Sweep.Heads = next.State.Sweep.Heads.WithPushers(in.events.value.delivered)
	if in.change.value.targetWasReset {
		next.State.Texts = next.State.Texts.VoidAll()
	}
	return next
}

func sweepFacts(stored state.State, in inputs) sweep.Facts {
	pr, rules := in.pull.value, in.policy.value
	facts := sweep.Facts{
		Now: in.now, Since: in.events.value.since, Pull: pr, Settings: rules.Settings.Sweep, Served: rules.Serves(pr) || !rules.Valid(), CI: in.capabilities.value,
		ShownSweep: pull.ParseCheckID(in.checks.value.Of(pr.Number).Latest(pull.SweepCheck).ExternalID).Sweep,
		Events:     in.events.value.all, Runs: in.runs.value.all, SharedRunIDs: in.runs.value.shared, Access: in.access.value, ReadFailed: in.err() != nil,
		Results: in.results.value.judge, Readings: in.results.value.readings, Durations: in.durations.value, Usage: in.usage.value,
		SettingsInvalid: !rules.Valid(),
	}
	if c := in.change.value; rules.Valid() && c.report != nil {
		lastBase := stored.Merge.MergeBase.Commit
		facts.Review, facts.BaseChanged = c.sweepReview, lastBase != "" && lastBase != c.report.Base
	}
	return facts
}
