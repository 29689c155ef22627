// Package reconcile works on one pull request at a time: it reads the facts, lets the core decide, and changes on GitHub only what differs.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/metrics"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// task is one reconcile of one pull request. It holds the clients and the stored state; each step returns what it reads.
type task struct {
	*Reconciler
	stored *store.Pull
	gh     *github.Repo
	log    *slog.Logger
	access map[string]pull.Access // by login, so that each is asked about once
}

// postponed ends a reconcile that is neither done nor failed.
type postponed struct {
	why  string
	wait time.Duration
}

func (p *postponed) Error() string { return p.why }

var errInterrupted = &postponed{"a cancel comes first", time.Millisecond}

// reconcile returns how soon the next reconcile is due if no event comes.
func (t *task) reconcile(ctx context.Context) (again time.Duration, err error) {
	if t.pollFindsNothing(ctx) {
		return sweep.RunPoll, nil
	}
	pr, err := t.stopUnwanted(ctx)
	if err != nil {
		return 0, err
	}
	if t.stored.OnlyStop {
		return 0, errInterrupted
	}
	in := t.load(ctx, pr)
	if staleRead, is := errors.AsType[*postponed](in.pull.err); is {
		return 0, staleRead
	}
	if t.stored.Interrupted() {
		return 0, errInterrupted
	}
	request := t.stored.State.Merge.Request
	next := decide(t.stored.Repo.ID, t.stored.State, in, t.DryRun)
	if err := t.commit(ctx, in, next); err != nil {
		return 0, err
	}
	limited, err := t.execute(ctx, in.ci, next.Actions, next.background)
	if err != nil {
		return 0, err
	}
	machinesErr := t.noteOtherPulls(ctx)
	facts := t.loadShown(ctx, in, next)
	t.noteSlowerCurves(facts)
	step, mergeErr := t.decideMerge(ctx, in, facts)
	want := desired.Build(t.stored.State, facts)
	before := t.stored.State.Status
	publishErr := t.publish(ctx, in, facts, want)
	baselineErr := t.keepBaselines(ctx, in.pull.value)
	readErr := cmp.Or(in.err(), facts.SweepErr, facts.SignOffErr)
	err = errors.Join(readErr, limited, machinesErr, mergeErr, publishErr, baselineErr, t.keepTimings(ctx, facts.Sweep))
	if err == nil {
		err = t.executeMerge(ctx, in, step) // last, because a ruleset requires the checks that publish has just posted
	}

	refreshIn := desired.Sooner(desired.Sooner(want.RefreshIn, step.RefreshIn), in.events.value.lookAgainIn)
	if pr := in.pull.value; pr.Open && in.policy.value.Checklist != "" {
		refreshIn = desired.Sooner(refreshIn, t.stored.State.Texts.LookAgainIn(in.texts(), pr.UpdatedAt, in.began))
	}
	if in.change.value.tipMayLag {
		refreshIn = desired.Sooner(refreshIn, merge.PushLag)
	}
	complete := err == nil
	finishErr := t.finish(ctx, in, facts.Sweep, before, refreshIn, complete)
	err = errors.Join(err, finishErr, t.wakeNext(ctx, request))
	return desired.Sooner(refreshIn, sweep.NextPoll(t.stored.State.Sweep, next.facts)), err
}

const (
	failuresBeforeReporting = store.FailuresThatCount
	// About an hour of retries.
	maxFailures    = 20
	longestBackoff = 5 * time.Minute
)

// Reconciler is safe for concurrent use on different pull requests.
type Reconciler struct {
	App       *github.App
	Buildkite *buildkite.Client
	Store     *store.Store
	Metrics   *metrics.Metrics
	Log       *slog.Logger
	Parsed    *review.Cache
	// DryRun is set when App leaves out its writes.
	DryRun bool
	// Now is the clock that sweeps are timed by.
	Now func() time.Time
	// DetailsURL returns the address of a pull request's page, or "".
	DetailsURL func(pull.Ref) string
}

// Handle reconciles a pull request once, and says when that is next due.
func (r *Reconciler) Handle(ctx context.Context, stored *store.Pull) store.Outcome {
	t := &task{
		Reconciler: r, stored: stored, gh: r.App.Repo(stored.Repo), access: map[string]pull.Access{},
		log: r.Log.With("pull", stored.String(), "delivery", stored.Delivery),
	}
	before := stored.State.Sweep.Sweeps
	again, err := t.reconcile(ctx)
	err = cmp.Or(t.wakeWaiting(ctx, before), err)
	if err != nil && stored.Interrupted() {
		err = errInterrupted
	}
	stopping := slices.ContainsFunc(stored.State.Sweep.Sweeps, sweep.Sweep.Stopping)
	if limit, limited := errors.AsType[*ratelimit.Error](err); limited {
		t.log.InfoContext(ctx, "waiting for the rate limit", "until", limit.Until)
		wait := max(time.Until(limit.Until), 0) + time.Millisecond
		if stopping {
			wait = min(wait, sweep.RunPoll) // a cancel has quota of its own
		}
		return store.Outcome{Again: wait, Postponed: true}
	}
	if later, ok := errors.AsType[*postponed](err); ok {
		t.log.DebugContext(ctx, "reconcile postponed", "reason", later.why)
		return store.Outcome{Again: later.wait, Postponed: true}
	}
	if err == nil {
		t.log.DebugContext(ctx, "reconcile done", "again", again)
		return store.Outcome{Again: again}
	}
	t.log.WarnContext(ctx, "reconcile failed", "failures", stored.Failures+1, "error", err)
	// A run must still be watched or cancelled, unless its repository is out of reach.
	outOfReach := !stored.Open && (github.Refused(err) || github.NotAdmitted(err))
	watching := slices.ContainsFunc(stored.State.Sweep.Sweeps, sweep.Sweep.Live) && !outOfReach
	if stored.Failures+1 >= maxFailures && !watching {
		return store.Outcome{Err: err}
	}
	wait := min(time.Second/2<<min(stored.Failures, 10), longestBackoff)
	if stopping {
		wait = min(wait, sweep.RunPoll)
	}
	return store.Outcome{Err: err, Again: wait}
}
