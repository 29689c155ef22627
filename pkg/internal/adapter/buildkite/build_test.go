package buildkite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func minute(n int) time.Time { return time.Date(2026, 7, 1, 0, n, 0, 0, time.UTC) }

func step(id, stem, state string) job {
	return job{ID: id, Type: "script", Name: ":h200: " + stem, Command: "pip install pyyaml\ncd . && ./lib/run.sh workloads/" + stem + ".yaml", State: state}
}

// try is a job of the workload a, from one minute to another. It is still running if that is 0.
func try(id, retriedIn string, from, to int) job {
	one := step(id, "a", "running")
	if one.RetriedIn, one.CreatedAt = retriedIn, minute(from); to > 0 {
		one.State, one.FinishedAt = "failed", minute(to)
	}
	return one
}

func TestABuildAsARun(t *testing.T) {
	generator := job{ID: "g", Type: "script", Name: ":pipeline: generate steps", Command: "python3 generate.py", State: "passed"}
	for name, c := range map[string]struct {
		build build
		want  string
	}{
		"before its steps": {build{State: "running", Jobs: []job{generator}}, "going: generate steps success"},
		"failing":          {build{State: "failing", Jobs: []job{step("1", "a", "failed"), step("2", "b", "running")}}, "going: *a failure, *b going"},
		"passed": {
			build{State: "passed", Jobs: []job{step("1", "a", "passed"), {Type: "waiter"}, step("2", "b", "passed")}}, "success: *a success, *b success",
		},
		"a step is missing": {build{State: "passed", Jobs: []job{step("1", "a", "passed")}}, "success: *a success, *workloads/b.yaml skipped"},
		"others in its place": {
			build{State: "passed", Jobs: []job{step("1", "a", "passed"), step("2", "a", "passed"), step("3", "c", "passed")}},
			"success: *a success, a success, c success, *workloads/b.yaml skipped",
		},
		"a step is broken": {build{State: "passed", Jobs: []job{step("1", "a", "passed"), step("2", "b", "broken")}}, "success: *a success, *b skipped"},
		"held at a block": {
			build{State: "passed", Blocked: true, Jobs: []job{step("1", "a", "blocked"), step("2", "b", "blocked")}}, "action_required: *a skipped, *b skipped",
		},
		"blocked as running": {
			build{State: "running", Blocked: true, Jobs: []job{step("1", "a", "passed"), step("2", "b", "blocked")}}, "action_required: *a success, *b skipped",
		},
		"blocked beside a job that runs": {
			build{State: "running", Blocked: true, Jobs: []job{step("1", "a", "running"), step("2", "b", "blocked")}}, "going: *a going, *b going",
		},
		"retried just now":   {build{State: "failed", Jobs: []job{try("1", "2", 0, 1), try("2", "", 2, 0)}}, "going: *a going"},
		"a state that's new": {build{State: "pondering"}, "going: "},
	} {
		c.build.Env.Workloads = "workloads/a.yaml,workloads/b.yaml"
		run := c.build.run("example/perf")
		var jobs []string
		for _, one := range run.Jobs {
			jobs = append(jobs, fmt.Sprint(map[bool]string{true: "*"}[one.IsBenchmark()], one.Name, " ", cmp.Or(one.Conclusion, "going")))
		}
		if got := fmt.Sprint(cmp.Or(run.Conclusion, "going"), ": ", strings.Join(jobs, ", ")); got != c.want || run.Done != (run.Conclusion != "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAttemptsRiseWheneverABuildGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		jobs []job
		want int
	}{
		"no retry":            {[]job{try("1", "", 0, 1)}, 1},
		"two at once":         {[]job{try("1", "3", 0, 1), try("2", "4", 0, 1), try("3", "", 2, 0), try("4", "", 2, 0)}, 2},
		"and after they end":  {[]job{try("1", "3", 0, 1), try("2", "4", 0, 1), try("3", "", 2, 5), try("4", "", 3, 4)}, 2},
		"one after the other": {[]job{try("1", "3", 0, 1), try("2", "4", 0, 1), try("3", "", 2, 3), try("4", "", 4, 0)}, 3},
		"the same job twice":  {[]job{try("1", "2", 0, 1), try("2", "3", 2, 3), try("3", "", 4, 0)}, 3},
		"unblocked":           {[]job{{ID: "1", Type: "manual", State: "unblocked"}}, 2},
	} {
		if got := (build{Jobs: c.jobs}).attempt(); got != c.want {
			t.Errorf("%s: got attempt %d, want %d", name, got, c.want)
		}
	}
}

func TestEarlierTriesKeepTheirAttempts(t *testing.T) {
	run := build{State: "running", Jobs: []job{try("1", "2", 0, 1), try("2", "3", 2, 3), try("3", "", 4, 0)}}.run("example/perf")
	var attempts []int
	for _, one := range append(run.RetriedJobs, run.Jobs...) {
		attempts = append(attempts, one.Attempt)
	}
	if fmt.Sprint(attempts) != "[1 2 3]" || len(run.Jobs) != 1 {
		t.Errorf("the attempts are %v, and the jobs that count %+v", attempts, run.Jobs)
	}
}

func TestWhyAJobFailed(t *testing.T) {
	const pending = "\x1b_bk;t=1\x07The pod has been in Pending state for 15m0s without starting.\n"
	for _, c := range []struct {
		fields, log string
		want        config.Cause
	}{
		{`"exit_status": -1, "signal_reason": null`, "", config.Infrastructure},
		{`"exit_status": 255, "signal_reason": "agent_stop"`, "", config.Infrastructure},
		{`"exit_status": 94`, "", config.Infrastructure},
		{`"exit_status": -1, "signal_reason": "signature_rejected"`, "", config.BrokenRunner},
		{`"exit_status": null, "state": "expired"`, "", config.BrokenRunner},
		{`"exit_status": -1, "signal_reason": "cancel", "state": "timed_out"`, "Could not resolve host", config.UnknownCause},
		{`"exit_status": -1, "signal_reason": "stack_error"`, pending, config.Infrastructure},
		{`"exit_status": -1, "signal_reason": "stack_error"`, "container-0: ImagePullBackOff\n", config.Workload},
		{`"exit_status": -1, "signal_reason": "stack_error"`, pending + "Warning Failed ErrImagePull\n", config.Workload},
		{`"exit_status": -1, "signal_reason": "stack_error"`, "Warning Failed ErrImagePull\n" + pending, config.Workload},
		{`"exit_status": -1, "signal_reason": "stack_error"`, "the pod spec was refused\n", config.UnknownCause},
		{`"exit_status": 137`, "", config.UnknownCause},
		{`"exit_status": 1`, "vLLM server exited before becoming healthy\nValueError: Unknown config field: x\n", config.Workload},
	} {
		failed := job{State: "failed"}
		if err := json.Unmarshal([]byte("{"+c.fields+"}"), &failed); err != nil {
			t.Fatal(err)
		}
		found := failed.analysis().Diagnosis
		if !found.LogRead {
			found, _ = diagnose.Log(strings.NewReader(c.log), nil)
		}
		if found.Cause != c.want {
			t.Errorf("%s with %q: got %+v, want %s", c.fields, c.log, found, c.want)
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(`{"number": 3, "state": "passed", "env": {"WORKLOADS": "workloads/a.yaml"}, "jobs": [{"id": "1", "type": "script", "retried_in_job_id": "1"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var read build
		if json.Unmarshal([]byte(text), &read) != nil {
			return
		}
		if run := read.run("a/b"); run.Attempt < 1 || run.Conclusion == ci.Succeeded && (read.Blocked || read.State != "passed") {
			t.Errorf("got %+v", run)
		}
	})
}
