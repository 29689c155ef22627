package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Installation is the App on one account. It has only the permissions that its owner has approved.
type Installation struct {
	ID          int64             `json:"id"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	SuspendedAt time.Time         `json:"suspended_at"`
}

// Installations lists the App's.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	return list[Installation](ctx, a.own, "app/installations")
}

// InstallationOn finds the installation that includes a repository.
func (a *App) InstallationOn(ctx context.Context, owner, name string) (Installation, error) {
	return get[Installation](ctx, a.own, (&Repo{ref: pull.Repo{Owner: owner, Name: name}}).path("installation"))
}

// Repos lists an installation's repositories, less the archived ones.
func (a *App) Repos(ctx context.Context, installation int64) ([]pull.Repo, error) {
	listed, err := listIn[repoJSON](ctx, a.installation(installation), "installation/repositories", "repositories")
	var repos []pull.Repo
	for _, one := range listed {
		if !one.Archived {
			repos = append(repos, pull.Repo{ID: one.ID, Installation: installation, Owner: one.Owner.Login, Name: one.Name})
		}
	}
	return repos, err
}

// DeliveryAttempt is one try of GitHub's to deliver an event. All tries of an event share its GUID.
type DeliveryAttempt struct {
	ID     int64     `json:"id"`
	GUID   string    `json:"guid"`
	At     time.Time `json:"delivered_at"`
	Event  string    `json:"event"`
	Action string    `json:"action"`
	// Status is the answer's, or 0 when there was none.
	Status int `json:"status_code"`
}

// DeliveryAttempts lists the attempts since a time, newest first, up to 50,000.
func (a *App) DeliveryAttempts(ctx context.Context, since time.Time) ([]DeliveryAttempt, error) {
	var attempts []DeliveryAttempt
	err := pages(ctx, a.own, "app/hook/deliveries", func(page []DeliveryAttempt) bool {
		before := len(attempts)
		for _, attempt := range page {
			if !attempt.At.Before(since) {
				attempts = append(attempts, attempt)
			}
		}
		return len(attempts) > before && len(attempts) <= (maxPages-1)*pageSize
	})
	return attempts, err
}

// Resend asks GitHub to try a delivery again.
func (a *App) Resend(ctx context.Context, attemptID int64) error {
	return a.own.send(ctx, http.MethodPost, fmt.Sprintf("app/hook/deliveries/%d/attempts", attemptID), nil)
}

// Registration is a new App's credentials.
type Registration struct {
	ID            int64  `json:"id"`
	URL           string `json:"html_url"`
	PrivateKey    string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
}

// Register ends the manifest flow, with the code that GitHub sent the browser back with.
func Register(ctx context.Context, restBase, code string) (Registration, error) {
	var registration Registration
	base, err := parseBase(restBase)
	if err != nil {
		return registration, err
	}
	client := gh.NewClient(&http.Client{Timeout: callTimeout})
	client.BaseURL = base
	_, err = (&conn{client: client}).do(ctx, http.MethodPost, "app-manifests/"+url.PathEscape(code)+"/conversions", nil, &registration)
	if err == nil && (registration.ID == 0 || registration.PrivateKey == "") {
		err = errors.New("the answer has no App id and private key; check --github-url")
	}
	return registration, err
}

// WebBase returns GitHub's web address for a REST base.
func WebBase(restBase string) (string, error) {
	base, err := parseBase(restBase)
	if err != nil {
		return "", err
	}
	if folder, isServer := strings.CutSuffix(base.Path, "/api/v3/"); isServer {
		return base.Scheme + "://" + base.Host + folder, nil
	}
	return base.Scheme + "://" + strings.TrimPrefix(base.Host, "api."), nil
}
