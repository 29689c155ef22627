package github

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/webhook"
)

// The lists of a large run can fail at 100 a page.
const largePageSize = 50

// Run is a workflow run.
type Run struct {
	ID         int64              `json:"id"`
	Title      string             `json:"display_title"`
	URL        string             `json:"html_url"`
	Path       string             `json:"path"`
	Event      string             `json:"event"`
	Head       string             `json:"head_sha"`
	Branch     string             `json:"head_branch"`
	HeadRepo   struct{ ID int64 } `json:"head_repository"`
	Attempt    int                `json:"run_attempt"`
	Status     string             `json:"status"`
	Conclusion string             `json:"conclusion"`
	CreatedAt  time.Time          `json:"created_at"`
	UpdatedAt  time.Time          `json:"updated_at"`
}

// Workflow returns the name of the run's workflow file.
func (r Run) Workflow() string {
	file, _, _ := strings.Cut(r.Path, "@")
	return path.Base(file)
}

// Run reads a workflow run.
func (r *Repo) Run(ctx context.Context, id int64) (Run, error) {
	return get[Run](ctx, r.conn, r.path("actions/runs/%d", id))
}

// RunFilter narrows a list of runs. Zero fields are ignored. With Event, Head or Branch, GitHub uses a search index that can be stale for days.
type RunFilter struct {
	Event, Head, Branch string
	Since               time.Time
	// FirstPage asks for only the newest runs.
	FirstPage bool
}

// Runs lists a workflow's runs, newest first. A workflow that does not exist has none.
func (r *Repo) Runs(ctx context.Context, workflow string, filter RunFilter) ([]Run, error) {
	query := url.Values{"exclude_pull_requests": {"true"}}
	for name, value := range map[string]string{"event": filter.Event, "head_sha": filter.Head, "branch": filter.Branch} {
		if value != "" {
			query.Set(name, value)
		}
	}
	type runsPage struct {
		Runs []Run `json:"workflow_runs"`
	}
	var runs []Run
	err := pages(ctx, r.conn, r.path("actions/workflows/%s/runs?%s", workflow, query.Encode()), func(page runsPage) bool {
		for _, answer := range page.Runs {
			if answer.CreatedAt.Before(filter.Since) {
				return false
			}
			answer.Path = workflow
			runs = append(runs, answer)
		}
		return !filter.FirstPage
	})
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return runs, err
}

// Jobs lists the jobs of all of a run's attempts.
func (r *Repo) Jobs(ctx context.Context, runID int64) ([]webhook.Job, error) {
	return listIn[webhook.Job](ctx, r.conn, r.path("actions/runs/%d/jobs?filter=all&per_page=%d", runID, largePageSize), "jobs")
}

// Log streams a job's log. It returns nil when there is none.
func (r *Repo) Log(ctx context.Context, job ci.Job) (io.ReadCloser, error) {
	return r.download(ctx, r.path("actions/jobs/%d/logs", job.ID))
}

// OpenArtifact streams an artifact's archive. It returns nil if the artifact has expired or was deleted.
func (r *Repo) OpenArtifact(ctx context.Context, artifact ci.Artifact) (io.ReadCloser, error) {
	return r.download(ctx, r.path("actions/artifacts/%d/zip", artifact.ID))
}

// JobNotes returns the messages that Actions attached to a job.
func (r *Repo) JobNotes(ctx context.Context, jobID int64) (string, error) {
	annotations, err := list[pull.Annotation](ctx, r.conn, r.path("check-runs/%d/annotations", jobID))
	if Refused(err) {
		return "", nil
	}
	var notes strings.Builder
	for _, annotation := range annotations {
		if annotation.Level == "failure" {
			notes.WriteString(annotation.Message + "\n")
		}
	}
	return notes.String(), err
}

// Artifacts lists a run's artifacts, newest first.
func (r *Repo) Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error) {
	listed, err := listIn[*gh.Artifact](ctx, r.conn, r.path("actions/runs/%d/artifacts?per_page=%d", runID, largePageSize), "artifacts")
	return group.Map(listed, func(a *gh.Artifact) ci.Artifact {
		return ci.Artifact{ID: a.GetID(), Name: a.GetName(), Size: a.GetSizeInBytes(), CreatedAt: a.GetCreatedAt().Time, Expired: a.GetExpired()}
	}), err
}

// A forced cancel also ends the jobs that run always().
var runEndpoints = map[ci.ActionKind]string{ci.Cancel: "cancel", ci.ForceCancel: "force-cancel", ci.RerunFailed: "rerun-failed-jobs", ci.RerunAll: "rerun"}

// CancelOrRerun asks for a run's end, or for another attempt.
func (r *Repo) CancelOrRerun(ctx context.Context, id int64, kind ci.ActionKind) error {
	var body any
	if kind == ci.RerunFailed || kind == ci.RerunAll {
		body = object{} // GitHub's schema has a body only for these
	}
	return r.send(ctx, http.MethodPost, r.path("actions/runs/%d/%s", id, runEndpoints[kind]), body)
}

// Dispatch starts a branch's version of a workflow. runID is 0 if GitHub does not name the run.
func (r *Repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) (runID int64, runURL string, err error) {
	request := object{"ref": branch, "inputs": inputs, "return_run_details": true}
	var answer struct {
		RunID int64  `json:"workflow_run_id"`
		URL   string `json:"html_url"`
	}
	address := r.path("actions/workflows/%s/dispatches", workflow)
	_, err = r.do(ctx, http.MethodPost, address, request, &answer)
	if HasStatus(err, http.StatusUnprocessableEntity, http.StatusBadRequest) {
		// Enterprise Server may not know return_run_details. The refused call started nothing, so it is safe to repeat.
		delete(request, "return_run_details")
		_, err = r.do(ctx, http.MethodPost, address, request, &answer)
	}
	return answer.RunID, answer.URL, err
}

// download follows a redirect to a file. It returns nil when there is none.
func (r *Repo) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := r.client.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := r.direct.Do(request.WithContext(ctx))
	if err != nil {
		return nil, translate("GET "+address, err)
	}
	if location, err := response.Location(); err == nil {
		discard(response)
		if request, err = http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil); err != nil {
			return nil, err
		}
		// The file's host is not GitHub's API, and gets no token.
		if response, err = (&http.Client{Transport: r.app.transport}).Do(request); err != nil {
			return nil, translate("GET "+address, err)
		}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	discard(response)
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return nil, nil
	}
	return nil, &Error{"GET " + address, response.StatusCode, "the download failed"}
}
