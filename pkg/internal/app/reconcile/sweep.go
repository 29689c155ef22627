package reconcile

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

// stepSweep decides, stores the intents, and only then events on them. The view is
// nil when the facts could not be read.
func (p *pass) stepSweep(ctx context.Context) (*render.SweepView, error) {
	facts, err := p.sweepFacts(ctx)
	if err != nil {
		return nil, err
	}
	state := &p.stored.State.Sweep
	decision := sweep.Decide(*state, facts)
	if p.DryRun {
		decision = decision.AsDryRun(facts.CorrelationID)
	}
	if err := p.confirm(ctx, decision); err != nil {
		return nil, err
	}
	before, events := p.stored.State, p.stored.Events
	if *state = decision.State; p.mistakes == nil {
		p.rememberTexts(before.Sweep, events)
		p.stored.Events = nil
	}
	if err := p.Store.Save(ctx, p.stored, decision.Audit...); err != nil {
		p.stored.State, p.stored.Events = before, events
		return nil, err
	}
	for _, record := range decision.Audit {
		p.log.InfoContext(ctx, record.Action, "actor", record.Actor, "reason", record.Reason, "commit", record.Commit, "sweep", record.Sweep)
		p.Metrics.Recorded(record.Action)
	}
	actionErr := p.perform(ctx, decision.Actions)
	p.lookAgainWithin(sweep.NextPoll(*state, facts))
	view := &render.SweepView{Status: sweep.Describe(*state, facts), Number: p.pr.Number}
	if view.Reuse, err = p.findReuse(ctx); err != nil {
		return nil, errors.Join(actionErr, err)
	}
	return view, actionErr
}

// confirm reads the pull request once more before GPU time is spent on it.
func (p *pass) confirm(ctx context.Context, decision sweep.Decision) error {
	if !slices.ContainsFunc(decision.Actions, func(action ci.Action) bool { return action.Kind == ci.Dispatch }) {
		return nil
	}
	now, err := p.gh.Pull(ctx, p.pr.Number)
	if err == nil && now.Snapshot() != p.pr.Snapshot() {
		return errMoved
	}
	return err
}

func (p *pass) perform(ctx context.Context, actions []ci.Action) error {
	var waits error
	for _, action := range actions {
		result, err := p.ci().Do(ctx, action)
		if _, limited := errors.AsType[*github.RateLimited](err); limited {
			waits = err
		} else if err != nil {
			p.log.WarnContext(ctx, "a call to Actions did not succeed", "sweep", action.CorrelationID, "error", err)
		}
		result.At = p.Now()
		p.stored.State.Sweep = p.stored.State.Sweep.Apply(action, result)
		if err := p.Store.Save(ctx, p.stored); err != nil {
			return err
		}
	}
	return waits
}

func (p *pass) sweepFacts(ctx context.Context) (facts sweep.Facts, err error) {
	var random [6]byte
	_, _ = rand.Read(random[:]) // it never fails
	facts = sweep.Facts{
		CorrelationID: ci.NewCorrelationID(random), Pull: p.pr, Settings: p.settings.Sweep, Review: p.reviewFacts(),
		Served: p.served() || p.mistakes != nil, Since: p.since(),
		ShownSweep: pull.ParseCheckID(p.latestCheck(SweepCheck).ExternalID).Sweep,
	}
	if facts.CI, err = p.ci().Capabilities(ctx); err != nil {
		return facts, err
	}
	if facts.Events, err = p.readActs(ctx, facts); err != nil {
		return facts, err
	}
	facts.Now = p.Now()
	facts.Runs, err = p.readRuns(ctx, facts.Now)
	if p.mistakes != nil {
		// The defaults must not judge a result, nor buy a rerun. Both wait for the repair.
		facts.Settings.Reruns = 0
		facts.Runs = slices.DeleteFunc(facts.Runs, func(run ci.Run) bool {
			return run.Done && run.Conclusion != "cancelled" && slices.Contains(p.stored.State.Sweep.Watched(), run.ID)
		})
	}
	return facts, err
}

func (p *pass) reviewFacts() *sweep.Review {
	if p.report == nil || p.mistakes != nil {
		return nil
	}
	plan := p.report.Plan
	facts := &sweep.Review{
		MergeBase: p.report.Base, Key: p.report.SweepKey, Partial: p.report.Partial, Commits: p.comparison.Commits,
		Whole: sweep.SizeOf(plan), Trimmed: sweep.SizeOf(plan.Trim()), HasEvals: len(plan.Evals) > 0,
		Skip: strings.Contains(strings.ToLower(p.comparison.HeadMessage), "[skip-sweep]"),
	}
	for _, finding := range slices.Concat(p.report.Findings, p.report.Ignored) {
		facts.Findings = append(facts.Findings, sweep.FindingOf(finding))
	}
	return facts
}
