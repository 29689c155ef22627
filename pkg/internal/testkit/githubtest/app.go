package githubtest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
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
	r.handle("GET /app/installations", appJWT, func(req *request) answer { return ok(page(req, []object{installation()}, asIs)) })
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
		attempts := slices.DeleteFunc(slices.Clone(h.deliveries), func(d *Delivery) bool { return d.status == "" })
		slices.Reverse(attempts)
		slices.SortStableFunc(attempts, func(a, b *Delivery) int { return b.at.Compare(a.at) })
		return ok(page(req, attempts, (*Delivery).json))
	})
	r.handle("POST /app/hook/deliveries/{id}/attempts", appJWT, func(req *request) answer {
		first := find(h.deliveries, func(d *Delivery) bool { return d.id == req.id("id") })
		if first == nil {
			return notFound()
		}
		h.unsent = append(h.unsent, h.repeat(first))
		return answer{http.StatusAccepted, object{}}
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

	id, repoID     int64
	at             time.Time
	code           int
	status, action string
	redelivery     bool
}

func (d *Delivery) json() object {
	return object{
		"id": d.id, "guid": d.GUID, "event": d.Event, "action": d.action, "delivered_at": d.at, "status": d.status, "status_code": d.code,
		"redelivery": d.redelivery, "installation_id": InstallationID, "repository_id": d.repoID,
	}
}

func (r *Repo) emit(event, action, sender string, payload object) {
	if action != "" {
		payload["action"] = action
	}
	payload["repository"], payload["sender"], payload["installation"] = r.json(), user(sender), object{"id": InstallationID}
	r.hub.queue(&Delivery{GUID: rand.Text(), Event: event, Body: mustJSON(payload), action: action, repoID: r.ID})
}

func (h *Hub) queue(d *Delivery) {
	d.id = h.nextID()
	h.deliveries, h.unsent = append(h.deliveries, d), append(h.unsent, d)
}

func (h *Hub) repeat(d *Delivery) *Delivery {
	again := &Delivery{GUID: d.GUID, Event: d.Event, Body: d.Body, id: h.nextID(), action: d.action, repoID: d.repoID, redelivery: true}
	h.deliveries = append(h.deliveries, again)
	return again
}

// Repeat returns another attempt at a delivery, for Send.
func (h *Hub) Repeat(d *Delivery) *Delivery {
	return locked(h, func() *Delivery { return h.repeat(d) })
}

// TakeUnsent returns the deliveries that Options.Hold kept back. Those that are
// not passed to Send are lost without a trace.
func (h *Hub) TakeUnsent() []*Delivery {
	return locked(h, func() []*Delivery {
		taken := h.unsent
		h.unsent = nil
		return taken
	})
}

func (h *Hub) flush() {
	if options := locked(h, func() Options { return h.options }); !options.Hold {
		for _, delivery := range h.TakeUnsent() {
			h.Send(delivery, options.WebhookURL)
		}
	}
}

// Send posts a delivery to an address, and returns the answer's status, or 0 for
// none. As on GitHub, a failure is noted and not retried.
func (h *Hub) Send(d *Delivery, address string) int {
	mac := hmac.New(sha256.New, []byte(locked(h, func() string { return h.options.WebhookSecret })))
	mac.Write(d.Body)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	code, status := 0, "failed to connect to host"
	if req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(d.Body)); err == nil && address != "" {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("X-GitHub-Event", d.Event)
		req.Header.Set("X-GitHub-Delivery", d.GUID)
		req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		if response, err := webhookClient.Do(req); err == nil {
			code, status = response.StatusCode, http.StatusText(response.StatusCode)
			_, _ = io.Copy(io.Discard, response.Body) // lets the connection be reused
			_ = response.Body.Close()
		}
	}
	h.Configure(func(*Options) { d.at, d.code, d.status = h.now(), code, status })
	return code
}

var webhookClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Second}}
