package render

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

var causeWords = map[config.Cause]string{
	config.Infrastructure: "infrastructure", config.BrokenRunner: "infrastructure that a rerun will not mend",
	config.Workload: "workload", config.UnknownCause: "unknown cause",
}

// Cause names a cause for people.
func Cause(cause config.Cause) string { return causeWords[cause] }

func describeFailures(s *sweep.Sweep) string {
	attempt := s.Attempt()
	var lines []string
	for _, failure := range attempt.Failures[:min(len(attempt.Failures), maxFailuresListed)] {
		lines = append(lines, "- "+describeFailure(failure))
	}
	if rest := len(attempt.Failures) - maxFailuresListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", rest))
	}
	if s.Outcome == sweep.Failed && len(attempt.Failures) == 0 {
		lines = append(lines, fmt.Sprintf("- **unknown cause**: the run ended as %s, but no job failed", quote(string(attempt.Conclusion))))
	}
	if runner := attempt.SharedRunner(); runner != "" {
		lines = append(lines, fmt.Sprintf("- All %d failures ran on the same runner, %s.", len(attempt.Failures), quote(runner)))
	}
	if count := len(s.Attempts); len(lines) == 0 && count > 1 && len(s.Attempts[count-2].Failures) > 0 {
		before := s.Attempts[count-2]
		lines = append(lines, fmt.Sprintf("- Attempt %d failed: %s", before.Number, describeFailure(before.Failures[0])))
	}
	return strings.Join(lines, "\n")
}

func describeFailure(failure sweep.Failure) string {
	cause := causeWords[failure.Cause]
	if failure.Pending {
		cause = "log being read"
	}
	text := fmt.Sprintf("**%s** in %s", cause, Link(quote(failure.Name), failure.URL))
	if failure.Runner != "" {
		text += " on " + quote(failure.Runner)
	}
	if failure.Line != "" {
		text += ": " + quote(failure.Line)
	}
	return text
}
