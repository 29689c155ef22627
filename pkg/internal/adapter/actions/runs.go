package actions

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	described.Trusted = c.isNamedForHead(run)
	if described.Trusted {
		described.Head = c.Pull.Head
	}
	followed := slices.Contains(c.Settings.Follow, run.Workflow()) && c.isOfHead(run)
	described.External = described.Trusted || followed
	return described
}

// isOfHead reports whether the pull request's head started a run. Anyone can give a
// fork the same commit and branch name, or open a second pull request from a branch.
func (c CI) isOfHead(run github.Run) bool {
	pr := c.Pull
	sameRepo := run.HeadRepo.ID == pr.HeadRepoID || run.HeadRepo.ID == 0 && !pr.Fork
	sameBranch := run.Branch == "" || run.Branch == pr.HeadBranch
	// A push can start a run before the pull request is opened, but that then has no label.
	return run.Head == pr.Head && sameBranch && sameRepo && !run.CreatedAt.Before(pr.CreatedAt)
}

// isNamedForHead trusts a name only in a run that a writer, or a workflow, dispatched from the default branch.
func (c CI) isNamedForHead(run github.Run) bool {
	return run.Event == dispatchEvent && run.Branch == c.Pull.DefaultBranch && slices.ContainsFunc(c.Settings.FollowNamed, func(named config.NamedRun) bool {
		return named.Workflow == run.Workflow() && named.Matches(run.Title, c.Pull.Number, c.Pull.Head)
	})
}

// FindRuns lists the runs that a query is after.
func (c CI) FindRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	// This filter avoids GitHub's search index. A stale list would cause a second dispatch, or hide a failure.
	recent := github.RunFilter{Since: query.Since}
	switch query.Kind {
	case ci.DispatchedRuns:
		return c.listRuns(ctx, query.Pipeline, recent, func(run github.Run) bool { return c.describeRun(run).CorrelationID == query.CorrelationID })
	case ci.PushRuns:
		return c.listRuns(ctx, query.Pipeline, recent, func(run github.Run) bool {
			return run.Head == query.Commit && (run.Event == "push" || run.Event == "workflow_run")
		})
	case ci.ExternalRuns:
		return c.externalRuns(ctx)
	}
	return c.reusableRuns(ctx)
}

func (c CI) listRuns(ctx context.Context, workflow string, filter github.RunFilter, keep func(github.Run) bool) ([]ci.Run, error) {
	listed, err := c.Runs(ctx, workflow, filter)
	return group.Map(group.Filter(listed, keep), c.describeRun), err
}

// externalRuns may miss a run while GitHub's index lags. Its events name it too.
func (c CI) externalRuns(ctx context.Context) (runs []ci.Run, err error) {
	collect := func(workflow string, filter github.RunFilter) {
		listed, listErr := c.listRuns(ctx, workflow, filter, func(run github.Run) bool { return c.describeRun(run).External })
		runs, err = append(runs, listed...), errors.Join(err, listErr)
	}
	for _, workflow := range c.Settings.Follow {
		collect(workflow, github.RunFilter{Head: c.Pull.Head})
	}
	for _, named := range c.Settings.FollowNamed {
		if slices.ContainsFunc(c.Pull.Labels, c.Settings.Starts) {
			collect(named.Workflow, github.RunFilter{FirstPage: true})
		}
	}
	return runs, err
}

func (c CI) reusableRuns(ctx context.Context) (runs []ci.Run, _ error) {
	isOfHeadRepo := func(run github.Run) bool { return run.HeadRepo.ID == 0 || run.HeadRepo.ID == c.Pull.HeadRepoID }
	for _, kind := range c.Settings.Reusable {
		if kind.Event == dispatchEvent {
			continue // those are on the default branch, and known from their sweeps
		}
		listed, err := c.listRuns(ctx, kind.Workflow, github.RunFilter{Event: kind.Event, Branch: c.Pull.HeadBranch}, isOfHeadRepo)
		if err != nil {
			return nil, err
		}
		runs = append(runs, listed...)
	}
	return runs, nil
}
