package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/webhook"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Jobs lists the jobs of all of a run's attempts.
func (c CI) Jobs(ctx context.Context, runID int64) ([]ci.Job, error) {
	listed, err := c.Repo.Jobs(ctx, runID)
	return group.Map(listed, describeJob), err
}

func describeJob(job webhook.Job) ci.Job {
	if job.Status != pull.InProgress && job.Status != pull.Completed {
		job.StartedAt = time.Time{} // for a queued job, GitHub sends the time of its creation
	}
	return ci.Job{
		ID: job.ID, Name: job.Name, URL: job.URL, Runner: job.Runner, Labels: job.Labels, PlanID: planID(job.Name), Attempt: max(job.Attempt, 1),
		Done: job.Status == pull.Completed, Conclusion: ci.Conclusion(job.Conclusion), StartedAt: job.StartedAt, EndedAt: job.CompletedAt,
	}
}

// A job of a plan is named `CALLER / ID name`.
var planIDInName = lazy.Regexp(`^[^/]* / ([0-9a-f]{12}) `)

func planID(name string) string {
	if found := planIDInName().FindStringSubmatch(name); found != nil {
		return found[1]
	}
	return ""
}

// Classify fills in a job's kind.
func (c CI) Classify(job ci.Job) ci.Job {
	name := job.Name
	if job.Conclusion == ci.Skipped {
		name += " /" // it lacks what would have followed its own name
	}
	job.Kind = kindOf(name, c.Settings)
	if job.PlanID != "" {
		job.Kind = cmp.Or(job.Kind, ci.Throughput)
	}
	return job
}

// kindOf goes by the name, which is all that Actions tells of a job's purpose.
func kindOf(name string, settings config.Sweep) ci.JobKind {
	switch {
	case strings.Contains(name, "eval /"):
		return ci.Eval
	case strings.HasPrefix(name, "${{"): // a matrix that was never expanded
		return ci.Throughput
	case !slices.ContainsFunc(settings.Jobs, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return ci.Helper
	case strings.HasPrefix(name, "canary") || strings.Contains(name, "canary /"):
		return ci.Canary
	}
	return ci.Throughput
}

var (
	pastTimeLimit = lazy.Regexp(`(?im)^.*exceeded the maximum execution time.*$`)
	// By a person, or by a newer run of its concurrency group.
	runCancelled = lazy.Regexp(`(?i)run was cancell?ed by|higher priority waiting request`)
)

// Notes returns what Actions itself said of a job. A runner that lost contact shows
// only there, and only they tell a job past its time limit from a cancelled one.
func (c CI) Notes(ctx context.Context, job ci.Job) (ci.Notes, error) {
	text, err := c.JobNotes(ctx, job.ID)
	if strings.Contains(text, "while awaiting a runner") {
		return ci.Notes{Text: text, NoRunner: "No runner took the job in 24 hours. It asked for: " + strings.Join(job.Labels, ", ")}, err
	}
	return ci.Notes{Text: text, TimeLimit: pastTimeLimit().FindString(text), Interrupted: runCancelled().MatchString(text)}, err
}
