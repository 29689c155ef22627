package github

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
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

type runsPage struct {
	Runs []Run `json:"workflow_runs"`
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

// Job is one job of a run.
type Job struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	URL        string    `json:"html_url"`
	Runner     string    `json:"runner_name"`
	Labels     []string  `json:"labels"`
	Attempt    int       `json:"run_attempt"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	StartedAt  time.Time `json:"started_at"`
	EndedAt    time.Time `json:"completed_at"`
}

// Jobs lists the jobs of all of a run's attempts.
func (r *Repo) Jobs(ctx context.Context, runID int64) ([]Job, error) {
	jobs, err := listIn[Job](ctx, r.conn, r.path("actions/runs/%d/jobs?filter=all&per_page=%d", runID, largePageSize), "jobs")
	for i, job := range jobs {
		if job.Status != pull.InProgress && job.Status != pull.Completed {
			jobs[i].StartedAt = time.Time{} // for a queued job, GitHub sends the time of its creation
		}
	}
	return jobs, err
}

// JobLog streams a job's log. It returns nil when there is none.
func (r *Repo) JobLog(ctx context.Context, jobID int64) (io.ReadCloser, error) {
	return r.download(ctx, r.path("actions/jobs/%d/logs", jobID))
}

// ArtifactZip streams an artifact. It returns nil when that has expired or was deleted.
func (r *Repo) ArtifactZip(ctx context.Context, id int64) (io.ReadCloser, error) {
	return r.download(ctx, r.path("actions/artifacts/%d/zip", id))
}

// JobNotes returns the messages that Actions attached to a job.
func (r *Repo) JobNotes(ctx context.Context, jobID int64) (string, error) {
	annotations, err := get[[]pull.Annotation](ctx, r.conn, r.path("check-runs/%d/annotations", jobID))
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

// Artifact is an archive that a run uploaded.
type Artifact struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Size      int64     `json:"size_in_bytes"`
	CreatedAt time.Time `json:"created_at"`
	Expired   bool      `json:"expired"`
}

// Artifacts lists a run's artifacts, newest first.
func (r *Repo) Artifacts(ctx context.Context, runID int64) ([]Artifact, error) {
	return listIn[Artifact](ctx, r.conn, r.path("actions/runs/%d/artifacts?per_page=%d", runID, largePageSize), "artifacts")
}

// CancelRun asks for a run's end. Forcing it also ends the jobs that run always().
func (r *Repo) CancelRun(ctx context.Context, id int64, force bool) error {
	if force {
		return r.send(ctx, http.MethodPost, r.path("actions/runs/%d/force-cancel", id), nil)
	}
	return r.send(ctx, http.MethodPost, r.path("actions/runs/%d/cancel", id), nil)
}

// Rerun starts another attempt, of all jobs or of those that did not pass.
func (r *Repo) Rerun(ctx context.Context, id int64, all bool) error {
	if all {
		return r.send(ctx, http.MethodPost, r.path("actions/runs/%d/rerun", id), struct{}{})
	}
	return r.send(ctx, http.MethodPost, r.path("actions/runs/%d/rerun-failed-jobs", id), struct{}{})
}

// Dispatch starts a branch's version of a workflow. runID is 0 if GitHub does not name the run.
func (r *Repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) (runID int64, runURL string, err error) {
	request := struct {
		Ref     string            `json:"ref"`
		Inputs  map[string]string `json:"inputs"`
		Details bool              `json:"return_run_details,omitempty"`
	}{branch, inputs, true}
	var answer struct {
		RunID int64  `json:"workflow_run_id"`
		URL   string `json:"html_url"`
	}
	address := r.path("actions/workflows/%s/dispatches", workflow)
	_, err = r.do(ctx, http.MethodPost, address, request, &answer)
	if HasStatus(err, http.StatusUnprocessableEntity, http.StatusBadRequest) {
		// Enterprise Server may not know return_run_details. The refused call started nothing, so it is safe to repeat.
		request.Details = false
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
