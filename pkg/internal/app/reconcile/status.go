package reconcile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// noteStatus leaves what the API and the pages show. sweeps may be nil.
func (p *pass) noteStatus(view render.View, sweeps *render.SweepView) (err error) {
	status := store.Status{Head: p.pr.Head, Title: p.pr.Title, Author: p.pr.Author, RepoURL: p.pr.RepoURL, Waived: view.Waived}
	for _, named := range [][2]string{{"Review", ReviewCheck}, {"Sweep", SweepCheck}, {"Sign-off", p.settings.SignOff.Check}} {
		if check, shown := p.shown[named[1]]; shown {
			status.Checks = append(status.Checks, store.CheckStatus{Topic: named[0], State: cmp.Or(check.Conclusion, check.Status), Title: check.Output.Title})
		}
	}
	if p.mistakes != nil {
		status.Next = fmt.Sprintf("Correct `%s:%d` on the default branch. %s", config.Path, p.mistakes[0].Line, p.mistakes[0].Message)
	}
	if sweeps != nil {
		status.Reuse = sweeps.Reuse
	}
	if p.report != nil {
		status.Next, status.Checks[0].State = view.NextStep(), view.State()
		status.Scope, status.Loads = scopeOf(p.report.Plan, sweeps)
		rest, err := json.Marshal([]any{p.report.Findings, p.report.Ignored, p.report.Alignments})
		if err != nil {
			return err
		}
		status.ReviewKey = pull.Digest(fmt.Sprint(p.report.Base, p.report.Head, p.trusted.BlobID(config.Path), p.stored.State.Sweep.Rechecks, string(rest)))
	}
	if status.ReviewKey != p.stored.State.Status.ReviewKey {
		if p.stored.NewReview, err = encodeReview(p.report); err != nil {
			return err
		}
	}
	p.stored.State.Status = status
	return nil
}

// noteUnserved keeps the final verdicts of a closed pull request, and none of one that is aimed elsewhere.
func (p *pass) noteUnserved() {
	status := &p.stored.State.Status
	status.Next = ""
	status.Checks = slices.DeleteFunc(status.Checks, func(check store.CheckStatus) bool { return check.State == "queued" || check.State == "in_progress" })
	if p.pr.Open {
		*status = store.Status{Head: p.pr.Head, Title: p.pr.Title, Author: p.pr.Author, RepoURL: p.pr.RepoURL, Next: "Nothing: it is aimed at a branch that sweepgate does not serve."}
		p.stored.State.SignOff = nil
	}
}

func scopeOf(plan matrix.Plan, sweeps *render.SweepView) (chart.Scope, []render.RunnerLoad) {
	switch {
	case sweeps != nil && sweeps.Request.Has(config.EvalsOnly):
		return chart.EvalsOnly, nil
	case sweeps != nil && sweeps.Request.Mode.Trim:
		return chart.Trimmed, render.Loads(plan.Trim().Jobs())
	}
	return chart.Whole, render.Loads(plan.Jobs())
}

func encodeReview(report *review.Report) (encoded *store.Review, err error) {
	if encoded = new(store.Review); report == nil {
		return encoded, nil
	}
	if encoded.Report, err = json.Marshal(report); err == nil {
		encoded.Chart, err = json.Marshal(chart.Draw(report))
	}
	return encoded, err
}
