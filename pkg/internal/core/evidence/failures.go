package evidence

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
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
	signatures := map[string]bool{}
	for _, failure := range earlier {
		signatures[diagnose.ErrorSignature(failure.Diagnosis)] = true
	}
	delete(signatures, "")
	return slices.ContainsFunc(all, func(f Failure) bool { return f.Runner != "" && signatures[diagnose.ErrorSignature(f.Diagnosis)] })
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

// MayBeMachinesFault reports whether a job failed on a known machine, and not by its workload.
func MayBeMachinesFault(job ci.Job) bool {
	return job.Failed() && job.Runner != "" && job.Line != "" && job.Cause != config.Workload
}

// PullsFailedByMachine returns, in order, the pull requests in which a failed job's
// machine was at fault, or failed with the same line.
func PullsFailedByMachine(job ci.Job, failuresByPull map[int][]Failure) []int {
	if !MayBeMachinesFault(job) {
		return nil
	}
	line := diagnose.ErrorSignature(job.Diagnosis)
	blames := func(f Failure) bool {
		if f.Runner != job.Runner {
			return false
		}
		atFault := f.Cause == config.Infrastructure || f.Cause == config.BrokenRunner
		return atFault || line != "" && diagnose.ErrorSignature(f.Diagnosis) == line
	}
	var pulls []int
	for number, failures := range failuresByPull {
		if slices.ContainsFunc(failures, blames) {
			pulls = append(pulls, number)
		}
	}
	slices.Sort(pulls)
	return pulls
}
