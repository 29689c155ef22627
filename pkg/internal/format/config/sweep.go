package config

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Sweep says how sweeps are started.
type Sweep struct {
	// Workflow is the file name of the workflow to dispatch, or "".
	Workflow string
	// Buildkite is the ORG/PIPELINE to start builds of instead, or "". Env holds the variables that each gets.
	Buildkite string
	Env       map[string]string
	// Inputs maps a workflow's own input names to one of InputNames.
	Inputs map[string]string
	// Labels are the labels that start a sweep.
	Labels map[string]Mode
	// Modifiers maps a label to the modifier that it turns on.
	Modifiers map[string]Modifier
	// Dispatch says for which pull requests Workflow is dispatched.
	Dispatch Dispatch
	// Follow names the workflows whose runs are tracked like dispatched ones.
	Follow []string
	// FollowNamed does the same for runs that another workflow dispatches, which only
	// their names tie to a pull request.
	FollowNamed []NamedRun
	// CancelRedundant cancels a followed run that repeats one which passed.
	CancelRedundant bool
	// Drafts lets a draft's label start a sweep.
	Drafts bool
	// MaxJobs caps a sweep. 0 is no cap.
	MaxJobs int
	// MaxGPUHours limits what a pull request spends, and MaxPerAuthor how many sweeps of one author run at once. 0 is no limit.
	MaxGPUHours, MaxPerAuthor int
	// Reruns is how often infrastructure failures are rerun unasked.
	Reruns int
	// Jobs holds what the names of benchmark jobs start with.
	Jobs []string
	// Failures adds to the built-in signatures of failed jobs' logs.
	Failures []Signature
	Links    []Link
	// Reusable names the runs whose results the repository's merge workflow can reuse.
	Reusable []Reusable
	// ReuseCommands are the comments that ask that workflow for it. The first is the one to suggest.
	ReuseCommands []string
}

// Dispatch is a set of pull requests.
type Dispatch string

// The sets.
const (
	DispatchAll   Dispatch = "all"
	DispatchForks Dispatch = "forks"
	DispatchNone  Dispatch = "none"
)

// Reusable is a workflow, and an event that started it.
type Reusable struct{ Workflow, Event string }

// Pipeline returns the workflow or Buildkite pipeline that sweeps are dispatched to, or "".
func (s Sweep) Pipeline() string { return cmp.Or(s.Buildkite, s.Workflow) }

// Dispatches reports whether sweepgate starts the sweeps of such a pull request.
func (s Sweep) Dispatches(fork bool) bool {
	return s.Pipeline() != "" && (s.Dispatch == DispatchAll || s.Dispatch == DispatchForks && fork)
}

// Tracks reports whether such a pull request can have a sweep at all.
func (s Sweep) Tracks(fork bool) bool { return s.Dispatches(fork) || s.Follows() }

// Follows reports whether any runs that the repository starts by itself are tracked.
func (s Sweep) Follows() bool { return len(s.Follow)+len(s.FollowNamed) > 0 }

// Starts reports whether a label is a sweep label.
func (s Sweep) Starts(label string) bool {
	_, starts := s.Labels[strings.ToLower(label)]
	return starts
}

// Knows reports whether a label is a sweep label or a modifier.
func (s Sweep) Knows(label string) bool {
	return s.Starts(label) || s.Modifiers[strings.ToLower(label)] != ""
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
		"ref", "changelog-head-ref", "changelog-base-ref", "test-name", "source-pr-number", "pr-labels-json", "plan", "from-fork",
		"trim-conc", "fail-fast", "canary", string(AllEvals), string(EvalsOnly), string(AgentXFast),
	}
}

