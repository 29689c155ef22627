package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
)

const maxFailuresListed = 10

// SweepView is a pull request's sweep, for the summary and for its check.
type SweepView struct {
	sweep.Status
	Number int
	Reuse  sweep.ReuseAdvice
	// SharedChanges are the files that any point may run, and that have changed since the sweep started.
	SharedChanges []string
	// OnlyWorkloads is set in a repository that has workloads in place of a changelog.
	OnlyWorkloads bool
}

// Title says in a few plain words where the sweep stands.
func (v SweepView) Title() string {
	s := v.Standing()
	switch {
	case v.lacksOnlyEntry():
		return "Changed points have no changelog entry"
	case s == nil && v.NothingToRun:
		return "Nothing to run"
	case s == nil:
		return blockTitle(v.Block.Reason)
	case slices.ContainsFunc(v.Stuck, func(stuck sweep.Sweep) bool { return stuck.RunID == s.RunID }):
		return "The run cannot be cancelled"
	case s.Phase() == sweep.Cancelling:
		return "Cancelling"
	case s.Phase() == sweep.Rerunning:
		return fmt.Sprintf("Starting attempt %d", s.Rerun.After+1)
	}
	if s.Outcome == sweep.Passed && !s.Green() {
		return v.resultsTitle(s)
	}
	attempt := s.Attempt()
	progress := fmt.Sprintf("%d of %s done", attempt.Done, plural(s.Total(), "job"))
	if len(attempt.Failures) > 0 {
		progress += fmt.Sprintf(", %d failed", len(attempt.Failures))
	}
	switch s.Outcome {
	case sweep.Passed:
		title := fmt.Sprintf("Passed: %d of %s", attempt.Passed, plural(attempt.Jobs, "job"))
		if attempt.Passed < s.Planned {
			title += fmt.Sprintf(" (%d were planned)", s.Planned)
		}
		return title
	case sweep.Failed:
		if s.WaitsForPerson() {
			return "The run waits for a person"
		}
		return "Failed: " + progress
	case sweep.Cancelled:
		return "Cancelled: " + progress
	case sweep.Empty:
		return "The benchmark jobs did not run"
	case sweep.Refused:
		return v.Terms.System + " refused to start the " + v.Terms.Pipeline
	case sweep.Lost:
		return "The run cannot be found"
	}
	if s.Phase() != sweep.Running {
		return "Starting"
	}
	if attempt.Jobs+s.Planned == 0 {
		return "Running"
	}
	return "Running: " + progress
}

func blockTitle(kind sweep.BlockReason) string {
	switch kind {
	case sweep.NoLabel:
		return "Waiting for a sweep label"
	case sweep.NotDispatched:
		return "Waiting for the repository's own workflow"
	case sweep.Skipped:
		return "Skipped for this commit"
	default:
		return "Not started"
	}
}

// Section is the summary's part about the sweep. It leaves the progress to the
// check, so that the comment is not edited for every job.
func (v SweepView) Section() string {
	var lines []string
	if s := v.Standing(); s != nil {
		lines = append(lines, v.headline(s), describeFailures(s), v.describeResults())
	}
	if why, _ := v.explainBlock(); why != "" && v.Standing() == nil {
		lines = append(lines, "**Sweep:** Nothing ran. "+why)
	} else if why != "" && v.Unmet {
		lines = append(lines, "What the labels now ask for has not started. "+why)
	}
	return paragraphs(append(lines, v.remarks()...)...)
}

func (v SweepView) headline(s *sweep.Sweep) string {
	v.Unselected = false // the findings tell of that
	state, _, _ := strings.Cut(v.Title(), ":")
	return "**Sweep:** " + sweepIcon(s) + " " + state + ". " + v.describeRun(s) + v.describeLinks(s)
}

