package setup

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// followed checks the settings against the sweeps that the repository starts by itself.
func (d *doctor) followed() {
	settings := d.settings.Sweep
	for _, w := range d.workflows {
		if slices.Contains(settings.Follow, w.file) && w.repeatsSweeps() && !settings.CancelRedundant {
			d.say(workflowTopic, config.Warning, "%s%s:%d: every push starts this workflow, so one that changes only docs repeats a green sweep. "+
				"Set `sweep.cancel-redundant: true`, or have its first job ask the `covered` action.",
				actions.WorkflowFolder, w.file, w.pushLine)
		}
		if settings.Follows() && !settings.Dispatches(true) {
			d.relayed(w)
		}
	}
	for _, named := range settings.FollowNamed {
		w := d.workflows.named(named.Workflow)
		if !w.Exists {
			continue // reported with the other missing files
		}
		switch {
		case w.Fault != nil:
			d.say(workflowTopic, config.Error, "%s%s:%d: %s", actions.WorkflowFolder, w.file, w.Fault.Line, w.Fault.Message)
		case !w.Dispatchable:
			d.say(workflowTopic, config.Error, "`sweep.follow` finds the runs of %s by name, which works only for dispatched runs. "+
				"Add `workflow_dispatch` under its `on`, or follow it by its file name alone.", quote(w.file))
		case !canShow(w.RunName, named.Name):
			d.say(workflowTopic, config.Error, "No run of %s can be named %s. Show an input in its `run-name`, and make `sweep.follow` match the whole name.",
				quote(w.file), quote(named.Name))
		}
	}
}

// relayed checks that the runs which a workflow dispatches for the labels are followed.
func (d *doctor) relayed(w workflow) {
	const number, head = 7, "0123456789abcdef0123456789abcdef01234567"
	for _, r := range w.relays {
		name := r.nameOfRuns(d.workflows.named(r.target).RunName)
		sample := strings.NewReplacer("{pr}", strconv.Itoa(number), "{sha}", head).Replace(name)
		// Where part of the name is unknown, the settings may know better.
		unsure := name == "" || strings.Contains(name, "*")
		followed := slices.ContainsFunc(d.settings.Sweep.FollowNamed, func(named config.NamedRun) bool {
			return named.Workflow == r.target && (unsure || named.Matches(sample, number, head))
		})
		if followed {
			d.say("forks", config.Notice, "%s starts on `pull_request_target`, which GitHub blocks by default in a public repository. "+
				"Check that Settings, Actions, Policies allows it, or set `sweep.dispatch: forks`.", quote(w.file))
			continue
		}
		if name == "" {
			d.say(workflowTopic, config.Warning, "%s%s:%d: this dispatches %s, whose runs are not followed. "+
				"Put the pull request's number and 12 digits of its head commit in their names, and add that `run-name` to `sweep.follow`.",
				actions.WorkflowFolder, w.file, r.line, quote(r.target))
		} else {
			d.say(workflowTopic, config.Warning, "%s%s:%d: this dispatches %s, whose runs are not followed. Add `{workflow: %s, run-name: %q}` to `sweep.follow`.",
				actions.WorkflowFolder, w.file, r.line, quote(r.target), r.target, name)
		}
	}
}

// publishing checks the settings against a merge workflow that publishes the run which a reuse command names.
func (d *doctor) publishing() {
	const topic = "publishing"
	for _, w := range d.workflows {
		if len(w.publishes) == 0 {
			continue
		}
		if len(d.settings.Sweep.Reusable) == 0 {
			d.say(topic, config.Warning, "%s publishes the run that %s names, and nothing makes a merge wait for that command. Set `sweep.reusable`.",
				quote(w.file), quote(w.publishes[0]))
		}
		if !slices.Contains(d.settings.Merge.Follow, w.file) {
			d.say(topic, config.Warning, "Nobody is notified when %s fails to publish a sweep. Add it to `merge.follow`.", quote(w.file))
		}
		d.fine(topic, "%s is followed, and its reuse commands are judged.", quote(w.file))
	}
}

// merging looks for something that a pending check of ours would hang.
func (d *doctor) merging(ctx context.Context) error {
	canPend := d.settings.Sweep.Tracks(true) || d.settings.Paths.Locate(d.tip).Checklist != ""
	if !canPend || d.settings.HoldPendingChecks {
		return nil
	}
	place, err := findWaiter(ctx, d.tip)
	if place != "" {
		d.say("merging", config.Warning, "%s: this waits for every check, and ours stay pending until there is a sweep and a sign-off. "+
			"Set `pending-checks: false`, or wait only for the required checks.", place)
	}
	return err
}
