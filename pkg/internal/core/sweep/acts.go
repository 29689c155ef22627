package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// order is an act that gives commands, with the head that its author could see.
type order struct {
	pull.Act
	seen string
}

// takeActs brings labels and heads up to date, and returns the acts that give commands.
func (d *decider) takeActs() []order {
	var orders []order
	for _, act := range d.Acts {
		switch act.Kind {
		case pull.Commented, pull.Pressed:
			orders = append(orders, order{act, d.Heads.At(act.At)})
			continue
		case pull.Edited:
		case pull.Closed:
			d.ClosedAt = later(d.ClosedAt, act.At)
		case pull.Labeled, pull.Unlabeled:
			d.takeLabel(act)
		case pull.Retargeted:
			d.void(Retargeted, func(label LabelState) bool { return !label.At.After(act.At) })
			d.Target = act.Target
		case pull.Pushed:
			d.void(ForkMoved, func(label LabelState) bool { return d.Pull.Fork && label.Head != act.Head && label.At.Before(act.At) })
		}
		d.Heads = d.Heads.With(act.Head, act.At)
	}
	if latest := d.Heads.Latest(); latest.SHA != d.Pull.Head {
		d.Heads = d.Heads.With(d.Pull.Head, later(latest.Since, d.Pull.UpdatedAt))
	}
	d.settleLabels()
	for i, o := range orders {
		if o.Recovered { // so may the push before it have been missed
			orders[i].seen = d.Heads.At(o.At)
		}
	}
	slices.SortStableFunc(orders, func(a, b order) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	return orders
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
