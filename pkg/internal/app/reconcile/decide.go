package reconcile

import (
	"crypto/rand"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// plan is what decide wants stored, and then done.
type plan struct {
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

func (p *plan) decided() bool { return p.err == nil }

// decide is pure but for the random id that a new sweep gets.
func decide(repoID int64, stored state.State, in inputs, dryRun bool) plan {
	if err := in.policy.err; err != nil {
		return plan{err: err}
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
	next := plan{facts: facts, State: stored, Actions: decision.Actions, Audit: decision.Audit, consumesEvents: rules.Valid() && in.events.err == nil}
	next.State.Sweep, next.State.Seen = decision.State, stored.Seen.With(facts.Pull)
	next.noteMergeIntents(in, decision.Delegated)
	next.background = slices.Concat(in.runs.value.background, resultsToRead(repoID, decision.State, in))
	if next.consumesEvents && rules.Checklist != "" {
		next.State.Texts = stored.Texts.With(signoff.Update{
			Now: in.now, Pull: facts.Pull, Head: stored.Sweep.Heads.Latest().SHA, Events: in.events.value.delivered, Comments: in.texts(), Phrase: rules.Settings.SignOff.Phrase,
		})
	}
	next.State.Sweep.Heads = next.State.Sweep.Heads.WithPushers(in.events.value.delivered)
	if facts.TargetWasReset {
		next.State.Texts = next.State.Texts.VoidAll()
	}
	return next
}

func sweepFacts(stored state.State, in inputs) sweep.Facts {
	pr, rules := in.pull.value, in.policy.value
	facts := sweep.Facts{
		Now: in.now, Since: in.events.value.since, Pull: pr, Settings: rules.Settings.Sweep, Served: rules.Serves(pr), CI: in.capabilities.value,
		ShownSweep: pull.ParseCheckID(in.checks.value.Of(pr.Number).Latest(pull.SweepCheck).ExternalID).Sweep,
		Events:     in.events.value.all, Runs: in.runs.value.all, SharedRunIDs: in.runs.value.shared, Access: in.access.value, ReadFailed: in.err() != nil,
		ReadsResults: rules.Settings.Results.Required(), Results: in.results.value.byRun, TargetWasReset: in.change.value.targetWasReset,
	}
	if rules.Valid() {
		facts.Review = reviewFacts(in.change.value)
		return facts
	}
	// The defaults must not stop a sweep, judge a result or buy a rerun. All that waits for the repair.
	facts.Served, facts.Settings.Reruns, facts.Runs = true, 0, nil
	for _, run := range in.runs.value.all {
		hasResult := run.Done && run.Conclusion != ci.Cancelled && slices.Contains(stored.Sweep.Watched(), run.ID)
		if !hasResult {
			facts.Runs = append(facts.Runs, run)
		}
	}
	return facts
}

func reviewFacts(c change) *sweep.Review {
	if c.report == nil {
		return nil
	}
	plan := c.report.Plan
	return &sweep.Review{
		MergeBase: c.report.Base, Key: c.report.SweepKey, Partial: c.report.Partial, Commits: c.comparison.Commits,
		Whole: sweep.SizeOf(plan), Trimmed: sweep.SizeOf(plan.Trim()), HasEvals: len(plan.Evals) > 0, Workloads: plan.WorkloadPaths(),
		EvalLoads: sweep.EvalLoads(plan, c.report.HeadMatrix),
		Skip:      c.skipsSweep(),
		Findings:  slices.Concat(c.report.Findings, c.report.Ignored),
	}
}
