package desired

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

func (b *builder) newStatus() state.Status {
	return state.Status{Head: b.Pull.Head, Title: b.Pull.Title, Author: b.Pull.Author, RepoURL: b.Pull.RepoURL, Reuse: b.Reuse.OnRecord}
}

// describeReview fills in what the API and the pages show beside the checks.
func (b *builder) describeReview(view phrase.Review) {
	status := &b.want.Shown.Status
	if b.Report == nil {
		mistake := b.Policy.Mistakes[0]
		status.Next = fmt.Sprintf("Correct `%s:%d` on the default branch. %s", config.Path, mistake.Line, mistake.Message)
		return
	}
	status.Next, status.Waived = view.NextWithCure(), map[string]string{}
	for _, finding := range b.Report.Findings {
		if waived := view.Waivers.Of(finding); waived != nil {
			status.Waived[finding.ID] = markdown.Waiver(*waived)
		}
	}
	request := b.shownRequest()
	status.Scope, status.Loads = request.Scope(), plan.Of(b.Report).Loads(request.Selection())
	if b.SweepErr == nil && b.Sweep.Results != nil && b.Sweep.Sweep != nil {
		report, _ := json.Marshal(b.Sweep.Results) // its numbers are finite
		status.ResultsKey, status.ResultsRun = pull.Digest(string(report)), b.Sweep.Sweep.RunID
	}
	// The report itself is too large to encode at every reconcile.
	findings, _ := json.Marshal([]any{b.Report.Findings, b.Report.Ignored, b.Report.Alignments}) // they hold only text and numbers
	status.ReviewKey = pull.Digest(fmt.Sprint(b.Report.Base, b.Report.Head, b.Policy.Tip.BlobID(config.Path), b.stored.Sweep.Rechecks, string(findings)))
	if view.Conflicts() {
		status.ReviewKey = pull.Digest(fmt.Sprintf("%s %q %t", status.ReviewKey, b.Report.Conflicts, b.Report.ConflictsUnsure))
	}
}

// LocalStatus is that of a change that is no pull request yet.
func LocalStatus(view phrase.Review) state.Status {
	return state.Status{
		Head: view.Report.Head, Title: "The change in " + view.Subject(), RepoURL: view.RepoURL,
		Checks: []state.CheckStatus{reviewStatus(view)}, Next: view.NextWithCure(),
		Scope: plan.Whole, Loads: plan.Of(view.Report).Loads(plan.Options{}), Points: pointsWillRun,
	}
}

// reviewStatus sums a review up for a page, which unlike a check can show a warning.
func reviewStatus(view phrase.Review) state.CheckStatus {
	status := state.CheckStatus{Topic: state.ReviewTopic, State: pull.Success, Title: view.Verdict()}
	isWarning := func(finding review.Finding) bool { return finding.Severity == config.Warning }
	if view.Waivers.BlocksAny(view.Report.Findings) {
		status.State = pull.Failure
	} else if view.Conflicts() || slices.ContainsFunc(view.Waivers.Unwaived(view.Report.Findings), isWarning) {
		status.State = state.Warning
	}
	return status
}

func finished(checks []state.CheckStatus) []state.CheckStatus {
	var kept []state.CheckStatus
	for _, check := range checks {
		if isConclusion(check.State) {
			kept = append(kept, check)
		}
	}
	return kept
}

// What is said of the points in a status's scope.
const (
	pointsWillRun = "will run"
	pointsRunning = "in the running sweep"
	pointsRan     = "ran"
	// PointsPlanned claims the least. It also stands in where an earlier release stored no word.
	PointsPlanned = "planned"
)

// countingSweep returns the head's sweep, unless that was given up and another is yet to be asked for.
func (b *builder) countingSweep() *sweep.Sweep {
	if s := b.Sweep.Sweep; s != nil && (!s.Superseded || b.Sweep.Coverage.Green() || !b.Pull.Open) {
		return s
	}
	return nil
}

// shownRequest goes by the labels only until there is a sweep, as they may have changed since that started.
func (b *builder) shownRequest() sweep.Request {
	switch {
	case b.Sweep == nil:
		return sweep.Request{}
	case b.countingSweep() != nil:
		return b.countingSweep().Request
	}
	return b.Sweep.Request
}

func (b *builder) describePoints() string {
	s := b.countingSweep()
	switch {
	case s == nil && b.Pull.Open:
		return pointsWillRun
	case s == nil || !s.LabelsKnown || s.Stopping():
		return PointsPlanned
	case s.Phase() == sweep.Pending || s.Phase() == sweep.Searching:
		return pointsWillRun
	case s.Live():
		return pointsRunning
	case s.Outcome == sweep.Passed:
		return pointsRan
	}
	return PointsPlanned
}

// describeSweeps tells of every sweep, also of a closed pull request: its run may still hold GPUs.
func (b *builder) describeSweeps() {
	if b.Sweep == nil {
		return
	}
	status, view := &b.want.Shown.Status, b.sweepView()
	status.Sweeps = map[string]state.SweepStatus{}
	for _, one := range b.stored.Sweep.Sweeps {
		status.Sweeps[one.CorrelationID] = view.StatusOf(&one)
	}
	if shown := b.Sweep.Sweep; shown != nil && b.Sweep.Assessed && !b.Sweep.Unselected {
		told := status.Sweeps[shown.CorrelationID]
		told.State, told.Title = view.Conclusion(), view.Title()
		status.Sweeps[shown.CorrelationID] = told
	}
	if status.Head == b.Pull.Head {
		status.Points = b.describePoints()
	}
}

// SweepStatus returns what was last told of a sweep. One that is newer than the
// status, or that an earlier release stored, is told of now, in the same words.
func SweepStatus(status state.Status, one sweep.Sweep) state.SweepStatus {
	if told, found := status.Sweeps[one.CorrelationID]; found {
		return told
	}
	return markdown.SweepView{Status: sweep.Status{Head: status.Head}}.StatusOf(&one)
}
