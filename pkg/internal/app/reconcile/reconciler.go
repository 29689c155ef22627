package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/dashboard"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/metrics"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

const (
	parsedCacheBytes        = 48 << 20
	failuresBeforeReporting = store.FailuresThatCount
	// About an hour of retries.
	maxFailures    = 20
	longestBackoff = 5 * time.Minute
)

// Config holds what a reconciler works with.
type Config struct {
	App       *github.App
	Buildkite *buildkite.Client
	Store     *store.Store
	Metrics   *metrics.Metrics
	Log       *slog.Logger
	// Dashboard fills the gaps in the baselines. It may be nil.
	Dashboard *dashboard.Client
	// DryRun is set when App leaves out its writes.
	DryRun bool
	// Now is the clock that sweeps are timed by.
	Now func() time.Time
	// DetailsURL returns the address of a pull request's page, or "".
	DetailsURL func(pull.Ref) string
}

// Reconciler is safe for concurrent use on different pull requests.
type Reconciler struct {
	Config
	parsed *review.Cache
}

// New returns a reconciler.
func New(config Config) *Reconciler {
	return &Reconciler{Config: config, parsed: review.NewCache(parsedCacheBytes)}
}

// Handle reconciles a pull request once, and says when that is next due.
func (r *Reconciler) Handle(ctx context.Context, stored *store.Pull) store.Outcome {
	t := &task{
		Reconciler: r, stored: stored, gh: r.App.Repo(stored.Repo), access: map[string]pull.Access{},
		log: r.Log.With("pull", stored.String(), "delivery", stored.Delivery),
	}
	again, err := t.reconcile(ctx)
	if err != nil && stored.Interrupted() {
		err = errInterrupted
	}
	stopping := slices.ContainsFunc(stored.State.Sweep.Sweeps, sweep.Sweep.Stopping)
	if until, limited := rateLimit(err); limited {
		t.log.InfoContext(ctx, "waiting for the rate limit", "until", until)
		wait := max(time.Until(until), 0) + time.Millisecond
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

// wake queues a reconcile of a pull request.
func (r *Reconciler) wake(ctx context.Context, repo pull.Repo, number int) error {
	return r.Store.Accept(ctx, store.Delivery{Repo: repo, Number: number, Internal: true})
}
