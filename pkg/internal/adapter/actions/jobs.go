package actions

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// Jobs returns the jobs that count for a run's latest attempt.
func (c CI) Jobs(ctx context.Context, run ci.Run) ([]ci.Job, error) {
	listed, err := c.Repo.Jobs(ctx, run.ID)
	var jobs []ci.Job
	for _, job := range listed {
		jobs = append(jobs, ci.Job{
			ID: job.ID, Name: job.Name, URL: job.URL, Kind: kindOf(job.Name, c.Settings), NodeKind: nodeKindOf(job.Name), Runner: job.Runner, Labels: job.Labels,
			Attempt: max(job.Attempt, 1), Done: job.Status == "completed", Conclusion: ci.Conclusion(job.Conclusion), StartedAt: job.StartedAt, EndedAt: job.EndedAt,
		})
	}
	return ci.LatestJobs(jobs, run.Attempt), err
}

// kindOf goes by the name, which is all that Actions tells of a job's purpose.
func kindOf(name string, settings config.Sweep) ci.JobKind {
	switch {
	case strings.Contains(name, "eval /"):
		return ci.Eval
	case !slices.ContainsFunc(settings.Jobs, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return ci.Helper
	case strings.HasPrefix(name, "canary"):
		return ci.Canary
	}
	return ci.Throughput
}

func nodeKindOf(name string) string {
	for _, kind := range []string{ci.SingleNode, ci.MultiNode} {
		if strings.HasPrefix(name, kind) {
			return kind
		}
	}
	return ""
}

// Log streams a job's log. It returns nil when there is none.
func (c CI) Log(ctx context.Context, job ci.Job) (io.ReadCloser, error) {
	return c.Repo.JobLog(ctx, job.ID)
}

// Notes returns what Actions itself said of a job. A runner that lost contact shows only there.
func (c CI) Notes(ctx context.Context, job ci.Job) (string, error) {
	return c.Repo.JobNotes(ctx, job.ID)
}
