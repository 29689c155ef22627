package sweep

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (d *decider) applyLabel(event pull.Event) {
	name := strings.ToLower(event.Label)
	old, on := d.Labels[name], event.Kind == pull.Labeled
	if on && !d.Pull.HasLabel(name) {
		d.distrustExternalLabels(d.Settings.Modifiers[name], event.At, old)
	}
	if !d.Settings.Knows(name) || !d.isNews(event, old) {
		return
	}
	label := LabelState{On: on, At: event.At, Actor: event.Actor, Writer: event.Access >= pull.WriteAccess,
		Head: event.Head, InForce: old.InForce, Recovered: event.Recovered}
	if label.Writer {
		label.InForce = on
	}
	if event.BaseRef != "" && event.BaseRef != d.Pull.BaseRef {
		label.InvalidReason = Retargeted
	} else if event.BaseRef != "" && d.BaseRef != event.BaseRef {
		d.invalidate(Retargeted, func(LabelState) bool { return d.BaseRef != "" })
		d.BaseRef = event.BaseRef
	}
	meantForOthers := !d.Settings.Dispatches(d.Pull.Fork) || event.Recovered && event.At.Before(d.Since)
	if on && meantForOthers && label.InvalidReason == "" {
		label.InvalidReason = Dormant
	}
	d.Labels[name] = label
	if d.Settings.Starts(name) && on && label.Writer && !old.isRetoldBy(event) {
		d.applyFreshApproval(name)
	}
}

// isNews reports whether an event takes the place of what is known of its label.
func (d *decider) isNews(event pull.Event, old LabelState) bool {
	if old.isRetoldBy(event) {
		return !event.Recovered // a delivery knows the commit, and the log does not
	}
	if !event.At.Equal(old.At) {
		return event.At.After(old.At)
	}
	repeat := old.isLike(event) && old.Head == event.Head
	// It was removed and applied within one second, and delivered the other way round.
	swapped := old.On && event.Kind != pull.Labeled && d.Pull.HasLabel(event.Label)
	return !repeat && !swapped
}

// isLike reports whether the event has the same person do the same with the label.
func (l LabelState) isLike(event pull.Event) bool {
	return l.On == (event.Kind == pull.Labeled) && l.Actor == event.Actor
}

// isRetoldBy reports whether GitHub's log and a delivery tell of one event. Their times may be a little apart.
func (l LabelState) isRetoldBy(event pull.Event) bool {
	return (l.Recovered || event.Recovered) && l.isLike(event) && event.At.Sub(l.At).Abs() <= 2*time.Second
}

// distrustExternalLabels handles late word of a modifier that has come and gone: a run that
// was adopted without it may have started under it.
func (d *decider) distrustExternalLabels(modifier config.Modifier, applied time.Time, known LabelState) {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		goneInTime := !known.On && !known.At.Before(applied) && known.At.Before(sweep.CreatedAt)
		mayHaveHadIt := modifier != "" && !applied.After(sweep.CreatedAt) && !goneInTime
		if sweep.External && mayHaveHadIt && !sweep.Has(modifier) {
			sweep.LabelsKnown = false
		}
	}
}

// applyFreshApproval lets a writer who applies a label again try a sweep again,
// with the modifiers that the pull request shows.
func (d *decider) applyFreshApproval(name string) {
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Label == name && !sweep.wanted() && !sweep.External {
			sweep.Superseded = true
		}
	}
	if !slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.wanted() && !sweep.External }) {
		d.Retry.add(everyConfig, "")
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
	d.invalidate(Retargeted, func(LabelState) bool { return d.BaseRef != "" && d.BaseRef != d.Pull.BaseRef })
	d.BaseRef = d.Pull.BaseRef
	// Otherwise a fork's author could start the sweep over and over.
	d.invalidate(ForkMoved, func(label LabelState) bool { return d.Pull.Fork && label.Head != "" && label.Head != d.Pull.Head })
	d.invalidate(ForkReopened, func(label LabelState) bool { return d.Pull.Fork && (!d.Pull.Open || label.At.Before(d.ClosedAt)) })
	if !d.Pull.Open {
		d.noteClosing(d.Pull.UpdatedAt, d.Pull.Head)
	}
	d.noteForgottenSweep()
	for name, label := range d.Labels {
		if !d.Pull.HasLabel(name) {
			label.On = false
		}
		// Only a writer can push to the repository's own branches.
		wantedByWriter := !d.ReopenedAt.Before(d.ClosedAt) || label.Head != d.Pull.Head
		if label.InvalidReason == Reopened && d.Pull.Open && wantedByWriter {
			label.InvalidReason = ""
		}
		pushedSince := label.Head != "" && label.Head != d.Pull.Head
		if label.InvalidReason == Dormant && pushedSince && d.Settings.Dispatches(d.Pull.Fork) {
			label.InvalidReason = "" // a push after that is one that nothing else will sweep
		} else if label.InvalidReason == Dormant {
			label.Head = d.Pull.Head
		}
		d.Labels[name] = label
	}
}

// noteClosing suspends the labels until a writer wants the pull request again, as
// anyone who can close and reopen it could otherwise buy sweep after sweep.
func (d *decider) noteClosing(at time.Time, head string) {
	d.ClosedAt = later(d.ClosedAt, at)
	for name, label := range d.Labels {
		if !d.Pull.Fork && label.On && label.InvalidReason == "" && !label.At.After(at) {
			label.InvalidReason, label.Head = Reopened, head
			d.Labels[name] = label
		}
	}
}

func (d *decider) noteReopening(event pull.Event) {
	if !event.Reopened || event.At.Before(d.ReopenedAt) {
		return
	}
	d.ReopenedAt = event.At
	if event.Access < pull.WriteAccess {
		d.ReopenedAt = time.Time{}
	}
}

func (d *decider) invalidate(why BlockReason, applies func(LabelState) bool) {
	for name, label := range d.Labels {
		// Only retargeting also stops a sweep that was kept, so it outweighs the other reasons.
		outweighs := label.InvalidReason == "" || label.InvalidReason == Dormant || why == Retargeted
		if label.On && outweighs && applies(label) {
			label.InvalidReason = why
			d.Labels[name] = label
		}
	}
}

// sweepLabels returns the sweep labels on the pull request, oldest first, and
// writers' after the others.
func (d *decider) sweepLabels() []string {
	names := group.Filter(slices.Sorted(maps.Keys(d.Settings.Labels)), d.Pull.HasLabel)
	slices.SortStableFunc(names, func(a, b string) int { return d.Labels[a].At.Compare(d.Labels[b].At) })
	isWriters := func(name string) bool { return d.Labels[name].Writer }
	return append(slices.DeleteFunc(slices.Clone(names), isWriters), group.Filter(names, isWriters)...)
}

// modifiers returns those whose label passes a test, sorted.
func (d *decider) modifiers(counts func(label string) bool) []config.Modifier {
	names := group.Filter(slices.Collect(maps.Keys(d.Settings.Modifiers)), counts)
	on := group.Map(names, func(name string) config.Modifier { return d.Settings.Modifiers[name] })
	slices.Sort(on)
	return slices.Compact(on)
}

// lastLabelChange returns when one of our labels last came or went. That is not
// known while the pull request has one that no event has reported.
func (d *decider) lastLabelChange() (at time.Time, known bool) {
	for _, label := range d.Labels {
		at = later(at, label.At)
	}
	return at, !slices.ContainsFunc(d.Pull.Labels, func(name string) bool {
		name = strings.ToLower(name)
		return d.Settings.Knows(name) && !d.Labels[name].On
	})
}
