package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// WorkflowFolder holds a repository's workflows.
const WorkflowFolder = ".github/workflows/"

// Workflow is what the sweep workflow's file declares. The zero value is a missing file.
type Workflow struct {
	Exists       bool
	Fault        *yamlx.Error
	Dispatchable bool
	RunName      string
	Inputs       []Input
}

// Input is one input of workflow_dispatch.
type Input struct {
	Name string
	// Needed is set for a required input without a default.
	Needed bool
}

// ParseWorkflow reads a workflow file.
func ParseWorkflow(data []byte) Workflow {
	doc, err := yamlx.Parse(data)
	if fault, ok := errors.AsType[*yamlx.Error](err); ok {
		return Workflow{Exists: true, Fault: fault}
	}
	on := doc.Root.Get("on")
	workflow := Workflow{Exists: true, Dispatchable: slices.Contains(Triggers(on), "workflow_dispatch"), RunName: doc.Root.Get("run-name").Str()}
	for _, input := range on.Get("workflow_dispatch", "inputs").Fields() {
		workflow.Inputs = append(workflow.Inputs, Input{input.Key, input.Value.Get("required").True() && input.Value.Get("default").Is(yamlx.Null)})
	}
	return workflow
}

// Triggers returns the events under a workflow's `on`, in any of its three forms.
func Triggers(on *yamlx.Node) []string {
	events := []string{on.Str()}
	for _, item := range on.Elements() {
		events = append(events, item.Str())
	}
	for _, field := range on.Fields() {
		events = append(events, field.Key)
	}
	return events
}

// inputFor returns the first input that takes one of the given values, or "".
func (w Workflow) inputFor(settings config.Sweep, values ...string) string {
	for _, input := range w.Inputs {
		if slices.Contains(values, settings.ValueOf(input.Name)) {
			return input.Name
		}
	}
	return ""
}

// Takes returns those of config.InputNames that an input takes.
func (w Workflow) Takes(settings config.Sweep) []string {
	return slices.DeleteFunc(config.InputNames(), func(name string) bool { return w.inputFor(settings, name) == "" })
}

// RunNameHasID reports whether a run can be found by its name.
func (w Workflow) RunNameHasID(settings config.Sweep) bool {
	return slices.ContainsFunc(w.Inputs, func(input Input) bool {
		return settings.ValueOf(input.Name) == "test-name" && w.shows(input.Name)
	})
}

// Problem says why the workflow cannot run any sweep, or is "".
func (w Workflow) Problem(settings config.Sweep) string {
	file := yamlx.Quote(WorkflowFolder + settings.Workflow)
	switch {
	case !w.Exists:
		return fmt.Sprintf("%s is not on the default branch. Add it, or correct `sweep.workflow`.", file)
	case w.Fault != nil:
		return fmt.Sprintf("%s does not parse at line %d: %s", file, w.Fault.Line, w.Fault.Message)
	case !w.Dispatchable:
		return fmt.Sprintf("%s cannot be dispatched. Add `workflow_dispatch` under its `on`.", file)
	case w.inputFor(settings, "ref", "changelog-head-ref") == "":
		return fmt.Sprintf("%s has no input for the head commit, so it would test the default branch. Declare `ref`, or map an input to it under `sweep.inputs`.",
			file)
	}
	for _, input := range w.Inputs {
		if input.Needed && settings.ValueOf(input.Name) == "" {
			return fmt.Sprintf("%s requires the input %s, for which there is no value. Give it a default, or map it under `sweep.inputs`.",
				file, yamlx.Quote(input.Name))
		}
	}
	return ""
}

// Capabilities tells what the workflow can do for a sweep.
func (w Workflow) Capabilities(settings config.Sweep) ci.Capabilities {
	can := ci.Capabilities{
		Pipeline: settings.Workflow, Problem: w.Problem(settings), Unsupported: map[ci.Option]string{},
		RunNameHasID: w.RunNameHasID(settings), DefinitionFolder: WorkflowFolder, Followed: slices.Clone(settings.Follow),
		Terms: ci.Terms{System: "GitHub", Pipeline: "workflow", RunList: "the Actions tab"},
	}
	for _, named := range settings.FollowNamed {
		can.Followed = append(can.Followed, named.Workflow)
	}
	if settings.Workflow != "" {
		can.Definition = WorkflowFolder + settings.Workflow
	}
	can.TakesPlan = w.inputFor(settings, "plan") != ""
	readsLabels := w.inputFor(settings, "pr-labels-json") != ""
	for _, option := range ci.AllOptions() {
		isInPlan := can.TakesPlan && option != ci.WithFailFast && option != ci.Option(config.AgentXFast)
		if isInPlan || w.inputFor(settings, string(option)) != "" {
			continue
		}
		can.Unsupported[option] = ""
		narrowsThePlan := option == ci.WithTrim || option == ci.Option(config.EvalsOnly)
		if narrowsThePlan && !readsLabels {
			can.Unsupported[option] = fmt.Sprintf("%s has no `%s` input, so it would run more than the labels ask for. Declare it, or change the labels.",
				yamlx.Quote(WorkflowFolder+settings.Workflow), option)
		}
	}
	return can
}

// inputs returns the declared inputs' values for a dispatch.
func (w Workflow) inputs(settings config.Sweep, action ci.Action, fromFork bool) map[string]string {
	order := action.Inputs
	labels, _ := json.Marshal(append([]string{}, order.Labels...)) // strings always encode
	values := map[string]string{
		"ref": order.Head, "changelog-head-ref": order.Head, "changelog-base-ref": order.MergeBase,
		"test-name": fmt.Sprintf("PR #%d %s", order.PullNumber, action.CorrelationID), "source-pr-number": strconv.Itoa(order.PullNumber),
		"pr-labels-json": string(labels), "plan": order.Plan, "from-fork": strconv.FormatBool(fromFork),
	}
	for _, option := range ci.AllOptions() {
		values[string(option)] = strconv.FormatBool(slices.Contains(order.Options, option))
	}
	inputs := map[string]string{}
	for _, input := range w.Inputs {
		if name := settings.ValueOf(input.Name); name != "" {
			inputs[input.Name] = values[name]
		}
	}
	return inputs
}

var (
	expression = lazy.Regexp(`\$\{\{(.*?)\}\}`)
	// An input alone, before its fallbacks, or as what format() puts in first.
	shownInput = lazy.Regexp(`^\s*(?:format\(\s*'[^']*\{0\}[^']*'\s*,\s*)?(?:github\.event\.)?inputs(?:\.([\w-]+)|\['([^']+)'\])\s*(?:$|\|\||[,)])`)
)

// shows reports whether the run name certainly holds an input's value.
func (w Workflow) shows(input string) bool {
	return slices.ContainsFunc(expression().FindAllStringSubmatch(w.RunName, -1), func(found []string) bool {
		shown := shownInput().FindStringSubmatch(found[1])
		return shown != nil && strings.EqualFold(shown[1]+shown[2], input)
	})
}
