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
	// Run reads a run, and may fill in its jobs. An unknown run is no error; it is marked as Gone.
	Run(ctx context.Context, id int64) (ci.Run, error)
	// Jobs lists the jobs of all attempts. Classify fills in the kind of a listed or delivered job.
	Jobs(ctx context.Context, runID int64) ([]ci.Job, error)
	Classify(ci.Job) ci.Job
	// Log is nil for a job that has none. Notes is what the system itself says of the job.
	Log(context.Context, ci.Job) (io.ReadCloser, error)
	Notes(context.Context, ci.Job) (ci.Notes, error)
	Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error)
	// OpenArtifact returns nil if the artifact is gone.
	OpenArtifact(context.Context, ci.Artifact) (io.ReadCloser, error)
	// Do makes an action's call, once. The error is set unless the answer is ci.Done.
	Do(context.Context, ci.Action) (ci.Result, error)
}

// systems are the CI systems that one repository reaches.
type systems struct {
	// workflows is GitHub Actions, which also runs the workflows of a merge commit.
	workflows actions.CI
	buildkite buildkite.CI
}

// systemsOf accepts a zero policy and pull request, which are enough to read or cancel a run by its id.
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

// running returns the system that has a pipeline. Pass the sweep's own pipeline, because the settings may have changed since it started.
func (s systems) running(pipeline string) CI {
	if !buildkite.IsPipeline(pipeline) {
		return s.workflows
	}
	system := s.buildkite
	system.Pipeline = pipeline
	return system
}