// Details is the body of the sweep's check.
func (v SweepView) Details() string {
	why, cure := v.explainBlock()
	switch s := v.Standing(); {
	case s != nil:
		return escapeMarkers(paragraphs(v.describeRun(s), describeFailures(s), v.describeResults(), v.nextAfter(s)))
	case v.lacksOnlyEntry():
		return addAnEntry
	case v.NothingToRun && v.OnlyWorkloads:
		return "This change adds or changes no workload, so it needs no sweep."
	case v.NothingToRun:
		return "This change selects no point and no eval, so it needs no sweep."
	}
	return escapeMarkers(cmp.Or(paragraphs(why, cure), "A sweep has not run on this commit."))
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func sweepIcon(s *sweep.Sweep) string {
	switch {
	case s.Live() || s.ReadingResults():
		return "⏳"
	case s.Green():
		return "✅"
	case s.Outcome == sweep.Cancelled:
		return "⏹️"
	}
	return "❌"
}

// Link writes a Markdown link, or just the text when there is no address.
func Link(text, address string) string {
	if address == "" {
		return text
	}
	return fmt.Sprintf("[%s](%s)", text, strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", "\n", "").Replace(address))
}

func (v SweepView) describeRun(s *sweep.Sweep) string {
	text := "The run"
	if s.RunID != 0 {
		text = Link(fmt.Sprintf("Run %d", s.ShownRun()), s.RunURL)
	}
	if attempt := s.Attempt().Number; attempt > 1 {
		text += fmt.Sprintf(", attempt %d,", attempt)
	}
	text += " is of " + Short(s.Head)
	if s.Label != "" {
		names := []string{s.Label}
		for _, modifier := range s.Modifiers {
			names = append(names, string(modifier))
		}
		text += fmt.Sprintf(", for %s by %s", strings.Join(quoteEach(names), " and "), quote(s.Actor))
	}
	text += "."
	if s.Head != v.Head && s.External {
		text += " The pushes since then change nothing for it, so its result counts."
	} else if s.Head != v.Head {
		text += " The pushes since then change nothing for it, so it is kept."
	}
	if s.Stop != nil && !s.Green() && (s.Stopping() || s.Outcome == sweep.Cancelled) {
		text += " Cancelled: " + strings.ReplaceAll(s.Stop.Reason, "/sweep cancel", "`/sweep cancel`")
		if s.Stop.Actor != "" {
			text += " (" + quote(s.Stop.Actor) + ")"
		}
		text += "."
	}
	if s.LastError != "" && s.RunID == 0 {
		text += " The last dispatch ended in " + quote(s.LastError) + "."
	}
	if s.Problem != "" {
		text += " " + v.Terms.System + " refused the last request: " + quote(s.Problem) + "."
	}
	return text
}

func (v SweepView) describeLinks(s *sweep.Sweep) string {
	var text string
	for _, link := range v.Settings.Links {
		if s.RunID != 0 {
			text += " · " + Link(link.Text, link.For(s.ShownRun(), s.Attempt().Number, v.Number, s.Head))
		}
	}
	return text
}

func (v SweepView) remarks() []string {
	var lines []string
	for _, ignored := range v.Ignored {
		verb, cure := "removed", "It still counts until a writer applies the sweep label again."
		if ignored.Applied {
			verb, cure = "applied", "It does not count until a writer removes it and applies it again."
		}
		lines = append(lines, fmt.Sprintf("%s was %s by %s, who has no write access. %s", quote(ignored.Label), verb, quote(ignored.Actor), cure))
	}
	if len(v.Unsupported) > 0 && v.Standing() != nil {
		lines = append(lines, fmt.Sprintf("The %[1]s has no input for %[2]s, so that is up to the %[1]s.", v.Terms.Pipeline, strings.Join(quoteEach(v.Unsupported), " or ")))
	}
	for _, repeat := range v.Repeats {
		cure := "Cancel it to free its GPUs; with `sweep.cancel-redundant`, sweepgate does."
		if repeat.Sweep.Stop != nil {
			cure = "So sweepgate cancelled it."
		}
		lines = append(lines, fmt.Sprintf("%s repeats %s, which passed and covers this commit. %s",
			Link(fmt.Sprint("Run ", repeat.Sweep.RunID), repeat.Sweep.RunURL), Link(fmt.Sprint("run ", repeat.Of.RunID), repeat.Of.RunURL), cure))
	}
	var raisedCap, waivedPoints string
	for _, w := range v.Waivers {
		if w.Rule != sweep.MissingResultsRule {
			raisedCap = fmt.Sprintf("The cap on jobs is raised to %d. %s", w.Jobs, Waiver(w))
		} else if v.Results != nil && slices.ContainsFunc(v.Results.Missing, v.Waived) {
			waivedPoints = "Missing points are let pass. " + Waiver(w)
		}
	}
	lines = append(lines, raisedCap, waivedPoints)
	if len(v.SharedChanges) > 0 {
		lines = append(lines, "Since the sweep started, the target branch has changed files that its points may run: "+some(quoteEach(v.SharedChanges), 10)+
			". The sweep is kept, and did not measure with them.")
	}
	return append(lines, v.describeReuse())
}

// Waiver tells who waived something, and why.
func Waiver(w waiver.Waiver) string {
	return fmt.Sprintf("Waived by %s: %s.", quote(w.Actor), quote(w.Reason))
}
