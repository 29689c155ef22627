// Package server wires the webhook, the store and the reconciler into one service.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/dashboard"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/metrics"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/app/background"
	"github.com/sweepgate/sweepgate/pkg/internal/app/reconcile"
	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/webhook"
)

// Within the 30 seconds that Kubernetes allows by default.
const drainTime = 22 * time.Second

// The part of drainTime that requests under way may take.
const requestDrainTime = 3 * time.Second

const parsedCacheBytes = 48 << 20

// Config is a server's settings.
type Config struct {
	GitHub    github.Config
	Buildkite buildkite.Config
	// BuildkiteSecret verifies Buildkite's webhooks. Without it, builds are only polled.
	BuildkiteSecret string
	Database        string
	// Secrets are the webhook secrets that are valid.
	Secrets []string
	// APIToken opens the API and the overview. It may be "".
	APIToken string
	// PublicURL is where people reach the server. It may be "".
	PublicURL string
	Allowed   pull.RepoList
	// BaselineAPI is the address of the dashboard's API, or "".
	BaselineAPI string
	// CatchUpInterval is DefaultCatchUpInterval if 0.
	CatchUpInterval time.Duration
	Log             *slog.Logger
	// Now is time.Now if nil.
	Now func() time.Time
}

// Server is sweepgate as a service.
type Server struct {
	catchUpFails atomic.Bool
	config       Config
	app          *github.App
	store        *store.Store
	reconciler   *reconcile.Reconciler
	background   background.Runner
	metrics      *metrics.Metrics
	routes       *http.ServeMux
	// refused holds the repositories whose dropped deliveries were logged within the hour.
	refused *expirable.LRU[string, struct{}]
	// started closes firstRound, once catching up has been tried.
	started    func()
	firstRound chan struct{}
}

// New opens the database. Serve closes it.
func New(ctx context.Context, config Config) (s *Server, err error) {
	if config.Now == nil {
		config.Now = time.Now
	}
	config.CatchUpInterval = cmp.Or(config.CatchUpInterval, DefaultCatchUpInterval)
	s = &Server{config: config, routes: http.NewServeMux(), metrics: metrics.New(), firstRound: make(chan struct{})}
	s.refused = expirable.NewLRU[string, struct{}](1000, nil, time.Hour)
	s.started = sync.OnceFunc(func() { close(s.firstRound) })
	receiver, err := webhook.NewHandler(s, config.Log, config.Secrets...)
	if err != nil {
		return nil, err
	}
	config.GitHub.Observe = s.metrics.Called
	if s.app, err = github.NewApp(config.GitHub); err != nil {
		return nil, err
	}
	kite, err := buildkite.New(config.Buildkite)
	if err != nil {
		return nil, err
	}
	if config.BaselineAPI != "" {
		if s.background.Dashboard, err = dashboard.New(config.BaselineAPI); err != nil {
			return nil, fmt.Errorf("--baseline-api: %w", err)
		}
	}
	if s.store, err = store.Open(ctx, config.Database, config.Log); err != nil {
		return nil, err
	}
	key, err := s.store.LinkKey(ctx)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	site := web.Site{Store: s.store, Links: web.Links(key), DryRun: config.GitHub.DryRun != nil, Token: config.APIToken, Allowed: config.Allowed, Log: config.Log}
	site.Now = config.Now
	site.CatchUpFails = s.catchUpFails.Load
	s.reconciler = &reconcile.Reconciler{
		App: s.app, Buildkite: kite, Store: s.store, Metrics: s.metrics, Log: config.Log, Now: config.Now,
		Parsed: review.NewCache(parsedCacheBytes), DryRun: site.DryRun,
		DetailsURL: func(ref pull.Ref) string {
			if config.PublicURL == "" {
				return ""
			}
			return config.PublicURL + "/" + site.Links.Path(ref)
		},
	}
	s.background.Reconciler = s.reconciler
	s.metrics.WatchQueue(s.store.Backlog)
	s.metrics.WatchLedger(s.Ledger)
	site.AddRoutes(s.routes)
	s.routes.Handle("POST /webhook", s.metrics.CountDeliveries(receiver))
	if config.BuildkiteSecret != "" {
		s.routes.HandleFunc("POST /webhook/buildkite", s.serveBuildkiteWebhook)
	}
	s.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	s.routes.HandleFunc("GET /readyz", s.serveReady)
	return s, nil
}

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		s.config.Log.WarnContext(ctx, "not ready", "error", err)
		http.Error(w, "the database cannot be written", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n") // the prober may be gone
}

