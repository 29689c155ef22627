package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// findReuse judges the last reuse command that a writer gave. It returns nil if there is none.
func (p *pass) findReuse(ctx context.Context) (*sweep.Reuse, error) {
	if p.report == nil {
		return nil, nil
	}
	for _, comment := range slices.Backward(p.comments) {
		runID, found := pull.ParseReuse(comment.Body)
		if !found || comment.Bot {
			continue
		}
		if access, err := p.accessOf(ctx, comment.Author); err != nil {
			return nil, err
		} else if access >= pull.WriteAccess {
			reuse := &sweep.Reuse{Actor: comment.Author, CommentURL: comment.URL, RunID: runID}
			return reuse, p.judgeReuse(ctx, reuse)
		}
	}
	return nil, nil
}

func (p *pass) judgeReuse(ctx context.Context, reuse *sweep.Reuse) error {
	facts := sweep.ReuseFacts{State: p.stored.State.Sweep, Settings: p.settings.Sweep, Pull: p.pr, Commits: p.comparison.Commits}
	runs, err := p.reuseCandidates(ctx, reuse.RunID)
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
		artifacts, err = p.ci().Artifacts(ctx, run.ID)
		hasArtifacts = slices.ContainsFunc(artifacts, func(one ci.Artifact) bool { return !one.Expired })
	}
	reuse.RunID, reuse.RunURL, reuse.Problem = run.ID, run.URL, facts.Problem(run, hasArtifacts)
	return err
}

func (p *pass) reuseCandidates(ctx context.Context, runID int64) ([]ci.Run, error) {
	if runID != 0 {
		run, err := p.ci().Run(ctx, runID)
		return []ci.Run{run}, err
	}
	runs, err := p.ci().FindRuns(ctx, ci.Query{Kind: ci.ReusableRuns, Pull: p.pr})
	if err != nil {
		return nil, err
	}
	for _, own := range p.stored.State.Sweep.Sweeps {
		if own.Green() && !own.External {
			run, err := p.ci().Run(ctx, own.RunID)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}
