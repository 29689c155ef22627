package setup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func (d *doctor) labels(ctx context.Context) error {
	const topic = "labels"
	if d.gh == nil || !d.settings.Sweep.Tracks(true) {
		return nil
	}
	offered, err := d.gh.Labels(ctx)
	if err != nil {
		return err
	}
	wanted := slices.Concat(slices.Sorted(maps.Keys(d.settings.Sweep.Labels)), slices.Sorted(maps.Keys(d.settings.Sweep.Modifiers)))
	if missing := slices.DeleteFunc(wanted, pull.PullRequest{Labels: offered}.HasLabel); len(missing) > 0 {
		// The App cannot create them: GitHub asks for Issues: write.
		command := fmt.Sprintf(`for label in %s; do gh label create "$label" --repo %s; done`, strings.Join(group.Map(missing, shellWord), " "), d.repo)
		d.say(topic, config.Warning, "The repository lacks these labels: %s. List only yours under `sweep.labels` and `sweep.modifiers`, or run: %s",
			strings.Join(yamlx.QuoteEach(missing), ", "), command)
	}
	d.fine(topic, "All exist.")
	return nil
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

const workflowTopic = "workflow"

func (d *doctor) sweepWorkflows() {
	settings := d.settings.Sweep
	for _, w := range d.workflows {
		// Only a privileged workflow can sweep for a fork.
		overlaps := settings.Dispatches(false) || settings.Dispatches(true) && w.privileged
		if w.label != "" && overlaps {
			d.say(workflowTopic, config.Warning, "%s%s:%d: pull requests start this workflow, and it names %s. If it sweeps too, each sweep is paid for twice. "+
				"Remove that trigger, or set `sweep.dispatch: none` and follow it.",
				actions.WorkflowFolder, w.file, w.line, quote(w.label))
		}
	}
	d.followed()
	d.publishing()
	named := slices.Clone(settings.Follow)
	for _, run := range settings.FollowNamed {
		named = append(named, run.Workflow)
	}
	for _, reusable := range settings.Reusable {
		named = append(named, reusable.Workflow)
	}
	for _, file := range named {
		if !d.tip.Has(actions.WorkflowFolder + file) {
			d.say(workflowTopic, config.Error, "`sweep.follow` or `sweep.reusable` names %s, which is not in `%s`. Correct the name.",
				quote(file), actions.WorkflowFolder)
		}
	}
	switch {
	case !settings.Tracks(true):
		d.say(workflowTopic, config.Warning, "Sweeps are neither started nor followed. Set `sweep.workflow` or `sweep.follow`.")
	case settings.Dispatches(true):
		d.dispatched(d.workflows.named(settings.Workflow).Workflow)
		d.cache()
		d.sampleFiles()
	}
	d.fine(workflowTopic, "The workflows that the settings name are set up correctly.")
}

func (d *doctor) dispatched(own actions.Workflow) {
	settings := d.settings.Sweep
	if problem := own.Problem(settings); problem != "" {
		d.say(workflowTopic, config.Error, "%s", problem)
		return
	}
	if !own.RunNameHasID(settings) {
		d.say(workflowTopic, config.Error, "The run name of %s does not show `test-name`, so a run cannot be found after a lost reply. "+
			"Declare that input, and set `run-name: ${{ inputs.test-name }}`.", quote(settings.Workflow))
	}
	lacking := own.Capabilities(settings).Lacks([]ci.Option{ci.WithTrim, ci.WithFailFast, ci.WithCanary, ci.Option(config.EvalsOnly)})
	if len(lacking) > 0 && !slices.Contains(own.Takes(settings), "pr-labels-json") {
		d.say(workflowTopic, config.Warning, "%s has no input for %s, so the labels cannot ask for that. Declare each, or map yours under `sweep.inputs`.",
			quote(settings.Workflow), strings.Join(yamlx.QuoteEach(lacking), ", "))
	}
}

// sampleFiles checks that the files which the sample workflows run are there.
func (d *doctor) sampleFiles() {
	text := d.workflows.named(d.settings.Sweep.Workflow).text + d.workflows.named(sampleJobs).text
	for _, file := range []string{actions.WorkflowFolder + sampleJobs, LaunchScript} {
		if isRun := strings.Contains(text, "uses: ./"+file) || strings.Contains(text, "bash "+file); isRun && !d.tip.Has(file) {
			d.say(workflowTopic, config.Error, "The sweep runs `%s`, which is not %s. `sweepgate init` writes a sample.", file, d.place)
		}
	}
}

var (
	limitsCache = lazy.Regexp(`(?m)^cache-mode: *['"]?(none|read)\b`)
	// The setup actions use the cache unless an input turns it off.
	usesCache = lazy.Regexp(`(?m)^[\s-]*uses:.*(cache|actions/setup-)`)
)

// cache warns if a fork's code could leave a cache entry for another workflow. A dispatched run writes the default branch's cache.
func (d *doctor) cache() {
	own := d.workflows.named(d.settings.Sweep.Workflow)
	at := slices.IndexFunc(d.workflows, func(w workflow) bool { return w.file != own.file && usesCache().MatchString(w.text) })
	if own.Exists && at >= 0 && !limitsCache().MatchString(own.text) {
		d.say(workflowTopic, config.Warning,
			"A fork's code in %s can write to the cache that %s may restore. On github.com, add `cache-mode: none` at the top of %[1]s.",
			quote(own.file), quote(d.workflows[at].file))
	}
}

func (d *doctor) signOff(ctx context.Context) error {
	const topic = "sign-off"
	checklist := d.settings.Paths.Locate(d.tip).Checklist
	if checklist == "" {
		d.fine(topic, "Off, as there is no checklist file.")
		return nil
	}
	file, err := d.tip.Read(ctx, checklist)
	if err != nil {
		return err
	}
	if problem := signoff.ParseTemplate(file).Problem; problem != "" {
		d.say(topic, config.Error, "%s cannot be used: %s.", quote(checklist), problem)
	}
	loadOwners := signoff.LoadOwners
	if d.gh != nil {
		loadOwners = d.gh.Owners // GitHub also knows which owners exist
	}
	owners, err := loadOwners(ctx, d.tip)
	if owners.Problem != "" {
		d.say(topic, config.Error, "CODEOWNERS cannot be used: %s.", owners.Problem)
	}
	for _, remark := range owners.Remarks() {
		d.say(topic, config.Warning, "%s", remark)
	}
	for _, name := range d.settings.SignOff.CoreTeam {
		if err == nil && !owners.Lists(name) {
			d.say(topic, config.Warning, "`sign-off.core-team` names %s, which is not in CODEOWNERS. Spell it as CODEOWNERS does.", quote(name))
		}
	}
	if len(owners.Teams("", d.tip.Paths())) > 0 {
		d.needs(topic, teamPermission)
	}
	d.fine(topic, "Verified against %s.", quote(checklist))
	return err
}
