package buildkite

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// correlationKey is where a build's meta_data has its sweep's correlation id.
const correlationKey = "sweepgate"

// origin is the part of a build that tells whose it is.
type origin struct {
	Number      int64             `json:"number"`
	URL         string            `json:"web_url"`
	MetaData    map[string]string `json:"meta_data"`
	RebuiltFrom *struct{}         `json:"rebuilt_from"`
}

// correlationID is "" for a build that a person rebuilt. A rebuild copies the meta_data, but sweepgate did not dispatch it.
func (o origin) correlationID() string {
	if o.RebuiltFrom != nil {
		return ""
	}
	return ci.CorrelationIDIn(o.MetaData[correlationKey])
}

type build struct {
	origin
	State      string    `json:"state"`
	Blocked    bool      `json:"blocked"`
	Commit     string    `json:"commit"`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at"`
	Env        struct {
		Workloads string `json:"WORKLOADS"`
	} `json:"env"`
	// Jobs include those that were retried.
	Jobs []job `json:"jobs"`
}

type job struct {
	ID           string    `json:"id"`
	Type         string    `json:"type"`
	Name         string    `json:"name"`
	Command      string    `json:"command"`
	URL          string    `json:"web_url"`
	State        string    `json:"state"`
	ExitStatus   int       `json:"exit_status"`
	SignalReason string    `json:"signal_reason"`
	RetriedIn    string    `json:"retried_in_job_id"`
	AgentRules   []string  `json:"agent_query_rules"`
	CreatedAt    time.Time `json:"created_at"`
	StartedAt    time.Time `json:"started_at"`
	FinishedAt   time.Time `json:"finished_at"`
	Agent        struct {
		Name string `json:"name"`
	} `json:"agent"`
}

var buildEnds = map[string]ci.Conclusion{
	"passed": ci.Succeeded, "failed": ci.Failed, "waiting_failed": ci.Failed, "blocked": ci.NeedsApproval,
	"canceled": ci.Cancelled, "skipped": ci.Cancelled, "not_run": ci.Skipped,
}

var jobEnds = map[string]ci.Conclusion{
	"passed": ci.Succeeded, "failed": ci.Failed, "expired": ci.Failed, "timed_out": ci.TimedOut, "canceled": ci.Cancelled,
	"skipped": ci.Skipped, "broken": ci.Skipped, "waiting_failed": ci.Skipped, "blocked_failed": ci.Skipped, "unblocked_failed": ci.Skipped,
}

// conclusion is "" while the build goes on. At a block step, the step's `blocked_state` makes the state passed, failed or running.
func (b build) conclusion() ci.Conclusion {
	busy := slices.ContainsFunc(b.Jobs, func(one job) bool {
		return one.Type == "script" && jobEnds[one.State] == "" && one.State != "blocked" && one.State != "waiting"
	})
	if b.Blocked && (b.State == "passed" || !busy && slices.Contains([]string{"failed", "failing", "running"}, b.State)) {
		return ci.NeedsApproval
	}
	return buildEnds[b.State]
}

func (b build) run(pipeline string) ci.Run {
	run := ci.Run{
		ID: runID(pipeline, b.Number), Number: b.Number, URL: b.URL, Pipeline: pipeline, CorrelationID: b.correlationID(), Head: b.Commit, Attempt: b.attempt(),
		Conclusion: b.conclusion(), CreatedAt: b.CreatedAt, UpdatedAt: cmp.Or(b.FinishedAt, b.CreatedAt), Jobs: []ci.Job{},
	}
	// A retry can show in the jobs before it has reopened the build.
	reopened := slices.ContainsFunc(b.retries(), func(retry job) bool { return jobEnds[retry.State] == "" })
	if reopened && run.Conclusion == ci.Failed {
		run.Conclusion = ""
	}
	run.Done = run.Conclusion != ""
	withoutStep := strings.FieldsFunc(b.Env.Workloads, func(r rune) bool { return r == ',' })
	for _, one := range b.Jobs {
		if one.Type != "script" {
			continue
		}
		if one.FinishedAt.After(run.UpdatedAt) { // a build that is blocked as running has no end of its own
			run.UpdatedAt = one.FinishedAt
		}
		described := one.describe(run)
		if one.RetriedIn != "" {
			described.Attempt, described.PlanID = b.attemptOf(one), one.workload()
			run.RetriedJobs = append(run.RetriedJobs, described)
			continue
		}
		// The pull request's own code creates the steps. So only the first step of each requested workload counts as its benchmark.
		if at := slices.Index(withoutStep, one.workload()); at >= 0 {
			described.Kind, described.PlanID, withoutStep = ci.Throughput, one.workload(), slices.Delete(withoutStep, at, at+1)
		}
		run.Jobs = append(run.Jobs, described)
	}
	if run.Done {
		for _, path := range withoutStep {
			run.Jobs = append(run.Jobs, ci.Job{ID: numberFor(path), Name: path, Attempt: run.Attempt, Done: true, Conclusion: ci.Skipped, Kind: ci.Throughput})
		}
	}
	return run
}

