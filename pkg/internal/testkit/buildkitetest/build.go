package buildkitetest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// BuildSpec is what a build was asked for with.
type BuildSpec struct {
	Commit, Branch string
	Env            map[string]string
	MetaData       map[string]string `json:"meta_data"`
	PullRequestID  int               `json:"pull_request_id"`
}

// Build is a build. It does nothing until a test calls its methods, or those of its jobs.
type Build struct {
	BuildSpec
	Number int

	pipeline                        *Pipeline
	state                           string
	started, blocked, ignoresCancel bool
	createdAt, listedAt, finishedAt time.Time
	jobs                            []*Job
	history                         standin.History[*Build]
}

// json leaves out the jobs.
func (b *Build) json() object {
	return object{
		"number": b.Number, "web_url": b.WebURL(), "state": b.state, "blocked": b.blocked, "commit": b.Commit, "branch": b.Branch,
		"env": b.Env, "meta_data": b.MetaData, "created_at": b.createdAt, "finished_at": standin.OrNull(b.finishedAt),
	}
}

// WebURL is the build's address for people. Nothing is served there.
func (b *Build) WebURL() string {
	return fmt.Sprintf("%s/%s/builds/%d", b.pipeline.server.api.URL, b.pipeline.FullName(), b.Number)
}

// State returns the build's state.
func (b *Build) State() string {
	return standin.Locked(b.pipeline.server, func() string { return b.state })
}

// Jobs returns every job, retried ones too, oldest first.
func (b *Build) Jobs() []*Job {
	return standin.Locked(b.pipeline.server, func() []*Job { return slices.Clone(b.jobs) })
}

// Job returns the latest try of a workload's step, by its file stem, or nil. For "" it returns the generator.
func (b *Build) Job(workload string) *Job {
	for _, j := range slices.Backward(b.Jobs()) {
		if j.Workload == workload && !j.manual {
			return j
		}
	}
	return nil
}

// Generate passes the first job, and returns the steps that it uploads: one for each
// of the build's WORKLOADS. It does nothing once that job has ended.
func (b *Build) Generate() (steps []*Job) {
	generator := b.Job("")
	b.act(func() {
		if !generator.start() {
			return
		}
		for file := range strings.SplitSeq(b.Env["WORKLOADS"], ",") {
			stem := strings.TrimSuffix(path.Base(file), ".yaml")
			steps = append(steps, b.add(&Job{Workload: stem, label: ":h200: " + stem, command: "./lib/run.sh workloads/" + stem + ".yaml"}))
		}
		generator.end("passed")
	})
	return steps
}

// Block puts a block step before the jobs that have not started.
// Once no job runs, and if none failed, the build has blocked: true, and the pipeline's BlockedState.
func (b *Build) Block() {
	b.act(func() {
		b.add(&Job{manual: true})
		for _, j := range b.jobs {
			if j.state == "scheduled" {
				j.state = "blocked"
			}
		}
	})
}

// Unblock lets the blocked jobs start, as a person would.
func (b *Build) Unblock() {
	b.act(func() {
		for _, j := range b.jobs {
			if j.state == "blocked" && j.manual {
				j.state = "unblocked"
			} else if j.state == "blocked" {
				j.state = "scheduled"
			}
		}
	})
}

// Skip ends the build as skipped, with all its open jobs.
func (b *Build) Skip() { b.act(func() { b.stop("skipped") }) }

// Cancel is a person's cancel in Buildkite.
func (b *Build) Cancel() { b.act(b.cancel) }

// IgnoreCancel makes a cancel hang at canceling, until FinishCancel.
func (b *Build) IgnoreCancel() { b.act(func() { b.ignoresCancel = true }) }

// FinishCancel ends a build that hangs at canceling.
func (b *Build) FinishCancel() { b.act(func() { b.stop("canceled") }) }

func (b *Build) isLive() bool {
	return b.state == "scheduled" || b.state == "running" || b.state == "failing"
}
func (b *Build) cancelled() bool { return b.state == "canceling" || b.state == "canceled" }

func (b *Build) cancel() {
	if !b.isLive() {
		return
	}
	b.state = "canceling"
	for _, j := range b.jobs {
		if j.state == "running" {
			j.state, j.exitStatus, j.signalReason = "canceling", -1, "cancel"
		} else {
			j.end("canceled")
		}
	}
	if !b.ignoresCancel {
		b.stop("canceled")
	}
	b.update()
}

// stop ends the build and its open jobs in one state.
func (b *Build) stop(state string) {
	for _, j := range b.jobs {
		j.end(state)
	}
	b.blocked = false
	b.setState(state)
}

// act changes the build under the lock, and then sends the webhooks that this caused.
func (b *Build) act(change func()) {
	b.pipeline.server.Act(func() {
		change()
		b.update()
	})
}

// update derives the build's state from its jobs, and records the build for later reads.
func (b *Build) update() {
	if !b.cancelled() && b.state != "skipped" {
		active := slices.ContainsFunc(b.jobs, (*Job).active)
		failed := slices.ContainsFunc(b.jobs, func(j *Job) bool { return j.failed() && !j.softFailed && j.retriedIn == "" })
		b.blocked = !active && slices.ContainsFunc(b.jobs, func(j *Job) bool { return j.state == "blocked" })
		switch {
		case active && failed:
			b.setState("failing")
		case active && !b.started:
			b.setState("scheduled")
		case active:
			b.setState("running")
		case failed:
			b.setState("failed")
		case b.blocked && b.pipeline.settings.BlockedState != "":
			b.setState(b.pipeline.settings.BlockedState)
		default:
			b.setState("passed")
		}
	}
	frozen := *b
	frozen.history, frozen.jobs = nil, group.Map(b.jobs, func(j *Job) *Job { return new(*j) })
	b.history.Add(b.pipeline.server.now(), &frozen)
}

func (b *Build) setState(state string) {
	if state == b.state {
		return
	}
	b.state, b.finishedAt = state, time.Time{}
	if !b.isLive() {
		b.finishedAt = b.pipeline.server.now()
	}
	if !b.isLive() && state != "skipped" {
		state = "finished"
	}
	b.emit("build." + state)
}
