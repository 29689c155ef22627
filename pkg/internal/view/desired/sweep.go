package desired

import (
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

func (b *builder) addSweepCheck() {
	hasSweep := b.Sweep != nil && b.Sweep.Sweep != nil
	switch {
	case !b.tracksSweeps() && !hasSweep:
		return
	case b.SweepErr == nil:
		b.addCheck(state.SweepTopic, sweepCheck(b.sweepView()))
	case b.FaultLasts && b.ReviewErr == nil && b.posted(pull.SweepCheck).Status != pull.Completed: // a fault never replaces a result
		b.addCheck(state.SweepTopic, newCheck(pull.SweepCheck, pull.ActionRequired, "The sweep cannot be followed", render.Stuck(b.SweepErr), pull.Recheck))
	}
}

func sweepCheck(view render.SweepView) pull.Check {
	s, result := view.Standing(), sweepState(view.Status)
	var buttons []pull.Verb
	if s != nil && !s.Live() && !s.Green() && !s.Superseded {
		buttons = []pull.Verb{pull.Rerun, pull.RerunAll}
	}
	check := newCheck(pull.SweepCheck, result, view.Title(), view.Details(), buttons...)
	if s != nil {
		check.ExternalID = pull.CheckID{Sweep: s.CorrelationID, Attempt: s.Attempt().Number}.String()
	}
	return check
}

func sweepState(status sweep.Status) string {
	s := status.Standing()
	switch {
	case s == nil && status.NothingToRun:
		return pull.Success
	case s == nil:
		return pull.Queued
	case s.Live():
		return pull.InProgress
	case s.Green():
		return pull.Success
	case s.Outcome == sweep.Cancelled:
		return pull.Cancelled
	}
	return pull.Failure
}
