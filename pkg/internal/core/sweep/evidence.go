package sweep

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// One line on this many machines is no accident.
const severalMachines = 2

// MachinesAlike returns the most machines on which jobs failed with one line.
func (a Attempt) MachinesAlike() (most int) {
	machines := map[string][]string{}
	for _, failure := range a.Failures {
		if line := diagnose.ErrorSignature(failure.Diagnosis); line != "" && failure.Runner != "" && !slices.Contains(machines[line], failure.Runner) {
			machines[line] = append(machines[line], failure.Runner)
			most = max(most, len(machines[line]))
		}
	}
	return most
}

// FailedAlikeAgain reports whether the latest attempt failed with a line of an earlier one.
// A job that never reached a machine says nothing of the change.
func (s Sweep) FailedAlikeAgain() bool {
	earlier := map[string]bool{}
	for _, attempt := range s.Attempts[:max(len(s.Attempts)-1, 0)] {
		for _, failure := range attempt.Failures {
			earlier[diagnose.ErrorSignature(failure.Diagnosis)] = true
		}
	}
	delete(earlier, "")
	return slices.ContainsFunc(s.Attempt().Failures, func(f Failure) bool { return f.Runner != "" && earlier[diagnose.ErrorSignature(f.Diagnosis)] })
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
