package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// loadReuse judges the last reuse command that a writer gave, and finds the one that should be given.
func (t *task) loadReuse(ctx context.Context, in inputs, coverage evidence.Coverage) (advice sweep.ReuseAdvice, err error) {
	report := in.change.value.report
	switch {
	case report == nil || report.Plan.Empty() && !report.Partial: // the merge publishes no run for it
		return advice, nil
	case in.comments.err != nil && coverage.Green():
		return advice, in.comments.err // a command that cannot be read may name the wrong run
	case in.comments.err != nil:
		return advice, nil
	}
	advice.Loss = sweep.PublishingLoss(report, coverage)
	settings := in.policy.value.Settings.Sweep
	facts := sweep.ReuseFacts{State: t.stored.State.Sweep, Coverage: coverage, Settings: settings,
		Pull: in.pull.value, Commits: in.change.value.comparison.Commits}
	if advice.OnRecord, err = t.findReuseCommand(ctx, in.comments.value, settings.ReuseCommands); err != nil {
		return advice, err
	}
	if reuse := advice.OnRecord; reuse != nil {
		if err := t.judgeReuse(ctx, in, facts, reuse); err != nil || reuse.Problem == "" {
			return advice, err
		}
	}
	for _, run := range slices.Backward(in.runs.value.all) {
		problem, _, err := judgeRun(ctx, in, facts, run)
		if err != nil {
			return advice, err
		}
		if problem == "" && len(settings.ReuseCommands) > 0 {
			advice.Command = fmt.Sprint(settings.ReuseCommands[0], " ", run.ID)
			break
		}
	}
	return advice, nil
}

func (t *task) findReuseCommand(ctx context.Context, comments []pull.Comment, commands []string) (*sweep.Reuse, error) {
	for _, comment := range slices.Backward(comments) {
		runID, found := pull.ParseReuse(comment.Body, commands)
		if !found || comment.Bot {
			continue
		}
		access, err := t.accessOf(ctx, comment.Author)
		if err != nil {
			return nil, err
		}
		if access >= pull.WriteAccess {
			return &sweep.Reuse{Actor: comment.Author, CommentURL: comment.URL, RunID: runID}, nil
		}
	}
	return nil, nil
}

func (t *task) judgeReuse(ctx context.Context, in inputs, facts sweep.ReuseFacts, reuse *sweep.Reuse) (err error) {
	var run ci.Run
	if reuse.RunID != 0 {
		run, err = in.ci.workflows.Run(ctx, reuse.RunID)
	} else {
		run, err = t.defaultReuseRun(ctx, in, facts)
	}
	if err != nil {
		return err
	}
	if run.ID == 0 {
		reuse.Problem = "there is no run that `sweep.reusable` names"
		return nil
	}
	reuse.RunID, reuse.RunURL = run.ID, run.URL
	reuse.Problem, reuse.Misleading, err = judgeRun(ctx, in, facts, run)
	return err
}

// judgeRun lists the artifacts only of a run that is otherwise usable.
func judgeRun(ctx context.Context, in inputs, facts sweep.ReuseFacts, run ci.Run) (problem string, misleading bool, err error) {
	if problem, misleading = facts.Judge(run, true); problem != "" {
		return problem, misleading, nil
	}
	artifacts, err := in.ci.workflows.Artifacts(ctx, run.ID)
	problem, misleading = facts.Judge(run, slices.ContainsFunc(artifacts, func(one ci.Artifact) bool {
		return !one.Expired && results.Wanted(in.policy.value.Settings.Results, one.Name)
	}))
	return problem, misleading, err
}

// defaultReuseRun returns the run that a command without an id stands for. It is zero if there is none.
func (t *task) defaultReuseRun(ctx context.Context, in inputs, facts sweep.ReuseFacts) (ci.Run, error) {
	runs, err := in.ci.workflows.FindRuns(ctx, ci.Query{Kind: ci.ReusableRuns})
	if err != nil {
		return ci.Run{}, err
	}
	for _, own := range t.stored.State.Sweep.Sweeps {
		// A list of the branch's runs has no dispatched ones.
		if own.Outcome == sweep.Passed && (!own.External || own.TrustedPipeline) {
			run, err := in.ci.workflows.Run(ctx, own.RunID)
			if err != nil {
				return ci.Run{}, err
			}
			runs = append(runs, run)
		}
	}
	run, _ := facts.Choose(runs)
	return run, nil
}
