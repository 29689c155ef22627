package github

import (
	"context"
	"net/http"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// MaxAnnotations is how many one call can add.
const MaxAnnotations = 50

type postedCheckJSON struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	ExternalID string `json:"external_id"`
	DetailsURL string `json:"details_url"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	App        struct {
		ID int64 `json:"id"`
	} `json:"app"`
	Output struct {
		Annotations int `json:"annotations_count"`
	} `json:"output"`
}

type checksPage struct {
	Checks []postedCheckJSON `json:"check_runs"`
}

// Checks returns the App's own check runs on a commit.
func (r *Repo) Checks(ctx context.Context, sha string) (pull.PostedChecks, error) {
	var checks pull.PostedChecks
	appID := r.app.config.AppID
	err := pages(ctx, r.conn, r.path("commits/%s/check-runs?filter=all&app_id=%d", sha, appID), func(page checksPage) bool {
		for _, c := range page.Checks {
			if c.App.ID == 0 || c.App.ID == appID {
				checks = append(checks, pull.PostedCheck{ID: c.ID, Name: c.Name, ExternalID: c.ExternalID, Status: c.Status, Conclusion: c.Conclusion, Annotations: c.Output.Annotations})
			}
		}
		return true
	})
	return checks, err
}

// CreateCheck returns the new check run's id.
func (r *Repo) CreateCheck(ctx context.Context, check pull.Check) (int64, error) {
	var posted postedCheckJSON
	_, err := r.do(ctx, http.MethodPost, r.path("check-runs"), check, &posted)
	return posted.ID, err
}

// UpdateCheck adds the annotations to those that the run has.
func (r *Repo) UpdateCheck(ctx context.Context, id int64, check pull.Check) error {
	check.Head = ""
	return r.send(ctx, http.MethodPatch, r.path("check-runs/%d", id), check)
}
