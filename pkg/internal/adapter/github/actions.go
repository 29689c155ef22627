package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

type runJSON struct {
	ID           int64     `json:"id"`
	DisplayTitle string    `json:"display_title"`
	HTMLURL      string    `json:"html_url"`
	Path         string    `json:"path"`
	Event        string    `json:"event"`
	HeadSHA      string    `json:"head_sha"`
	HeadBranch   string    `json:"head_branch"`
	Attempt      int       `json:"run_attempt"`
	Status       string    `json:"status"`
	Conclusion   string    `json:"conclusion"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
}

func (r runJSON) run() sweep.Run {
	file, _, _ := strings.Cut(r.Path, "@")
	return sweep.Run{
		ID: r.ID, Title: r.DisplayTitle, URL: r.HTMLURL, Workflow: path.Base(file), Event: r.Event, Head: r.HeadSHA, Branch: r.HeadBranch,
		Attempt: max(r.Attempt, 1), Done: r.Status == "completed", Conclusion: r.Conclusion, CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
	}
}

// Run reads a workflow run, which is marked as Gone if GitHub does not know it.
func (r *Repo) Run(ctx context.Context, id int64) (sweep.Run, error) {
	answer, err := get[runJSON](ctx, r.conn, r.path("actions/runs/%d", id))
	if HasStatus(err, http.StatusNotFound) {
		return sweep.Run{ID: id, Gone: true}, nil
	}
	return answer.run(), err
}

// RunFilter narrows a list of runs. What is zero does not.
type RunFilter struct {
	Event, Head, Branch string
	Since               time.Time
}

// Runs lists a workflow's runs, newest first. A workflow that does not exist has none.
func (r *Repo) Runs(ctx context.Context, workflow string, filter RunFilter) ([]sweep.Run, error) {
	query := url.Values{"exclude_pull_requests": {"true"}}
	for name, value := range map[string]string{"event": filter.Event, "head_sha": filter.Head, "branch": filter.Branch} {
		if value != "" {
			query.Set(name, value)
		}
	}
	var runs []sweep.Run
	err := pages(ctx, r.conn, r.path("actions/workflows/%s/runs?%s", workflow, query.Encode()), func(page struct {
		Runs []runJSON `json:"workflow_runs"`
	},
	) bool {
		for _, answer := range page.Runs {
			if answer.CreatedAt.Before(filter.Since) {
				return false
			}
			run := answer.run()
			run.Workflow = workflow
			runs = append(runs, run)
		}
		return true
	})
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return runs, err
}

// Jobs returns the jobs that count for a run's latest attempt.
func (r *Repo) Jobs(ctx context.Context, run sweep.Run) ([]sweep.Job, error) {
	var jobs []sweep.Job
	err := pages(ctx, r.conn, r.path("actions/runs/%d/jobs?filter=all", run.ID), func(page gh.Jobs) bool {
		for _, job := range page.Jobs {
			jobs = append(jobs, sweep.Job{
				ID: job.GetID(), Name: job.GetName(), URL: job.GetHTMLURL(), Runner: job.GetRunnerName(), Labels: job.Labels,
				Attempt: max(int(job.GetRunAttempt()), 1), Done: job.GetStatus() == "completed", Conclusion: job.GetConclusion(),
				StartedAt: job.GetStartedAt().Time, EndedAt: job.GetCompletedAt().Time,
			})
		}
		return true
	})
	return sweep.LatestJobs(jobs, run.Attempt), err
}

// JobLog streams a job's log. It returns nil when there is none.
func (r *Repo) JobLog(ctx context.Context, jobID int64) (io.ReadCloser, error) {
	address := r.path("actions/jobs/%d/logs", jobID)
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
		// The log host is not GitHub's API, and gets no token.
		if response, err = (&http.Client{Transport: r.app.transport}).Do(request); err != nil {
			return nil, translate("GET the log of job "+fmt.Sprint(jobID), err)
		}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	discard(response)
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return nil, nil
	}
	return nil, &Error{"GET " + address, response.StatusCode, "no log"}
}

// JobNotes returns the messages that Actions attached to a job. A runner that
// lost contact shows only there.
func (r *Repo) JobNotes(ctx context.Context, jobID int64) (string, error) {
	annotations, err := get[[]Annotation](ctx, r.conn, r.path("check-runs/%d/annotations", jobID))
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

// HasArtifacts reports whether a run has an artifact that has not expired.
func (r *Repo) HasArtifacts(ctx context.Context, runID int64) (bool, error) {
	found := false
	err := pages(ctx, r.conn, r.path("actions/runs/%d/artifacts", runID), func(page gh.ArtifactList) bool {
		found = slices.ContainsFunc(page.Artifacts, func(artifact *gh.Artifact) bool { return !artifact.GetExpired() })
		return !found
	})
	return found, err
}

// Perform makes an action's call, once. Dispatches run the workflow as it is on branch.
// The error is the one behind any answer but Done.
func (r *Repo) Perform(ctx context.Context, action sweep.Action, branch string) (sweep.Result, error) {
	var result sweep.Result
	var err error
	if action.Kind == sweep.Dispatch {
		result, err = r.dispatch(ctx, action, branch)
	} else {
		verb := map[sweep.ActionKind]string{sweep.CancelRun: "cancel", sweep.ForceCancelRun: "force-cancel", sweep.RerunFailed: "rerun-failed-jobs", sweep.RerunAll: "rerun"}
		var body any
		if action.Kind == sweep.RerunFailed || action.Kind == sweep.RerunAll {
			body = struct{}{}
		}
		err = r.send(ctx, http.MethodPost, r.path("actions/runs/%d/%s", action.RunID, verb[action.Kind]), body)
	}
	_, limited := errors.AsType[*RateLimited](err)
	switch answer, _ := errors.AsType[*Error](err); {
	case err == nil:
		result.Answer = sweep.Done
	case limited || errors.Is(err, errNoToken) || HasStatus(err, http.StatusUnauthorized, http.StatusConflict),
		answer != nil && strings.Contains(answer.Message, "already running"):
		result.Answer = sweep.Deferred
	case Refused(err):
		result.Answer, result.Problem = sweep.Denied, fmt.Sprintf("%d %s", answer.Status, answer.Message)
	}
	return result, err
}

func (r *Repo) dispatch(ctx context.Context, action sweep.Action, branch string) (sweep.Result, error) {
	request := struct {
		Ref     string            `json:"ref"`
		Inputs  map[string]string `json:"inputs"`
		Details bool              `json:"return_run_details,omitempty"`
	}{branch, action.Inputs, true}
	var answer struct {
		RunID int64  `json:"workflow_run_id"`
		URL   string `json:"html_url"`
	}
	address := r.path("actions/workflows/%s/dispatches", action.Workflow)
	_, err := r.do(ctx, http.MethodPost, address, request, &answer)
	if HasStatus(err, http.StatusUnprocessableEntity, http.StatusBadRequest) {
		// Enterprise Server may not know return_run_details. A refusal started nothing.
		request.Details = false
		_, err = r.do(ctx, http.MethodPost, address, request, &answer)
	}
	return sweep.Result{RunID: answer.RunID, RunURL: answer.URL}, err
}
