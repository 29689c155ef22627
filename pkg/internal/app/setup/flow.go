package setup

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
)

// Flow is GitHub's manifest flow, seen from this machine.
type Flow struct {
	// URL is the page that a person must open.
	URL string

	listener       net.Listener
	restBase       string
	state          string
	start          web.SetupPage
	mu             sync.Mutex
	registered     chan github.Registration
	alreadyCreated bool
}

// NewFlow prepares the pages, which Wait serves on the listener.
func NewFlow(app App, restBase string, listener net.Listener) (*Flow, error) {
	action, err := github.WebBase(restBase)
	if err != nil {
		return nil, err
	}
	if app.Org != "" {
		action += "/organizations/" + url.PathEscape(app.Org)
	}
	origin, state := "http://"+listener.Addr().String(), rand.Text()
	described, err := json.Marshal(app.manifest(origin + "/created"))
	start := web.SetupPage{Action: action + "/settings/apps/new?state=" + state, Manifest: string(described), Webhook: app.manifest("").Hook.URL}
	for _, asked := range app.permissions() {
		start.Permissions = append(start.Permissions, web.Permission{Name: strings.ReplaceAll(asked.name, "_", " "), Level: asked.level, Purpose: asked.purpose})
	}
	return &Flow{
		URL: origin + "/?state=" + state, listener: listener, restBase: restBase, state: state, registered: make(chan github.Registration, 1),
		start: start,
	}, err
}

// Wait returns the credentials once the App exists.
func (f *Flow) Wait(ctx context.Context) (github.Registration, error) {
	server := &http.Server{Handler: f, ReadHeaderTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(f.listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // only lets the last page reach the browser
	}()
	select {
	case registration := <-f.registered:
		return registration, nil
	case err := <-failed:
		return github.Registration{}, err
	case <-ctx.Done():
		return github.Registration{}, errors.New("stopped before GitHub had created the App")
	}
}

func (f *Flow) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, data := f.answer(r)
	data.Show(w, status)
}

func (f *Flow) answer(r *http.Request) (status int, data web.SetupPage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case r.URL.Query().Get("state") != f.state || f.alreadyCreated:
		return http.StatusForbidden, web.SetupPage{Text: "Open the address that `sweepgate setup` printed."}
	case r.URL.Path != "/created":
		return http.StatusOK, f.start
	}
	// The code works once, so a browser that gives up must not end the call.
	registration, err := github.Register(context.WithoutCancel(r.Context()), f.restBase, r.URL.Query().Get("code"))
	if err != nil {
		text := fmt.Sprintf("GitHub did not return the credentials (%v). Reload this page within the hour to try again.", err)
		return http.StatusBadGateway, web.SetupPage{Text: text}
	}
	f.alreadyCreated = true
	f.registered <- registration
	return http.StatusOK, web.SetupPage{Text: "The App is created. The terminal has the next steps.", Install: registration.URL + "/installations/new"}
}
