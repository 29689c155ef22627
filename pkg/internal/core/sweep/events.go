package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// invocation is an event that gives commands, with the head that its author could see.
type invocation struct {
	pull.Event
	seen string
}

// applyEvents brings labels and heads up to date, and returns the events that give commands.
func (d *decider) applyEvents() []invocation {
	var invocations []invocation
	for _, event := range d.Events {
		switch event.Kind {
		case pull.Commented, pull.Pressed:
			invocations = append(invocations, invocation{event, d.Heads.At(event.At)})
			continue
		case pull.Edited:
			// An edit gives no command, and only tells of the head.
		case pull.RunNamed:
			d.noteNamedRun(event)
		case pull.Closed:
			d.noteClosing(event.At, event.Head)
		case pull.Labeled, pull.Unlabeled:
			d.applyLabel(event)
		case pull.Retargeted:
			d.invalidate(Retargeted, func(label LabelState) bool { return !label.At.After(event.At) })
			if event.BaseRef == d.Pull.BaseRef { // late word of an older retargeting must not look like a new one
				d.BaseRef = event.BaseRef
			}
		case pull.Pushed:
			d.noteReopening(event)
			d.invalidate(ForkMoved, func(label LabelState) bool {
				return d.Pull.Fork && label.Head != event.Head && label.At.Before(event.At)
			})
		}
		d.Heads = d.Heads.With(event.Head, event.At)
	}
	if latest := d.Heads.Latest(); latest.SHA != d.Pull.Head {
		d.Heads = d.Heads.With(d.Pull.Head, later(latest.Since, d.Pull.UpdatedAt))
	}
	d.settleLabels()
	for i, given := range invocations {
		if given.Recovered { // its webhook was lost, so an earlier push's may have been too
			invocations[i].seen = d.Heads.At(given.At)
		}
	}
	slices.SortStableFunc(invocations, func(a, b invocation) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	return invocations
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (d *decider) noteNamedRun(event pull.Event) {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		known := event.RunID == sweep.RunID || slices.Contains(sweep.NamedRunIDs, event.RunID) || slices.Contains(sweep.DuplicateRunIDs, event.RunID)
		if sweep.CorrelationID == event.Sweep && !known {
			sweep.NamedRunIDs = append(sweep.NamedRunIDs, event.RunID)
		}
	}
}
