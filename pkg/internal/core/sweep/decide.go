package sweep

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// How long a run may take to be listed before a call counts as lost.
	listingDelay = 60 * time.Second
	// How long a run that may exist is looked for.
	searchTime = 15 * time.Minute
	// GitHub gives a run five minutes to end when it is cancelled.
	forceAfter = 6 * time.Minute
	// How long logs and job lists may lag behind the end of a run.
	resultLag = 3 * time.Minute
	// With their growing pauses, these last about two hours.
	maxSends = 14
	// A failure older than this is not rerun unasked.
	autoRerunWindow = 24 * time.Hour
)

// Decision is what Decide wants. State and Audit must be stored before any
// of the Actions is carried out.
type Decision struct {
	State   State
	Actions []ci.Action
	Audit   []pull.AuditEntry
	// Delegated holds the commands that were allowed, and are not about sweeps.
	Delegated []Delegated
	// Reads are the runs whose artifacts must be read.
	Reads []Read
}

type decider struct {
	Facts
	State
	actions   []ci.Action
	entries   []pull.AuditEntry
	delegated []Delegated
}

// Decide takes one step. It changes neither argument.
func Decide(state State, facts Facts) Decision {
	d := &decider{Facts: facts, State: state.Clone()}
	invocations := d.applyEvents()
	d.observeRuns()
	d.carryOver()
	d.supersedeUnwanted()
	d.reclaim()
	for _, given := range invocations {
		d.runCommands(given)
	}
	d.supersedeUnwanted() // a waiver may have cleared the way for another sweep

	coverage := d.assess()
	d.recordResults(coverage)
	d.stopRedundant(coverage)
	d.rerunInfrastructureFailure(coverage)
	if !d.ReadFailed { // or a run that answers the label may be among what was not read
		d.start(coverage)
	}
	for i := range d.Sweeps {
		d.Sweeps[i].Author = cmp.Or(d.Sweeps[i].Author, d.Pull.Author)
		d.advance(&d.Sweeps[i])
	}
	// A run gives its GPUs back before another asks for them.
	slices.SortStableFunc(d.actions, func(a, b ci.Action) int { return int(a.Kind - b.Kind) })
	return Decision{d.State, d.actions, d.entries, d.delegated, d.reads()}
}

func (d *decider) audit(action, actor, reason string, sweep *Sweep) {
	record := pull.AuditEntry{At: d.Now, Action: action, Actor: actor, Reason: reason, Commit: d.Pull.Head}
	if sweep != nil {
		record.Sweep = sweep.CorrelationID
		if action != "keep" {
			record.Commit = sweep.Head
		}
	}
	d.entries = append(d.entries, record)
}

func (d *decider) nothingToRun() bool {
	planIsKnown := d.Review != nil && !d.Review.Partial && !d.hasErrors()
	return planIsKnown && len(d.pointsOf(Request{})) == 0
}

// AsDryRun turns a decision into that of a dry run, which has no actions and
// leaves no intent for a later real run to carry out. newID is Facts.CorrelationID.
func (d Decision) AsDryRun(newID string) Decision {
	state := d.State.Clone()
	state.Replies, state.Retry = nil, Retry{}
	for i := range state.Sweeps {
		sweep := &state.Sweeps[i]
		if sweep.CorrelationID == newID {
			// Whatever runs the sweeps during the trial has answered this label.
			label := state.Labels[sweep.Label]
			label.InvalidReason, label.Head = Dormant, sweep.Head
			state.Labels[sweep.Label] = label
		} else if sweep.External {
			if sweep.Rerun != nil {
				sweep.AutoReruns = math.MaxInt32
			}
			sweep.Stop, sweep.Rerun = nil, nil
		}
	}
	state.Sweeps = slices.DeleteFunc(state.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == newID })
	records := slices.Clone(d.Audit)
	for i, record := range records {
		if record.Action != "waive" && record.Action != "keep" {
			records[i].Reason += " (dry run: not carried out)"
		}
	}
	return Decision{State: state, Audit: records, Reads: d.Reads}
}
