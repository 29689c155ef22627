package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const mergeTopic = "merge"

// mergeCommands checks what /sweep sync and /sweep merge need, where the settings turn them on.
func (d *doctor) mergeCommands(ctx context.Context) error {
	settings := d.settings.Merge
	for _, file := range settings.Follow {
		if !d.tip.Has(actions.WorkflowFolder + file) {
			d.say(mergeTopic, config.Error, "`merge.follow` names %s, which is not in `%s`. Correct the name.", quote(file), actions.WorkflowFolder)
		}
	}
	if !settings.Writes() {
		return nil
	}
	d.needs(mergeTopic, pushPermission)
	if settings.Method != "" && d.gh != nil {
		d.needs(mergeTopic, statusesPermission)
		if err := d.mergeMethod(ctx); err != nil {
			return err
		}
	}
	d.syncs()
	if d.gh != nil {
		d.fine(mergeTopic, "The App has the permissions that the settings need.")
	}
	return nil
}

// syncs warns of what stops a sync, and of what a sync causes.
func (d *doctor) syncs() {
	if needed := workflowsPermission; d.gh != nil && d.installation.Permissions[needed.name] != needed.level {
		d.say(mergeTopic, config.Warning, "The installation lacks `%s: %s`, which it needs to %s. "+
			"Without it, such a sync or merge is left to a person. "+
			"Add it in the App's settings, then approve the change on the installation.", needed.name, needed.level, needed.purpose)
	}
	for _, w := range d.workflows {
		if w.onBranches && !strings.Contains(w.text, github.ScratchPrefix) {
			d.say(mergeTopic, config.Warning, "%s runs on `create` or `delete`, so the temporary branch of each sync starts it. "+
				"Give its jobs `if: ${{ !startsWith(github.event.ref, '%s') }}`.", quote(w.file), github.ScratchPrefix)
		}
	}
	for _, branch := range d.branches {
		if branch.PushNeedsApproval {
			d.say(mergeTopic, config.Warning, "A ruleset of %s dismisses stale approvals, or requires approval of the most recent push. "+
				"A sync keeps the sign-off, but GitHub may then refuse the merge until someone approves again. "+
				"Approve after each sync, or turn those rules off and require `%s`.", quote(branch.name), d.settings.SignOff.Check)
		}
	}
}

// checkSources warns of a ruleset that takes our checks from anyone.
func (d *doctor) checkSources() {
	fix := "Choose the App as the source in the ruleset."
	if needed := sourcePermission; d.installation.Permissions[needed.name] != needed.level {
		fix += fmt.Sprintf(" If GitHub does not offer it, give the App `%s: %s`, which it needs to %s.", needed.name, needed.level, needed.purpose)
	}
	for _, branch := range d.branches {
		for _, name := range []string{pull.ReviewCheck, pull.SweepCheck, d.settings.SignOff.Check} {
			if slices.Contains(branch.AnySourceChecks, name) {
				d.say("required checks", config.Warning, "A ruleset of %s accepts `%s` from any source, so any workflow can make that check pass. %s",
					quote(branch.name), name, fix)
			}
		}
	}
}

func (d *doctor) mergeMethod(ctx context.Context) error {
	method := d.settings.Merge.Method
	forbidden, err := d.gh.ForbidsMethod(ctx, method)
	if err != nil {
		return err
	}
	if forbidden {
		d.say(mergeTopic, config.Error, "`merge.method` is `%s`, which the repository does not allow. "+
			"Allow it in the repository's settings, under Pull Requests, or choose another.", method)
	}
	for _, branch := range d.branches {
		lacksMethod := func(allowed []config.MergeMethod) bool { return !slices.Contains(allowed, method) }
		switch {
		case branch.MergeQueue:
			d.say(mergeTopic, config.Warning, "%s has a merge queue, so GitHub would refuse `/sweep merge` there. Use the queue, and remove `merge.method`.",
				quote(branch.name))
		case slices.ContainsFunc(branch.MethodLists, lacksMethod):
			d.say(mergeTopic, config.Error, "`merge.method` is `%s`, which a ruleset of %s does not allow. Allow it there, or choose another.",
				method, quote(branch.name))
		}
	}
	return nil
}

// mergeQueues only warns, as a queue that requires none of our checks works without us.
func (d *doctor) mergeQueues() {
	const topic = "merge queue"
	for _, branch := range d.branches {
		switch {
		case !branch.MergeQueue:
			continue
		case d.installation.Permissions[queuePermission.name] == "":
			d.say(topic, config.Warning, "%s has a merge queue, which stalls if it requires sweepgate's checks: the installation lacks `%s: %s`. "+
				"Add it in the App's settings, tick the event `%s`, then approve the change on the installation.",
				quote(branch.name), queuePermission.name, queuePermission.level, queueEvent)
		case !slices.Contains(d.installation.Events, queueEvent):
			d.say(topic, config.Warning, "%s has a merge queue, which stalls if it requires sweepgate's checks: the App is not subscribed to `%s`. "+
				"Tick it in its settings, under Permissions & events.", quote(branch.name), queueEvent)
		default:
			d.fine(topic, "sweepgate can post its checks on merge groups.")
		}
	}
}
