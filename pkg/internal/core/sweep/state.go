// Package sweep decides what happens to a pull request's sweeps. Decide is a
// pure function: it has no client, database or clock.
package sweep

import (
	"maps"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// State is all that is remembered about a pull request's sweeps.
type State struct {
	Labels   map[string]LabelState `json:"labels,omitempty"` // by the name in lower case
	BaseRef  string                `json:"target,omitempty"`
	Heads    pull.Heads            `json:"heads,omitempty"`
	Waivers  waiver.List           `json:"waivers,omitempty"`
	ClosedAt time.Time             `json:"closed_at,omitzero"`
	// ReopenedAt is when a writer reopened the pull request, unless someone else has since.
	ReopenedAt time.Time `json:"reopened_at,omitzero"`
	// CommandedAt is when the newest rerun or cancel that was obeyed was asked for.
	CommandedAt time.Time `json:"ordered_at,omitzero"`
	// Retry is a writer's wish to try again what did not pass. The next run uses it up.
	Retry Retry `json:"retry,omitzero"`
	// Replies are owed to commands, and leave the list once they are posted.
	Replies []Reply `json:"replies,omitempty"`
	// Answered holds the comments whose commands were carried out.
	Answered []int64 `json:"answered,omitempty"`
	// Rechecks counts the requests for a fresh review check.
	Rechecks int     `json:"rechecks,omitempty"`
	Sweeps   []Sweep `json:"-"` // oldest first; stored apart, as they outlive the rest
}

// LabelState is the last thing known to be done with a label.
type LabelState struct {
	On     bool      `json:"on"`
	At     time.Time `json:"at"`
	Actor  string    `json:"actor"`
	Writer bool      `json:"writer"`
	Head   string    `json:"head,omitempty"`
	// InForce tells whether a modifier counts. Only a writer's event changes it.
	InForce   bool `json:"in_force,omitempty"`
	Recovered bool `json:"recovered,omitempty"`
	// InvalidReason says why a sweep label no longer approves anything.
	InvalidReason BlockReason `json:"void,omitempty"`
}

// Request is the sweep that a pull request's labels ask for.
type Request struct {
	Label     string            `json:"label"`
	Actor     string            `json:"actor"`
	Mode      config.Mode       `json:"mode"`
	Modifiers []config.Modifier `json:"modifiers"` // sorted
}

// Has reports whether a modifier is on.
func (r Request) Has(modifier config.Modifier) bool { return slices.Contains(r.Modifiers, modifier) }

// CutDown reports whether a modifier leaves out part of the benchmark.
func (r Request) CutDown() bool { return r.Has(config.EvalsOnly) || r.Has(config.AgentXFast) }

// Narrow reports whether the request leaves points out of the plan.
func (r Request) Narrow() bool { return r.Mode.Trim || r.Has(config.EvalsOnly) }

// Selection returns the options that choose the request's points.
func (r Request) Selection() plan.Options {
	return plan.Options{Trim: r.Mode.Trim, EvalsOnly: r.Has(config.EvalsOnly), AllEvals: r.Has(config.AllEvals), FastAgentic: r.Has(config.AgentXFast)}
}

// options returns those that the request turns on.
func (r Request) options() []ci.Option {
	byMode := map[ci.Option]bool{ci.WithTrim: r.Mode.Trim, ci.WithFailFast: r.Mode.FailFast, ci.WithCanary: r.Mode.Canary}
	return group.Filter(ci.AllOptions(), func(option ci.Option) bool { return byMode[option] || r.Has(config.Modifier(option)) })
}

// sameWork reports whether both run the same jobs, in whatever order.
func (r Request) sameWork(other Request) bool {
	return r.Mode.Trim == other.Mode.Trim && slices.Equal(r.Modifiers, other.Modifiers)
}

// Clone returns a state that shares nothing changeable with s.
func (s State) Clone() State {
	s.Labels = maps.Collect(maps.All(s.Labels))
	s.Waivers, s.Replies, s.Answered = slices.Clone(s.Waivers), slices.Clone(s.Replies), slices.Clone(s.Answered)
	s.Sweeps = slices.Clone(s.Sweeps)
	for i := range s.Sweeps {
		sweep := &s.Sweeps[i]
		sweep.Attempts, sweep.DuplicateRunIDs = slices.Clone(sweep.Attempts), slices.Clone(sweep.DuplicateRunIDs)
		sweep.NamedRunIDs = slices.Clone(sweep.NamedRunIDs)
		if sweep.Stop != nil {
			sweep.Stop = new(*sweep.Stop)
		}
		if sweep.Rerun != nil {
			sweep.Rerun = new(*sweep.Rerun)
		}
	}
	return s
}
