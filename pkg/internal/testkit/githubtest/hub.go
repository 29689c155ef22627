// Package githubtest is a local stand-in for GitHub, over real git repositories,
// for the tests and the demo. It refuses what GitHub is known to refuse.
package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// The App that the stand-in knows.
const (
	AppID          = 7001
	InstallationID = 8001
	AppSlug        = "sweepgate"
	BotLogin       = AppSlug + "[bot]"
)

// Nothing rests on the key being secret, and a short one is quick to make and to sign with.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 1024) })

// Hub is one GitHub. It is safe for concurrent use.
type Hub struct {
	// URL is the REST base. Like Enterprise Server's, it has a path.
	URL        string
	PrivateKey []byte // PEM

	api, logs *httptest.Server
	key       *rsa.PrivateKey
	dir       string

	mu           sync.Mutex
	options      Options
	repos        []*Repo
	teams        map[string]map[string]string // "org/slug", then login, to state
	tokens       map[string]bool
	lastID       int64
	clockShift   time.Duration
	calls        []Call
	deliveries   []*Delivery
	unsent       []*Delivery
	manifestCode string
	quota        quota
	held         []*Call
	released     chan struct{}
}

// Options are the ways in which a hub can be set to behave.
type Options struct {
	// WebhookURL gets the deliveries, signed with WebhookSecret.
	WebhookURL, WebhookSecret string
	// Hold keeps deliveries back for TakeUnsent.
	Hold bool
	// Intercept may spoil a call.
	Intercept func(Call) Fault
	// Latency is added to every call.
	Latency time.Duration
	// ListingDelay is how long a new run stays out of lists and events.
	ListingDelay time.Duration
	// IndexDelay is how long a new run stays out of filtered lists only.
	IndexDelay time.Duration
	// LogDelay holds each log back, as Fault.Delay does a call.
	LogDelay time.Duration
	// LargeRun is the number of jobs past which a run's lists fail at over 50 a page.
	LargeRun int
	// Quota is the installation's calls an hour, or 0 for no limit. With a limit,
	// ETags differ by token.
	Quota int
	// RealSizes fills jobs, runs and pull requests up to the size of GitHub's.
	RealSizes bool
	// Enterprise refuses return_run_details, as older Enterprise Servers may.
	Enterprise bool
	// TreeLimit is the number of entries past which a recursive tree is cut short.
	TreeLimit int
	// Permissions and Events are the App's.
	Permissions map[string]string
	Events      []string
}

// Call is one request to the API.
type Call struct {
	Method string
	Path   string // below the REST base, with its query
	Body   string
	Status int
	// Paid says that it counts against the installation's quota.
	Paid bool
}

// Writes reports whether the call can change something that people see.
func (c Call) Writes() bool {
	return c.Method != http.MethodGet && !strings.HasSuffix(c.Path, "/access_tokens")
}

// Fault replaces the answer to a call. The zero value leaves it alone.
type Fault struct {
	Status  int
	Message string
	Header  map[string]string
	// Code goes into the answer's list of errors.
	Code string
	// AfterEffect carries the call out first.
	AfterEffect bool
	// Drop closes the connection with no answer.
	Drop bool
	// Delay holds the call back, at most until Release. If the client hangs up
	// first, the call has no effect.
	Delay time.Duration
	// Age answers as things were that long ago. It works on pull requests, on
	// branches, and on lists of comments and of the App's checks.
	Age time.Duration
}

// TooQuickly is the rate limit that looks like a mistake in the request.
var TooQuickly = Fault{Status: http.StatusUnprocessableEntity, Message: "Validation Failed", Code: "abuse"}

// New starts a hub on the loopback interface.
func New() (*Hub, error) {
	key, err := appKey()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sweepgate-github-")
	if err != nil {
		return nil, err
	}
	h := &Hub{
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		key:        key, dir: dir, tokens: map[string]bool{}, teams: map[string]map[string]string{}, lastID: 1000, released: make(chan struct{}),
		options: Options{
			TreeLimit:   100_000,
			LargeRun:    200,
			Permissions: map[string]string{"actions": "write", "checks": "write", "pull_requests": "write", "contents": "read", "issues": "read", "members": "read", "metadata": "read"},
			Events:      []string{"pull_request", "pull_request_review", "pull_request_review_comment", "issue_comment", "check_run", "check_suite", "workflow_run", "workflow_job", "push"},
		},
	}
	h.logs = httptest.NewServer(http.HandlerFunc(h.serveLog))
	site := http.NewServeMux()
	site.Handle(basePath+"/", http.StripPrefix(basePath, h.handler()))
	site.HandleFunc("POST /settings/apps/new", h.createApp)
	site.HandleFunc("POST /organizations/{org}/settings/apps/new", h.createApp)
	h.api = httptest.NewServer(site)
	h.URL = h.api.URL + basePath
	return h, nil
}

// Close stops the hub and removes its repositories.
func (h *Hub) Close() error {
	h.Release()
	h.api.Close()
	h.logs.Close()
	var errs []error
	for _, repo := range h.repos {
		errs = append(errs, repo.git.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(h.dir))...)
}

// Configure changes the options.
func (h *Hub) Configure(change func(*Options)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(&h.options)
}

// Grant gives the App a permission, at the level "read" or "write".
func (h *Hub) Grant(permission, level string) {
	h.Configure(func(o *Options) { o.Permissions[permission] = level })
}

// locked reads state under the lock.
func locked[T any](h *Hub, read func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return read()
}

// act changes state under the lock, and then sends the events that this caused.
func (h *Hub) act(change func()) {
	h.Configure(func(*Options) { change() })
	h.flush()
}

// Now is the hub's clock.
func (h *Hub) Now() time.Time { return locked(h, h.instant) }

func (h *Hub) instant() time.Time { return time.Now().Add(h.clockShift) }

// Advance moves the clock on.
func (h *Hub) Advance(d time.Duration) { h.act(func() { h.clockShift += d }) }

// now has the precision of GitHub's timestamps.
func (h *Hub) now() time.Time { return h.instant().UTC().Truncate(time.Second) }

func (h *Hub) nextID() int64 {
	h.lastID++
	return h.lastID
}

// Calls returns every call so far.
func (h *Hub) Calls() []Call { return locked(h, func() []Call { return slices.Clone(h.calls) }) }

// RevokeTokens makes every installation token so far answer 401.
func (h *Hub) RevokeTokens() { h.act(func() { clear(h.tokens) }) }

// SetTeam sets a team's members, each "active" or "pending". A team that is not
// set cannot be seen.
func (h *Hub) SetTeam(name string, members map[string]string) {
	h.act(func() { h.teams[name] = members })
}
