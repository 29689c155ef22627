package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// noteForgottenSweep keeps a database that was lost or restored from buying a sweep again.
func (d *decider) noteForgottenSweep() {
	known := slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.Token == d.ShownSweep })
	relabelled := slices.ContainsFunc(d.Acts, func(act pull.Act) bool {
		return act.Kind == pull.Labeled && !act.Recovered && d.Settings.Starts(act.Label)
	})
	for _, name := range d.sweepLabels() {
		if label := d.Labels[name]; TokenIn(d.ShownSweep) != "" && !known && !relabelled && label.Void == "" {
			label.Void, label.Head = Dormant, d.Pull.Head
			d.Labels[name] = label
		}
	}
}

// Unexplained returns the labels that were applied or removed without any act
// to tell by whom. GitHub's log may know.
func Unexplained(state State, facts Facts) []string {
	d := &decider{Facts: facts, State: state.Clone()}
	d.takeActs()
	var names []string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(d.Settings.Labels)), slices.Sorted(maps.Keys(d.Settings.Modifiers))) {
		label, there := d.Labels[name], d.Pull.HasLabel(name)
		_, isModifier := d.Settings.Modifiers[name]
		if there && !label.On || isModifier && !there && label.InForce && label.Writer {
			names = append(names, name)
		}
	}
	return names
}

// Recover picks from GitHub's log the acts that explain the given labels.
func Recover(log []pull.Act, labels []string, pr pull.Request) []pull.Act {
	var acts []pull.Act
	found := map[string]bool{}
	retargeted := false
	for _, act := range slices.Backward(log) {
		name := strings.ToLower(act.Label)
		retargeted = retargeted || act.Kind == pull.Retargeted
		if found[name] || !slices.Contains(labels, name) {
			continue
		}
		found[name] = true
		if retargeted {
			act.Target = "another branch" // no branch has a space in its name
		}
		if (act.Kind == pull.Labeled) == pr.HasLabel(name) {
			acts = append(acts, act)
		}
	}
	slices.Reverse(acts)
	return acts
}
