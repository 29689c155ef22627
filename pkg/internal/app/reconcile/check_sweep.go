package reconcile

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

func (p *pass) putSweepCheck(ctx context.Context, view *render.SweepView, cause error) error {
	switch {
	case !p.settings.Sweep.Tracks(p.pr.Fork) && (view == nil || view.Sweep == nil):
		return nil
	case view != nil:
		return p.putCheck(ctx, sweepCheck(*view))
	case p.stored.Failures+1 < failuresBeforeTelling || p.latestCheck(SweepCheck).Status == completed:
		return nil // a passing fault must not replace a result
	}
	check := concluded(newCheck(SweepCheck, "The sweep cannot be followed", render.Stuck(cause)), "action_required")
	addButton(&check, pull.Recheck)
	return p.putCheck(ctx, check)
}

// sweepCheck never concludes as neutral or skipped, which would satisfy a ruleset.
func sweepCheck(view render.SweepView) github.Check {
	check := newCheck(SweepCheck, view.Title(), view.Details())
	s := view.Standing()
	if s != nil {
		check.ExternalID = pull.CheckID{Sweep: s.CorrelationID, Attempt: s.Attempt().Number}.String()
	}
	switch {
	case s == nil && view.NothingToRun:
		return concluded(check, "success")
	case s == nil:
		return check
	case s.Live():
		check.Status = "in_progress"
		return check
	case s.Outcome == sweep.Passed:
		return concluded(check, "success")
	}
	if !s.Superseded {
		addButton(&check, pull.Rerun)
		addButton(&check, pull.RerunAll)
	}
	if s.Outcome == sweep.Cancelled {
		return concluded(check, "cancelled")
	}
	return concluded(check, "failure")
}