// ValueOf returns which of InputNames a workflow's input takes, or "".
func (s Sweep) ValueOf(input string) string {
	if mapped, ok := s.Inputs[input]; ok {
		return mapped
	}
	if slices.Contains(InputNames(), input) {
		return input
	}
	return ""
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
		Dispatch: DispatchAll, Reruns: 1,
		Jobs:          []string{"canary /", "single-node", "multi-node", "agentic", "video /"},
		ReuseCommands: []string{"/reuse-sweep-run", "/use"},
		Inputs:        map[string]string{},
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
		"workflow":         func(p yamlx.Pair) { into.Workflow = d.workflow(p) },
		"buildkite":        func(p yamlx.Pair) { into.Buildkite = strings.ToLower(d.formed(p, pipelineForm)) },
		"env":              func(p yamlx.Pair) { into.Env = d.env(p) },
		"inputs":           func(p yamlx.Pair) { d.inputs(p, into.Inputs) },
		"labels":           func(p yamlx.Pair) { into.Labels = byLabel(d, p, d.mode) },
		"modifiers":        func(p yamlx.Pair) { into.Modifiers = byLabel(d, p, d.modifier) },
		"dispatch":         func(p yamlx.Pair) { into.Dispatch = choice(d, p, DispatchAll, DispatchForks, DispatchNone) },
		"follow":           func(p yamlx.Pair) { d.follow(p, into) },
		"cancel-redundant": func(p yamlx.Pair) { into.CancelRedundant = d.flag(p) },
		"drafts":           func(p yamlx.Pair) { into.Drafts = d.flag(p) },
		"max-jobs":         func(p yamlx.Pair) { into.MaxJobs = d.count(p, math.MaxInt32) },
		"max-gpu-hours":    func(p yamlx.Pair) { into.MaxGPUHours = d.count(p, math.MaxInt32) },
		"max-per-author":   func(p yamlx.Pair) { into.MaxPerAuthor = d.count(p, math.MaxInt32) },
		"reruns":           func(p yamlx.Pair) { into.Reruns = d.count(p, maxReruns) },
		"jobs":             func(p yamlx.Pair) { into.Jobs = d.texts(p) },
		"failures":         func(p yamlx.Pair) { into.Failures = d.failures(p) },
		"links":            func(p yamlx.Pair) { into.Links = d.links(p) },
		"reuse-commands":   func(p yamlx.Pair) { into.ReuseCommands = d.allFormed(p, commandForm) },
		"reusable":         func(p yamlx.Pair) { into.Reusable = each(p, d.reusable) },
	})
	d.checkOneSystem(section, *into)
	if into.Buildkite != "" {
		// A build takes no modifier, so such a label would only start the same build again. evals-only is kept so that it can be refused.
		maps.DeleteFunc(into.Modifiers, func(_ string, modifier Modifier) bool { return modifier != EvalsOnly })
	}
	asked, _ := section.Value.Field("dispatch")
	wantsDispatch := asked.Value.Str() == string(DispatchAll) || into.Dispatch == DispatchForks
	if wantsDispatch && into.Pipeline() == "" {
		d.mistake(asked.Line, "`dispatch` is %s, but there is no workflow to dispatch. Set `sweep.workflow`.", yamlx.Quote(asked.Value.Str()))
	}
	for _, label := range sortedKeys(into.Modifiers) {
		if _, both := into.Labels[label]; both {
			d.mistake(section.Line, "%s is both a sweep label and a modifier. Rename one.", yamlx.Quote(label))
		}
	}
}

const maxReruns = 10

func (d *decoder) reusable(item yamlx.Pair) Reusable {
	reusable := Reusable{Event: "pull_request"}
	if !item.Value.Is(yamlx.Map) {
		reusable.Workflow = d.workflow(item)
		return reusable
	}
	d.section(item, fields{
		"workflow": func(p yamlx.Pair) { reusable.Workflow = d.workflow(p) },
		"event":    func(p yamlx.Pair) { reusable.Event = d.name(p) },
	})
	d.require(item, "workflow")
	return reusable
}

func (d *decoder) workflow(p yamlx.Pair) string { return path.Base(d.formed(p, workflowForm)) }

func (d *decoder) inputs(section yamlx.Pair, into map[string]string) {
	for _, input := range d.byName(section) {
		into[input.Key] = input.Value.Str()
		if !slices.Contains(InputNames(), into[input.Key]) {
			d.unknown(input.Line, "input value", input.Value.String(), InputNames())
		}
	}
}

// byLabel reads a mapping whose keys are labels. It keeps them in lower case, as GitHub ignores their case.
func byLabel[T any](d *decoder, section yamlx.Pair, read func(yamlx.Pair) T) map[string]T {
	values := map[string]T{}
	for _, label := range d.byName(section) {
		values[strings.ToLower(label.Key)] = read(label)
	}
	return values
}

func (d *decoder) mode(label yamlx.Pair) (mode Mode) {
	d.section(label, fields{
		"trim":      func(p yamlx.Pair) { mode.Trim = d.flag(p) },
		"canary":    func(p yamlx.Pair) { mode.Canary = d.flag(p) },
		"fail-fast": func(p yamlx.Pair) { mode.FailFast = d.flag(p) },
	})
	return mode
}

func (d *decoder) modifier(p yamlx.Pair) Modifier {
	return choice(d, p, AllEvals, EvalsOnly, AgentXFast)
}
