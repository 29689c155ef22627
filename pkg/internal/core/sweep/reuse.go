package sweep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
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
	// Misleading is set when the merge workflow would take the run all the same, and
	// publish numbers that are not the whole of the head's.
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

// Choose returns the run that a command without an id stands for: as for the merge
// workflow, the newest that passed on a commit of the pull request, else the newest. It is false if there is none.
func (f ReuseFacts) Choose(runs []ci.Run) (ci.Run, bool) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run ci.Run) bool { return f.State.OfRun(run.ID).Outcome == Empty || run.Conclusion == ci.Skipped })
	if len(runs) == 0 {
		return ci.Run{}, false
	}
	slices.SortFunc(runs, func(a, b ci.Run) int { return cmp.Compare(b.ID, a.ID) })
	good := slices.IndexFunc(runs, func(run ci.Run) bool { return run.Conclusion == ci.Succeeded && f.refusal(run, true) == "" })
	return runs[max(good, 0)], true
}

// refusal says why the merge workflow would not take a run, or is "".
func (f ReuseFacts) refusal(run ci.Run, hasResults bool) string {
	sweep := f.State.OfRun(run.ID)
	labelled := slices.ContainsFunc(f.Pull.Labels, func(label string) bool {
		return Request{Modifiers: []config.Modifier{f.Settings.Modifiers[strings.ToLower(label)]}}.CutDown()
	})
	switch {
	case run.Gone:
		return "there is no such run in this repository"
	case !run.Reusable:
		return "its workflow and event are not among those that `sweep.reusable` names"
	case !run.Done:
		return "it has not finished"
	case !slices.Contains(f.Commits, cmp.Or(sweep.Head, run.Head)): // a dispatched run's own head is the default branch's
		return "its commit is not in this pull request"
	case sweep.CutDown() || labelled:
		return "`evals-only` or `agentx-fast` cuts it down"
	case !hasResults:
		return "it has no result artifacts, or they have expired"
	}
	return ""
}

// misleadingReason says why a run's numbers must not stand for the head's, or is "".
func (f ReuseFacts) misleadingReason(run ci.Run) string {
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
		return "it does not hold just the rows that count for every point"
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
	if refusal := f.refusal(run, hasResults); refusal != "" {
		return refusal, false
	}
	problem = f.misleadingReason(run)
	return problem, problem != "" && !f.State.OfRun(run.ID).ReadingResults()
}

// ReuseAdvice is the reuse command that is on record, and the one that should be.
type ReuseAdvice struct {
	// OnRecord is nil when no writer has given one.
	OnRecord *Reuse
	// Command names a usable run, as it must be typed. It is "" if there is none, or OnRecord is usable.
	Command string
}
