package markdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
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

// Title says in a few plain words where the head's sweep stands.
func (v SweepView) Title() string {
	switch {
	case v.lacksOnlyEntry():
		return "Changed points have no changelog entry"
	case v.Sweep != nil && v.Coverage.Green():
		return v.headTitle(v.Sweep) + v.SlowerClause()
	case v.Sweep != nil:
		return v.headTitle(v.Sweep)
	case v.NothingToRun:
		return "Nothing to run"
	case v.AwaitsConfirmation():
		return "Waiting for the confirmation to end"
	case v.Block.Reason == sweep.NoLabel:
		return "Waiting for a sweep label"
	case v.Block.Reason == sweep.NotDispatched:
		return "Waiting for the repository's own workflow"
	case v.Block.Reason == sweep.Skipped:
		return "Skipped for this commit"
	}
	return "Not started"
}

// SlowerClause is like ", with 2 slower curves". It is "" if no curve is slower.
func (v SweepView) SlowerClause() string {
	if v.Results == nil || phrase.CountSlower(v.Results.Curves) == 0 {
		return ""
	}
	return ", with " + plural(phrase.CountSlower(v.Results.Curves), "slower curve")
}

// Section is the summary's part about the sweep. It leaves the progress to the
// check, so that the comment is not edited for every job.
func (v SweepView) Section(earlier string) string {
	var lines []string
	if s := v.Sweep; s != nil {
		lines = append(lines, v.headline(stateIcons[v.Conclusion()]+" ", v.Title()), v.describeKept(s), v.describeFailures(s), v.describeResults())
	}
	why := v.WhyNotStarted()
	if c := v.Coverage.Planned(); why != "" && v.Sweep == nil && c.In(evidence.Good) > 0 {
		why = fmt.Sprintf("**Sweep:** The results of %s of %s are kept. No new run has started. %s", number(c.In(evidence.Good)), plural(len(c.Points), "point"), why)
	} else if why != "" && v.Sweep == nil {
		why = "**Sweep:** Nothing ran. " + why
	}
	return paragraphs(slices.Concat(lines, []string{why, earlier}, v.remarks())...)
}

// WhyNotStarted tells what keeps the sweep that the labels ask for from starting, or is "".
func (v SweepView) WhyNotStarted() string {
	why, _ := v.explainBlock()
	switch {
	case why == "" || v.Sweep == nil:
		return why
	case v.Unmet:
		return "What the labels now ask for has not started. " + why
	}
	return ""
}

// headline leaves out the counts, which follow the title's colon.
func (v SweepView) headline(icon, title string) string {
	title, _, _ = strings.Cut(title, ":")
	s := v.Sweep
	text := "**Sweep:** " + icon + title + ". " + v.describeRun(s)
	for _, link := range v.Settings.Links {
		if s.RunID != 0 {
			text += " · " + Link(link.Text, link.For(s.ShownRun(), s.Attempt().Number, v.Number, s.Head))
		}
	}
	return text
}

// Details is the body of the sweep's check.
func (v SweepView) Details() string {
	next := v.Next(false).Next
	switch s := v.Sweep; {
	case s != nil:
		return Body(next, v.WhyNotStarted(), v.describeRun(s), v.describeKept(s), v.describeFailures(s), v.describeResults())
	case v.lacksOnlyEntry():
		return addAnEntry
	case v.NothingToRun && v.OnlyWorkloads:
		return "This change adds or changes no workload, so it needs no sweep."
	case v.NothingToRun:
		return "This change selects no point and no eval, so it needs no sweep."
	}
	return escapeMarkers(cmp.Or(paragraphs(v.WhyNotStarted(), next), "A sweep has not run on this commit."))
}

var stateIcons = map[string]string{
	pull.Queued: "⏸️", pull.InProgress: "⏳", pull.Success: "✅", pull.Cancelled: "⏹️",
	pull.ActionRequired: "⚠️", pull.Failure: "❌", state.Warning: "⚠️",
}

