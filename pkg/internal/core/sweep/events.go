package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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

// noteForgottenSweep keeps a database that was lost or restored from buying a sweep again.
func (d *decider) noteForgottenSweep() {
	known := slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == d.ShownSweep })
	relabelled := slices.ContainsFunc(d.Events, func(event pull.Event) bool {
		return event.Kind == pull.Labeled && !event.Recovered && d.Settings.Starts(event.Label)
	})
	if ci.CorrelationIDIn(d.ShownSweep) == "" || known || relabelled {
		return
	}
	for _, name := range d.sweepLabels() {
		if label := d.Labels[name]; label.InvalidReason == "" {
			label.InvalidReason, label.Head = Dormant, d.Pull.Head
			d.Labels[name] = label
		}
	}
}

// Unexplained returns the labels that were applied or removed without any event
// to tell by whom. GitHub's log may know.
func Unexplained(state State, facts Facts) []string {
	d := &decider{Facts: facts, State: state.Clone()}
	d.applyEvents()
	names := slices.Concat(slices.Sorted(maps.Keys(d.Settings.Labels)), slices.Sorted(maps.Keys(d.Settings.Modifiers)))
	return group.Filter(names, func(name string) bool {
		label, there := d.Labels[name], d.Pull.HasLabel(name)
		_, isModifier := d.Settings.Modifiers[name]
		applied := there && !label.On
		removed := isModifier && !there && label.InForce && label.Writer
		return applied || removed
	})
}

// Recover picks from GitHub's log the events that explain the given labels.
func Recover(log []pull.Event, labels []string, pr pull.PullRequest) []pull.Event {
	var events []pull.Event
	found := map[string]bool{}
	retargeted := false
	for _, event := range slices.Backward(log) {
		name := strings.ToLower(event.Label)
		retargeted = retargeted || event.Kind == pull.Retargeted
		if found[name] || !slices.Contains(labels, name) {
			continue
		}
		found[name] = true
		if retargeted {
			event.BaseRef = "another branch" // no branch has a space in its name
		}
		if (event.Kind == pull.Labeled) == pr.HasLabel(name) {
			events = append(events, event)
		}
	}
	slices.Reverse(events)
	return events
}
