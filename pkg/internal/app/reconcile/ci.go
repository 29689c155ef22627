package reconcile

import (
	"context"
	"io"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// CI is the system that runs one repository's sweeps. Its adapter decides which
// runs are a pull request's, and what kind each job is.
type CI interface {
	Capabilities(context.Context) (ci.Capabilities, error)
	FindRuns(context.Context, ci.Query) ([]ci.Run, error)
	// Run marks a run that the system does not know as Gone, which is no error. It may fill in the jobs.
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

// systems are the CI systems that one repository reaches.
type systems struct {
	// workflows are the repository's own, which also run at a merge.
	workflows actions.CI
	buildkite buildkite.CI
}

// systemsOf needs neither a policy nor a pull request to read or cancel a run by its id.
func (r *Reconciler) systemsOf(repo pull.Repo, rules policy.Policy, pr pull.PullRequest) systems {
	settings := rules.Settings.Sweep
	return systems{
		workflows: actions.CI{Repo: r.App.Repo(repo), Settings: settings, Pull: pr, Trusted: rules.Tip},
		buildkite: buildkite.CI{Client: r.Buildkite, Repo: repo, Pull: pr, Env: settings.Env},
	}
}

// System returns the CI system that has a pipeline, for calls that need no pull request.
func (r *Reconciler) System(repo pull.Repo, rules policy.Policy, pipeline string) CI {
	return r.systemsOf(repo, rules, pull.PullRequest{}).running(pipeline)
}

// running returns the system that has a pipeline. A sweep stays with its own when the settings name another.
func (s systems) running(pipeline string) CI {
	if !buildkite.IsPipeline(pipeline) {
		return s.workflows
	}
	system := s.buildkite
	system.Pipeline = pipeline
	return system
}
