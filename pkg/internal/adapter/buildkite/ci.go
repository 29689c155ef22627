package buildkite

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// CI is one pipeline, as one pull request sees it.
type CI struct {
	*Client
	// Pipeline is ORG/PIPELINE.
	Pipeline string
	Repo     pull.Repo
	Pull     pull.PullRequest
	// Env is what the default branch's settings add to each build.
	Env map[string]string
}

// Capabilities makes no call.
func (c CI) Capabilities(context.Context) (ci.Capabilities, error) {
	return ci.Capabilities{
		Pipeline: c.Pipeline, Problem: c.Problem(), RunNameHasID: true, TakesWorkloads: true, NeedsPolling: true,
		Terms: ci.Terms{System: "Buildkite", Pipeline: "pipeline", RunList: "the pipeline's builds"},
		Unsupported: map[ci.Option]string{
			ci.WithTrim:                 "A build runs whole workloads, so it cannot be trimmed. Use a label for a full sweep.",
			ci.Option(config.EvalsOnly): "A build runs whole workloads, so it cannot run only their evals. Remove the label for `evals-only`.",
			ci.WithFailFast:             "", ci.WithCanary: "",
		},
	}, nil
}

// Problem says why the repository cannot start builds of the pipeline, or is "".
func (c CI) Problem() string {
	switch {
	case !c.config.Grants.allow(c.Repo, c.Pipeline):
		return fmt.Sprintf("This repository may not use the pipeline %s. Whoever runs sweepgate can allow it with %s.",
			yamlx.Quote(c.Pipeline), yamlx.Quote(fmt.Sprintf("--buildkite-pipeline %s=%s", c.Repo, c.Pipeline)))
	case c.config.Token == "":
		return "sweepgate has no token for Buildkite. Whoever runs it must set `" + TokenVariable + "`."
	}
	return ""
}

func (c CI) buildPath(runID int64) string {
	return fmt.Sprintf("%s/builds/%d", pipelinePath(c.Pipeline), buildNumber(runID))
}

func (c CI) build(ctx context.Context, runID int64, waits waitPolicy) (build, error) {
	return fetch[build](ctx, c.Client, call{method: http.MethodGet, path: c.buildPath(runID), query: url.Values{"include_retried_jobs": {"true"}}, waits: waits})
}

// Run reads a build, with its jobs.
func (c CI) Run(ctx context.Context, id int64) (ci.Run, error) {
	read, err := c.build(ctx, id, waitBriefly)
	if HasStatus(err, http.StatusNotFound) {
		return ci.Run{ID: id, Gone: true}, nil
	}
	return read.run(c.Pipeline), err
}

// FindRuns finds builds by their meta_data. A build that a person started is never a sweep.
func (c CI) FindRuns(ctx context.Context, query ci.Query) ([]ci.Run, error) {
	if query.Kind != ci.DispatchedRuns {
		return nil, nil
	}
	filter := url.Values{"meta_data[" + correlationKey + "]": {query.CorrelationID}, "exclude_jobs": {"true"}, "exclude_pipeline": {"true"}}
	listed, err := fetch[[]origin](ctx, c.Client, call{method: http.MethodGet, path: pipelinePath(c.Pipeline) + "/builds", query: filter})
	var runs []ci.Run
	for _, one := range listed {
		if one.correlationID() != query.CorrelationID {
			continue
		}
		read, err := c.build(ctx, runID(c.Pipeline, one.Number), waitBriefly)
		if err != nil {
			return runs, err
		}
		runs = append(runs, read.run(c.Pipeline))
	}
	return runs, err
}

// Jobs lists the latest try of each of a build's jobs.
func (c CI) Jobs(ctx context.Context, runID int64) ([]ci.Job, error) {
	run, err := c.Run(ctx, runID)
	return run.Jobs, err
}

// Classify has nothing to add to a job that came with its build.
func (c CI) Classify(job ci.Job) ci.Job { return job }

// Notes has nothing to add either: what Buildkite says of a job is in its FailureAnalysis.
func (c CI) Notes(context.Context, ci.Job) (ci.Notes, error) { return ci.Notes{}, nil }
