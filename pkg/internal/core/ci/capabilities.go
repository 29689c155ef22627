package ci

import (
	"cmp"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Option is a way in which labels ask a sweep to run. A modifier is one too.
type Option string

// The options that a sweep label can turn on.
const (
	WithTrim     Option = "trim-conc"
	WithFailFast Option = "fail-fast"
	WithCanary   Option = "canary"
)

// AllOptions lists every option, in the order that people see them.
func AllOptions() []Option {
	return []Option{WithTrim, WithFailFast, WithCanary, Option(config.AllEvals), Option(config.EvalsOnly), Option(config.AgentXFast)}
}

// Capabilities say what a repository's CI system can do for a sweep.
type Capabilities struct {
	// Pipeline is the one that sweeps are dispatched to.
	Pipeline string
	// Definition is the repository's file that the rest was read from, or "".
	Definition string
	// Followed names the pipelines whose runs can be external sweeps.
	Followed []string
	// Problem says why no sweep can be dispatched, or is "".
	Problem string
	// Unsupported holds the options that cannot be passed on. If ignoring an option would waste GPU time, its value says why the sweep must not start.
	Unsupported map[Option]string
	// RunNameHasID is set when a run can be found by its correlation id.
	RunNameHasID bool
	// TakesPlan is set for a workflow that runs just the jobs that it is sent, and collects their rows.
	TakesPlan bool
	// TakesWorkloads is set for a pipeline that runs just the workloads that it is sent. Its runs are never rerun.
	TakesWorkloads bool
	// NeedsPolling is set if a run that has ended can start again without a delivery.
	NeedsPolling bool
	Terms        Terms
	// DefinitionFolder holds the files that say what a run does. An external run
	// uses the pull request's own.
	DefinitionFolder string
}

// Terms are the system's own words, for use in messages.
type Terms struct {
	// System is the service's name, Pipeline its word for a pipeline, and RunList the place where people see the runs.
	System, Pipeline, RunList string
}

// ProblemWith says why a sweep with these options cannot be dispatched, or is "".
func (c Capabilities) ProblemWith(options []Option) string {
	problem := c.Problem
	for _, option := range options {
		problem = cmp.Or(problem, c.Unsupported[option])
	}
	return problem
}

// Lacks returns the given options that cannot be passed on.
func (c Capabilities) Lacks(options []Option) []string {
	var names []string
	for _, option := range options {
		if _, unsupported := c.Unsupported[option]; unsupported {
			names = append(names, string(option))
		}
	}
	return names
}
