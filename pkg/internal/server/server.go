// Package server wires the webhook, the store and the bot into one service.
package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/bot"
	"github.com/sweepgate/sweepgate/pkg/internal/github"
	"github.com/sweepgate/sweepgate/pkg/internal/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/store"
	"github.com/sweepgate/sweepgate/pkg/internal/web"
	"github.com/sweepgate/sweepgate/webhook"
)

// Within the 30 seconds that Kubernetes and systemd allow by default.
const drainTime = 22 * time.Second

// Config is a server's settings.
type Config struct {
	GitHub   github.Config
	Database string
	// Secrets are the webhook secrets that are valid.
	Secrets []string
	// APIToken opens the API and the overview. It may be "".
	APIToken string
	// PublicURL is where people reach the server. It may be "".
	PublicURL string
	Log       *slog.Logger
	// Now is time.Now if nil.
	Now func() time.Time
}

// Server is sweepgate as a service.
type Server struct {
	config Config
	app    *github.App
	store  *store.Store
	bot    *bot.Bot
	routes *http.ServeMux
}

// New opens the database. Serve closes it.
func New(ctx context.Context, config Config) (s *Server, err error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	s = &Server{config: config, routes: http.NewServeMux()}
	receiver, err := webhook.NewHandler(s, config.Log, config.Secrets...)
	if err != nil {
		return nil, err
	}
	if s.app, err = github.NewApp(config.GitHub); err != nil {
		return nil, err
	}
	if s.store, err = store.Open(ctx, config.Database, config.Log); err != nil {
		return nil, err
	}
	s.bot = bot.New(bot.Config{App: s.app, Store: s.store, Log: config.Log, Now: config.Now, DetailsURL: func(pull.Ref) string { return config.PublicURL }})
	web.Site{Config: web.Config{Store: s.store, Token: config.APIToken, Log: config.Log}}.AddRoutes(s.routes)
	s.routes.Handle("POST /webhook", receiver)
	s.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	return s, nil
}

// Serve answers and works until ctx ends, and then finishes what it has begun.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if err := s.store.Start(ctx, s.bot.Handle); err != nil {
		return errors.Join(err, listener.Close(), s.store.Close())
	}
	front := newHTTPServer(s.routes)
	failed := make(chan error, 1)
	go func() { failed <- front.Serve(listener) }()
	s.config.Log.InfoContext(ctx, "listening", "address", listener.Addr().String())
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	s.config.Log.InfoContext(ctx, "draining")
	return errors.Join(err, front.Shutdown(ctx), s.store.Stop(ctx), s.store.Close())
}

func newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
}

// Settle returns once every delivery so far has been worked on.
func (s *Server) Settle(ctx context.Context) error {
	for {
		if backlog, err := s.store.Backlog(ctx); err != nil || backlog.Pulls == 0 {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
