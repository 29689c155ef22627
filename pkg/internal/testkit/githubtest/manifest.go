package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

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
	return created(object{"id": AppID, "slug": AppSlug, "html_url": "https://github.example/apps/" + AppSlug, "pem": string(h.PrivateKey), "webhook_secret": h.options.WebhookSecret})
}
