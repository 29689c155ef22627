package setup

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
)

var page = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Set sweepgate up</title><h1>Set sweepgate up</h1><p>{{.Text}}</p>
{{with .Action}}<form method="post" action="{{.}}"><input type="hidden" name="manifest" value="{{$.Manifest}}"><button autofocus>Create the App on GitHub</button></form>{{end}}
{{with .Install}}<p><a href="{{.}}">Install the App on your repository</a></p>{{end}}
`))

type pageData struct{ Text, Action, Manifest, Install string }

// Flow is GitHub's manifest flow, seen from this machine.
type Flow struct {
	// URL is the page that a person must open.
	URL string

	listener       net.Listener
	restBase       string
	state          string
	start          pageData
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
	return &Flow{
		URL: origin + "/?state=" + state, listener: listener, restBase: restBase, state: state, registered: make(chan github.Registration, 1),
		start: pageData{Text: "GitHub will ask you to confirm, and then send you back here.", Action: action + "/settings/apps/new?state=" + state, Manifest: string(described)},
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
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = page.Execute(w, data) // the browser may be gone
}

func (f *Flow) answer(r *http.Request) (status int, data pageData) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case r.URL.Query().Get("state") != f.state || f.alreadyCreated:
		return http.StatusForbidden, pageData{Text: "Open the address that `sweepgate setup` printed."}
	case r.URL.Path != "/created":
		return http.StatusOK, f.start
	}
	// The code works once, so a browser that gives up must not end the call.
	registration, err := github.Register(context.WithoutCancel(r.Context()), f.restBase, r.URL.Query().Get("code"))
	if err != nil {
		return http.StatusBadGateway, pageData{Text: fmt.Sprintf("GitHub did not hand the credentials over (%v). Reload this page within the hour to try again.", err)}
	}
	f.alreadyCreated = true
	f.registered <- registration
	return http.StatusOK, pageData{Text: "The App is created. The terminal says where its credentials are.", Install: registration.URL + "/installations/new"}
}
