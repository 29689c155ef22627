package evidence

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Failures are failed jobs, the earliest first.
type Failures []Failure

// MachinesAlike returns the most machines on which jobs failed with one error.
func (all Failures) MachinesAlike() (most int) {
	machines := map[string][]string{}
	for _, failure := range all {
		if line := diagnose.ErrorSignature(failure.Diagnosis); line != "" && failure.Runner != "" && !slices.Contains(machines[line], failure.Runner) {
			machines[line] = append(machines[line], failure.Runner)
			most = max(most, len(machines[line]))
		}
	}
	return most
}

// Repeat reports whether one of the failures has the error of an earlier one.
// A job that never reached a machine says nothing of the change.
func (all Failures) Repeat(earlier Failures) bool {
	return slices.ContainsFunc(all.Blame(earlier), func(one Blamed) bool { return one.Repeated })
}

// Fault is who a failure points at.
type Fault int

// The faults, in the order that they are shown in.
const (
	ChangeFault Fault = iota
	UnknownFault
	MachineFault
)

// Blamed is a failure, and what the other failures show about it.
type Blamed struct {
	Failure
	Fault Fault `json:"-"`
	// Repeated is set if an earlier try failed with the same error.
	Repeated bool `json:"-"`
}

// Blame says who each failure points at, and puts the change's first. One error on several machines points at the change.
// So does an error that comes again, unless its log or other pull requests point at the machine.
func (all Failures) Blame(earlier Failures) (blamed []Blamed) {
	signature := func(f Failure) string { return diagnose.ErrorSignature(f.Diagnosis) }
	before, machines := group.Set(earlier, signature), map[string]int{}
	for _, alike := range group.By(slices.Concat(all, earlier), signature) {
		machines[signature(alike[0])] = Failures(alike).MachinesAlike()
	}
	for _, failure := range all {
		line := signature(failure)
		one := Blamed{failure, UnknownFault, line != "" && failure.Runner != "" && before[line]}
		switch {
		case failure.Cause == config.Workload, machines[line] > 1:
			one.Fault = ChangeFault
		case failure.Cause == config.Infrastructure, failure.Cause == config.BrokenRunner, len(failure.OtherPulls) > 0:
			one.Fault = MachineFault
		case one.Repeated:
			one.Fault = ChangeFault
		}
		blamed = append(blamed, one)
	}
	slices.SortStableFunc(blamed, func(a, b Blamed) int { return int(a.Fault - b.Fault) })
	return blamed
}

// Retryable returns the failures that the cluster caused. One error on several machines points at the change instead.
func (all Failures) Retryable() Failures {
	var retryable Failures
	for _, alike := range group.By(all, func(f Failure) string { return diagnose.ErrorSignature(f.Diagnosis) }) {
		if alike := Failures(alike); alike.MachinesAlike() < 2 {
			retryable = append(retryable, slices.DeleteFunc(alike, func(f Failure) bool { return f.Cause != config.Infrastructure })...)
		}
	}
	return retryable
}

// AllRetryable reports whether there are failures, and a rerun can fix every one.
func (all Failures) AllRetryable() bool { return len(all) > 0 && len(all.Retryable()) == len(all) }

// SharedRunner returns the one machine that several failures all ran on, or "".
func (all Failures) SharedRunner() string {
	if len(all) < 2 || slices.ContainsFunc(all, func(f Failure) bool { return f.Runner != all[0].Runner }) {
		return ""
	}
	return all[0].Runner
}

// MayBeMachinesFault reports whether the job failed on a known machine, and not by its workload.
func (f Failure) MayBeMachinesFault() bool {
	return f.Runner != "" && f.Line != "" && f.Cause != config.Workload
}

// SharesMachineFault reports whether another job points at this job's machine: the machine was at fault there, or failed with the same line.
func (f Failure) SharesMachineFault(other Failure) bool {
	if !f.MayBeMachinesFault() || other.Runner != f.Runner || other.JobID == f.JobID { // pull requests with one head may list the same job
		return false
	}
	line := diagnose.ErrorSignature(f.Diagnosis)
	return other.Cause == config.Infrastructure || other.Cause == config.BrokenRunner || line != "" && diagnose.ErrorSignature(other.Diagnosis) == line
}

// PullsFailedByMachine returns, in order, the pull requests with a failure that points at this job's machine.
func (f Failure) PullsFailedByMachine(failuresByPull map[int][]Failure) []int {
	return group.Filter(slices.Sorted(maps.Keys(failuresByPull)), func(number int) bool {
		return slices.ContainsFunc(failuresByPull[number], f.SharesMachineFault)
	})
}
