package github

import (
	"context"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v62/github"
)

// MaxAnnotations is how many one call can add.
const MaxAnnotations = 50

// Check is a check run as it is written.
type Check struct {
	Name       string `json:"name"`
	Head       string `json:"head_sha,omitempty"`
	ExternalID string `json:"external_id,omitempty"`
	DetailsURL string `json:"details_url,omitempty"`
	// Status is "queued", "in_progress" or "completed".
	Status     string               `json:"status,omitempty"`
	Conclusion string               `json:"conclusion,omitempty"`
	Output     CheckOutput          `json:"output"`
	Buttons    []*gh.CheckRunAction `json:"actions,omitempty"`
}

// CheckOutput is what a check shows.
type CheckOutput struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// Annotation is a message of a check's at one line.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	// Level is "notice", "warning" or "failure".
	Level   string `json:"annotation_level"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

// AddButton adds a button, which GitHub shows once the check is completed.
func (c *Check) AddButton(identifier, label, description string) {
	c.Buttons = append(c.Buttons, &gh.CheckRunAction{Identifier: identifier, Label: label, Description: description})
}

// PostedCheck is a check run as GitHub has it.
type PostedCheck struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	ExternalID string `json:"external_id"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	App        struct {
		ID int64 `json:"id"`
	} `json:"app"`
	Output struct {
		Annotations int `json:"annotations_count"`
	} `json:"output"`
}

// Checks returns the App's own check runs on a commit.
func (r *Repo) Checks(ctx context.Context, sha string) ([]PostedCheck, error) {
	var checks []PostedCheck
	err := pages(ctx, r.conn, r.path("commits/%s/check-runs?filter=all&app_id=%d", sha, r.app.config.AppID), func(page struct {
		Checks []PostedCheck `json:"check_runs"`
	},
	) bool {
		checks = append(checks, page.Checks...)
		return true
	})
	return slices.DeleteFunc(checks, func(check PostedCheck) bool { return check.App.ID != 0 && check.App.ID != r.app.config.AppID }), err
}

// CreateCheck returns the new check run's id.
func (r *Repo) CreateCheck(ctx context.Context, check Check) (int64, error) {
	var posted PostedCheck
	_, err := r.do(ctx, http.MethodPost, r.path("check-runs"), check, &posted)
	return posted.ID, err
}

// UpdateCheck adds the annotations to those that the run has.
func (r *Repo) UpdateCheck(ctx context.Context, id int64, check Check) error {
	check.Head = ""
	return r.send(ctx, http.MethodPatch, r.path("check-runs/%d", id), check)
}
