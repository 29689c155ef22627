// Package demo plays pull requests through the real server, against the local
// GitHub stand-in.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/server"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// The people of the play, named by their parts.
const (
	Author     = "contributor"
	Maintainer = "maintainer"
	CodeOwner  = "code-owner"
)

// Stage is a stand-in GitHub with one repository, and a server that serves it.
type Stage struct {
	Hub  *githubtest.Hub
	Repo *githubtest.Repo
	// Config is what Start starts the server with.
	Config server.Config
	// URL is the running server's.
	URL string

	dir    string
	server *server.Server
	stop   func() error
}

// NewStage sets all up but the server. The caller must close it.
func NewStage(log *slog.Logger) (*Stage, error) {
	hub, err := githubtest.New()
	if err != nil {
		return nil, err
	}
	s := &Stage{Hub: hub}
	if s.dir, err = os.MkdirTemp("", "sweepgate-demo-"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if s.Repo, err = hub.NewRepo("example", "benchmarks"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Repo.SetRole(Maintainer, "maintain")
	s.Repo.SetRole(CodeOwner, "write")
	hub.SetTeam("example/maintainers", map[string]string{Maintainer: "active"})
	s.Config = server.Config{
		GitHub:   github.Config{URL: hub.URL, AppID: githubtest.AppID, PrivateKey: hub.PrivateKey},
		Database: filepath.Join(s.dir, "sweepgate.db"), Secrets: []string{rand.Text()}, APIToken: rand.Text(), Log: log, Now: hub.Now,
	}
	return s, nil
}

// Start starts the server, and has the stand-in deliver to it.
func (s *Stage) Start(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.URL = "http://" + listener.Addr().String()
	config := s.Config
	config.PublicURL = cmp.Or(config.PublicURL, s.URL)
	if s.server, err = server.New(ctx, config); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.Hub.Configure(func(o *githubtest.Options) { o.WebhookURL, o.WebhookSecret = s.URL+"/webhook", config.Secrets[0] })
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	go func() { done <- s.server.Serve(ctx, server.Listeners{Main: listener}) }()
	s.stop = func() error {
		cancel()
		return <-done
	}
	select {
	case <-s.server.Started():
		return nil
	case err := <-done:
		s.stop = nil
		return err
	}
}

// Stop stops the server. Deliveries fail until it is started again.
func (s *Stage) Stop() error {
	if s.stop == nil {
		return nil
	}
	s.Hub.Configure(func(o *githubtest.Options) { o.WebhookURL = "" })
	stop := s.stop
	s.stop = nil
	return stop()
}

// Settle waits until the server has worked on every delivery.
func (s *Stage) Settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return s.server.Settle(ctx)
}

// PollNow makes every delayed reconcile due, and waits until all is done.
func (s *Stage) PollNow(ctx context.Context) error {
	if err := s.server.PollNow(ctx); err != nil {
		return err
	}
	return s.Settle(ctx)
}

// Close stops everything and removes its files.
func (s *Stage) Close() error { return errors.Join(s.Stop(), s.Hub.Close(), os.RemoveAll(s.dir)) }
