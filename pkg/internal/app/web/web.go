// Package web serves the read API and the pages. It only reads the store.
package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Site is the API and the pages.
type Site struct {
	Store *store.Store
	// Token opens the API and the overview. Without one, both are off.
	Token string
	// CatchUpFails reports whether the server's last look at all pull requests on GitHub failed.
	CatchUpFails func() bool
	DryRun       bool
	Links        Links
	Allowed      pull.RepoList
	Log          *slog.Logger
	Now          func() time.Time
}

// AddRoutes adds the site to a mux.
func (s Site) AddRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /pulls/{repo}/{number}/{signature}", s.servePage("pull.html", s.readPullPage))
	mux.HandleFunc("GET /{$}", s.servePage("overview.html", s.readOverview))
	if s.Token != "" {
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/pulls", serveJSON(s, s.listPulls))
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/merges", serveJSON(s, s.listPulls))
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/pulls/{number}", serveJSON(s, s.readPull))
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/usage", serveJSON(s, s.readUsage))
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/runners", serveJSON(s, s.readLedger))
	}
}

// refusal is an error that the reader is told, with its HTTP status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// refusalFor takes any error but a refusal for an outage of the database.
func (s Site) refusalFor(r *http.Request, err error) refusal {
	if refused, is := errors.AsType[refusal](err); is {
		return refused
	}
	s.Log.ErrorContext(r.Context(), "a request could not read the database", "error", err)
	return refusal{http.StatusServiceUnavailable, "The database does not answer. Try again in a moment."}
}

func (s Site) hasBearer(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && sameSecret(token, s.Token)
}

// sameSecret compares digests, so that not even the length shows in its timing.
func sameSecret(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
