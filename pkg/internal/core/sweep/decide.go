package sweep

import (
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
	d.noteCoverage()
	d.judgeResults()
	d.supersedeUnwanted()
	d.reclaim()
	for _, given := range invocations {
		d.runCommands(given)
	}
	// A waiver may have let results pass, or cleared the way for a replacement.
	d.judgeResults()
	d.supersedeUnwanted()
	d.stopRedundant()
	if !d.ReadFailed { // or a run that answers the label may be among what was not read
		d.start()
	}
	d.rerunInfrastructureFailure()
	d.replaceInsteadOfRerun()
	for i := range d.Sweeps {
		d.advance(&d.Sweeps[i])
	}
	// A run gives its GPUs back before another asks for them.
	slices.SortStableFunc(d.actions, func(a, b ci.Action) int { return int(a.Kind - b.Kind) })
	return Decision{d.State, d.actions, d.entries, d.delegated}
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

func (d *decider) start() {
	request, block := d.request()
	if block.Reason == "" && !slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return d.answers(&sweep, request) }) {
		d.add(request, "the label "+request.Label)
	}
}

// answers reports whether a sweep makes a new one for the request needless.
func (d *decider) answers(sweep *Sweep, request Request) bool {
	switch {
	case !d.covers(sweep):
		return false
	case sweep.External:
		benchmarking := sweep.wanted() && sweep.Attempt().Jobs > 0
		return sweep.LabelsKnown && sweep.sameWork(request) && (sweep.mayBeGreen() || benchmarking)
	}
	return !sweep.Superseded
}

func (d *decider) add(request Request, reason string) {
	// Commands can start and cancel a sweep within one decision. That one was never sent.
	d.Sweeps = slices.DeleteFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == d.CorrelationID })
	d.Sweeps = append(d.Sweeps, Sweep{
		CorrelationID: d.CorrelationID, Request: request, Workflow: d.CI.Pipeline, RunNameHasID: d.CI.RunNameHasID,
		Head: d.Pull.Head, Covers: d.Pull.Head, MergeBase: d.Review.MergeBase, Key: d.Review.Key,
		CreatedAt: d.Now, AskedAt: later(d.Labels[request.Label].At, d.Heads.Latest().Since), LabelsKnown: true,
		Planned: d.Review.size(request).Jobs, PlannedKinds: d.Review.size(request).Kinds, Loads: d.Review.loads(request),
	})
	d.audit("dispatch", request.Actor, reason, &d.Sweeps[len(d.Sweeps)-1])
}

func (d *decider) nothingToRun() bool {
	planIsKnown := d.Review != nil && !d.Review.Partial && !d.hasErrors()
	return planIsKnown && d.Review.Whole.Jobs == 0 && !d.Review.HasEvals
}
