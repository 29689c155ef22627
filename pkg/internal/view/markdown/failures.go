package markdown

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var causeWords = map[config.Cause]string{
	config.Infrastructure: "infrastructure", config.BrokenRunner: "infrastructure that a rerun will not fix",
	config.Workload: "workload", config.UnknownCause: "unknown cause",
}

// Cause says whose fault a failure is, going by its own log and by the other failures.
func Cause(one evidence.Blamed) string {
	switch {
	case one.Pending:
		return "log being read"
	case one.Fault == evidence.ChangeFault && one.Cause != config.Workload:
		return "probably the change"
	case one.Fault == evidence.MachineFault && one.Cause == config.UnknownCause:
		return "probably the machine"
	}
	return causeWords[one.Cause]
}

func describeFailure(one evidence.Blamed) state.Failure {
	return state.Failure{Cause: Cause(one), Job: one.Name, URL: one.URL, Machine: one.Runner, Line: one.Line}
}

// ListFailures returns the first few failures, and sentences on what all of them show together.
func (v SweepView) ListFailures() (listed []state.Failure, notes []string) {
	listed = group.Map(v.Blamed[:min(len(v.Blamed), maxFailuresListed)], describeFailure)
	if rest := len(v.Blamed) - len(listed); rest > 0 {
		notes = append(notes, fmt.Sprintf("And %d more.", rest))
	}
	if s := v.Sweep; s != nil && s.Outcome == sweep.Failed && len(s.Attempt().Failures) == 0 && !s.WaitsForPerson() {
		notes = append(notes, fmt.Sprintf("The run ended as %s, but no job failed.", quote(string(s.Attempt().Conclusion))))
	}
	if runner := v.Failures.SharedRunner(); runner != "" {
		notes = append(notes, fmt.Sprintf("All %d failures ran on the same runner, %s.", len(v.Failures), quote(runner)))
	}
	failedElsewhere := group.Filter(v.Blamed, func(f evidence.Blamed) bool { return f.Fault == evidence.MachineFault && len(f.OtherPulls) > 0 })
	failedElsewhere = group.Unique(failedElsewhere, func(f evidence.Blamed) string { return f.Runner })
	for _, failure := range failedElsewhere[:min(len(failedElsewhere), maxFailuresListed)] {
		notes = append(notes, fmt.Sprintf("%s also failed in %s this week, which points at the machine.",
			quote(failure.Runner), plural(len(failure.OtherPulls), "other pull request")))
	}
	const noRerun = ". It is not rerun unless someone asks."
	repeated := slices.IndexFunc(v.Blamed, func(f evidence.Blamed) bool { return f.Repeated })
	switch machines := v.Failures.MachinesAlike(); {
	case machines > 1:
		notes = append(notes, fmt.Sprintf("The same line ended jobs on %d machines, which points at the change", machines)+noRerun)
	case repeated >= 0 && v.Blamed[repeated].Fault == evidence.MachineFault:
		notes = append(notes, "The same line came again on "+quote(v.Blamed[repeated].Runner)+" after a rerun, which points at the machine"+noRerun)
	case repeated >= 0:
		notes = append(notes, "The same line came again after a rerun, which points at the change"+noRerun)
	}
	return listed, notes
}

func (v SweepView) describeFailures(s *sweep.Sweep) string {
	listed, notes := v.ListFailures()
	items := append(group.Map(listed, failureItem), notes...)
	if count := len(s.Attempts); len(items) == 0 && count > 1 && len(s.Attempts[count-2].Failures) > 0 {
		before := s.Attempts[count-2]
		items = append(items, fmt.Sprintf("Attempt %d failed: %s", before.Number, failureItem(describeFailure(before.Failures.Blame(nil)[0]))))
	}
	return list(items)
}

func failureItem(failure state.Failure) string {
	text := fmt.Sprintf("**%s** in %s", failure.Cause, Link(quote(failure.Job), failure.URL))
	if failure.Machine != "" {
		text += " on " + quote(failure.Machine)
	}
	if failure.Line != "" {
		text += ": " + quote(failure.Line)
	}
	return text
}
