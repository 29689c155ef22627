package evidence_test

import (
	"slices"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func failureOn(runner string, cause config.Cause, line string) evidence.Failure {
	return evidence.Failure{Runner: runner, Diagnosis: ci.Diagnosis{Cause: cause, Line: line}}
}

func TestWhichFailuresAreAlike(t *testing.T) {
	for _, c := range []struct {
		cause         config.Cause
		first, second string
		alike         bool
	}{
		{config.Infrastructure, "[rank0] 10:01:02 pid=7 port 80 is in use", "[rank3] 11:30:00 pid=912 port 81 is in use", true},
		{config.Infrastructure, "srun: Node failure on h200-01", "srun: Node failure on h200-02", false},
		{config.Infrastructure, "Stale file handle", "No space left on device", false},
		{config.UnknownCause, "ERROR: the widget is bent", "ERROR: the widget is bent", true},
		{config.UnknownCause, "Process completed with exit code 1.", "Process completed with exit code 1.", false},
		{config.UnknownCause, "", "", false},
	} {
		first, second := failureOn("a", c.cause, c.first), failureOn("b", c.cause, c.second)
		both := evidence.Failures{first, second}
		if both.MachinesAlike() == 2 != c.alike || both.AllRetryable() != (c.cause == config.Infrastructure && !c.alike) {
			t.Errorf("%q on two machines: %d alike, retryable %v", c.first, both.MachinesAlike(), both.AllRetryable())
		}
		if both[1:].Repeat(both[:1]) != c.alike {
			t.Errorf("%q after a rerun: want %v", c.first, c.alike)
		}
	}
}

func TestAMachineIsBlamedOnlyForWhatMayBeItsFault(t *testing.T) {
	others := map[int][]evidence.Failure{
		1: {failureOn("a", config.BrokenRunner, "EACCES")},
		2: {failureOn("a", config.Workload, "KeyError: 1")},
		3: {failureOn("b", config.Infrastructure, "Node failure")},
		4: {failureOn("a", config.UnknownCause, "NCCL error 2")},
		5: {failureOn("a", config.UnknownCause, "Bus error")},
	}
	job := failureOn("a", config.UnknownCause, "NCCL error 3")
	job.JobID = 99
	others[6] = []evidence.Failure{job} // a pull request that follows the same run
	if got := job.PullsFailedByMachine(others); !slices.Equal(got, []int{1, 4}) {
		t.Errorf("got %v", got)
	}
	job.Cause = config.Workload
	if got := job.PullsFailedByMachine(others); len(got) > 0 {
		t.Errorf("for a workload failure: got %v", got)
	}
}

func TestWhoAFailurePointsAt(t *testing.T) {
	type failures = evidence.Failures
	disk := func(machine string) evidence.Failure {
		return failureOn(machine, config.Infrastructure, "No space left on device")
	}
	deadNode, unknown := failureOn("a", config.Infrastructure, "srun: Node failure on a"), failureOn("a", config.UnknownCause, "ERROR: the widget is bent")
	elsewhere := unknown
	elsewhere.OtherPulls = []int{3}
	for name, c := range map[string]struct {
		now, earlier failures
		want         evidence.Fault
		repeated     bool
	}{
		"a full disk":                   {failures{disk("a")}, nil, evidence.MachineFault, false},
		"a full disk twice":             {failures{disk("a")}, failures{disk("a")}, evidence.MachineFault, true},
		"a dead node twice":             {failures{deadNode}, failures{deadNode}, evidence.MachineFault, true},
		"then on another machine":       {failures{disk("b")}, failures{disk("a")}, evidence.ChangeFault, true},
		"on two machines at once":       {failures{disk("a"), disk("b")}, nil, evidence.ChangeFault, false},
		"no known cause":                {failures{unknown}, nil, evidence.UnknownFault, false},
		"no known cause, twice":         {failures{unknown}, failures{unknown}, evidence.ChangeFault, true},
		"twice, and in another request": {failures{elsewhere}, failures{unknown}, evidence.MachineFault, true},
		"the workload comes first":      {failures{deadNode, unknown, failureOn("a", config.Workload, "KeyError")}, nil, evidence.ChangeFault, false},
	} {
		if got := c.now.Blame(c.earlier)[0]; got.Fault != c.want || got.Repeated != c.repeated {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
