package reconcile

import (
	"context"
	"io"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// CI is the system that runs one repository's sweeps. Its adapter decides which
// runs are a pull request's, and what kind each job is.
type CI interface {
	Capabilities(context.Context) (ci.Capabilities, error)
	FindRuns(context.Context, ci.Query) ([]ci.Run, error)
	// Run marks a run that the system does not know as Gone, which is no error.
	Run(ctx context.Context, id int64) (ci.Run, error)
	// Jobs lists those of all attempts. Classify gives one its kinds, also when it was delivered.
	Jobs(ctx context.Context, runID int64) ([]ci.Job, error)
	Classify(ci.Job) ci.Job
	// Log is nil for a job that has none. Notes is what the system itself says of the job.
	Log(context.Context, ci.Job) (io.ReadCloser, error)
	Notes(context.Context, ci.Job) (ci.Notes, error)
	Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error)
	// OpenArtifact gives nil for one that is gone.
	OpenArtifact(context.Context, ci.Artifact) (io.ReadCloser, error)
	// Do makes an action's call, once. The error is the one behind any answer but ci.Done.
	Do(context.Context, ci.Action) (ci.Result, error)
}

// ciFor returns the CI system that a policy names. With neither a policy nor a pull
// request, it can still read and cancel a run by its id.
func ciFor(gh *github.Repo, rules policy.Policy, pr pull.PullRequest) CI {
	return actions.CI{Repo: gh, Settings: rules.Settings.Sweep, Pull: pr, Trusted: rules.Tip}
}
