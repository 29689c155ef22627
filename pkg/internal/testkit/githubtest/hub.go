// Package githubtest is a local stand-in for GitHub, over real git repositories,
// for the tests and the demo. It refuses what GitHub is known to refuse.
package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// The App that the stand-in knows.
const (
	AppID          = 7001
	InstallationID = 8001
	AppSlug        = "sweepgate"
	BotLogin       = AppSlug + "[bot]"
)

// The key need not be secret, and a short key is fast.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 1024) })

type (
	// Call is a request that the stand-in got.
	Call = standin.Call
	// Fault is a way to spoil its answer.
	Fault = standin.Fault
)

// Hub is one GitHub. It is safe for concurrent use.
type Hub struct {
	standin.Base
	// URL is the REST base. Like Enterprise Server's, it has a path.
	URL        string
	PrivateKey []byte // PEM

	api, logs *httptest.Server
	key       *rsa.PrivateKey
	dir       string

	options      Options
	repos        []*Repo
	teams        map[string]map[string]string // "org/slug", then login, to state
	tokens       map[string]bool
	lastID       int64
	clockShift   time.Duration
	deliveries   []*Delivery
	unsent       []*Delivery
	manifestCode string
	quotaUsed    int
	quotaReset   time.Time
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
		key:        key, dir: dir, tokens: map[string]bool{}, teams: map[string]map[string]string{}, lastID: 1000,
		options: Options{
			TreeLimit: 100_000,
			Permissions: map[string]string{
				"actions": "write", "checks": "write", "pull_requests": "write", "contents": "read", "issues": "read", "members": "read", "metadata": "read",
			},
			Events: strings.Fields("pull_request pull_request_review pull_request_review_comment issue_comment check_run check_suite workflow_run workflow_job push"),
		},
	}
	h.Flush = h.flush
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
func (h *Hub) Configure(change func(*Options)) { h.Change(func() { change(&h.options) }) }

func (h *Hub) currentOptions() Options { return standin.Locked(h, func() Options { return h.options }) }

// Grant gives the App a permission, at the level "read" or "write".
func (h *Hub) Grant(permission, level string) {
	h.Configure(func(o *Options) { o.Permissions[permission] = level })
}

// Now is the hub's clock.
func (h *Hub) Now() time.Time { return standin.Locked(h, h.instant) }

func (h *Hub) instant() time.Time { return time.Now().Add(h.clockShift) }

// Advance moves the clock on.
func (h *Hub) Advance(d time.Duration) { h.Act(func() { h.clockShift += d }) }

// now has the precision of GitHub's timestamps.
func (h *Hub) now() time.Time { return h.instant().UTC().Truncate(time.Second) }

func (h *Hub) nextID() int64 {
	h.lastID++
	return h.lastID
}

// RevokeTokens makes every installation token so far answer 401.
func (h *Hub) RevokeTokens() { h.Act(func() { clear(h.tokens) }) }

// SetTeam sets a team's members, each "active" or "pending". A team that is not
// set cannot be seen.
func (h *Hub) SetTeam(name string, members map[string]string) {
	h.Act(func() { h.teams[name] = members })
}

// remainingQuota starts a new hour if the last one is over.
func (h *Hub) remainingQuota() int {
	if !h.now().Before(h.quotaReset) {
		h.quotaUsed, h.quotaReset = 0, h.now().Add(time.Hour)
	}
	return max(h.options.Quota-h.quotaUsed, 0)
}

func (h *Hub) showQuota(header http.Header) {
	limit, remaining := 5000, 4999
	if h.options.Quota > 0 {
		limit, remaining = h.options.Quota, h.remainingQuota()
		header.Set("X-RateLimit-Reset", fmt.Sprint(h.quotaReset.Unix()))
	}
	header.Set("X-RateLimit-Limit", fmt.Sprint(limit))
	header.Set("X-RateLimit-Remaining", fmt.Sprint(remaining))
}

// LeaveQuota spends all but some calls of Options.Quota, for the next hour.
func (h *Hub) LeaveQuota(calls int) {
	h.Act(func() { h.quotaUsed, h.quotaReset = h.options.Quota-calls, h.now().Add(time.Hour) })
}

// These bring a job to about 2.5 KB, a run to 11 KB and a pull request to 15 KB.
var jobFiller, runFiller, pullFiller = filler(2_100), filler(10_200), filler(14_200)

// filler stands for the many links that GitHub sends and sweepgate does not read.
func filler(size int) func() json.RawMessage {
	return sync.OnceValue(func() json.RawMessage {
		links := map[string]string{}
		for i := 0; len(standin.JSON(links)) < size; i++ {
			links[fmt.Sprintf("link_%d_url", i)] = fmt.Sprintf("https://api.github.example/repos/example/benchmarks/%.8x", sha256.Sum256(fmt.Append(nil, i)))
		}
		return standin.JSON(links)
	})
}

func (h *Hub) fill(filler func() json.RawMessage, shown object) object {
	if h.options.RealSizes {
		shown["_links"] = filler()
	}
	return shown
}
