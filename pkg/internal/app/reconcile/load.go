package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// LoadTimeout limits the reads, so that time is left to report a failure.
const LoadTimeout = 35 * time.Second

// read is a value, or why it could not be had.
type read[T any] struct {
	value T
	err   error
}

func readOf[T any](value T, err error) read[T] { return read[T]{value, err} }

// inputs are what load read. A read that depends on a failed read has the same error.
type inputs struct {
	// began is the time before all reads, and now the time before the runs were read.
	began, now time.Time
	pull       read[pull.PullRequest]
	policy     read[policy.Policy]
	// change is zero for a pull request that is closed or not served.
	change read[change]
	// login is the App's.
	login                     read[string]
	comments, inline, reviews read[[]pull.Comment]
	checks                    read[pull.PostedChecks]

	ci           systems
	capabilities read[ci.Capabilities]
	events       read[events]
	runs         read[runs]
	results      read[judging]
	durations    read[evidence.Durations]
	usage        read[sweep.Usage]
	// access is that of the people on whose word GPU time may be spent.
	access read[map[string]pull.Access]
}

// err returns the first failure.
func (in inputs) err() error {
	return cmp.Or(in.pull.err, in.policy.err, in.change.err, in.login.err, in.textsErr(), in.checks.err,
		in.capabilities.err, in.events.err, in.access.err, in.runs.err, in.results.err, in.durations.err, in.usage.err)
}

// texts are all that people wrote on the pull request.
func (in inputs) texts() []pull.Comment {
	return slices.Concat(in.comments.value, in.reviews.value, in.inline.value)
}

func (in inputs) textsErr() error { return cmp.Or(in.comments.err, in.reviews.err, in.inline.err) }

// load reads everything that the decision needs. Each read may fail by itself. known is the pull request, if it has just been read.
func (t *task) load(ctx context.Context, known *pull.PullRequest) (in inputs) {
	in.began = t.Now()
	ctx, release := t.stored.Interruptible(ctx)
	defer release()
	if t.mayDispatch() {
		ctx = github.WithPriority(ctx, github.Dispatching)
	}
	ctx, cancel := context.WithTimeout(ctx, LoadTimeout)
	defer cancel()
	if known != nil {
		in.pull.value = *known
	} else {
		in.pull = readOf(t.loadPull(ctx))
	}
	if in.pull.err != nil {
		in.policy.err, in.change.err, in.comments.err, in.checks.err = in.pull.err, in.pull.err, in.pull.err, in.pull.err
		return in
	}
	pr := in.pull.value
	var reads conc.WaitGroup
	reads.Go(func() { in.login = readOf(t.loadLogin(ctx)) })
	reads.Go(func() { in.comments = readOf(t.gh.Comments(ctx, pr.Number)) })
	reads.Go(func() { in.checks = readOf(t.gh.Checks(ctx, pr.Head)) })
	if pr.Open {
		reads.Go(func() { in.inline = readOf(t.gh.InlineComments(ctx, pr.Number)) })
	}
	in.policy = readOf(t.gh.Policy(ctx, pr.DefaultBranch))
	rules := in.policy.value
	in.change.err = in.policy.err
	if in.policy.err == nil && pr.Open {
		if rules.Checklist != "" {
			reads.Go(func() { in.reviews = readOf(t.gh.Reviews(ctx, pr.Number)) })
		}
		if rules.Serves(pr) {
			in.change = readOf(t.loadChange(ctx, pr, rules))
		}
	}
	reads.Wait()
	if in.policy.err != nil {
		return in
	}
	in.ci = t.systemsOf(t.stored.Repo, rules, pr)
	in.capabilities = readOf(in.ci.running(rules.Settings.Sweep.Pipeline()).Capabilities(ctx))
	in.events.err = in.err() // events are recovered from all of the above
	if in.events.err == nil {
		in.events = readOf(t.loadEvents(ctx, in))
	}
	if in.events.err == nil {
		in.access = readOf(t.loadSweepAccess(ctx, in))
	}
	in.now = t.Now()
	in.runs = readOf(t.loadRuns(ctx, in))
	in.results = readOf(t.loadResults(ctx, in))
	in.usage = readOf(t.loadUsage(ctx, in))
	mayHaveSweep := len(t.stored.State.Sweep.Sweeps) > 0 || slices.ContainsFunc(pr.Labels, rules.Settings.Sweep.Starts)
	if reviewed := in.change.value.sweepReview; reviewed != nil && mayHaveSweep {
		in.durations = readOf(t.Store.Durations(ctx, t.stored.Repo.ID, reviewed.Plan.Configs()))
	}
	return in
}

// mayDispatch reports whether this reconcile's reads may be those that a dispatch needs.
func (t *task) mayDispatch() bool {
	unsent := slices.ContainsFunc(t.stored.State.Sweep.Sweeps, func(one sweep.Sweep) bool {
		return one.Phase() == sweep.Pending || one.Phase() == sweep.Searching
	})
	return unsent || slices.ContainsFunc(t.stored.Events, func(event pull.Event) bool { return event.Kind == pull.Labeled })
}

func (t *task) loadSweepAccess(ctx context.Context, in inputs) (_ map[string]pull.Access, err error) {
	access := map[string]pull.Access{}
	for _, login := range sweep.Authorizers(t.stored.State.Sweep, sweepFacts(t.stored.State, in)) {
		if access[login], err = t.accessOf(ctx, login); err != nil {
			return nil, err
		}
	}
	return access, nil
}

// loadPull refuses a stale read, in which a new label or head would be missing.
func (t *task) loadPull(ctx context.Context) (pull.PullRequest, error) {
	pr, err := t.gh.Pull(ctx, t.stored.Number)
	if err != nil {
		return pr, err
	}
	openThoughMerged := pr.Open && t.stored.State.Merge.Merged.Commit != ""
	stale := openThoughMerged || t.stored.State.Seen.IsStale(pr, t.stored.Events, t.Now())
	if !stale {
		return pr, nil
	}
	wait := time.Second
	if !t.stored.WaitingSince.IsZero() {
		wait = min(max(time.Since(t.stored.WaitingSince)/4, 200*time.Millisecond), sweep.RunPoll)
	}
	return pull.PullRequest{}, &postponed{"GitHub returned an outdated version of the pull request", wait}
}

func (t *task) loadLogin(ctx context.Context) (string, error) {
	slug, err := t.App.Slug(ctx)
	return slug + "[bot]", err
}

func (t *task) accessOf(ctx context.Context, login string) (pull.Access, error) {
	access, known := t.access[login]
	if known || login == "" {
		return access, nil
	}
	access, err := t.gh.Access(ctx, login)
	if err == nil {
		t.access[login] = access
	}
	return access, err
}
