package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/github"
	"github.com/sweepgate/sweepgate/pkg/internal/group"
	"github.com/sweepgate/sweepgate/pkg/internal/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/store"
	"github.com/sweepgate/sweepgate/webhook"
)

// DefaultCatchUpInterval is the time between two rounds of catching up.
const DefaultCatchUpInterval = 3 * time.Minute

const (
	// GitHub keeps deliveries for three days, Enterprise Server for seven.
	resendWindow = 7 * 24 * time.Hour
	// A delivery may be listed a while after its time.
	listingSlack = 5 * time.Minute
	// So that a long outage's deliveries do not keep the pull requests waiting.
	resendTime  = time.Minute
	eagerRounds = 3
	roundTime   = 10 * time.Minute
)

// keepUp catches up at once, and then in turn with the other replicas.
func (s *Server) keepUp(ctx context.Context) {
	interval := s.config.CatchUpInterval
	starting, wait := true, time.Duration(0)
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		err := s.catchUp(ctx, starting, starting && failures < eagerRounds)
		s.started()
		if wait = interval; err == nil {
			starting, failures = false, 0
		} else if ctx.Err() == nil {
			s.config.Log.WarnContext(ctx, "catching up failed", "error", err)
			s.metrics.CatchUpFailed()
			wait, failures = min(time.Second<<min(failures, 10), interval), failures+1
		}
	}
}

// catchUp leaves a round to another replica unless starting. eager resends without a pause.
func (s *Server) catchUp(ctx context.Context, starting, eager bool) error {
	ctx, cancel := context.WithTimeout(ctx, roundTime)
	defer cancel()
	now := s.config.Now()
	last, err := s.store.Mark(ctx, store.CaughtUp, time.Time{})
	if err != nil || !starting && now.Sub(last).Abs() < s.config.CatchUpInterval*9/10 {
		return err
	}
	// Deliveries come first, as only they tell which commit a label approved.
	if err := errors.Join(s.resendFailed(ctx, now, eager), s.wakeChanged(ctx), s.store.Prune(ctx, now)); err != nil {
		return err
	}
	return s.store.SetMark(ctx, store.CaughtUp, now)
}

// resendFailed has GitHub resend, oldest first, the deliveries that never arrived.
func (s *Server) resendFailed(ctx context.Context, now time.Time, eager bool) error {
	delivered, err := s.store.Mark(ctx, store.Delivered, now.Add(-pull.InstallGrace))
	if err != nil {
		return err
	}
	if s.bot.DryRun {
		return s.store.SetMark(ctx, store.Delivered, now) // nor will a real run ask for them later
	}
	attempts, err := s.app.Attempts(ctx, delivered)
	if err != nil {
		return err
	}
	slices.Reverse(attempts)
	var resent github.Attempt
	delivered, deadline := later(delivered, now.Add(-listingSlack)), time.Now().Add(resendTime)
	for _, tries := range group.By(attempts, func(attempt github.Attempt) string { return attempt.GUID }) {
		first, last := tries[0], tries[len(tries)-1]
		if slices.ContainsFunc(tries, isFinal) || !webhook.Uses(first.Event, first.Action) || now.Sub(first.At) > resendWindow {
			continue
		}
		if first.At.Before(delivered) {
			delivered = first.At
		}
		// What keeps failing is tried half as often each time.
		if due := eager || now.Sub(last.At) >= last.At.Sub(first.At); due && time.Now().Before(deadline) {
			if failure := s.app.Resend(ctx, last.ID); failure == nil {
				resent = last
				s.config.Log.InfoContext(ctx, "asked for a delivery again", "delivery", last.GUID, "event", last.Event)
			} else if !github.Refused(failure) {
				err = failure
			}
		}
	}
	if resent.GUID != "" {
		s.awaitResent(ctx, resent, now)
	}
	return errors.Join(err, s.store.SetMark(ctx, store.Delivered, delivered))
}

// awaitResent gives the last one a few seconds, as GitHub only promises to send it.
func (s *Server) awaitResent(ctx context.Context, resent github.Attempt, since time.Time) {
	for range 5 {
		attempts, err := s.app.Attempts(ctx, since.Add(-time.Minute))
		if err != nil || slices.ContainsFunc(attempts, func(attempt github.Attempt) bool { return attempt.GUID == resent.GUID && attempt.ID > resent.ID }) {
			return
		}
		time.Sleep(time.Second)
	}
}

// isFinal reports whether a delivery arrived, or would be refused again.
func isFinal(attempt github.Attempt) bool {
	return attempt.Status/100 == 2 || attempt.Status == http.StatusBadRequest
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// wakeChanged looks at each repository whatever becomes of the others.
func (s *Server) wakeChanged(ctx context.Context) error {
	installations, listErr := s.app.Installations(ctx)
	var err error
	var installed []int64
	for _, installation := range installations {
		if !installation.SuspendedAt.IsZero() {
			continue
		}
		repos, reposErr := s.app.Repos(ctx, installation.ID)
		listErr = errors.Join(listErr, reposErr)
		for _, repo := range repos {
			if installed = append(installed, repo.ID); s.config.Allowed.Has(repo) {
				err = errors.Join(err, s.wakeChangedIn(ctx, repo))
			}
		}
	}
	if listErr != nil {
		return errors.Join(listErr, err)
	}
	return errors.Join(err, s.store.CloseOutside(ctx, installed))
}

func (s *Server) wakeChangedIn(ctx context.Context, repo pull.Repo) error {
	survey, err := s.store.Survey(ctx, repo)
	if err != nil {
		return err
	}
	open, err := s.app.Repo(repo).OpenPulls(ctx)
	if err != nil {
		return err
	}
	wake := func(number int) {
		err = errors.Join(err, s.store.Accept(ctx, store.Delivery{Repo: repo, Number: number}))
	}
	for _, pr := range open {
		// What lay idle before sweepgate came is left alone until someone touches it.
		stored, known := survey.Snapshots[pr.Number]
		if known && stored != s.bot.Snapshot(pr) || !known && pr.UpdatedAt.After(survey.KnownSince.Add(-pull.InstallGrace)) {
			wake(pr.Number)
		}
		delete(survey.Snapshots, pr.Number)
	}
	for closed := range survey.Snapshots {
		wake(closed)
	}
	return err
}
