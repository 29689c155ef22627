package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// loadReuse judges the last reuse command that a writer gave. It returns nil if there is none.
func (t *task) loadReuse(ctx context.Context, in inputs) (*sweep.Reuse, error) {
	if in.change.value.report == nil || in.comments.err != nil {
		return nil, nil
	}
	for _, comment := range slices.Backward(in.comments.value) {
		runID, found := pull.ParseReuse(comment.Body)
		if !found || comment.Bot {
			continue
		}
		if access, err := t.accessOf(ctx, comment.Author); err != nil {
			return nil, err
		} else if access >= pull.WriteAccess {
			reuse := &sweep.Reuse{Actor: comment.Author, CommentURL: comment.URL, RunID: runID}
			return reuse, t.judgeReuse(ctx, in, reuse)
		}
	}
	return nil, nil
}

func (t *task) judgeReuse(ctx context.Context, in inputs, reuse *sweep.Reuse) error {
	facts := sweep.ReuseFacts{State: t.stored.State.Sweep, Settings: in.policy.value.Settings.Sweep, Pull: in.pull.value, Commits: in.change.value.comparison.Commits}
	runs, err := t.reuseCandidates(ctx, in, reuse.RunID)
	if err != nil {
		return err
	}
	run, found := facts.Choose(runs)
	if reuse.RunID != 0 {
		run = runs[0]
	} else if !found {
		reuse.Problem = "there is no run that `sweep.reusable` names"
		return nil
	}
	hasArtifacts := false
	if facts.Problem(run, true) == "" {
		var artifacts []ci.Artifact
		artifacts, err = in.ci.Artifacts(ctx, run.ID)
		hasArtifacts = slices.ContainsFunc(artifacts, func(one ci.Artifact) bool { return !one.Expired })
	}
	reuse.RunID, reuse.RunURL, reuse.Problem = run.ID, run.URL, facts.Problem(run, hasArtifacts)
	return err
}

func (t *task) reuseCandidates(ctx context.Context, in inputs, runID int64) ([]ci.Run, error) {
	if runID != 0 {
		run, err := in.ci.Run(ctx, runID)
		return []ci.Run{run}, err
	}
	runs, err := in.ci.FindRuns(ctx, ci.Query{Kind: ci.ReusableRuns})
	if err != nil {
		return nil, err
	}
	for _, own := range t.stored.State.Sweep.Sweeps {
		if own.Green() && !own.External {
			run, err := in.ci.Run(ctx, own.RunID)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}
