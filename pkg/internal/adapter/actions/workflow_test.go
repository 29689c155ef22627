package actions

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// declaring parses a dispatchable workflow with the given inputs, such as "ref: {}".
func declaring(inputs string) Workflow {
	return ParseWorkflow([]byte("on: {workflow_dispatch: {inputs: {" + inputs + "}}}"))
}

func settingsWith(mapping map[string]string) config.Sweep {
	return config.Sweep{Workflow: "sweep.yml", Inputs: mapping}
}

func TestParseWorkflowReadsEveryFormOfOn(t *testing.T) {
	for text, want := range map[string]bool{
		"on: workflow_dispatch":              true,
		"on: [push, workflow_dispatch]":      true,
		"on:\n  push:\n  workflow_dispatch:": true,
		`"on": {workflow_dispatch: {}}`:      true,
		"on: push":                           false,
		"on: [push]":                         false,
		"on: {workflow_call: {}}":            false,
		"name: workflow_dispatch":            false,
		"":                                   false,
	} {
		if got := ParseWorkflow([]byte(text)); !got.Exists || got.Fault != nil || got.Dispatchable != want {
			t.Errorf("%q: got %+v, want Dispatchable %t", text, got, want)
		}
	}
}

func TestParseWorkflowTellsWhichInputsAreNeeded(t *testing.T) {
	got := declaring(`bare: , optional: {required: false}, required: {required: true},
  empty-default: {required: true, default: ""}, false-default: {required: true, default: false}, null-default: {required: true, default: null}`).Inputs
	want := []Input{{"bare", false}, {"optional", false}, {"required", true}, {"empty-default", false}, {"false-default", false}, {"null-default", true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWorkflowProblem(t *testing.T) {
	for name, c := range map[string]struct {
		workflow Workflow
		mapping  map[string]string
		says     string
	}{
		"no file":               {says: "is not on the default branch"},
		"bad YAML":              {workflow: ParseWorkflow([]byte("on: push\nname: a: b\n")), says: "does not parse at line 2"},
		"not dispatchable":      {workflow: ParseWorkflow([]byte("on: push")), says: "cannot be dispatched"},
		"no head input":         {workflow: declaring("other: {}"), says: "would test the default branch"},
		"ref mapped away":       {workflow: declaring("ref: {}"), mapping: map[string]string{"ref": "changelog-base-ref"}, says: "would test the default branch"},
		"required input":        {workflow: declaring("ref: {}, key: {required: true}"), says: "requires the input `key`"},
		"ref":                   {workflow: declaring("ref: {required: true}, key: {}")},
		"changelog-head-ref":    {workflow: declaring("changelog-head-ref: {}")},
		"mapped required input": {workflow: declaring("sha: {required: true}"), mapping: map[string]string{"sha": "ref"}},
	} {
		settings := settingsWith(c.mapping)
		got := c.workflow.Problem(settings)
		if (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Errorf("%s: got %q, want %q", name, got, c.says)
		}
		if got != "" && !strings.HasPrefix(got, "`.github/workflows/sweep.yml`") {
			t.Errorf("%s: %q does not name the file", name, got)
		}
		if can := c.workflow.Capabilities(settings); can.Problem != got || can.Pipeline != "sweep.yml" || can.DefinitionFolder != ".github/workflows/" {
			t.Errorf("%s: got the capabilities %+v", name, can)
		}
	}
}

func TestCapabilitiesBlockOnlyOptionsThatNarrowThePlan(t *testing.T) {
	all := []string{"trim-conc", "fail-fast", "canary", "all-evals", "evals-only", "agentx-fast"}
	for name, c := range map[string]struct {
		inputs        string
		mapping       map[string]string
		lacks, blocks []string
	}{
		"every option":  {inputs: strings.Join(all, ": {}, ") + ": {}"},
		"none":          {lacks: all, blocks: []string{"trim-conc", "evals-only"}},
		"mapped option": {inputs: "quick: {}", mapping: map[string]string{"quick": "trim-conc"}, lacks: all[1:], blocks: []string{"evals-only"}},
		"reads labels":  {inputs: "pr-labels-json: {}", lacks: all},
	} {
		can := declaring("ref: {}, " + c.inputs).Capabilities(settingsWith(c.mapping))
		if got := can.Lacks(ci.AllOptions()); !slices.Equal(got, c.lacks) {
			t.Errorf("%s: lacks %v, want %v", name, got, c.lacks)
		}
		for _, option := range all {
			problem, blocked := can.ProblemWith([]ci.Option{ci.Option(option)}), slices.Contains(c.blocks, option)
			if (problem != "") != blocked || blocked && !strings.Contains(problem, "no `"+option+"` input") {
				t.Errorf("%s, %s: got %q, want blocked %t", name, option, problem, blocked)
			}
		}
	}
}

func TestRunNameHasID(t *testing.T) {
	for _, c := range []struct {
		input, runName string
		want           bool
	}{
		{"test-name", "Sweep ${{ inputs.test-name }}", true},
		{"title", "${{ inputs.title }}", true},
		{"test-name", "Sweep", false},
		{"test-name", "", false},
		{"ref", "${{ inputs.ref }} ${{ inputs.test-name }}", false},
	} {
		workflow := ParseWorkflow([]byte("run-name: " + c.runName + "\non: {workflow_dispatch: {inputs: {" + c.input + ": {}}}}"))
		if got := workflow.Capabilities(settingsWith(map[string]string{"title": "test-name"})).RunNameHasID; got != c.want {
			t.Errorf("input %s, run name %q: got %t", c.input, c.runName, got)
		}
	}
}

func TestInputs(t *testing.T) {
	for name, c := range map[string]struct {
		inputs        string
		mapping, want map[string]string
		labels        []string
	}{
		"every value": {
			inputs: strings.Join(config.InputNames(), ": {}, ") + ": {}", labels: []string{"sweep", `a "b"`},
			want: map[string]string{
				"ref": "head", "changelog-head-ref": "head", "changelog-base-ref": "base", "plan": "", "from-fork": "false",
				"test-name": "PR #7 sg-0123456789ab", "source-pr-number": "7", "pr-labels-json": `["sweep","a \"b\""]`,
				"trim-conc": "true", "fail-fast": "false", "canary": "false", "all-evals": "true", "evals-only": "false", "agentx-fast": "false",
			},
		},
		"only those declared and known": {inputs: "ref: {}, other: {}", mapping: map[string]string{"sha": "ref"}, want: map[string]string{"ref": "head"}},
		"a mapping beats the name": {
			inputs: "sha: {}, ref: {}", mapping: map[string]string{"sha": "ref", "ref": "changelog-base-ref"},
			want: map[string]string{"sha": "head", "ref": "base"},
		},
		"no labels": {inputs: "pr-labels-json: {}", want: map[string]string{"pr-labels-json": "[]"}},
	} {
		action := ci.Action{Kind: ci.Dispatch, CorrelationID: "sg-0123456789ab", Inputs: ci.DispatchInputs{
			PullNumber: 7, Head: "head", MergeBase: "base", Options: []ci.Option{ci.WithTrim, ci.Option(config.AllEvals)}, Labels: c.labels,
		}}
		if got := declaring(c.inputs).inputs(settingsWith(c.mapping), action, false); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWhichWorkflowsAPushMayStart(t *testing.T) {
	for on, want := range map[string]bool{
		"pull_request":                           true,
		"[workflow_dispatch, push]":              true,
		"{pull_request_target: null}":            true,
		"{pull_request: {paths: [a]}}":           true,
		"{pull_request: {branches: [main]}}":     true,
		"{pull_request: {types: [synchronize]}}": true,
		"{push: {branches: ['**']}}":             true,
		"{pull_request: {types: [labeled]}}":     false,
		"{pull_request: {branches: [release]}}":  false,
		"{push: {branches: [main]}}":             false,
		"{push: {tags: ['v*']}}":                 false,
		"workflow_dispatch":                      false,
		"[":                                      false,
	} {
		if got := mayStartOnPush([]byte("on: "+on), pull.PullRequest{BaseRef: "main", HeadBranch: "change"}); got != want {
			t.Errorf("%s: got %t", on, got)
		}
	}
}
