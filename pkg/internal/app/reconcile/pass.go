package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// pass is one look at a pull request.
type pass struct {
	*Reconciler
	stored *store.Pull
	gh     *github.Repo
	log    *slog.Logger
	access map[string]pull.Access
	again  time.Duration

	pr       pull.PullRequest
	login    string // the App's
	comments []pull.Comment
	inline   []pull.Comment
	reviews  []pull.Comment
	checks   []github.PostedCheck

	// trusted is the default branch's tip, which settings and workflows come from.
	trusted  *repo.Commit
	settings config.Settings
	// mistakes are the settings'. The defaults then stand in for them.
	mistakes config.Mistakes
	// checklist is the template's path, or "" where sign-offs are not verified.
	checklist  string
	targetTip  string
	comparison *github.Comparison
	input      review.Input
	report     *review.Report
	// shown holds the checks that the head is to show, by name.
	shown map[string]github.Check
	// reviewPosted is set once the head's review check is known to be right.
	reviewPosted bool
}

// errMoved ends a pass whose facts are stale, so that another can begin.
var errMoved = errors.New("the pull request changed during the pass")

func (p *pass) run(ctx context.Context) (err error) {
	if p.pr, err = p.gh.Pull(ctx, p.stored.Number); err != nil {
		return err
	}
	if p.readLags() {
		return errMoved
	}
	p.stored.Head, p.stored.Open = p.pr.Head, p.pr.Open
	if err := p.gather(ctx); err != nil {
		return err
	}
	// A fault on the side of Actions must not hold the review back.
	view, sweepErr := p.stepSweep(ctx)
	if errors.Is(sweepErr, errMoved) {
		return sweepErr
	}
	if err = errors.Join(sweepErr, p.publish(ctx, view, sweepErr)); err == nil {
		p.stored.Snapshot = p.Snapshot(p.pr)
	}
	return errors.Join(err, p.Store.Save(ctx, p.stored))
}

// readLags reports whether the API has yet to show what a delivery has just told.
func (p *pass) readLags() bool {
	const patience = 3 * time.Second
	return time.Since(p.stored.WaitingSince) < patience && slices.ContainsFunc(p.stored.Events, func(event pull.Event) bool {
		unseen := event.Kind == pull.Labeled && !p.pr.HasLabel(event.Label) || event.Kind == pull.Pushed && event.Head != p.pr.Head
		return unseen && event.At.After(p.pr.UpdatedAt)
	})
}

// gather reads the change, and what is already posted about it.
func (p *pass) gather(ctx context.Context) error {
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() error { return p.readChange(ctx) })
	reads.Go(func() error {
		identity, err := p.App.Identity(ctx)
		p.login = identity.Login()
		return err
	})
	reads.Go(func() (err error) {
		p.comments, err = p.gh.Comments(ctx, p.pr.Number)
		return err
	})
	reads.Go(func() (err error) {
		p.checks, err = p.gh.Checks(ctx, p.pr.Head)
		return err
	})
	if p.pr.Open {
		reads.Go(func() (err error) {
			p.inline, err = p.gh.InlineComments(ctx, p.pr.Number)
			return err
		})
	}
	return reads.Wait()
}

func (p *pass) served() bool {
	return p.pr.BaseRef == p.pr.DefaultBranch || slices.Contains(p.settings.Branches, p.pr.BaseRef)
}

func (p *pass) readChange(ctx context.Context) error {
	tip, err := p.gh.BranchTip(ctx, p.pr.DefaultBranch)
	if err != nil {
		return err
	}
	if p.trusted, err = p.gh.Commit(ctx, tip); err != nil {
		return err
	}
	p.settings, err = config.Load(ctx, p.trusted, review.RuleIDs())
	if err != nil && !errors.As(err, &p.mistakes) {
		return err
	}
	if p.mistakes == nil {
		p.checklist = p.settings.Paths.Locate(p.trusted).Checklist
	}
	reads := pool.New().WithErrors().WithFirstError()
	if p.checklist != "" && p.pr.Open {
		reads.Go(func() (err error) {
			p.reviews, err = p.gh.Reviews(ctx, p.pr.Number)
			return err
		})
	}
	if p.pr.Open && p.served() {
		reads.Go(func() error { return p.review(ctx) })
	}
	return reads.Wait()
}

func (p *pass) review(ctx context.Context) (err error) {
	if p.targetTip = p.trusted.SHA; p.pr.BaseRef != p.pr.DefaultBranch {
		if p.targetTip, err = p.gh.BranchTip(ctx, p.pr.BaseRef); err != nil {
			return err
		}
	}
	in := &p.input
	*in = review.Input{Settings: p.settings, PR: p.pr.Number, Cache: p.parsed, RepoURL: p.pr.RepoURL, Today: p.Now()}
	if p.settings.Recipes != "" {
		in.Recipes = func(ctx context.Context) (*repo.Commit, error) { return p.gh.Public(p.settings.Recipes).Latest(ctx) }
	}
	if in.Base, in.Head, p.comparison, err = p.readEnds(ctx, p.pr.Head); err != nil {
		return err
	}
	if p.mistakes == nil || review.EditsSettings(in.Base, in.Head) {
		p.report, err = review.Run(ctx, *in)
	}
	return err
}

// readEnds takes the base from a comparison, as the pull request's own base.sha may lag.
func (p *pass) readEnds(ctx context.Context, sha string) (base, head *repo.Commit, comparison *github.Comparison, err error) {
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() (err error) {
		head, err = p.gh.Commit(ctx, sha)
		return err
	})
	reads.Go(func() (err error) {
		if comparison, err = p.gh.Compare(ctx, p.targetTip, sha); err == nil {
			base, err = p.gh.Commit(ctx, comparison.MergeBase)
		}
		return err
	})
	err = reads.Wait()
	return base, head, comparison, err
}

// lookAgainWithin asks for another pass, should no event come. 0 asks for none.
func (p *pass) lookAgainWithin(wait time.Duration) {
	if p.again == 0 || wait != 0 && wait < p.again {
		p.again = wait
	}
}

// accessOf asks once a pass for each person.
func (p *pass) accessOf(ctx context.Context, login string) (pull.Access, error) {
	access, known := p.access[login]
	if known || login == "" {
		return access, nil
	}
	access, err := p.gh.Access(ctx, login)
	if err == nil {
		p.access[login] = access
	}
	return access, err
}

func (p *pass) ci() CI {
	return actions.CI{Repo: p.gh, Settings: p.settings.Sweep, Trusted: p.trusted, DefaultBranch: p.pr.DefaultBranch}
}
