package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// Inline writes the comment on a finding's line. waived may be nil.
func Inline(f review.Finding, waived *waiver.Waiver) string {
	if waived != nil {
		return escapeMarkers(fmt.Sprintf("☑️ **%s**: %s\n\n%s", f.Rule, f.Message, Waiver(*waived)))
	}
	text := escapeMarkers(fmt.Sprintf("%s **%s**: %s", icons[f.Severity], f.Rule, f.Message))
	// A suggestion must be exact, so a line that would need escaping gets none.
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
	return fmt.Sprintf("✅ Fixed in %s.\n\n<details><summary>What it said</summary>\n\n%s\n\n</details>", phrase.Short(head), was)
}

// ReviewBody introduces a review's inline comments.
func ReviewBody(findings []review.Finding, head string) string {
	return fmt.Sprintf("sweepgate found %s in %s.", phrase.Tally(findings), phrase.Short(head))
}

// Unreviewed says why there is no review.
func Unreviewed(cause error) string {
	mistakes, ok := errors.AsType[config.Mistakes](cause)
	if !ok {
		return Body("The review could not be made.", Stuck(cause))
	}
	items := group.Map(mistakes[:min(len(mistakes), 50)], func(m config.Mistake) string { return fmt.Sprintf("`%s:%d`: %s", config.Path, m.Line, m.Message) })
	return Body("The settings on the default branch cannot be used, so there is no review and no new sweep.",
		list(items), "Correct them there. Open pull requests are then reviewed again.")
}

// Stuck tells of a fault that keeps coming back.
func Stuck(cause error) string {
	return Body("The last try ended in "+quote(cause.Error())+".",
		"sweepgate tries again every few minutes, and `/sweep recheck` makes it try at once.")
}

// Closed is the summary of a pull request that was merged, closed or retargeted.
func Closed(status state.Status, v SweepView, pageURL string) string {
	var headline string
	if s := v.Sweep; s != nil {
		headline = v.headline("", status.Sweeps[s.CorrelationID].Title) // a closed pull request's points are not judged, so there is no icon
	}
	lastReview := Link("Its last review", pageURL) + " is in the check " + quote(pull.ReviewCheck) + "."
	return Body("### sweepgate: "+status.Verdict, status.Next, lastReview, headline, status.Sweeps[status.Current].Result)
}

// Reply answers the commands of one comment.
func Reply(reply sweep.Reply) string { return execute("reply.md", reply) }

// Guidance writes the advice to contributors. A nil list stands for the default, which
// promises to keep a sweep only where sweepgate dispatches it.
func Guidance(guidance []config.Guidance, dispatches bool) string {
	if guidance == nil {
		guidance = []config.Guidance{{Text: execute("guidance.md", dispatches)}}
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

// CannotCancel asks a person to stop a run that has outlasted a forced cancel.
func CannotCancel(s sweep.Sweep, terms ci.Terms) string {
	text := Link(fmt.Sprint("Run ", s.ShownRun()), s.RunURL) + " cannot be cancelled, not even by force, and may still hold GPUs. " +
		"Please stop its jobs on their runners, or ask " + terms.System + "'s support to end it. sweepgate keeps trying."
	if person := cmp.Or(s.Stop.Actor, s.Actor); person != "" {
		text = "@" + person + " " + text
	}
	return escapeMarkers(text)
}
