package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Sweep says how sweeps are started.
type Sweep struct {
	// Workflow is the file name of the workflow to dispatch, or "".
	Workflow string
	// Inputs maps a workflow's own input names to one of InputNames.
	Inputs map[string]string
	// Labels are the labels that start a sweep.
	Labels map[string]Mode
	// Modifiers maps a label to the modifier that it turns on.
	Modifiers map[string]Modifier
}

// Mode is the kind of sweep that a label starts.
type Mode struct {
	Trim     bool `json:"trim"`
	Canary   bool `json:"canary"`
	FailFast bool `json:"fail_fast"`
}

// Modifier changes a sweep, and starts nothing alone.
type Modifier string

// The modifiers.
const (
	AllEvals   Modifier = "all-evals"
	EvalsOnly  Modifier = "evals-only"
	AgentXFast Modifier = "agentx-fast"
)

// InputNames returns the dispatch inputs that sweepgate has a value for.
func InputNames() []string {
	return []string{
		"ref", "changelog-head-ref", "changelog-base-ref", "test-name", "source-pr-number", "pr-labels-json",
		"trim-conc", "fail-fast", "canary", string(AllEvals), string(EvalsOnly), string(AgentXFast),
	}
}

// LabelFor returns the label that starts the given kind of sweep, or "".
func (s Sweep) LabelFor(mode Mode) string {
	for _, label := range sortedKeys(s.Labels) {
		if s.Labels[label] == mode {
			return label
		}
	}
	return ""
}

func defaultSweep() Sweep {
	return Sweep{
		Inputs: map[string]string{},
		Labels: map[string]Mode{
			"full-sweep-fail-fast":           {Canary: true, FailFast: true},
			"full-sweep-fail-fast-no-canary": {FailFast: true},
			"full-sweep-enabled":             {Canary: true},
			"non-canary-full-sweep-enabled":  {},
			"sweep-enabled":                  {Trim: true},
		},
		Modifiers: map[string]Modifier{string(AllEvals): AllEvals, string(EvalsOnly): EvalsOnly, string(AgentXFast): AgentXFast},
	}
}

func (d *decoder) sweep(section yamlx.Pair, into *Sweep) {
	d.section(section, fields{
		"workflow":  func(p yamlx.Pair) { into.Workflow = d.workflow(p) },
		"inputs":    func(p yamlx.Pair) { d.inputs(p, into.Inputs) },
		"labels":    func(p yamlx.Pair) { into.Labels = d.labels(p) },
		"modifiers": func(p yamlx.Pair) { into.Modifiers = d.modifiers(p) },
	})
	for _, label := range sortedKeys(into.Modifiers) {
		if _, both := into.Labels[label]; both {
			d.mistake(section.Line, "%s is both a sweep label and a modifier. Rename one.", yamlx.Quote(label))
		}
	}
}

var workflowName = regexp.MustCompile(`^[\w.-]+\.ya?ml$`)

func (d *decoder) workflow(p yamlx.Pair) string {
	name := strings.TrimPrefix(p.Value.Str(), ".github/workflows/")
	if !workflowName.MatchString(name) {
		d.wrong(p, "the name of a file in `.github/workflows`, such as `sweep.yml`")
	}
	return name
}

func (d *decoder) inputs(section yamlx.Pair, into map[string]string) {
	for _, input := range d.mapping(section) {
		if into[input.Key] = input.Value.Str(); !slices.Contains(InputNames(), into[input.Key]) {
			d.unknown(input.Line, "input value", input.Value.String(), InputNames())
		}
	}
}

// Labels are kept in lower case, as GitHub ignores their case.
func (d *decoder) labels(section yamlx.Pair) map[string]Mode {
	labels := map[string]Mode{}
	for _, label := range d.mapping(section) {
		var mode Mode
		d.section(label, fields{
			"trim":      func(p yamlx.Pair) { mode.Trim = d.flag(p) },
			"canary":    func(p yamlx.Pair) { mode.Canary = d.flag(p) },
			"fail-fast": func(p yamlx.Pair) { mode.FailFast = d.flag(p) },
		})
		labels[strings.ToLower(label.Key)] = mode
	}
	return labels
}

func (d *decoder) modifiers(section yamlx.Pair) map[string]Modifier {
	modifiers := map[string]Modifier{}
	for _, label := range d.mapping(section) {
		modifiers[strings.ToLower(label.Key)] = choice(d, label, AllEvals, EvalsOnly, AgentXFast)
	}
	return modifiers
}
