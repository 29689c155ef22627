package desired

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
	"github.com/sweepgate/sweepgate/pkg/review"
)

func (b *builder) newStatus() state.Status {
	return state.Status{Head: b.Pull.Head, Title: b.Pull.Title, Author: b.Pull.Author, RepoURL: b.Pull.RepoURL, Reuse: b.Reuse.OnRecord}
}

// describeReview fills in what the API and the pages show beside the checks.
func (b *builder) describeReview(view render.View) {
	status := &b.want.Shown.Status
	if b.Report == nil {
		mistake := b.Policy.Mistakes[0]
		status.Next = fmt.Sprintf("Correct `%s:%d` on the default branch. %s", config.Path, mistake.Line, mistake.Message)
		return
	}
	status.Next, status.Checks[0], status.Waived = view.NextWithCure(), ReviewStatus(view), map[string]string{}
	for _, finding := range b.Report.Findings {
		if waived := view.Waivers.Of(finding); waived != nil {
			status.Waived[finding.ID] = render.Waiver(*waived)
		}
	}
	if status.Scope = sweep.Whole; b.SweepErr == nil {
		status.Scope = b.Sweep.Request.Scope()
	}
	if b.SweepErr == nil && b.Sweep.Results != nil {
		report, _ := json.Marshal(b.Sweep.Results) // its numbers are finite
		status.ResultsKey, status.ResultsRun = pull.Digest(string(report)), b.Sweep.Standing().RunID
	}
	status.Loads = status.Scope.Loads(b.Report.Plan)
	// The report itself is too large to encode at every reconcile.
	findings, _ := json.Marshal([]any{b.Report.Findings, b.Report.Ignored, b.Report.Alignments}) // they hold only text and numbers
	status.ReviewKey = pull.Digest(fmt.Sprint(b.Report.Base, b.Report.Head, b.Policy.Tip.BlobID(config.Path), b.stored.Sweep.Rechecks, string(findings)))
	if view.Conflicts() {
		status.ReviewKey = pull.Digest(fmt.Sprintf("%s %q %t", status.ReviewKey, b.Report.Conflicts, b.Report.ConflictsUnsure))
	}
}

// ReviewStatus sums a review up for a page, which unlike a check can show a warning.
func ReviewStatus(view render.View) state.CheckStatus {
	status := state.CheckStatus{Topic: state.ReviewTopic, State: pull.Success, Title: view.Verdict()}
	isWarning := func(finding review.Finding) bool { return finding.Severity == config.Warning }
	if view.Waivers.BlocksAny(view.Report.Findings) {
		status.State = pull.Failure
	} else if view.Conflicts() || slices.ContainsFunc(view.Waivers.Unwaived(view.Report.Findings), isWarning) {
		status.State = "warning"
	}
	return status
}

func finished(checks []state.CheckStatus) []state.CheckStatus {
	var kept []state.CheckStatus
	for _, check := range checks {
		if check.State != pull.Queued && check.State != pull.InProgress {
			kept = append(kept, check)
		}
	}
	return kept
}