func (v SweepView) describeRun(s *sweep.Sweep) string {
	text := "The run"
	if s.RunID != 0 {
		text = Link(fmt.Sprintf("Run %d", s.ShownRun()), s.RunURL)
	}
	if attempt := s.Attempt().Number; attempt > 1 {
		text += fmt.Sprintf(", attempt %d,", attempt)
	}
	text += " is for commit " + phrase.Short(s.Head)
	if s.Label != "" {
		modifiers := group.Map(s.Modifiers, func(modifier config.Modifier) string { return quote(string(modifier)) })
		text += fmt.Sprintf(", started with %s by %s", english.WordSeries(append([]string{quote(s.Label)}, modifiers...), "and"), quote(s.Actor))
	}
	text += "."
	if outlastedPush := s.Covers == v.Head && s.Head != v.Head; outlastedPush && s.External {
		text += " The later pushes do not affect it, so its result counts."
	} else if outlastedPush {
		text += " The later pushes do not affect it, so it is kept."
	}
	return strings.TrimSpace(text + " " + v.noteOf(s))
}

// describeKept says which measurements were kept, what runs and why. Without a plan, it says what one would have saved.
func (v SweepView) describeKept(s *sweep.Sweep) string {
	if !s.SentPlan && s.Saving.Points > 0 {
		return fmt.Sprintf("An earlier run had already measured %s of this one, on %s in all. A workflow with the input `plan` would not have run them again.",
			plural(s.Saving.Points, "point"), plural(s.Saving.GPUs, "GPU"))
	}
	var sentences []string
	if s.Saving.Points > 0 {
		sentences = []string{fmt.Sprintf("It keeps the measurements of %s, and runs %s.", plural(s.Saving.Points, "point"), plural(len(s.Jobs), "job"))}
	}
	for _, cause := range s.Causes[:min(len(s.Causes), mostNames)] {
		changed := cmp.Or(some(quoteEach(cause.Files), 3), "the settings in the matrix")
		sentences = append(sentences, fmt.Sprintf("A change to %s invalidated %s.", changed, plural(cause.Points, "measurement")))
	}
	return strings.Join(sentences, " ")
}

func (v SweepView) remarks() []string {
	lines := append(group.Map(v.Confirmations, describeConfirmation), describeHangs(v.Status))
	for _, ignored := range v.Ignored {
		verb, hint := "removed", "It still counts until a writer applies the sweep label again."
		if ignored.Applied {
			verb, hint = "applied", "It does not count until a writer removes it and applies it again."
		}
		lines = append(lines, fmt.Sprintf("%s was %s by %s, who has no write access. %s", quote(ignored.Label), verb, quote(ignored.Actor), hint))
	}
	if len(v.Unsupported) > 0 && v.Sweep != nil {
		lines = append(lines, fmt.Sprintf("The %[1]s has no input for %[2]s, so that is up to the %[1]s.",
			v.Terms.Pipeline, english.WordSeries(quoteEach(v.Unsupported), "or")))
	}
	for _, repeat := range v.Repeats {
		hint := "Cancel it to free its GPUs; with `sweep.cancel-redundant`, sweepgate does."
		if repeat.Sweep.Stopping() {
			hint = "So sweepgate is cancelling it."
		} else if repeat.Sweep.Stop != nil {
			hint = "So sweepgate cancelled it."
		}
		lines = append(lines, fmt.Sprintf("%s repeats %s, which passed and covers this commit. %s",
			Link(fmt.Sprint("Run ", repeat.Sweep.RunID), repeat.Sweep.RunURL), Link(fmt.Sprint("run ", repeat.Of.RunID), repeat.Of.RunURL), hint))
	}
	var raisedCap, waivedPoints string
	for _, w := range v.Waivers {
		switch {
		case w.Rule != sweep.MissingResultsRule:
			raisedCap = fmt.Sprintf("The cap on jobs is raised to %d. %s", w.Jobs, Waiver(w))
		case v.Results != nil && v.Waived(v.Results.EvalGap()) && !slices.ContainsFunc(v.Results.Missing, v.Waived):
			waivedPoints = "Missing evals do not fail the sweep. " + Waiver(w)
		case v.Coverage.In(evidence.Waived) > 0, v.Results != nil && slices.ContainsFunc(v.Results.Missing, v.Waived):
			waivedPoints = "Missing points do not fail the sweep. " + Waiver(w)
		}
	}
	return append(lines, raisedCap, waivedPoints, SharedChanges(v.SharedChanges), v.DescribeReuse())
}

// SharedChanges names what the target branch has changed since a sweep started, or is "" for nothing.
func SharedChanges(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "Since the sweep started, the target branch has changed what its points may run: " + some(quoteEach(names), 10) +
		". The sweep is kept, and did not measure those changes."
}

// Waiver tells who waived something, and why.
func Waiver(w waiver.Waiver) string {
	return fmt.Sprintf("Waived by %s: %s.", quote(w.Actor), quote(w.Reason))
}
