package render

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// Inline writes the comment on a finding's line. waiver may be "".
func Inline(f review.Finding, waiver string) string {
	if waiver != "" {
		return escapeMarkers(fmt.Sprintf("☑️ **%s**: %s\n\n%s", f.Rule, f.Message, waiver))
	}
	text := escapeMarkers(fmt.Sprintf("%s **%s**: %s", icons[f.Severity], f.Rule, f.Message))
	// A suggestion must be exact, so a line that would need defusing gets none.
	if f.Suggestion == nil || escapeMarkers(*f.Suggestion) != *f.Suggestion || strings.Contains(*f.Suggestion, "\r") {
		return text
	}
	fence := "```"
	for strings.Contains(*f.Suggestion, fence) {
		fence += "`"
	}
	return text + "\n\n" + fence + "suggestion\n" + *f.Suggestion + fence
}

// Fixed rewrites an inline comment whose finding is gone at head.
func Fixed(inline, head string) string {
	was, _, _ := strings.Cut(inline, "\n")
	return fmt.Sprintf("✅ Fixed in %s.\n\n<details><summary>What it said</summary>\n\n%s\n\n</details>", Short(head), was)
}

// ReviewBody introduces a review's inline comments.
func ReviewBody(findings []review.Finding, head string) string {
	return fmt.Sprintf("sweepgate found %s in %s.", tally(findings), Short(head))
}

// Unreviewed says why there is no review.
func Unreviewed(cause error) string {
	var lines []string
	if mistakes, ok := errors.AsType[config.Mistakes](cause); ok {
		for _, mistake := range mistakes[:min(len(mistakes), 50)] {
			lines = append(lines, fmt.Sprintf("- `%s:%d`: %s", config.Path, mistake.Line, mistake.Message))
		}
		return clip(escapeMarkers(paragraphs("The settings on the default branch cannot be used, so there is no review and no new sweep.",
			strings.Join(lines, "\n"), "Correct them there. Open pull requests are then reviewed again.")))
	}
	return escapeMarkers(paragraphs("The review could not be made.", Stuck(cause)))
}

// Stuck tells of a fault that keeps coming back.
func Stuck(cause error) string {
	return escapeMarkers(paragraphs("The last try ended in "+quote(cause.Error())+".", "sweepgate tries again every few minutes, and `/sweep recheck` makes it try at once."))
}

var (
	runningSweep = regexp.MustCompile(`(?m)^\*\*Sweep:\*\* ⏳ .*$`)
	nextStep     = regexp.MustCompile(`(?m)^\*\*Next:\*\* .*\n+`)
)

// Closed updates the summary of a pull request that was closed or retargeted
// while its sweep ran. There is no review to write it anew from.
func Closed(summary string, v SweepView) string {
	s := v.Standing()
	if s == nil || !runningSweep.MatchString(summary) {
		return summary
	}
	return nextStep.ReplaceAllLiteralString(runningSweep.ReplaceAllLiteralString(summary, escapeMarkers(v.headline(s))), "")
}

// Reply answers the commands of one comment.
func Reply(reply sweep.Reply) string { return execute("reply.md", reply) }

// Guidance writes the advice to contributors. A nil list stands for the default.
func Guidance(guidance []config.Guidance) string {
	if guidance == nil {
		guidance = []config.Guidance{{Text: execute("guidance.md", struct{}{})}}
	}
	var blocks []string
	for _, one := range guidance {
		title := "For contributors"
		if one.Language != "" {
			title += " (" + html.EscapeString(one.Language) + ")"
		}
		blocks = append(blocks, fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n\n</details>", title, strings.TrimSpace(one.Text)))
	}
	return paragraphs(blocks...)
}
