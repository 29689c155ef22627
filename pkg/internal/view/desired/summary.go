package desired

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// summarize gives the one verdict and the one next step that every view shows. The checks must have been added.
func (b *builder) summarize() state.Summary {
	var summary state.Summary
	if b.Report == nil {
		mistake := b.Policy.Mistakes[0]
		summary.State, summary.Verdict = pull.Failure, b.want.Shown.Status.Check(state.ReviewTopic).Title
		summary.Step = state.Maintainer.Does(fmt.Sprintf("Correct `%s:%d` on the default branch. %s", config.Path, mistake.Line, mistake.Message))
	} else {
		summary = b.summarizeReviewed()
	}
	summary.Draft, summary.Merge, summary.Actor = b.Pull.Draft, b.mergeView().Order(), b.actor(summary.Who)
	switch last := b.stored.Status; last.Who {
	case summary.Who:
		summary.Since = last.Since
	case "":
		summary.Since = b.Pull.UpdatedAt
	default:
		summary.Since = b.Now.Truncate(time.Second)
	}
	return summary
}

func (b *builder) summarizeReviewed() state.Summary {
	view := b.reviewView()
	withConflict := view.Summary()
	if b.SweepErr != nil {
		return b.whileSweepUnread(withConflict)
	}
	// A conflict that can wait is neither the verdict nor the next step, while anything else is to do.
	summary := withConflict
	if view.ConflictCanWait() {
		summary = view.WithoutConflicts().Summary()
	}
	sweeps := b.sweepView()
	summary.Step = cmp.Or(b.mergeView().Next(), b.nextStep(view, summary.Step))
	summary.State, summary.Verdict = b.verdict(summary)
	if view.Conflicts() && summary.Step == withConflict.Step && summary.State != pull.Failure {
		summary.State, summary.Verdict = withConflict.State, withConflict.Verdict
	}
	summary.Failures, summary.FailureNotes = sweeps.ListFailures()
	summary.Conflict, summary.Earlier = withConflict.Conflict, b.earlierResult()
	return summary
}

// whileSweepUnread keeps the head's last summary, because the review alone may hide a sweep that failed.
func (b *builder) whileSweepUnread(review state.Summary) state.Summary {
	if last := b.stored.Status; last.Head == b.Pull.Head && last.Verdict != "" {
		return last.Summary
	}
	if b.tracksSweeps() && !b.blocked() {
		review.Step = state.Sweepgate.Does("Wait a moment: sweepgate could not read how the sweep stands, and tries again.")
	}
	return review
}

// nextStep goes through the review, the sweep, the sign-off and the merge, in that order. forReview is the step that the review alone calls for.
func (b *builder) nextStep(view phrase.Review, forReview state.Step) state.Step {
	sweeps := b.sweepView()
	forSweep := sweeps.Next(b.blocked())
	awaitsLabel := sweeps.Sweep == nil && sweeps.Block.Reason == sweep.NoLabel && !sweeps.Settings.Drafts
	switch {
	case b.blocked() && !sweeps.Proven(), view.Waivers.BlocksSweep(b.Report.Findings), sweeps.InProgress():
		return cmp.Or(forSweep, forReview)
	case view.Conflicts() && !view.ConflictCanWait():
		return forReview
	case b.Pull.Draft && (awaitsLabel || sweeps.Proven()):
		return state.Author.Does("Mark the pull request ready for review.")
	case !sweeps.Proven() && (b.tracksSweeps() || sweeps.Sweep != nil):
		return cmp.Or(forSweep, forReview)
	}
	step := b.stepAfterSweep(view, forSweep, forReview)
	if sweeps.SlowerClause() != "" && step.Who != state.Sweepgate {
		step.Next = "Check that the slower results are intended. " + step.Next
	}
	return step
}

