package buildkitetest

import (
	"fmt"
	"slices"
	"time"
)

// BuildSpec is what a build was asked for with.
type BuildSpec struct {
	Commit                string            `json:"commit"`
	Branch                string            `json:"branch"`
	Message               string            `json:"message"`
	Env                   map[string]string `json:"env"`
	MetaData              map[string]string `json:"meta_data"`
	PullRequestID         int               `json:"pull_request_id"`
	PullRequestBaseBranch string            `json:"pull_request_base_branch"`
	PullRequestRepository string            `json:"pull_request_repository"`
	PullRequestLabels     []string          `json:"pull_request_labels"`
	IgnoreBranchFilters   bool              `json:"ignore_pipeline_branch_filters"`
	CleanCheckout         bool              `json:"clean_checkout"`
}

// Build is a build. It does nothing until its methods and its jobs' play the agents' part.
type Build struct {
	BuildSpec
	ID     string
	Number int

	pipeline                                   *Pipeline
	source, state                              string
	blocked, stubborn                          bool
	createdAt, listedAt, startedAt, finishedAt time.Time
	jobs                                       []*Job
	history                                    []version
}

// version is a build as the API showed it from some moment on.
type version struct {
	since           time.Time
	build, pipeline object
	jobs            []object
}

// WebURL is the build's address for people. Nothing is served there.
func (b *Build) WebURL() string {
	return fmt.Sprintf("%s/builds/%d", b.pipeline.webURL(), b.Number)
}

// State returns the build's state.
func (b *Build) State() string { return locked(b.pipeline.server, func() string { return b.state }) }

// Jobs returns every job, retried ones too, oldest first.
func (b *Build) Jobs() []*Job {
	return locked(b.pipeline.server, func() []*Job { return slices.Clone(b.jobs) })
}

// Job returns the latest try of a workload's step, by its file stem, or nil.
// For "" it returns the generator's.
func (b *Build) Job(workload string) *Job {
	return locked(b.pipeline.server, func() *Job { return b.find(workload) })
}

func (b *Build) find(workload string) *Job {
	for _, j := range slices.Backward(b.jobs) {
		if j.Workload == workload && !j.manual {
			return j
		}
	}
	return nil
}

// Block puts a block step before the jobs that have not started. Once no job
// runs, and if none failed, the build reads passed with blocked: true.
func (b *Build) Block() {
	b.act(func() {
		if b.state != "passed" && !b.cancellable() {
			return
		}
		b.jobs = append(b.jobs, &Job{ID: newUUID(), Label: "Continue?", build: b, manual: true, state: "blocked", createdAt: b.pipeline.server.stamp()})
		for _, j := range b.jobs {
			if j.state == "scheduled" {
				j.state = "blocked"
			}
		}
	})
}

// Unblock is a person's word that lets the blocked jobs start.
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
func (b *Build) Skip() { b.act(b.skip) }

func (b *Build) skip() {
	if b.cancellable() {
		b.stop("skipped")
	}
}

// Cancel is a person's cancel in Buildkite.
func (b *Build) Cancel() { b.act(func() { b.cancel() }) }

// IgnoreCancel makes a cancel hang at canceling, until FinishCancel.
func (b *Build) IgnoreCancel() { b.act(func() { b.stubborn = true }) }

// FinishCancel ends a build that hangs at canceling.
func (b *Build) FinishCancel() {
	b.act(func() {
		if b.state == "canceling" {
			b.stop("canceled")
		}
	})
}

func (b *Build) cancellable() bool {
	return b.state == "scheduled" || b.state == "running" || b.state == "failing"
}

// cancel returns the build as it was while canceling, or nil if it cannot be cancelled.
func (b *Build) cancel() object {
	if !b.cancellable() {
		return nil
	}
	b.enter("canceling")
	for _, j := range b.jobs {
		if j.state == "running" {
			j.state = "canceling"
		} else {
			j.end("canceled")
		}
	}
	b.settle()
	canceling := b.asOf(0).json(false)
	if !b.stubborn {
		b.stop("canceled")
	}
	return canceling
}

// stop ends the build and its open jobs in one state.
func (b *Build) stop(state string) {
	for _, j := range b.jobs {
		if j.state == "canceling" {
			j.exitStatus, j.signalReason = new(-1), "cancel"
		}
		j.end(state)
	}
	b.blocked = false
	b.enter(state)
	b.settle()
}

// act changes the build under the lock, and then sends the events that this caused.
func (b *Build) act(do func()) {
	b.pipeline.server.change(func() {
		do()
		b.settle()
	})
	b.pipeline.server.flush()
}

// settle makes the build's state follow from its jobs, and keeps it for stale reads.
func (b *Build) settle() {
	if stopped := b.state == "canceling" || b.state == "canceled" || b.state == "skipped"; !stopped {
		active := slices.ContainsFunc(b.jobs, (*Job).active)
		failed := slices.ContainsFunc(b.jobs, func(j *Job) bool { return j.failed() && !j.softFailed && j.retriedIn == "" })
		b.blocked = !active && slices.ContainsFunc(b.jobs, func(j *Job) bool { return j.state == "blocked" })
		switch {
		case active && failed:
			b.enter("failing")
		case active && b.startedAt.IsZero():
			b.enter("scheduled")
		case active:
			b.enter("running")
		case failed:
			b.enter("failed")
		default:
			b.enter("passed")
		}
	}
	v := version{since: b.pipeline.server.now(), build: b.json(apiTime), pipeline: b.pipeline.json()}
	for _, j := range b.jobs {
		v.jobs = append(v.jobs, j.json(apiTime))
	}
	b.history = append(b.history, v)
}

func (b *Build) enter(state string) {
	if state == b.state {
		return
	}
	b.state, b.finishedAt = state, time.Time{}
	switch state {
	case "canceling":
	case "passed", "failed", "canceled":
		b.finishedAt = b.pipeline.server.now()
		b.emit("build.finished", nil)
	case "skipped":
		b.finishedAt = b.pipeline.server.now()
		b.emit("build.skipped", nil)
	default:
		b.emit("build."+state, nil)
	}
}

// asOf returns the build as it was some time ago, or as it began if it is younger.
func (b *Build) asOf(age time.Duration) version {
	then := b.pipeline.server.now().Add(-age)
	for _, v := range slices.Backward(b.history) {
		if !v.since.After(then) {
			return v
		}
	}
	return b.history[0]
}
