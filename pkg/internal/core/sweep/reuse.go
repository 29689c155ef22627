package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// Reuse is a writer's command to the repository's merge workflow to reuse a
// run's results. sweepgate only reports on it.
type Reuse struct {
	Actor      string `json:"actor"`
	CommentURL string `json:"comment_url"`
	RunID      int64  `json:"run_id"` // 0 when no run fits
	RunURL     string `json:"run_url"`
	// Problem says why the run is not usable. It is "" when it is.
	Problem string `json:"problem"`
	// Misleading is set when the command must not stand: the merge would publish numbers that are not the head's, or would fail to publish.
	Misleading bool `json:"misleading,omitempty"`
}

// ReuseFacts are what tells whether a run can be reused.
type ReuseFacts struct {
	State    State
	Coverage evidence.Coverage
	Settings config.Sweep
	Pull     pull.PullRequest
	Commits  []string
}

// hasCommitOf reports whether the commit that a run measured is in the pull request. A dispatched run's own head is the default branch's.
func (f ReuseFacts) hasCommitOf(run ci.Run) bool {
	return slices.Contains(f.Commits, cmp.Or(f.State.OfRun(run.ID).Head, run.Head))
}

// Choose returns the run that a command without an id stands for: as for the merge
// workflow, the newest that passed on a commit of the pull request, else the newest. It is false if there is none.
func (f ReuseFacts) Choose(runs []ci.Run) (ci.Run, bool) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run ci.Run) bool { return f.State.OfRun(run.ID).Outcome == Empty || run.Conclusion == ci.Skipped })
	if len(runs) == 0 {
		return ci.Run{}, false
	}
	slices.SortFunc(runs, func(a, b ci.Run) int { return cmp.Compare(b.ID, a.ID) })
	good := slices.IndexFunc(runs, func(run ci.Run) bool {
		return run.Conclusion == ci.Succeeded && f.refusal(run, true) == "" && f.hasCommitOf(run)
	})
	return runs[max(good, 0)], true
}

// refusal says why the merge workflow would not take a run, or is "".
func (f ReuseFacts) refusal(run ci.Run, hasResults bool) string {
	sweep := f.State.OfRun(run.ID)
	labelled := slices.ContainsFunc(f.Pull.Labels, func(label string) bool {
		return Request{Modifiers: []config.Modifier{f.Settings.Modifiers[strings.ToLower(label)]}}.CutDown()
	})
	switch {
	case !run.Reusable:
		return "its workflow and event are not among those that `sweep.reusable` names"
	case !run.Done:
		return "it has not finished"
	case sweep.CutDown() || labelled:
		return "`evals-only` or `agentx-fast` cuts it down"
	case !hasResults:
		return "it has no result artifacts, or they have expired"
	}
	return ""
}

// mismatch says why a run's numbers must not stand for the head's, or is "".
func (f ReuseFacts) mismatch(run ci.Run) string {
	sweep := f.State.OfRun(run.ID)
	switch {
	case sweep.RunID == 0 && run.Head != f.Pull.Head:
		return "it is not known to cover the head"
	case sweep.RunID == 0:
		return "it is not known which jobs it ran"
	case sweep.Confirms != nil:
		return "it was for `/sweep confirm`, and has rows of the merge base"
	case sweep.SentPlan && sweep.holdsAll(f.Coverage) && f.Coverage.Complete() && sweep.Passed():
		return ""
	case sweep.SentPlan && !sweep.ReadingResults():
		return "its rows are not exactly the current results of all points"
	case sweep.Covers != f.Pull.Head:
		return "a later push changed what it measures"
	case len(sweep.Discarded) > 0:
		return "a rerun took its place"
	case sweep.Mode.Trim:
		return "it is trimmed"
	case !sweep.LabelsKnown:
		return "the labels that it ran under were not recorded"
	case sweep.ReadingResults():
		return "its results are still being read"
	case !sweep.Passed():
		return "it did not pass whole"
	case !f.Coverage.Complete():
		return "a later run scored an eval under its floor"
	}
	return ""
}

// Judge says why a run is not usable, or gives "". A usable one covers the head, is
// whole, and has result artifacts. misleading is as in Reuse.
func (f ReuseFacts) Judge(run ci.Run, hasResults bool) (problem string, misleading bool) {
	sweep, mergeNeedsRun := f.State.OfRun(run.ID), len(f.Settings.Reusable) > 0
	switch {
	case run.Gone:
		return "there is no such run in this repository", mergeNeedsRun
	case sweep.RunID == 0 && !f.hasCommitOf(run):
		return "it is not a run of this pull request", true
	}
	refusal, mismatch := f.refusal(run, hasResults), f.mismatch(run)
	if refusal == "" && mismatch == "" && !f.hasCommitOf(run) {
		return "its commit is not in this pull request", false // its numbers are right, but some merge workflows refuse it
	}
	mayYetPass := sweep.Covers == f.Pull.Head && (sweep.Live() || sweep.ReadingResults()) && !f.Coverage.Green()
	return cmp.Or(refusal, mismatch), !mayYetPass && (mismatch != "" || refusal != "" && mergeNeedsRun)
}

// ReuseAdvice is the reuse command that is on record, and the one that should be. It is zero for a change with nothing to run.
type ReuseAdvice struct {
	// OnRecord is nil when no writer has given one.
	OnRecord *Reuse
	// Command names a usable run, as it must be typed. It is "" if there is none, or OnRecord is usable.
	Command string
	// Loss is from PublishingLoss.
	Loss string
}

// Usable reports whether a command is on record, and names a usable run.
func (a ReuseAdvice) Usable() bool { return a.OnRecord != nil && a.OnRecord.Problem == "" }

// Misleading reports whether a command is on record that must be replaced or deleted before the merge.
func (a ReuseAdvice) Misleading() bool { return a.OnRecord != nil && a.OnRecord.Misleading }

// PublishingLoss says which points a full sweep that passed has no row for, and how many published points it would remove. It is "" if neither applies.
func PublishingLoss(report *review.Report, coverage evidence.Coverage) string {
	if !coverage.Complete() {
		return ""
	}
	planned := group.Filter(coverage.Points, func(p evidence.Point) bool { return p.Kind == plan.Throughput })
	measured := group.Filter(planned, func(p evidence.Point) bool { return p.State == evidence.Good })
	lost, published := report.LostByPublishing(group.Map(measured, func(p evidence.Point) matrix.Point { return p.Point.Point }))
	var sentences []string
	if len(measured) < len(planned) {
		sentences = append(sentences, fmt.Sprintf("The sweep has rows for only %d of its %s.", len(measured), wording.Plural(len(planned), "point")))
	}
	if len(lost) > 0 {
		onCurves := wording.Plural(published, "published point")
		sentences = append(sentences, fmt.Sprintf("Publishing the sweep would remove %d of the %s on its curves.", len(lost), onCurves))
	}
	return strings.Join(sentences, " ")
}
