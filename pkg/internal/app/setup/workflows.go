package setup

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// workflow is one of a repository's own.
type workflow struct {
	actions.Workflow
	file, text string
	jobs       []yamlx.Pair
	// label is a sweep label that it names while pull requests start it, or "".
	label string
	line  int
	// privileged is set when a fork's pull request starts it with the repository's secrets.
	privileged bool
	// pushLine is that of a trigger that fires on every push to a pull request, or 0.
	pushLine int
	// onBranches is set when creating or deleting any branch starts it.
	onBranches bool
	// publishes holds the reuse commands that it mentions, if a push starts it and no pull request does.
	publishes []string
	// relays are the steps with which a privileged one dispatches sweeps for the labels.
	relays []relay
}

var coveredAction = lazy.Regexp(`(?m)^[\s-]*uses:.*/actions/covered\b`)

// repeatsSweeps reports whether a push that changes nothing measured starts a sweep.
func (w workflow) repeatsSweeps() bool { return w.pushLine > 0 && !coveredAction().MatchString(w.text) }

type workflows []workflow

// named returns the zero value for a missing file.
func (all workflows) named(file string) workflow {
	if i := slices.IndexFunc(all, func(w workflow) bool { return w.file == file }); i >= 0 {
		return all[i]
	}
	return workflow{}
}

func (all workflows) jobs() []yamlx.Pair {
	return group.FlatMap(all, func(w workflow) []yamlx.Pair { return w.jobs })
}

func readWorkflows(ctx context.Context, commit *repo.Commit, settings config.Sweep) (workflows, error) {
	var all workflows
	for _, file := range group.Filter(commit.Paths(), actions.IsWorkflow) {
		data, err := commit.Read(ctx, file)
		if err != nil {
			return nil, err
		}
		all = append(all, parseWorkflow(path.Base(file), data, settings))
	}
	return all, nil
}

func parseWorkflow(file string, data []byte, settings config.Sweep) workflow {
	w := workflow{Workflow: actions.ParseWorkflow(data), file: file, text: string(data)}
	doc, err := yamlx.Parse(data)
	if err != nil {
		return w // its Fault says why
	}
	w.jobs = doc.Root.Get("jobs").Fields()
	triggers := actions.Triggers(doc.Root.Get("on"))
	w.onBranches = slices.Contains(triggers, "create") || slices.Contains(triggers, "delete")
	w.privileged = slices.Contains(triggers, "pull_request_target")
	if w.privileged || slices.Contains(triggers, "pull_request") {
		w.label, w.line = labelIn(doc.Root, settings)
		w.pushLine = pushTrigger(doc.Root.Get("on"))
	} else if slices.Contains(triggers, "push") {
		w.publishes = commandsIn(w.text, settings.ReuseCommands)
	}
	if w.privileged && w.label != "" {
		w.relays = relaysIn(doc.Root)
	}
	return w
}

// pushTrigger returns the line of a trigger that fires on every push to a pull request, or 0.
// A `paths` filter is no help: it looks at the whole pull request, not at the push.
func pushTrigger(on *yamlx.Node) int {
	for _, event := range []string{"pull_request", "pull_request_target"} {
		if actions.TakesPushes(on.Get(event)) && slices.Contains(actions.Triggers(on), event) {
			field, _ := on.Field(event)
			return max(field.Line, on.Line)
		}
	}
	return 0
}

var quotedText = lazy.Regexp(`['"]([^'"\n]+)['"]`)

// labelIn finds a sweep label in quotes, as a condition or a script has it. In prose it starts nothing.
func labelIn(node *yamlx.Node, settings config.Sweep) (label string, line int) {
	for _, match := range quotedText().FindAllStringSubmatch(strings.ReplaceAll(node.Str(), `'["`, `["`), -1) {
		if settings.Starts(match[1]) {
			return match[1], node.Line
		}
	}
	values := group.Map(node.Fields(), func(field yamlx.Pair) *yamlx.Node { return field.Value })
	for _, child := range append(values, node.Elements()...) {
		if label, line := labelIn(child, settings); label != "" {
			return label, line
		}
	}
	return "", 0
}