// Listeners are where a server answers. Metrics may be nil.
type Listeners struct{ Main, Metrics net.Listener }

// Serve answers and works until ctx ends, and then finishes what it has begun.
func (s *Server) Serve(ctx context.Context, listeners Listeners) error {
	if err := s.store.Start(ctx, s.handle, s.doBackground); err != nil {
		return errors.Join(err, s.store.Close())
	}
	failed := make(chan error, 2)
	front := serveHTTP(listeners.Main, s.routes, failed)
	if listeners.Metrics != nil {
		routes := http.NewServeMux()
		routes.Handle("GET /metrics", s.metrics.Handler())
		defer serveHTTP(listeners.Metrics, routes, failed).Close() //nolint:errcheck // a scrape may be cut short
	}
	s.config.Log.InfoContext(ctx, "listening", "address", listeners.Main.Addr().String(), "dry_run", s.reconciler.DryRun)
	ctx, stop := context.WithCancel(ctx)
	var upkeep sync.WaitGroup
	upkeep.Go(func() { s.catchUpLoop(ctx) })

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	s.config.Log.InfoContext(ctx, "draining")
	upkeep.Wait()
	return errors.Join(err, s.stopHTTP(ctx, front), s.store.Queue.Stop(ctx), s.store.Close())
}

// stopHTTP cuts off clients that stall. A delivery that is cut off gets no answer, so catching up asks for it again.
func (s *Server) stopHTTP(ctx context.Context, server *http.Server) error {
	ctx, cancel := context.WithTimeout(ctx, requestDrainTime)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s.config.Log.WarnContext(ctx, "closing the connections of unfinished requests")
	return server.Close()
}

// Close is for a server that is not going to serve.
func (s *Server) Close() error { return s.store.Close() }

// handle leaves out the work that was queued before its repository was disallowed.
func (s *Server) handle(ctx context.Context, stored *store.Pull) store.Outcome {
	if !s.config.Allowed.Has(stored.Repo) {
		return store.Outcome{}
	}
	return s.reconciler.Handle(ctx, stored)
}

func (s *Server) doBackground(ctx context.Context, repo pull.Repo, work queue.BackgroundJob) (time.Duration, error) {
	if !s.config.Allowed.Has(repo) {
		return 0, nil
	}
	return s.background.Run(ctx, repo, work)
}

func serveHTTP(listener net.Listener, handler http.Handler, failed chan<- error) *http.Server {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	go func() { failed <- server.Serve(listener) }()
	return server
}

// Ledger reports on the last seven days.
func (s *Server) Ledger(ctx context.Context) (ledger.Report, error) {
	return s.store.Ledger(ctx, s.config.Now(), ledger.DefaultDays, s.config.Allowed.Has)
}

// Started is closed once the server has tried to catch up.
func (s *Server) Started() <-chan struct{} { return s.firstRound }

// Settle returns once every delivery so far has been worked on.
func (s *Server) Settle(ctx context.Context) error {
	for {
		if idle, err := s.store.Idle(ctx); err != nil || idle {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// PollNow makes every delayed job due. Tests and the demo call it after they advance the clock.
func (s *Server) PollNow(ctx context.Context) error { return s.store.Queue.PollNow(ctx) }
