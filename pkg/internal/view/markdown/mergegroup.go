package markdown

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const (
	maxGroupFindings = 50
	queueAgain       = "Add the pull request to the merge queue again."
	mergeAndQueue    = "Merge the target branch into the pull request once those ahead of it have merged, correct what its review then " +
		"finds, and add it to the merge queue again."
)

// GroupView writes the checks of a merge group. What is not known of its pull request is zero.
type GroupView struct {
	Number        int
	Head, RepoURL string
}

func groupOutput(title string, texts ...string) pull.CheckOutput {
	return pull.CheckOutput{Title: title, Summary: clip(escapeMarkers(paragraphs(texts...)))}
}

func (v GroupView) subject() string { return fmt.Sprintf("#%d at %s", v.Number, phrase.Short(v.Head)) }

// Verdict repeats one of the pull request's.
func (v GroupView) Verdict(title string) pull.CheckOutput {
	return groupOutput(title, "This is the verdict on "+v.subject()+", whose own check has the details.")
}

// Pending is for a check that the pull request has yet to pass.
func (v GroupView) Pending(title string) pull.CheckOutput {
	return groupOutput("Not passed yet: "+title, "This check has not passed on "+v.subject()+". Once it has, add the pull request to the merge queue again.")
}

// Proved is for a review that holds on the group's commit too.
func (v GroupView) Proved(title string, merged *review.Report) pull.CheckOutput {
	text := fmt.Sprintf("The review of %s has passed, and merging it on top of %s brings no new error.", v.subject(), phrase.Short(merged.Base))
	if sentence := phrase.ChangelogSentence(merged.Changelog); sentence != "" {
		text = paragraphs(text, "**Changelog:** "+sentence)
	}
	return groupOutput(title, text)
}

// Broken lists the errors that only the group's commit has.
func (v GroupView) Broken(merged *review.Report, blocking []review.Finding) pull.CheckOutput {
	var items []string
	for _, finding := range blocking[:min(len(blocking), maxGroupFindings)] {
		items = append(items, "- "+findingItem(phrase.Review{Report: merged, RepoURL: v.RepoURL}, finding))
	}
	return groupOutput(phrase.Tally(blocking)+" after merging",
		fmt.Sprintf("The review of %s has passed, but not on top of %s.", v.subject(), phrase.Short(merged.Base)), mergeAndQueue, strings.Join(items, "\n"))
}

// LostEntry is for an entry of the pull request's that the group does not add as it was written.
func (v GroupView) LostEntry(entry changelog.Entry) pull.CheckOutput {
	return groupOutput("Merging loses a changelog entry",
		fmt.Sprintf("The group does not add the %s, which is at line %d in %s.", entry.Name(), entry.Line, v.subject()), mergeAndQueue)
}

// Unmeasured names the configs whose points differ from those that the pull request's sweep measured.
func (v GroupView) Unmeasured(configs []string) pull.CheckOutput {
	return groupOutput("Merging changes points that were measured",
		fmt.Sprintf("The sweep of %s has passed, but what is ahead of it changes what these run: %s.", v.subject(), some(quoteEach(configs), 10)),
		"Merge the target branch into the pull request once those ahead of it have merged, sweep it, and add it to the merge queue again.")
}

// OtherHead names a file that tells the group from the pull request's head.
func (v GroupView) OtherHead(file string) pull.CheckOutput {
	return groupOutput("The head has moved", fmt.Sprintf("This group was not made from %s: %s differs.", v.subject(), quote(file)), queueAgain)
}

// Left is for a group that the queue has dropped.
func (v GroupView) Left() pull.CheckOutput {
	return groupOutput("No longer in the queue",
		fmt.Sprintf("#%d was pushed to, retargeted, closed or taken out of this group before that was checked.", v.Number))
}

// UnknownPull is for a group whose pull request cannot be found.
func (v GroupView) UnknownPull() pull.CheckOutput {
	why := "The group's branch is not named `gh-readonly-queue/BRANCH/pr-NUMBER-SHA`, so sweepgate cannot tell whose verdicts count."
	if v.Number != 0 {
		why = fmt.Sprintf("The group's branch names #%d, but GitHub shows no such pull request.", v.Number)
	}
	return groupOutput("The pull request is unknown", why, queueAgain)
}

// Unverified is for a group that has waited too long. cause may be nil.
func (v GroupView) Unverified(cause error) pull.CheckOutput {
	why := "sweepgate could not bring the pull request's verdicts up to date in time."
	if cause != nil {
		why += " The last try ended in " + quote(cause.Error()) + "."
	}
	return groupOutput("The group could not be checked", why,
		"Comment `/sweep recheck` on the pull request, and add it to the merge queue again once its checks have passed.")
}
