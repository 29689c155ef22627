package setup

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func TestWhichWorkflowsRepeatSweeps(t *testing.T) {
	for text, want := range map[string]bool{
		"on: pull_request":                                    true,
		"on: [push, pull_request]":                            true,
		"on: {pull_request: {paths: [log.yaml]}}":             true,
		"on: {pull_request: {types: synchronize}}":            true,
		"on: {pull_request: {types: [labeled, synchronize]}}": true,
		"on: {pull_request: {types: [labeled]}, push: {}}":    false,
		"on: workflow_dispatch":                               false,
		"on: [":                                               false,
		"on: pull_request\njobs:\n  a:\n    steps:\n      - uses: o/r/.github/actions/covered@v1": false,
		"on: pull_request\n# uses: o/r/.github/actions/covered@v1":                                true,
	} {
		all, err := readWorkflows(t.Context(), example.Commit("", map[string]string{".github/workflows/a.yml": text}), config.Default().Sweep)
		if got := all.named("a.yml").repeatsSweeps(); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestTheNameOfRelayedRuns(t *testing.T) {
	const title = "Run ${{ inputs.title || 'by hand' }}"
	script := func(before, inputs string) string {
		return before + "\nawait github.rest.actions.createWorkflowDispatch({\n  workflow_id: 'b.yml', ref: 'main',\n  inputs: { " + inputs + " },\n})"
	}
	for _, c := range []struct{ script, runName, want string }{
		{script("const tag = `#${pr.number} (${pr.head.sha.substring(0, 16)})`;", "'title': tag, x: 1"), title, "Run #{pr} ({sha})"},
		{script("let sha = pr.head.sha", "title: `${context.actor} ${context.issue.number}/${sha}`"), title, "Run * {pr}/{sha}"},
		{script("", "n: String(pr.number), ref: pr.head.sha"), "${{ inputs.n }} ${{ github.event.inputs.ref }} ${{ inputs['n'] }} ${{ inputs.x }}", "{pr} {sha} * *"},
		{script("", "title: `${process.env.PR} ${process.env.SHA}`"), title, "Run {pr} {sha}"},
		{script("", "title: `${pr.number} ${pr.head.sha.slice(0, 7)}`"), title, ""},
		{script("", "title: `${pr.number} ${pr.base.sha}`"), title, ""},
		{script("const a = b\nconst b = a", "title: a"), title, ""},
		{script("", "title: `${pr.number} ${pr.head.sha}`"), "", ""},
		{"gh workflow run \\\n b.yml -f title=\"PR $PR @ ${SHA:0:12}\"", title, "Run PR {pr} @ {sha}"},
		{"name=\"$PR-${SHA::12}\"\ngh workflow run b.yml --field \"title=$name\"", title, "Run {pr}-{sha}"},
		{"gh workflow run b.yml -f n=${{ github.event.number }} -f ref=$SHA", "${{ inputs.n }} ${{ inputs.ref }}", "{pr} {sha}"},
		{"gh workflow run b.yml -f title=\"$PR ${SHA:0:8}\"", title, ""},
	} {
		step, _ := (&yamlx.Node{Kind: yamlx.String, Text: c.script}).MarshalJSON()
		doc, err := yamlx.Parse([]byte("env: {PR: '${{ github.event.number }}'}\njobs: {a: {steps: [{env: {SHA: '${{ " +
			"github.event.pull_request.head.sha }}'}, run: " + string(step) + "}]}}"))
		if err != nil {
			t.Fatal(err)
		}
		relays := relaysIn(doc.Root)
		if len(relays) != 1 || relays[0].target != "b.yml" {
			t.Fatalf("%s: got %+v", c.script, relays)
		}
		if got := relays[0].nameOfRuns(c.runName); got != c.want || got != "" && !canShow(c.runName, got) {
			t.Errorf("%s: got %q, want %q", c.script, got, c.want)
		}
	}
}

func TestCanShow(t *testing.T) {
	for _, c := range []struct {
		runName, template string
		want              bool
	}{
		{"Run ${{ inputs.a }}", "Run #{pr} {sha}", true},
		{"Run ${{ inputs.a }}", "* #{pr} {sha}", true},
		{"Run ${{ inputs.a }}", "#{pr} {sha}", false},
		{"Run ${{ inputs.a }}", "Walk * {pr} {sha}", false},
		{"${{ inputs.a }} (GPU)", "* {pr} {sha}", false},
		{"${{ inputs.a }} (GPU)", "{pr} {sha} *", true},
		{"${{ inputs.a }} @ ${{ inputs.b }}", "{pr} at {sha}", false},
		{"Run ${{ github.actor }}", "Run {pr} {sha}", false},
		{"", "*{pr} {sha}*", false},
	} {
		if got := canShow(c.runName, c.template); got != c.want {
			t.Errorf("%q as %q: got %v", c.runName, c.template, got)
		}
	}
}

func TestFindWaiter(t *testing.T) {
	const watch, action = "gh pr checks 1 --watch", "steps:\n  - uses: o/wait-on-check-action@v1\n"
	for _, c := range []struct{ file, text, want string }{
		{"bin/merge", "\n" + watch, "bin/merge:2"},
		{"land.sh", "a \\\n b\ngh pr checks \\\r\n  --watch", "land.sh:3"},
		{"auto_merge.py", `run(["gh", "pr", "checks", n, "--watch"])`, "auto_merge.py:1"},
		{".github/workflows/a.yml", action, ".github/workflows/a.yml:2"},
		{".github/workflows/a.yml", action + "    with:\n      check-name: lint", ""},
		{"merge.sh", watch + " \\\n --required", ""},
		{"merge.sh", "  # " + watch, ""},
		{"merge.sh", "gh pr checks 1", ""},
		{"docs/merge.md", watch, ""},
		{"test_merge.py", watch, ""},
	} {
		if got, err := findWaiter(t.Context(), example.Commit("", map[string]string{c.file: c.text})); err != nil || got != c.want {
			t.Errorf("%s with %q: got %q, %v", c.file, c.text, got, err)
		}
	}
}
