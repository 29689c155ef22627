package server

import (
	"context"
	"errors"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// DefaultCatchUpInterval is the time between two rounds of catching up.
const DefaultCatchUpInterval = 3 * time.Minute

const (
	eagerRounds  = 3
	roundTimeout = 10 * time.Minute
)

// catchUpLoop catches up at once, and then in turn with the other replicas.
func (s *Server) catchUpLoop(ctx context.Context) {
	interval := s.config.CatchUpInterval
	starting, failures := true, 0
	for {
		err := s.catchUp(ctx, starting, starting && failures < eagerRounds)
		s.catchUpFails.Store(err != nil)
		s.started()
		wait := interval
		if err == nil {
			starting, failures = false, 0
		} else if ctx.Err() == nil {
			s.config.Log.WarnContext(ctx, "catching up failed", "error", err)
			s.metrics.CatchUpFailed()
			wait = min(time.Second<<min(failures, 10), interval)
			failures++
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// catchUp skips the round if another replica has just done one, unless this replica is starting. eager resends deliveries without backoff.
func (s *Server) catchUp(ctx context.Context, starting, eager bool) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	now := s.config.Now()
	last, err := s.store.Mark(ctx, store.CaughtUp, time.Time{})
	if err != nil {
		return err
	}
	doneLately := now.Sub(last).Abs() < s.config.CatchUpInterval*9/10
	if doneLately && !starting {
		return nil
	}
	// Deliveries come first, as only they tell which commit a label approved.
	if err := errors.Join(s.resendFailed(ctx, now, eager), s.wakeChanged(ctx), s.store.Prune(ctx, now)); err != nil {
		return err
	}
	return s.store.SetMark(ctx, store.CaughtUp, now)
}

// wakeChanged checks every repository, even if some fail.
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
			installed = append(installed, repo.ID)
			if s.config.Allowed.Has(repo) {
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
		last, known := survey.Pulls[pr.Number]
		changed := known && s.reconciler.MayHaveMissed(pr, last)
		// A pull request that was idle before the App was installed is left alone until someone touches it.
		isNew := !known && pr.UpdatedAt.After(survey.KnownSince.Add(-pull.InstallGrace))
		if changed || isNew {
			wake(pr.Number)
		}
		delete(survey.Pulls, pr.Number)
	}
	for closed := range survey.Pulls {
		wake(closed)
	}
	return errors.Join(err, s.background.WakeOnNewPolicy(ctx, repo, false))
}
