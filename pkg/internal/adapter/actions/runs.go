package actions

import (
	"context"
	"net/http"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const dispatchEvent = "workflow_dispatch"

// Run reads a run, which is marked as Gone if GitHub does not know it.
func (c CI) Run(ctx context.Context, id int64) (ci.Run, error) {
	run, err := c.Repo.Run(ctx, id)
	if github.HasStatus(err, http.StatusNotFound) {
		return ci.Run{ID: id, Gone: true}, nil
	}
	return c.describeRun(run), err
}

func (c CI) describeRun(run github.Run) ci.Run {
	described := ci.Run{
		ID: run.ID, URL: run.URL, Pipeline: run.Workflow(), Head: run.Head, Attempt: max(run.Attempt, 1),
		Done: run.Status == "completed", Conclusion: ci.Conclusion(run.Conclusion), CreatedAt: run.CreatedAt, UpdatedAt: run.UpdatedAt,
		Reusable: slices.Contains(c.Settings.Reusable, config.Reusable{Workflow: run.Workflow(), Event: run.Event}),
	}
	// Under other events, anyone can name a run.
	if run.Event == dispatchEvent {
		described.CorrelationID = ci.CorrelationIDIn(run.Title)
	}
	return described
}

// FindRuns lists the runs that a query is after.
func (c CI) FindRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	switch query.Kind {
	case ci.ExternalRuns:
		return c.externalRuns(ctx, query.Pull)
	case ci.ReusableRuns:
		return c.reusableRuns(ctx, query.Pull)
	default:
		return c.dispatchedRuns(ctx, query)
	}
}

func (c CI) dispatchedRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	listed, err := c.Repo.Runs(ctx, query.Pipeline, github.RunFilter{Event: dispatchEvent, Since: query.Since})
	var runs []ci.Run
	for _, one := range listed {
		if run := c.describeRun(one); run.CorrelationID == query.CorrelationID {
			runs = append(runs, run)
		}
	}
	return runs, err
}

func (c CI) externalRuns(ctx context.Context, pr pull.PullRequest) ([]ci.Run, error) {
	var runs []ci.Run
	for _, workflow := range c.Settings.Follow {
		listed, err := c.Repo.Runs(ctx, workflow, github.RunFilter{Head: pr.Head})
		if err != nil {
			return nil, err
		}
		for _, one := range listed {
			// Another pull request can have the same head, but not from the same branch to the same target.
			if one.Head == pr.Head && (one.Branch == "" || one.Branch == pr.HeadBranch) {
				run := c.describeRun(one)
				run.External = true
				runs = append(runs, run)
			}
		}
	}
	return runs, nil
}

func (c CI) reusableRuns(ctx context.Context, pr pull.PullRequest) ([]ci.Run, error) {
	var runs []ci.Run
	for _, kind := range c.Settings.Reusable {
		if kind.Event == dispatchEvent {
			continue // those are on the default branch, and known from their sweeps
		}
		listed, err := c.Repo.Runs(ctx, kind.Workflow, github.RunFilter{Event: kind.Event, Branch: pr.HeadBranch})
		if err != nil {
			return nil, err
		}
		for _, one := range listed {
			runs = append(runs, c.describeRun(one))
		}
	}
	return runs, nil
}

// Artifacts lists a run's, newest first.
func (c CI) Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error) {
	listed, err := c.Repo.Artifacts(ctx, runID)
	var artifacts []ci.Artifact
	for _, one := range listed {
		artifacts = append(artifacts, ci.Artifact{ID: one.ID, Name: one.Name, Expired: one.Expired})
	}
	return artifacts, err
}