// retries returns the jobs that repeat another, oldest first.
func (b build) retries() []job {
	var retries []job
	for _, one := range b.Jobs {
		if slices.ContainsFunc(b.Jobs, func(earlier job) bool { return earlier.RetriedIn == one.ID }) {
			retries = append(retries, one)
		}
	}
	slices.SortStableFunc(retries, func(a, b job) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return retries
}

// attempt numbers a build's attempts, which Buildkite does not. Each unblocking adds one, and so does each group of retries that overlap in time.
func (b build) attempt() int {
	attempt, retries := 1, b.retries()
	for i, retry := range retries {
		overlaps := slices.ContainsFunc(retries[:i], func(earlier job) bool {
			return jobEnds[earlier.State] == "" || !earlier.FinishedAt.Before(retry.CreatedAt)
		})
		if !overlaps {
			attempt++
		}
	}
	for _, one := range b.Jobs {
		if one.Type == "manual" && one.State == "unblocked" {
			attempt++
		}
	}
	return attempt
}

// attemptOf returns the attempt that the build was in when one of its jobs was created.
func (b build) attemptOf(one job) int {
	b.Jobs = slices.DeleteFunc(slices.Clone(b.Jobs), func(other job) bool { return other.CreatedAt.After(one.CreatedAt) })
	return b.attempt()
}

var (
	workloadInCommand = lazy.Regexp(`run\.sh (workloads/[^\n]+\.yaml)\s*$`)
	leadingEmoji      = lazy.Regexp(`^(:[\w+-]+: *)+`)
)

// workload returns the path of the job's workload, or "". It reads the command, because steps have no key and labels may repeat.
func (j job) workload() string {
	if found := workloadInCommand().FindStringSubmatch(j.Command); found != nil {
		return found[1]
	}
	return ""
}

func (j job) describe(run ci.Run) ci.Job {
	described := ci.Job{
		ID: numberFor(j.ID), Ref: fmt.Sprintf("/builds/%d/jobs/%s", run.Number, url.PathEscape(j.ID)),
		Name: cmp.Or(leadingEmoji().ReplaceAllString(j.Name, ""), j.Name),
		URL:  j.URL, Runner: j.Agent.Name, Attempt: run.Attempt, Conclusion: jobEnds[j.State], StartedAt: j.StartedAt, EndedAt: j.FinishedAt,
	}
	if run.Conclusion == ci.NeedsApproval && described.Conclusion == "" {
		described.Conclusion = ci.Skipped // it waits behind the block
	}
	described.Done = described.Conclusion != ""
	for _, rule := range j.AgentRules {
		if queue, is := strings.CutPrefix(rule, "queue="); is {
			described.Labels = append(described.Labels, queue)
		}
	}
	if j.SignalReason == stackError {
		described.Runner = "" // its pod never reached a machine
	}
	described.FailureAnalysis = j.analysis()
	return described
}

const (
	// stackError is Kubernetes' word for a pod that stayed pending, and for an image that cannot be pulled.
	stackError    = "stack_error"
	agentLost     = -1
	gitLockFailed = 94
)

// analysis is zero if only the log can tell why the job failed.
func (j job) analysis() ci.FailureAnalysis {
	because := func(cause config.Cause, line string) ci.FailureAnalysis {
		return ci.FailureAnalysis{
			Diagnosis: ci.Diagnosis{Cause: cause, Line: line, LogRead: true}, TimedOut: j.State == "timed_out", Interrupted: j.State == "canceled",
		}
	}
	agent := strings.TrimSpace("The agent " + j.Agent.Name)
	switch {
	case j.State == "canceled":
		return because(config.UnknownCause, "")
	case j.State == "timed_out":
		return because(config.UnknownCause, "The step ran past its timeout")
	case j.State == "expired":
		return because(config.BrokenRunner, "No agent took the job")
	case j.State != "failed":
		return ci.FailureAnalysis{}
	case j.SignalReason == "" && j.ExitStatus == agentLost:
		return because(config.Infrastructure, agent+" was lost")
	case j.SignalReason == "agent_stop":
		return because(config.Infrastructure, agent+" was stopped")
	case j.SignalReason == "agent_refused":
		return because(config.Infrastructure, agent+" refused the job")
	case j.SignalReason == "" && j.ExitStatus == gitLockFailed:
		return because(config.Infrastructure, agent+" timed out on the lock of its git mirror")
	case j.SignalReason == "signature_rejected" || j.SignalReason == "agent_incompatible":
		return because(config.BrokenRunner, agent+" cannot run the job: "+j.SignalReason)
	}
	return ci.FailureAnalysis{}
}

// numberFor hashes a UUID to an id that is small enough for a JSON number.
func numberFor(id string) int64 {
	sum := sha256.Sum256([]byte(id))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 11) //nolint:gosec // 53 bits
}

// Each pipeline numbers its builds from 1, so a run's id has a hash of the pipeline's name above the number.
const numberBits = 32

func runID(pipeline string, number int64) int64 {
	return numberFor(strings.ToLower(pipeline))>>numberBits<<numberBits | number
}

func buildNumber(runID int64) int64 { return runID & (1<<numberBits - 1) }
