package sweep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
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
}

// ReuseFacts are what tells whether a run can be reused.
type ReuseFacts struct {
	State    State
	Settings config.Sweep
	Pull     pull.PullRequest
	Commits  []string
}

// Choose returns the run that a command without an id stands for: the newest
// that passed and could be used, else the newest. It is false if there is none.
func (f ReuseFacts) Choose(runs []ci.Run) (ci.Run, bool) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run ci.Run) bool { return f.State.OfRun(run.ID).Outcome == Empty || run.Conclusion == ci.Skipped })
	if len(runs) == 0 {
		return ci.Run{}, false
	}
	slices.SortFunc(runs, func(a, b ci.Run) int { return cmp.Compare(b.ID, a.ID) })
	good := slices.IndexFunc(runs, func(run ci.Run) bool { return run.Conclusion == ci.Succeeded && f.Problem(run, true) == "" })
	return runs[max(good, 0)], true
}

// Problem says why a run's results cannot be reused, or is "".
func (f ReuseFacts) Problem(run ci.Run, hasArtifacts bool) string {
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
	case !hasArtifacts:
		return "it has no artifacts, or they have expired"
	}
	return ""
}
