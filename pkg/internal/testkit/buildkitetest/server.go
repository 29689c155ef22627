// Package buildkitetest is a local stand-in for Buildkite, written from its
// documented behaviour. Its pipelines behave as vllm-project/perf-eval's does.
package buildkitetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// Token is the only API token that the server accepts.
const Token = "buildkite-test-token"

// Options are the ways in which a server can be set to behave.
type Options struct {
	// Scopes are what the token may do.
	Scopes []string
	// TokenExpiresAt is zero for a token that never expires.
	TokenExpiresAt time.Time
	// PrivateBucket makes the storage host refuse every download.
	PrivateBucket bool
	// RateLimit is the user's calls a minute, or 0 for no limit.
	RateLimit int
	// ListingDelay is how long a new build stays out of lists.
	ListingDelay time.Duration
	// Intercept may give a call a fault.
	Intercept func(standin.Call) standin.Fault
	// WebhookURL gets the deliveries, signed with WebhookSecret.
	WebhookURL, WebhookSecret string
	// PlainToken sends the secret itself in place of a signature.
	PlainToken bool
	// Hold keeps deliveries back for TakeUnsent.
	Hold bool
}

// Server is one Buildkite. It is safe for concurrent use.
type Server struct {
	standin.Base
	// URL is the REST base, which ends in /v2.
	URL string

	api, storage *httptest.Server
	now          func() time.Time
	options      Options
	pipelines    map[string]*Pipeline
	artifacts    []artifact
	unsent       []*Delivery
	lastCreated  time.Time
	// callsInWindow counts the calls of the rate limit's minute, which ends at windowEnd.
	callsInWindow int
	windowEnd     time.Time
}

// New starts a server on the loopback interface, with a clock such as time.Now or a hub's Now.
func New(now func() time.Time) *Server {
	s := &Server{now: now, pipelines: map[string]*Pipeline{}}
	s.options = Options{RateLimit: 50, Scopes: []string{"read_builds", "write_builds", "read_build_logs", "read_artifacts", "read_pipelines"}}
	s.Flush = s.flush
	s.storage = httptest.NewServer(http.HandlerFunc(s.serveFile))
	s.api = httptest.NewServer(http.StripPrefix("/v2", s.handler()))
	s.URL = s.api.URL + "/v2"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.Release()
	s.api.Close()
	s.storage.Close()
}

// Configure changes the options.
func (s *Server) Configure(change func(*Options)) { s.Change(func() { change(&s.options) }) }

func (s *Server) currentOptions() Options {
	return standin.Locked(s, func() Options { return s.options })
}

// Pipeline is a pipeline of an organization.
type Pipeline struct {
	org, slug string
	server    *Server
	settings  Settings
	builds    []*Build
}

// Settings are a pipeline's.
type Settings struct {
	// Repository is the address that agents clone.
	Repository                           string
	BuildPullRequests, BuildMergeCommits bool
	// BlockedState is the state of a build that waits at a block step: "failed", "running", or "" for passed.
	BlockedState string
}

// NewPipeline creates a pipeline for the GitHub repository OWNER/NAME.
func (s *Server) NewPipeline(org, slug, repo string) *Pipeline {
	p := &Pipeline{org: org, slug: slug, server: s, settings: Settings{Repository: "https://github.com/" + repo + ".git"}}
	s.Change(func() { s.pipelines[p.FullName()] = p })
	return p
}

// FullName is ORG/SLUG.
func (p *Pipeline) FullName() string { return p.org + "/" + p.slug }

// Configure changes the settings.
func (p *Pipeline) Configure(change func(*Settings)) { p.server.Change(func() { change(&p.settings) }) }

// Builds returns every build, oldest first.
func (p *Pipeline) Builds() []*Build {
	return standin.Locked(p.server, func() []*Build { return slices.Clone(p.builds) })
}

// Create starts a build as a person would.
func (p *Pipeline) Create(spec BuildSpec) (b *Build) {
	p.server.Act(func() { b = p.create(spec) })
	return b
}

func (p *Pipeline) create(spec BuildSpec) *Build {
	s := p.server
	b := &Build{BuildSpec: spec, Number: len(p.builds) + 1, pipeline: p, createdAt: s.now(), listedAt: s.now().Add(s.options.ListingDelay)}
	p.builds = append(p.builds, b)
	b.add(&Job{label: ":pipeline: generate steps", command: "python3 .buildkite/generate_pipeline.py | buildkite-agent pipeline upload"})
	b.update()
	return b
}

// Delivery is a webhook. It has no id, and can be sent any number of times.
type Delivery struct {
	Event string
	Body  []byte
}

// emit queues a webhook about the build. Its times have another layout than the API's.
func (b *Build) emit(event string) {
	s, shown := b.pipeline.server, b.json()
	if s.options.WebhookURL != "" || s.options.Hold {
		shown["created_at"] = b.createdAt.UTC().Format("2006-01-02 15:04:05 UTC")
		s.unsent = append(s.unsent, &Delivery{event, standin.JSON(object{"event": event, "build": shown})})
	}
}

func (s *Server) flush() {
	if options := s.currentOptions(); !options.Hold {
		for _, delivery := range s.TakeUnsent() {
			s.Send(delivery, options.WebhookURL)
		}
	}
}

// TakeUnsent returns the deliveries that Options.Hold kept back. Those that are not passed to Send are lost.
func (s *Server) TakeUnsent() (taken []*Delivery) {
	s.Change(func() { taken, s.unsent = s.unsent, nil })
	return taken
}

// Send posts a delivery once, signed at the clock's present time. It returns the answer's status, or 0 for none.
func (s *Server) Send(d *Delivery, address string) int {
	options, now, header := s.currentOptions(), s.now().Unix(), http.Header{"X-Buildkite-Event": {d.Event}}
	if options.PlainToken {
		header.Set("X-Buildkite-Token", options.WebhookSecret)
	} else {
		signature := standin.Sign(options.WebhookSecret, fmt.Appendf(nil, "%d.%s", now, d.Body))
		header.Set("X-Buildkite-Signature", fmt.Sprintf("timestamp=%d,signature=%s", now, signature))
	}
	return standin.Post(address, header, d.Body)
}
