package buildkitetest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// Files maps paths to contents.
type Files = githubtest.Files

// Job is one try of a step. Once it has ended, or is being cancelled, Start, Pass
// and Fail do nothing.
type Job struct {
	ID, Label, Command, Queue string
	// Workload is the stem of the step's file, or "" if it runs none.
	Workload string

	build                               *Build
	manual, softFailed                  bool
	state, signalReason, log, retriedIn string
	exitStatus                          *int
	retries                             int
	createdAt, startedAt, finishedAt    time.Time
	artifacts                           []artifact
}

// Failure is a way for a job to end without passing.
type Failure struct {
	// State is "failed" unless it is set: timed_out, canceled, or one in which the
	// job never ran, and so has no exit status: expired, broken or skipped.
	State string
	// Log is plain text. It gets Buildkite's colours and time marks.
	Log string
	// ExitStatus is 1 unless it is set.
	ExitStatus   int
	SignalReason string
	SoftFailed   bool
	// Files are uploaded as artifacts.
	Files Files
}

// Failures that Buildkite, and not the command, brings about.
var (
	AgentLost    = Failure{ExitStatus: -1}
	AgentStopped = Failure{ExitStatus: 255, SignalReason: "agent_stop"}
	PodPending   = Failure{ExitStatus: -1, SignalReason: "stack_error", Log: "The pod has been in Pending state for 15m0s without starting."}
	ImageMissing = Failure{ExitStatus: -1, SignalReason: "stack_error", Log: "The following images could not be pulled or were unavailable:\ncontainer-0: ImagePullBackOff"}
	TimedOut     = Failure{State: "timed_out", ExitStatus: -1, SignalReason: "cancel"}
	Expired      = Failure{State: "expired"}
	Broken       = Failure{State: "broken"}
)

// State returns the job's state.
func (j *Job) State() string { return locked(j.server(), func() string { return j.state }) }

// Start has an agent take the job. Pass and Fail do so too, if none has.
func (j *Job) Start() { j.build.act(func() { j.start() }) }

// Pass ends the job well, and uploads its artifacts.
func (j *Job) Pass(files Files) { j.build.act(func() { j.pass(files) }) }

// Fail ends the job badly.
func (j *Job) Fail(how Failure) { j.build.act(func() { j.fail(how) }) }

// Retry is a person's retry. It returns the new job, or nil if Buildkite would refuse.
func (j *Job) Retry() (next *Job) {
	j.build.act(func() {
		if j.retryable() && !j.build.cancelled() {
			next = j.retry()
		}
	})
	return next
}

func (j *Job) server() *Server { return j.build.pipeline.server }
func (j *Job) active() bool    { return j.state == "scheduled" || j.state == "running" }

func (j *Job) failed() bool {
	return slices.Contains([]string{"failed", "timed_out", "expired", "canceled"}, j.state)
}

func (j *Job) retryable() bool   { return j.retriedIn == "" && (j.failed() || j.state == "passed") }
func (b *Build) cancelled() bool { return b.state == "canceling" || b.state == "canceled" }

// add schedules a job.
func (b *Build) add(j *Job) *Job {
	j.ID, j.build, j.state, j.createdAt = newUUID(), b, "scheduled", b.pipeline.server.stamp()
	b.jobs = append(b.jobs, j)
	b.emit("job.scheduled", j)
	return j
}

// start reports whether the job is now running.
func (j *Job) start() bool {
	if j.state == "scheduled" {
		j.state, j.startedAt = "running", j.server().now()
		if j.build.startedAt.IsZero() {
			j.build.startedAt = j.startedAt
		}
		j.build.settle()
		j.build.emit("job.started", j)
	}
	return j.state == "running"
}

func (j *Job) pass(files Files) {
	if j.start() {
		j.exitStatus = new(0)
		j.print("$ "+j.Command, grey)
		j.upload(files)
		j.end("passed")
	}
}

func (j *Job) fail(how Failure) {
	if !j.active() {
		return
	}
	if neverRan := slices.Contains([]string{"expired", "broken", "skipped"}, how.State); !neverRan {
		j.start()
		j.exitStatus = new(cmp.Or(how.ExitStatus, 1))
	}
	j.signalReason, j.softFailed = how.SignalReason, how.SoftFailed
	j.print(how.Log, red)
	j.upload(how.Files)
	j.end(cmp.Or(how.State, "failed"))
}

func (j *Job) end(state string) {
	if j.finishedAt.IsZero() {
		j.state, j.finishedAt = state, j.server().now()
		j.build.emit("job.finished", j)
	}
}

func (j *Job) upload(files Files) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		j.artifacts = append(j.artifacts, artifact{newUUID(), name, files[name]})
	}
}

func (j *Job) retry() *Job {
	next := j.build.add(&Job{Label: j.Label, Command: j.Command, Queue: j.Queue, Workload: j.Workload, retries: j.retries + 1})
	j.retriedIn = next.ID
	return next
}
