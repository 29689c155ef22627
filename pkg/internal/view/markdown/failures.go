package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

var causeWords = map[config.Cause]string{
	config.Infrastructure: "infrastructure", config.BrokenRunner: "infrastructure that a rerun will not mend",
	config.Workload: "workload", config.UnknownCause: "unknown cause",
}

// Cause names a failure's cause for people.
func Cause(failure evidence.Failure) string {
	if failure.Pending {
		return "log being read"
	}
	return causeWords[failure.Cause]
}

func (v SweepView) describeFailures(s *sweep.Sweep) string {
	attempt := s.Attempt()
	var lines []string
	for _, failure := range v.Failures[:min(len(v.Failures), maxFailuresListed)] {
		lines = append(lines, "- "+describeFailure(failure))
	}
	if rest := len(v.Failures) - maxFailuresListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", rest))
	}
	if s.Outcome == sweep.Failed && len(s.Attempt().Failures) == 0 && attempt.Conclusion != ci.NeedsApproval {
		lines = append(lines, fmt.Sprintf("- **unknown cause**: the run ended as %s, but no job failed", quote(string(attempt.Conclusion))))
	}
	if runner := v.Failures.SharedRunner(); runner != "" {
		lines = append(lines, fmt.Sprintf("- All %d failures ran on the same runner, %s.", len(v.Failures), quote(runner)))
	}
	lines = append(lines, v.describeEvidence()...)
	if count := len(s.Attempts); len(lines) == 0 && count > 1 && len(s.Attempts[count-2].Failures) > 0 {
		before := s.Attempts[count-2]
		lines = append(lines, fmt.Sprintf("- Attempt %d failed: %s", before.Number, describeFailure(before.Failures[0])))
	}
	return strings.Join(lines, "\n")
}

// describeEvidence says what other jobs add to each job's own log.
func (v SweepView) describeEvidence() []string {
	var lines, named []string
	for _, failure := range v.Failures {
		if len(failure.OtherPulls) > 0 && len(named) < maxFailuresListed && !slices.Contains(named, failure.Runner) {
			named = append(named, failure.Runner)
			lines = append(lines, fmt.Sprintf("- %s also failed in %s this week, which points at the machine.",
				quote(failure.Runner), plural(len(failure.OtherPulls), "other pull request")))
		}
	}
	if machines := v.Failures.MachinesAlike(); machines > 1 {
		lines = append(lines, fmt.Sprintf("- The same line ended jobs on %d machines, which points at the change. It is not rerun unasked.", machines))
	} else if v.Repeated && len(named) > 0 {
		lines = append(lines, "- The same line came again after a rerun. It is not rerun unasked.")
	} else if v.Repeated {
		lines = append(lines, "- The same line came again after a rerun, which points at the change. It is not rerun unasked.")
	}
	return lines
}

func describeFailure(failure evidence.Failure) string {
	text := fmt.Sprintf("**%s** in %s", Cause(failure), Link(quote(failure.Name), failure.URL))
	if failure.Runner != "" {
		text += " on " + quote(failure.Runner)
	}
	if failure.Line != "" {
		text += ": " + quote(failure.Line)
	}
	return text
}
