package actions

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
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
	switch query.Kind {
	case ci.ExternalRuns:
		return c.externalRuns(ctx)
	case ci.ReusableRuns:
		return c.reusableRuns(ctx)
	case ci.PushRuns:
		return c.pushRuns(ctx, query)
	default:
		return c.dispatchedRuns(ctx, query)
	}
}

// dispatchedRuns asks for no event, as a stale list here would mean a second dispatch.
func (c CI) dispatchedRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	listed, err := c.Repo.Runs(ctx, query.Pipeline, github.RunFilter{Since: query.Since})
	var runs []ci.Run
	for _, one := range listed {
		if run := c.describeRun(one); run.CorrelationID == query.CorrelationID {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// pushRuns uses no filter either, as a stale list would hide a failure.
func (c CI) pushRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	listed, err := c.Repo.Runs(ctx, query.Pipeline, github.RunFilter{Since: query.Since})
	var runs []ci.Run
	for _, one := range listed {
		if one.Head == query.Commit && (one.Event == "push" || one.Event == "workflow_run") {
			runs = append(runs, c.describeRun(one))
		}
	}
	return runs, err
}

// externalRuns may miss a run while GitHub's index lags. Its events name it too.
func (c CI) externalRuns(ctx context.Context) ([]ci.Run, error) {
	var runs []ci.Run
	collect := func(workflow string, filter github.RunFilter) error {
		listed, err := c.Repo.Runs(ctx, workflow, filter)
		for _, one := range listed {
			if run := c.describeRun(one); run.External {
				runs = append(runs, run)
			}
		}
		return err
	}
	var errs []error
	for _, workflow := range c.Settings.Follow {
		errs = append(errs, collect(workflow, github.RunFilter{Head: c.Pull.Head}))
	}
	for _, named := range c.Settings.FollowNamed {
		if slices.ContainsFunc(c.Pull.Labels, c.Settings.Starts) {
			errs = append(errs, collect(named.Workflow, github.RunFilter{FirstPage: true}))
		}
	}
	return runs, errors.Join(errs...)
}

func (c CI) reusableRuns(ctx context.Context) ([]ci.Run, error) {
	var runs []ci.Run
	for _, kind := range c.Settings.Reusable {
		if kind.Event == dispatchEvent {
			continue // those are on the default branch, and known from their sweeps
		}
		listed, err := c.Repo.Runs(ctx, kind.Workflow, github.RunFilter{Event: kind.Event, Branch: c.Pull.HeadBranch})
		if err != nil {
			return nil, err
		}
		for _, one := range listed {
			if one.HeadRepo.ID == 0 || one.HeadRepo.ID == c.Pull.HeadRepoID {
				runs = append(runs, c.describeRun(one))
			}
		}
	}
	return runs, nil
}

// Artifacts lists a run's, newest first.
func (c CI) Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error) {
	listed, err := c.Repo.Artifacts(ctx, runID)
	var artifacts []ci.Artifact
	for _, one := range listed {
		artifacts = append(artifacts, ci.Artifact{ID: one.ID, Name: one.Name, Size: one.Size, CreatedAt: one.CreatedAt, Expired: one.Expired})
	}
	return artifacts, err
}

// OpenArtifact streams one. It returns nil when that is gone.
func (c CI) OpenArtifact(ctx context.Context, artifact ci.Artifact) (io.ReadCloser, error) {
	return c.Repo.ArtifactZip(ctx, artifact.ID)
}