func (b *builder) stepAfterSweep(view phrase.Review, forSweep, forReview state.Step) state.Step {
	var signOff signoff.Result
	var forSignOff state.Step
	if shown := b.want.Shown.SignOff; shown != nil && shown.Head == b.Pull.Head && b.Sweep.Proven() {
		signOff = *shown
		_, _, forSignOff = markdown.DescribeSignOff(signOff, b.Policy.Checklist)
	}
	unmet := Unmet(b.stored, b.Facts)
	canMerge := b.Policy.Settings.Merge.Method != "" && !b.Pull.Draft && (!view.Conflicts() || view.OffersSync())
	switch {
	case canMerge && len(unmet) == 0:
		return state.Maintainer.Does("The change is ready. `/sweep merge` merges it.")
	case canMerge && len(unmet) == 1 && unmet[0].Reason == merge.Reuse && unmet[0].Detail != "":
		return state.Maintainer.Does("The change is ready. Comment " + yamlx.Quote(unmet[0].Detail) + " and, on the next line, `/sweep merge`.")
	case b.Reuse.Misleading(), b.Reuse.Command != "" && signOff.Verdict == signoff.Passed:
		return state.Maintainer.Does(b.sweepView().NextForReuse())
	case b.blocked():
		return forReview
	case forSweep.Next != "":
		return forSweep
	case signOff.Verdict == signoff.Unsigned && b.Sweep.Sweep == nil && forReview.Who == state.Author:
		return forReview
	case forSignOff.Next != "":
		return forSignOff
	case view.Conflicts():
		return view.Summary().Step
	case b.Sweep.Coverage.Complete() && b.Reuse.Command == "" && len(unmet) == 1 && unmet[0].Reason == merge.Reuse:
		return state.Maintainer.Does("No run of this sweep can be published. If its artifacts have expired, comment `/sweep rerun all`.")
	case signOff.NotNeeded():
		return state.Maintainer.Does("The change needs no sign-off, and is ready to merge.")
	case signOff.Verdict == signoff.Passed:
		return state.Maintainer.Does("The change is signed off, and ready to merge.")
	case b.Sweep.Coverage.Green():
		return state.Maintainer.Does("The change is ready for a person's review.")
	}
	return forReview
}

// verdict names the first thing that has not passed, or else the last thing that has. It leaves out a
// sweep's progress, so that the summary comment is not edited for every job.
func (b *builder) verdict(review state.Summary) (result, text string) {
	swept, signed := b.want.Shown.Status.Check(state.SweepTopic), b.want.Shown.Status.Check(state.SignOffTopic)
	forMerge := b.mergeView().Next()
	switch {
	case review.State == pull.Failure:
	case swept.State == pull.Failure:
		return swept.State, "The sweep failed"
	case swept.State == pull.Cancelled:
		return swept.State, "The sweep was cancelled"
	case swept.State == pull.InProgress:
		return swept.State, "The sweep is in progress"
	case swept.State == pull.ActionRequired:
		return swept.State, swept.Title
	case swept.State == pull.Queued && (b.Sweep.Sweep != nil || b.sweepView().WhyNotStarted() != ""):
		return pull.ActionRequired, "The sweep has not started"
	case b.Sweep.Proven() && (signed.State == pull.Failure || signed.State == pull.ActionRequired):
		return signed.State, signed.Title
	case b.stored.Merge.Request.Exists() && forMerge.Who == state.Sweepgate:
		return pull.InProgress, "Waiting to be merged"
	case b.stored.Merge.Request.Exists() && forMerge.Who != "":
		return pull.ActionRequired, "The merge is blocked"
	case b.Sweep.Coverage.Green():
		return b.passedVerdict()
	}
	return review.State, review.Verdict
}

// passedVerdict also names slower curves and missing scores, which do not fail a sweep.
func (b *builder) passedVerdict() (result, text string) {
	result, text = pull.Success, "The sweep passed"
	if slower := b.sweepView().SlowerClause(); slower != "" {
		result, text = state.Warning, text+slower
	}
	if b.Sweep.Results == nil || !b.Sweep.Results.HasScores() {
		text += "; " + phrase.AccuracyNotJudged
	}
	return result, text
}

func (b *builder) actor(who state.Role) string {
	switch owners := b.SignOff.Owners; {
	case who == state.Author:
		return "the author, " + yamlx.Quote(b.Pull.Author)
	case who == state.Maintainer:
		return "someone with write access"
	case who == state.CodeOwner && len(owners) > 0:
		return wording.Some(yamlx.QuoteEach(owners), 4)
	case who == state.CodeOwner && b.SignOffErr != nil && b.stored.Status.Who == who:
		return b.stored.Status.Actor
	case who == state.CodeOwner:
		return "a code owner"
	}
	return ""
}

// earlierResult recalls the last sweep that had a result, while the head has none.
func (b *builder) earlierResult() string {
	status := b.want.Shown.Status
	if b.Sweep.Results != nil || len(b.Sweep.Failures) > 0 || b.Sweep.Proven() {
		return ""
	}
	for _, one := range slices.Backward(b.stored.Sweep.Sweeps) {
		if last := status.Sweeps[one.CorrelationID]; last.Result != "" && one.CorrelationID != status.Current {
			verb := map[string]string{pull.Success: "passed", pull.Failure: "failed"}[last.State]
			return fmt.Sprintf("Earlier, run %d for commit %s %s. %s", one.ShownRun(), phrase.Short(one.Head), cmp.Or(verb, "ended"), last.Result)
		}
	}
	return ""
}
