package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (r router) appRoutes() {
	h := r.hub
	installation := func() object {
		return object{"id": InstallationID, "app_id": AppID, "permissions": h.options.Permissions, "events": h.options.Events}
	}
	r.handle("GET /app", appJWT, func(*request) answer {
		return ok(object{"id": AppID, "slug": AppSlug, "permissions": h.options.Permissions, "events": h.options.Events})
	})
	r.handle("POST /app-manifests/{code}/conversions", nobody, convertManifest)
	r.handle("GET /app/installations", appJWT, func(req *request) answer { return ok(page(req, []object{installation()}, group.Self)) })
	r.handle("GET ~/installation", appJWT, func(*request) answer { return ok(installation()) })
	r.handle("POST /app/installations/{id}/access_tokens", appJWT, func(req *request) answer {
		if req.id("id") != InstallationID {
			return notFound()
		}
		token := fmt.Sprintf("ghs_%d_%s", AppID, strings.Repeat(rand.Text(), 20))
		h.tokens[token] = true
		return created(object{"token": token, "expires_at": time.Now().Add(time.Hour)})
	})
	r.handle("GET /installation/repositories", "metadata:read", func(req *request) answer {
		return ok(object{"total_count": len(h.repos), "repositories": page(req, h.repos, (*Repo).json)})
	})
	r.handle("GET /app/hook/deliveries", appJWT, func(req *request) answer {
		attempts := group.Filter(h.deliveries, func(d *Delivery) bool { return !d.at.IsZero() })
		slices.Reverse(attempts)
		slices.SortStableFunc(attempts, func(a, b *Delivery) int { return b.at.Compare(a.at) })
		return ok(page(req, attempts, (*Delivery).json))
	})
	r.handle("POST /app/hook/deliveries/{id}/attempts", appJWT, func(req *request) answer {
		first := find(h.deliveries, func(d *Delivery) bool { return d.id == req.id("id") })
		if first == nil {
			return notFound()
		}
		h.unsent = append(h.unsent, h.newAttempt(first))
		return reply(http.StatusAccepted, object{})
	})
	r.handle("GET /orgs/{org}/teams/{slug}/memberships/{user}", "members:read", func(req *request) answer {
		if state := h.teams[req.PathValue("org")+"/"+req.PathValue("slug")][req.PathValue("user")]; state != "" {
			return ok(object{"state": state, "role": "member"})
		}
		return notFound()
	})
	r.handle("GET /orgs/{org}/teams/{slug}/members", "members:read", func(req *request) answer {
		team, visible := h.teams[req.PathValue("org")+"/"+req.PathValue("slug")]
		if !visible {
			return notFound()
		}
		active := slices.DeleteFunc(slices.Sorted(maps.Keys(team)), func(login string) bool { return team[login] != "active" })
		return ok(page(req, active, user))
	})
}

// Delivery is one attempt to deliver an event.
type Delivery struct {
	GUID  string
	Event string
	Body  []byte

	id     int64
	action string
	// at is when it was sent, or zero. status is the answer's, or 0.
	at     time.Time
	status int
}

func (d *Delivery) json() object {
	return object{"id": d.id, "guid": d.GUID, "event": d.Event, "action": d.action, "delivered_at": d.at, "status_code": d.status}
}

func (r *Repo) emit(event, action, sender string, payload object) {
	if action != "" {
		payload["action"] = action
	}
	payload["repository"], payload["sender"], payload["installation"] = r.json(), user(sender), object{"id": InstallationID}
	r.hub.unsent = append(r.hub.unsent, r.hub.newAttempt(&Delivery{GUID: rand.Text(), Event: event, Body: standin.JSON(payload), action: action}))
}

func (h *Hub) newAttempt(d *Delivery) *Delivery {
	attempt := &Delivery{GUID: d.GUID, Event: d.Event, Body: d.Body, id: h.nextID(), action: d.action}
	h.deliveries = append(h.deliveries, attempt)
	return attempt
}

// Repeat returns another attempt at a delivery, for Send.
func (h *Hub) Repeat(d *Delivery) *Delivery {
	return standin.Locked(h, func() *Delivery { return h.newAttempt(d) })
}

// TakeUnsent returns the deliveries that Options.Hold kept back. Those that are not passed to Send are lost, and never listed.
func (h *Hub) TakeUnsent() (taken []*Delivery) {
	h.Change(func() { taken, h.unsent = h.unsent, nil })
	return taken
}

func (h *Hub) flush() {
	if options := h.currentOptions(); !options.Hold {
		for _, delivery := range h.TakeUnsent() {
			h.Send(delivery, options.WebhookURL)
		}
	}
}

// Send posts a delivery to an address, and returns the answer's status, or 0 for
// none. As on GitHub, a failure is noted and not retried.
func (h *Hub) Send(d *Delivery, address string) int {
	header := http.Header{}
	header.Set("X-GitHub-Event", d.Event)
	header.Set("X-GitHub-Delivery", d.GUID)
	header.Set("X-Hub-Signature-256", "sha256="+standin.Sign(h.currentOptions().WebhookSecret, d.Body))
	status := standin.Post(address, header, d.Body)
	h.Change(func() { d.at, d.status = h.now(), status })
	return status
}

// createApp is the page that takes a manifest. Its user confirms at once.
func (h *Hub) createApp(w http.ResponseWriter, req *http.Request) {
	var manifest struct {
		URL         string
		RedirectURL string               `json:"redirect_url"`
		Hook        struct{ URL string } `json:"hook_attributes"`
		Permissions map[string]string    `json:"default_permissions"`
		Events      []string             `json:"default_events"`
	}
	if json.Unmarshal([]byte(req.PostFormValue("manifest")), &manifest) != nil || manifest.URL == "" || manifest.Hook.URL == "" {
		http.Error(w, "Invalid GitHub App configuration", http.StatusUnprocessableEntity)
		return
	}
	code := rand.Text()
	h.Configure(func(o *Options) {
		o.Permissions, o.Events, o.WebhookSecret, h.manifestCode = manifest.Permissions, manifest.Events, rand.Text(), code
	})
	http.Redirect(w, req, fmt.Sprintf("%s?code=%s&state=%s", manifest.RedirectURL, code, url.QueryEscape(req.URL.Query().Get("state"))), http.StatusFound)
}

func convertManifest(req *request) answer {
	h := req.hub
	if req.PathValue("code") != h.manifestCode {
		return notFound()
	}
	h.manifestCode = ""
	return created(object{
		"id": AppID, "slug": AppSlug, "html_url": "https://github.example/apps/" + AppSlug, "pem": string(h.PrivateKey), "webhook_secret": h.options.WebhookSecret,
	})
}
