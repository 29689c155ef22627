// Package web serves the read API and the pages. It only reads the store.
package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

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
	mux.HandleFunc("GET /pulls/{repo}/{number}/{signature}", gzhttp.GzipHandler(http.HandlerFunc(s.servePullPage)))
	mux.HandleFunc("GET /{$}", gzhttp.GzipHandler(http.HandlerFunc(s.serveOverview)))
	if s.Token != "" {
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/pulls", s.serveList)
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/merges", s.serveList)
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/pulls/{number}", s.servePullJSON)
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/usage", s.serveLedger)
		mux.HandleFunc("GET /api/v1/repos/{owner}/{repo}/runners", s.serveLedger)
	}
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
