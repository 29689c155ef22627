package server

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const maxBuildkiteBodyBytes = 5 << 20

func (s *Server) serveBuildkiteWebhook(w http.ResponseWriter, r *http.Request) {
	status, err := s.receiveFromBuildkite(w, r)
	if err != nil {
		s.config.Log.WarnContext(r.Context(), "a delivery from Buildkite was refused", "status", status, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	w.WriteHeader(status)
}

func (s *Server) receiveFromBuildkite(w http.ResponseWriter, r *http.Request) (status int, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBuildkiteBodyBytes))
	if err != nil {
		return http.StatusBadRequest, err
	}
	if err := buildkite.Verify(r.Header.Get("X-Buildkite-Signature"), body, s.config.BuildkiteSecret, s.config.Now()); err != nil {
		return http.StatusUnauthorized, err
	}
	updates, err := s.config.Buildkite.Grants.ReadDelivery(body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	for _, one := range updates {
		if err := s.wakeForBuild(r.Context(), one); err != nil {
			s.config.Log.ErrorContext(r.Context(), "delivery not stored", "error", err)
			return http.StatusServiceUnavailable, errors.New("the delivery could not be stored")
		}
	}
	return http.StatusAccepted, nil
}

func (s *Server) wakeForBuild(ctx context.Context, update buildkite.Update) error {
	repo, err := s.store.RepoNamed(ctx, update.Repo)
	if repo.ID == 0 {
		return err
	}
	delivery := store.Delivery{Repo: repo, RunID: update.RunID, CorrelationID: update.CorrelationID, Internal: true}
	if update.CorrelationID != "" {
		delivery.Event = &pull.Event{Kind: pull.RunNamed, At: s.config.Now(), RunID: update.RunID, Sweep: update.CorrelationID}
	}
	return s.store.Accept(ctx, delivery)
}
