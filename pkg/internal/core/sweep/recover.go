package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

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
	var names []string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(d.Settings.Labels)), slices.Sorted(maps.Keys(d.Settings.Modifiers))) {
		label, there := d.Labels[name], d.Pull.HasLabel(name)
		_, isModifier := d.Settings.Modifiers[name]
		applied := there && !label.On
		removed := isModifier && !there && label.InForce && label.Writer
		if applied || removed {
			names = append(names, name)
		}
	}
	return names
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
