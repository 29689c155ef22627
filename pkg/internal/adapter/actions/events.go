package actions

import (
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/webhook"
)

// NamedRun reads a workflow_run delivery.
func NamedRun(d *webhook.Delivery, now time.Time) pull.Event {
	event := pull.Event{Kind: pull.RunNamed, At: now, RunID: d.WorkflowRun.ID, Pipeline: github.Run{Path: d.WorkflowRun.Path}.Workflow()}
	if d.WorkflowRun.Event == dispatchEvent {
		event.Sweep = ci.CorrelationIDIn(d.WorkflowRun.DisplayTitle)
	}
	return event
}

var commitInName = lazy.Regexp(`\b[0-9a-f]{12,}\b`)

// NamedCommit returns the start of a SHA in a dispatched run's name, or "". Such a
// run's own head is the default branch's.
func NamedCommit(d *webhook.Delivery) string {
	if d.WorkflowRun.Event != dispatchEvent || ci.CorrelationIDIn(d.WorkflowRun.DisplayTitle) != "" {
		return ""
	}
	return commitInName().FindString(d.WorkflowRun.DisplayTitle)
}

// DeliveredJob reads a workflow_job delivery.
func DeliveredJob(d *webhook.Delivery) ci.Job {
	job := d.WorkflowJob
	job.Status = d.Action // in_progress or completed
	return describeJob(job)
}
