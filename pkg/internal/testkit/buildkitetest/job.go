package buildkitetest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// Job is one try of a step. Start, Pass and Fail do nothing once it has ended or is being cancelled.
type Job struct {
	ID string
	// Workload is the stem of the step's file, or "" if it runs none.
	Workload string

	build                               *Build
	label, command                      string
	manual, softFailed                  bool
	state, signalReason, log, retriedIn string
	exitStatus                          int
	createdAt, startedAt, finishedAt    time.Time
}

func (j *Job) json() object {
	if j.manual {
		return object{"id": j.ID, "type": "manual", "state": j.state}
	}
	var agent object
	if !j.startedAt.IsZero() {
		agent = object{"name": "H200-agent"}
	}
	return object{
		"id": j.ID, "type": "script", "name": j.label, "command": j.command, "state": j.state, "web_url": j.build.WebURL() + "#" + j.ID,
		"agent_query_rules": []string{"queue=H200"}, "agent": agent, "exit_status": standin.OrNull(j.exitStatus), "signal_reason": standin.OrNull(j.signalReason),
		"soft_failed": j.softFailed, "retried": j.retriedIn != "", "retried_in_job_id": standin.OrNull(j.retriedIn),
		"created_at": j.createdAt, "started_at": standin.OrNull(j.startedAt), "finished_at": standin.OrNull(j.finishedAt),
	}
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
}

// Failures that Buildkite, and not the command, brings about.
var (
	AgentLost    = Failure{ExitStatus: -1}
	AgentStopped = Failure{ExitStatus: 255, SignalReason: "agent_stop"}
	PodPending   = Failure{ExitStatus: -1, SignalReason: "stack_error", Log: "The pod has been in Pending state for 15m0s without starting."}
	ImageMissing = Failure{ExitStatus: -1, SignalReason: "stack_error", Log: "The following images could not be pulled:\ncontainer-0: ImagePullBackOff"}
	TimedOut     = Failure{State: "timed_out", ExitStatus: -1, SignalReason: "cancel"}
	Expired      = Failure{State: "expired"}
	Broken       = Failure{State: "broken"}
)

// Start has an agent take the job. Pass and Fail do so too, if no agent has yet.
func (j *Job) Start() { j.build.act(func() { j.start() }) }

// Pass ends the job successfully, and uploads its artifacts. files maps paths to contents.
func (j *Job) Pass(files map[string]string) {
	j.build.act(func() {
		if !j.start() {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			j.server().artifacts = append(j.server().artifacts, artifact{j, name, files[name]})
		}
		j.end("passed")
	})
}

// Fail ends the job with a failure.
func (j *Job) Fail(how Failure) {
	j.build.act(func() {
		if !j.active() {
			return
		}
		if neverRan := slices.Contains([]string{"expired", "broken", "skipped"}, how.State); !neverRan {
			j.start()
			j.exitStatus = cmp.Or(how.ExitStatus, 1)
		}
		j.signalReason, j.softFailed = how.SignalReason, how.SoftFailed
		for line := range strings.Lines(how.Log) {
			j.log += fmt.Sprintf("\x1b_bk;t=%d\x07\x1b[31m%s\x1b[0m\r\n", j.server().now().UnixMilli(), strings.TrimRight(line, "\r\n"))
		}
		j.end(cmp.Or(how.State, "failed"))
	})
}

// Retry is a person's retry. It does nothing if Buildkite would refuse.
func (j *Job) Retry() {
	j.build.act(func() {
		if j.retryable() && !j.build.cancelled() {
			j.retriedIn = j.build.add(&Job{Workload: j.Workload, label: j.label, command: j.command}).ID
		}
	})
}

func (j *Job) server() *Server { return j.build.pipeline.server }
func (j *Job) active() bool    { return j.state == "scheduled" || j.state == "running" }
func (j *Job) failed() bool {
	return slices.Contains([]string{"failed", "timed_out", "expired", "canceled"}, j.state)
}
func (j *Job) retryable() bool { return j.retriedIn == "" && (j.failed() || j.state == "passed") }

// add schedules a job. Each job is created later than the last, even if the clock stands still.
func (b *Build) add(j *Job) *Job {
	s := b.pipeline.server
	s.lastCreated = time.Unix(0, max(s.now().UnixNano(), s.lastCreated.UnixNano()+1))
	j.ID, j.build, j.state, j.createdAt = strings.ToLower(rand.Text()), b, "scheduled", s.lastCreated
	b.jobs = append(b.jobs, j)
	return j
}

// start reports whether the job is now running.
func (j *Job) start() bool {
	if j.state == "scheduled" {
		j.state, j.startedAt, j.build.started = "running", j.server().now(), true
		j.build.update()
		j.build.emit("job.started")
	}
	return j.state == "running"
}

func (j *Job) end(state string) {
	if j.finishedAt.IsZero() {
		j.state, j.finishedAt = state, j.server().now()
		j.build.emit("job.finished")
	}
}
