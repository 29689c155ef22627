// Package buildkitetest is a local stand-in for Buildkite, written from its
// documented behaviour. Its pipelines behave as vllm-project/perf-eval's does.
package buildkitetest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// Token is the API token that a new server accepts.
const Token = "buildkite-test-token"

// Call is one request to the API. Paid says that it counts against the rate limit.
type Call = githubtest.Call

// Fault replaces the answer to a call. Age works on the read of one build, and
// Code is not used.
type Fault = githubtest.Fault

// Options are the ways in which a server can be set to behave.
type Options struct {
	// Token is the only one accepted, and Scopes are what it may do.
	Token  string
	Scopes []string
	// RateLimit is the user's calls a minute, or 0 for no limit.
	RateLimit int
	// ListingDelay is how long a new build stays out of lists.
	ListingDelay time.Duration
	// Intercept may spoil a call.
	Intercept func(Call) Fault
	// WebhookURL gets the deliveries, signed with WebhookSecret.
	WebhookURL, WebhookSecret string
	// PlainToken sends the secret itself in place of a signature.
	PlainToken bool
	// Hold keeps deliveries back for TakeUnsent.
	Hold bool
}

// Server is one Buildkite. It is safe for concurrent use.
type Server struct {
	// URL is the REST base, which ends in /v2.
	URL string

	api, storage *httptest.Server
	now          func() time.Time

	mu        sync.Mutex
	options   Options
	pipelines map[string]*Pipeline
	calls     []Call
	released  chan struct{}
	window    window
	links     map[string]link
	unsent    []*Delivery
	lastStamp time.Time
}

// New starts a server on the loopback interface, with a clock such as time.Now
// or a hub's Now.
func New(now func() time.Time) *Server {
	s := &Server{
		now: now, pipelines: map[string]*Pipeline{}, links: map[string]link{}, released: make(chan struct{}),
		options: Options{
			Token: Token, RateLimit: 50,
			Scopes: []string{"read_builds", "write_builds", "read_build_logs", "read_artifacts", "read_pipelines"},
		},
	}
	s.storage = httptest.NewServer(http.HandlerFunc(s.serveFile))
	s.api = httptest.NewServer(http.StripPrefix(basePath, s.handler()))
	s.URL = s.api.URL + basePath
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.Release()
	s.api.Close()
	s.storage.Close()
}

// Configure changes the options.
func (s *Server) Configure(change func(*Options)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.options)
}

// Calls returns every call so far.
func (s *Server) Calls() []Call { return locked(s, func() []Call { return slices.Clone(s.calls) }) }

// locked reads state under the lock.
func locked[T any](s *Server, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// change changes state under the lock.
func (s *Server) change(do func()) { s.Configure(func(*Options) { do() }) }

// stamp is the time of a creation. Each is later than the last, even if the clock stands still.
func (s *Server) stamp() time.Time {
	at := s.now().Truncate(time.Millisecond)
	if !at.After(s.lastStamp) {
		at = s.lastStamp.Add(time.Millisecond)
	}
	s.lastStamp = at
	return at
}

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
