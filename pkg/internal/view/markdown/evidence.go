package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const addAnEntry = "Some changed points have no changelog entry, so no sweep measures them. Append an entry for them (`sweepgate entry` writes one), " +
	"or have a maintainer comment `/sweep waive changelog-missing REASON`."

// lacksOnlyEntry reports whether the check would be green, but for changed points that no entry selects.
func (v SweepView) lacksOnlyEntry() bool {
	unselected := v.Unselected
	v.Unselected = false
	return unselected && v.Proven()
}

func (v SweepView) describeResults() string {
	if v.Coverage.Green() && v.Coverage.JobStatusOnly() {
		return "Only job status was judged: no result artifacts were read."
	}
	shown := v.Results
	if v.Coverage.In(evidence.Failed) > 0 {
		shown = phrase.AfterFailedJob(shown)
	}
	if shown == nil {
		return ""
	}
	return ResultsSection(*shown, v.Waived)
}

// explainResults says why a head whose jobs passed has points that did not, and what to do about it.
func (v SweepView) explainResults() (why string, fix state.Step) {
	const waive = "comment `/sweep waive " + sweep.MissingResultsRule + " REASON`."
	switch r := v.Results; {
	case r == nil || r.Passed():
		bad := group.Filter(v.Coverage.Points, func(point evidence.Point) bool { return point.State.Bad() })
		return bad[0].Measurement.Reason,
			maintainer("Fewer jobs ran than were planned. See in the run why, then comment `/sweep rerun`, or have a maintainer " + waive)
	case len(r.Problems) > 0:
		return "the results cannot be read, or are refused",
			author("If a job wrote a wrong result file, fix its script and push. For any other problem, fix the cause and ask for `/sweep recheck` or `/sweep rerun`.")
	case len(r.UnderFloor()) > 0:
		return plural(len(r.UnderFloor()), "eval") + " under the floor",
			author("An eval is under its floor, so the numbers cannot be trusted. Fix the accuracy and push.")
	case r.WorkloadsUnderFloor() > 0:
		return plural(r.WorkloadsUnderFloor(), "result") + " under the floor",
			author("A result is under its floor. Fix that and push, or have a maintainer change `results.workload-floors`.")
	case r.MissingEvals > 0 && !v.Waived(r.EvalGap()):
		return phrase.MissingEvalsClause(*r),
			maintainer("Evals are missing from the results. Comment `/sweep rerun`, or have a maintainer read the eval jobs' logs and " + waive)
	default:
		return "no usable result for " + number(len(r.Missing)) + " of " + plural(r.Planned, "point"),
			author("Some points have no usable result. Fix the cause and push, comment `/sweep rerun`, or have a maintainer " + waive)
	}
}

// NextForReuse is the step that is left when only the reuse command is missing or wrong.
func (v SweepView) NextForReuse() string {
	switch {
	case v.Reuse.Command != "":
		return "Comment " + quote(v.Reuse.Command) + ", so that the merge publishes the run that measured this change."
	case v.InProgress():
		return "Wait for the run to end; this comment then shows the reuse command."
	}
	return "Delete the comment with the reuse command. No run is usable for one now."
}

// DescribeReuse says whether the merge would publish this sweep, or is "".
func (v SweepView) DescribeReuse() string {
	reuse, hint := v.Reuse.OnRecord, ""
	if v.Reuse.Command != "" {
		hint = " Comment " + quote(v.Reuse.Command) + " before the merge."
	}
	switch {
	case reuse == nil && len(v.Settings.Reusable) > 0 && v.Coverage.Green():
		return strings.TrimSpace("**Reuse:** ⚠️ No reuse command from a writer is on record, so the merge would not publish this sweep." +
			cmp.Or(hint, " No run is usable for one yet.") + " " + v.Reuse.Loss)
	case reuse == nil:
		return ""
	}
	command := Link("The command", reuse.CommentURL) + " by " + quote(reuse.Actor) + " is on record"
	run := Link(fmt.Sprintf("run %d", reuse.RunID), reuse.RunURL)
	switch {
	case reuse.Problem == "" && v.Reuse.Loss != "":
		return fmt.Sprintf("**Reuse:** ⚠️ %s, so the merge publishes %s. %s", command, run, v.Reuse.Loss)
	case reuse.Problem == "":
		return fmt.Sprintf("**Reuse:** ✅ %s, and %s is usable.", command, run)
	case reuse.RunID == 0:
		return fmt.Sprintf("**Reuse:** ⚠️ %s, but %s.%s", command, reuse.Problem, hint)
	case reuse.Misleading:
		return fmt.Sprintf("**Reuse:** ❌ %s, but %s is not usable: %s. The merge would publish the wrong numbers, or none.%s",
			command, run, reuse.Problem, cmp.Or(hint, " Delete that comment."))
	}
	return fmt.Sprintf("**Reuse:** ⚠️ %s, but %s is not usable: %s.%s", command, run, reuse.Problem, hint)
}
