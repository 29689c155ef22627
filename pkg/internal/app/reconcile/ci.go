package reconcile

import (
	"context"
	"io"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
)

// CI is the system that runs one repository's sweeps. Its adapter decides which
// runs are a pull request's, and what kind each job is.
type CI interface {
	Capabilities(context.Context) (ci.Capabilities, error)
	FindRuns(context.Context, ci.Query) ([]ci.Run, error)
	// Run marks a run that the system does not know as Gone, which is no error.
	Run(ctx context.Context, id int64) (ci.Run, error)
	// Jobs returns those that count for the run's latest attempt.
	Jobs(context.Context, ci.Run) ([]ci.Job, error)
	// Log is nil for a job that has none. Notes is what the system itself says of the job.
	Log(context.Context, ci.Job) (io.ReadCloser, error)
	Notes(context.Context, ci.Job) (string, error)
	Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error)
	// Do makes an action's call, once. The error is the one behind any answer but ci.Done.
	Do(context.Context, ci.Action) (ci.Result, error)
}

// ciFor returns the CI system that a policy names.
func ciFor(gh *github.Repo, rules policy.Policy, defaultBranch string) CI {
	return actions.CI{Repo: gh, Settings: rules.Settings.Sweep, Trusted: rules.Tip, DefaultBranch: defaultBranch}
}
