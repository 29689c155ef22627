package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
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
		hasArtifacts, err = p.gh.HasArtifacts(ctx, run.ID)
	}
	reuse.RunID, reuse.RunURL, reuse.Problem = run.ID, run.URL, facts.Problem(run, hasArtifacts)
	return err
}

func (p *pass) reuseCandidates(ctx context.Context, runID int64) ([]sweep.Run, error) {
	if runID != 0 {
		run, err := p.gh.Run(ctx, runID)
		return []sweep.Run{run}, err
	}
	var runs []sweep.Run
	for _, kind := range p.settings.Sweep.Reusable {
		if kind.Event == "workflow_dispatch" {
			continue // those are on the default branch; ours are added below
		}
		listed, err := p.gh.Runs(ctx, kind.Workflow, github.RunFilter{Event: kind.Event, Branch: p.pr.HeadBranch})
		if err != nil {
			return nil, err
		}
		runs = append(runs, listed...)
	}
	for _, own := range p.stored.State.Sweep.Sweeps {
		if own.Green() && !own.External {
			run, err := p.gh.Run(ctx, own.RunID)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}
