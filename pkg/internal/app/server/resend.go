package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/webhook"
)

const (
	// GitHub keeps deliveries for three days, Enterprise Server for seven.
	resendWindow = 7 * 24 * time.Hour
	// A delivery may be listed a while after its time.
	listingSlack = 5 * time.Minute
	// Limits the resending, so that a long outage does not delay the rest of catching up.
	resendTime = time.Minute
)

// resendFailed has GitHub resend, oldest first, the deliveries that never arrived.
func (s *Server) resendFailed(ctx context.Context, now time.Time, eager bool) error {
	delivered, err := s.store.Mark(ctx, store.Delivered, now.Add(-pull.InstallGrace))
	if err != nil {
		return err
	}
	if s.reconciler.DryRun {
		return s.store.SetMark(ctx, store.Delivered, now) // so that a later real run does not resend them either
	}
	attempts, err := s.app.DeliveryAttempts(ctx, delivered)
	if err != nil {
		return err
	}
	slices.Reverse(attempts)
	var resent github.DeliveryAttempt
	if listed := now.Add(-listingSlack); listed.After(delivered) {
		delivered = listed
	}
	deadline := time.Now().Add(resendTime)
	for _, tries := range group.By(attempts, func(attempt github.DeliveryAttempt) string { return attempt.GUID }) {
		first, last := tries[0], tries[len(tries)-1]
		jobStarted := first.Event == "workflow_job" && first.Action == "in_progress" // its end tells the same, and more
		if slices.ContainsFunc(tries, isFinal) || !webhook.Uses(first.Event, first.Action) || jobStarted || now.Sub(first.At) > resendWindow {
			continue
		}
		if first.At.Before(delivered) {
			delivered = first.At
		}
		// The pause doubles after each failed attempt.
		due := eager || now.Sub(last.At) >= last.At.Sub(first.At)
		if !due || !time.Now().Before(deadline) {
			continue
		}
		failure := s.app.Resend(ctx, last.ID)
		if failure == nil {
			resent = last
			s.config.Log.InfoContext(ctx, "asked for a delivery again", "delivery", last.GUID, "event", last.Event)
		} else if !github.Refused(failure) {
			err = failure
		}
	}
	if resent.GUID != "" {
		s.awaitResent(ctx, resent, now)
	}
	return errors.Join(err, s.store.SetMark(ctx, store.Delivered, delivered))
}

// awaitResent waits a few seconds for the last resent delivery, because GitHub resends asynchronously.
func (s *Server) awaitResent(ctx context.Context, resent github.DeliveryAttempt, since time.Time) {
	for range 5 {
		attempts, err := s.app.DeliveryAttempts(ctx, since.Add(-time.Minute))
		triedAgain := slices.ContainsFunc(attempts, func(attempt github.DeliveryAttempt) bool {
			return attempt.GUID == resent.GUID && attempt.ID > resent.ID
		})
		if err != nil || triedAgain {
			return
		}
		time.Sleep(time.Second)
	}
}

// isFinal reports whether a delivery arrived, or would be refused again.
func isFinal(attempt github.DeliveryAttempt) bool {
	return attempt.Status/100 == 2 || attempt.Status == http.StatusBadRequest
}
