package sweep

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

func (d *decider) takeLabel(act pull.Act) {
	name := strings.ToLower(act.Label)
	old, on := d.Labels[name], act.Kind == pull.Labeled
	if on && !d.Pull.HasLabel(name) {
		d.doubtFollowed(d.Settings.Modifiers[name], act.At, old)
	}
	// The log and a delivery may tell of one act, with times a little apart.
	retold := (old.Recovered || act.Recovered) && old.On == on && old.Actor == act.Actor && act.At.Sub(old.At).Abs() <= 2*time.Second
	switch {
	case !d.Settings.Knows(name), retold && act.Recovered, !retold && act.At.Before(old.At):
		return
	case !retold && old.On == on && old.Actor == act.Actor && act.At.Equal(old.At) && old.Head == act.Head:
		return // a repeat
	case act.At.Equal(old.At) && old.On && !on && d.Pull.HasLabel(name):
		return // removed and applied within one second, and delivered the other way round
	}
	label := LabelState{On: on, At: act.At, Actor: act.Actor, Writer: act.Access >= pull.WriteAccess, Head: act.Head, InForce: old.InForce, Recovered: act.Recovered}
	if label.Writer {
		label.InForce = on
	}
	if act.Target != "" && act.Target != d.Pull.Target {
		label.Void = Retargeted
	} else if act.Target != "" && d.Target != act.Target {
		d.void(Retargeted, func(LabelState) bool { return d.Target != "" })
		d.Target = act.Target
	}
	if label.Void == "" && on && (!d.Settings.Dispatches(d.Pull.Fork) || act.Recovered && act.At.Before(d.Since)) {
		label.Void = Dormant
	}
	d.Labels[name] = label
	if d.Settings.Starts(name) && on && label.Writer && !retold {
		d.takeFreshApproval(name)
	}
}

// doubtFollowed handles late word of a modifier that has come and gone: a run that
// was adopted without it may have started under it.
func (d *decider) doubtFollowed(modifier config.Modifier, applied time.Time, known LabelState) {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		goneInTime := !known.On && !known.At.Before(applied) && known.At.Before(sweep.CreatedAt)
		if modifier != "" && sweep.Followed && !sweep.Has(modifier) && !applied.After(sweep.CreatedAt) && !goneInTime {
			sweep.LabelsKnown = false
		}
	}
}

// takeFreshApproval lets a writer who applies a label again try a sweep again,
// with the modifiers that the pull request shows.
func (d *decider) takeFreshApproval(name string) {
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Label == name && !sweep.wanted() && !sweep.Followed {
			sweep.Released = true
		}
	}
	for modifier := range d.Settings.Modifiers {
		if label := d.Labels[modifier]; label.InForce && !d.Pull.HasLabel(modifier) {
			label.On, label.InForce = false, false
			d.Labels[modifier] = label
		}
	}
}

// settleLabels squares what is remembered with the pull request as it is.
func (d *decider) settleLabels() {
	d.void(Retargeted, func(LabelState) bool { return d.Target != "" && d.Target != d.Pull.Target })
	d.Target = d.Pull.Target
	// Otherwise a fork's author could start the sweep over and over.
	d.void(ForkMoved, func(label LabelState) bool { return d.Pull.Fork && label.Head != "" && label.Head != d.Pull.Head })
	d.void(ForkReopened, func(label LabelState) bool { return d.Pull.Fork && (!d.Pull.Open || label.At.Before(d.ClosedAt)) })
	d.noteForgottenSweep()
	for name, label := range d.Labels {
		if !d.Pull.HasLabel(name) {
			label.On = false
		}
		if label.Void == Dormant && d.Settings.Dispatches(d.Pull.Fork) && label.Head != "" && label.Head != d.Pull.Head {
			label.Void = "" // a push after that is one that nothing else will sweep
		} else if label.Void == Dormant {
			label.Head = d.Pull.Head
		}
		d.Labels[name] = label
	}
}

func (d *decider) void(why HoldKind, applies func(LabelState) bool) {
	for name, label := range d.Labels {
		if label.On && (label.Void == "" || label.Void == Dormant) && applies(label) {
			label.Void = why
			d.Labels[name] = label
		}
	}
}

// sweepLabels returns the sweep labels on the pull request, oldest first, and
// writers' after the others.
func (d *decider) sweepLabels() []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(d.Settings.Labels)), func(name string) bool { return !d.Pull.HasLabel(name) })
	slices.SortStableFunc(names, func(a, b string) int {
		if first, second := d.Labels[a], d.Labels[b]; first.Writer == second.Writer {
			return first.At.Compare(second.At)
		} else if first.Writer {
			return 1
		}
		return -1
	})
	return names
}

// modifiers returns those whose label passes a test, sorted.
func (d *decider) modifiers(counts func(label string) bool) []config.Modifier {
	on := []config.Modifier{}
	for name, modifier := range d.Settings.Modifiers {
		if counts(name) {
			on = append(on, modifier)
		}
	}
	slices.Sort(on)
	return slices.Compact(on)
}

// lastLabelChange returns when one of our labels last came or went, and the
// labels' state is known to be whole.
func (d *decider) lastLabelChange() (at time.Time, known bool) {
	for _, label := range d.Labels {
		at = later(at, label.At)
	}
	return at, !slices.ContainsFunc(d.Pull.Labels, func(name string) bool {
		name = strings.ToLower(name)
		return d.Settings.Knows(name) && !d.Labels[name].On
	})
}
