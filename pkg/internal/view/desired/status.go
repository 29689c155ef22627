package desired

import (
	"encoding/json"
	"fmt"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// newStatus keeps what only a decided sweep can replace.
func (b *builder) newStatus() state.Status {
	last := b.stored.Status
	status := state.Status{Head: b.Pull.Head, Title: b.Pull.Title, Author: b.Pull.Author, RepoURL: b.Pull.RepoURL, Reuse: b.Reuse.OnRecord, Sweeps: last.Sweeps}
	if last.Head == status.Head {
		status.Points, status.Current = last.Points, last.Current
	}
	return status
}

// describeReview fills in what the API and the pages show beside the summary.
func (b *builder) describeReview() {
	if b.Report == nil {
		return
	}
	status := &b.want.Shown.Status
	status.Waived = map[string]string{}
	for _, finding := range b.Report.Findings {
		if waived := b.stored.Sweep.Waivers.Of(finding); waived != nil {
			status.Waived[finding.ID] = markdown.Waiver(*waived)
		}
	}
	var asked plan.Options
	if b.Sweep != nil {
		asked = b.Sweep.Asked
	}
	status.Loads = plan.Of(b.Report).Loads(asked)
	if b.SweepErr == nil && b.Sweep.Sweep != nil {
		status.JobFailed = b.Sweep.Coverage.In(evidence.Failed) > 0
		if b.want.Results = b.Sweep.Results; b.want.Results != nil {
			status.ResultsRun = b.Sweep.Sweep.RunID
		} else {
			b.want.Results = b.Sweep.Coverage.Report()
		}
	}
	if b.want.Results != nil {
		report, _ := json.Marshal(b.want.Results) // its numbers are finite
		status.ResultsKey = pull.Digest(string(report))
	}
	// The report itself is too large to encode at every reconcile.
	findings, _ := json.Marshal([]any{b.Report.Findings, b.Report.Ignored, b.Report.Alignments}) // they hold only text and numbers
	status.ReviewKey = pull.Digest(fmt.Sprint(b.Report.Base, b.Report.Head, b.Policy.Tip.BlobID(config.Path), b.stored.Sweep.Rechecks,
		b.Report.Conflicts, b.Report.ConflictsUnsure, string(findings)))
}

// LocalStatus is that of a change that is no pull request yet.
func LocalStatus(view phrase.Review) state.Status {
	planned := func(point matrix.Point) state.Point {
		return state.Point{State: state.Planned, Mark: chart.MarkID(point)}
	}
	return state.Status{
		Head: view.Report.Head, Title: "The change in " + view.Subject(), RepoURL: view.RepoURL, Summary: view.Summary(),
		Loads: plan.Of(view.Report).Loads(plan.Options{}), Points: group.Map(view.Report.Plan.Points, planned),
	}
}

// describeSweeps describes every sweep, also of a closed pull request: its run may still hold GPUs.
func (b *builder) describeSweeps() {
	if b.Sweep == nil {
		return
	}
	status, view := &b.want.Shown.Status, b.sweepView()
	status.Sweeps, status.Current = map[string]state.SweepStatus{}, ""
	for _, one := range b.stored.Sweep.Sweeps {
		described := view.StatusOf(&one)
		if last := b.stored.Status.Sweeps[one.CorrelationID]; described.Result == "" && last.Result != "" && last.State == described.State {
			described.Title, described.Result = last.Title, last.Result
		}
		status.Sweeps[one.CorrelationID] = described
	}
	if b.Sweep.Sweep != nil {
		status.Current = b.Sweep.Sweep.CorrelationID
	}
	if b.Sweep.Assessed && status.Head == b.Pull.Head {
		// A workflow that chooses its own evals may run none, so one of those is listed only if its results fail.
		isKnown := func(p evidence.Point) bool {
			return p.Kind != plan.Eval || p.State.Bad() && p.State != evidence.Failed || b.Report != nil && len(b.Report.Plan.EvalJobs) > 0
		}
		status.Points = group.Map(group.Filter(b.Sweep.Coverage.Planned().Points, isKnown), func(point evidence.Point) state.Point {
			return describePoint(point, status.Current)
		})
	}
}
