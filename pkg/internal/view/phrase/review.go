package phrase

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Review is a report, and what else is needed to describe it.
type Review struct {
	Report *review.Report
	// WorkingTree is set where the head is not Report.Head, but the files on top of it.
	WorkingTree bool
	// RepoURL is the repository's web address, or "" for no links.
	RepoURL string
	Waivers waiver.List
	// Target matters only where the report has conflicts.
	Target Target
	// PageURL is the address of the pull request's page, or "".
	PageURL string
}

// Subject names what was reviewed.
func (v Review) Subject() string {
	if v.WorkingTree {
		return "the uncommitted files (on top of " + Short(v.Report.Head) + ")"
	}
	return Short(v.Report.Head)
}

func (v Review) unwaived() []review.Finding { return v.Waivers.Unwaived(v.Report.Findings) }

// worst is the level of the worst finding that is not waived.
func (v Review) worst() config.Level {
	if standing := v.unwaived(); len(standing) > 0 {
		return standing[0].Severity
	}
	return config.Off
}

// Verdict sums the findings and any conflict up in a few words.
func (v Review) Verdict() string {
	verdict := Tally(v.unwaived())
	switch {
	case v.Conflicts():
		return strings.TrimSuffix("Merge conflict in "+v.conflictingFiles(1)+"; "+verdict, "; ")
	case !v.Report.Relevant:
		return "Nothing to review"
	case v.worst().Below(config.Warning):
		verdict = strings.TrimSuffix("No mistakes found, "+verdict, ", ")
	}
	return verdict + Counted(len(v.Report.Findings)-len(v.unwaived()), "waived")
}

// Summary is the verdict and the next step, going by the review alone. Unlike a check, it can be a warning.
func (v Review) Summary() state.Summary {
	summary := state.Summary{State: pull.Success, Verdict: v.Verdict(), Step: v.nextStep(), Conflict: v.conflictProse()}
	if v.Waivers.BlocksAny(v.Report.Findings) {
		summary.State = pull.Failure
	} else if v.Conflicts() || !v.worst().Below(config.Warning) {
		summary.State = state.Warning
	}
	return summary
}

func (v Review) nextStep() state.Step {
	switch {
	case v.Waivers.BlocksSweep(v.Report.Findings):
		return state.Author.Does("Fix the errors and push.")
	case v.Waivers.BlocksAny(v.Report.Findings) && v.Target.CanSync:
		return state.Author.Does("Move the changelog entry with `/sweep sync` or `sweepgate fix`. A sweep does not wait for that.")
	case v.Waivers.BlocksAny(v.Report.Findings):
		return state.Author.Does("Move the changelog entry with `sweepgate fix`, and push. A sweep does not wait for that.")
	case v.Conflicts():
		return state.Author.Does("Resolve the merge conflict.")
	case v.worst() == config.Warning:
		return state.Author.Does("Look at the warnings; they do not block a sweep.")
	case !hasPlan(v.Report):
		return state.Nobody.Does("Nothing blocks this change.")
	case v.Report.Plan.Empty() && len(v.Report.Diff.New())+len(v.Report.Diff.Touched) > 0:
		return state.Author.Does("Nothing would run. To measure the changed points, " +
			"an entry must name their config and, unless it is a default one, their `scenario-type`.")
	case v.Report.Plan.Empty():
		return state.Nobody.Does("No sweep is needed.")
	}
	return state.Maintainer.Does("The change is ready for its sweep.")
}

// FileURL returns the web address of a line of a file at a commit, or "" if the repository has none.
func FileURL(repoURL, sha, path string, line int) string {
	if !IsWebAddress(repoURL) {
		return ""
	}
	return fmt.Sprintf("%s/blob/%s/%s#L%d", repoURL, sha, strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path)), line)
}
