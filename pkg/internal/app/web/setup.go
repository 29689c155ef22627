package web

import (
	"net/http"
	"strings"
)

// SetupPage is a page of `sweepgate setup`.
type SetupPage struct {
	frame
	Text string
	// The first page has a form, which posts Manifest to Action. Webhook and Permissions say what is in it.
	Action, Manifest, Webhook string
	Permissions               []Permission
	// Install is where the new App is installed.
	Install string
}

// Permission is one that the App asks for.
type Permission struct{ Name, Level, Purpose string }

// Policy lets the form go to GitHub, which may send the browser on to a sign-in elsewhere.
func (p SetupPage) Policy() string {
	return strings.Replace(p.frame.Policy(), "; form-action 'none'", "", 1)
}

// Show sends the page.
func (p SetupPage) Show(w http.ResponseWriter, status int) {
	p.frame = newFrame("Create the App")
	_ = send(w, status, "setup.html", p) // the browser may be gone
}
