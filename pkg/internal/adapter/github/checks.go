package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// MaxAnnotations is how many one call can add.
const MaxAnnotations = 50

func (r *Repo) checkRuns(ctx context.Context, sha, query string) ([]gh.CheckRun, error) {
	return listIn[gh.CheckRun](ctx, r.conn, r.path("commits/%s/check-runs?%s", sha, query), "check_runs")
}

// Checks returns the App's own check runs on a commit.
func (r *Repo) Checks(ctx context.Context, sha string) (checks pull.PostedChecks, err error) {
	listed, err := r.checkRuns(ctx, sha, fmt.Sprint("filter=all&app_id=", r.app.config.AppID))
	for _, c := range listed {
		if appID := c.GetApp().GetID(); appID == 0 || appID == r.app.config.AppID {
			checks = append(checks, pull.PostedCheck{
				ID: c.GetID(), Name: c.GetName(), ExternalID: c.GetExternalID(), Status: c.GetStatus(), Conclusion: c.GetConclusion(),
				Annotations: c.GetOutput().GetAnnotationsCount(),
			})
		}
	}
	return checks, err
}

// CreateCheck returns the new check run's id.
func (r *Repo) CreateCheck(ctx context.Context, check pull.Check) (int64, error) {
	var posted struct{ ID int64 }
	_, err := r.do(ctx, http.MethodPost, r.path("check-runs"), check, &posted)
	return posted.ID, err
}

// UpdateCheck updates a check run. GitHub adds the annotations to the existing ones.
func (r *Repo) UpdateCheck(ctx context.Context, id int64, check pull.Check) error {
	check.Head = ""
	return r.send(ctx, http.MethodPatch, r.path("check-runs/%d", id), check)
}

var runInJobURL = lazy.Regexp(`/actions/runs/(\d+)/job/`)

// OtherChecks returns a commit's checks that are not sweepgate's: the newest check run of each App and name, the commit statuses, and the workflow runs.
// A workflow run is included because its jobs may have no check runs yet.
func (r *Repo) OtherChecks(ctx context.Context, sha string) ([]merge.Check, error) {
	runs, err := listIn[Run](ctx, r.conn, r.path("actions/runs?exclude_pull_requests=true&head_sha=%s", sha), "workflow_runs")
	if err != nil {
		return nil, err
	}
	checks, err := r.otherCheckRuns(ctx, sha, runs)
	if err != nil {
		return nil, err
	}
	statuses, err := listIn[struct{ Context, State string }](ctx, r.conn, r.path("commits/%s/status", sha), "statuses")
	for _, status := range statuses {
		checks = append(checks, merge.Check{Name: status.Context, Done: status.State != "pending", Passed: status.State == pull.Success})
	}
	// A workflow is judged by its newest run. An older run only has to end; its jobs are judged as check runs.
	for _, run := range runs {
		passed := passes(run.Conclusion) || slices.ContainsFunc(runs, func(other Run) bool { return other.replaces(run) })
		checks = append(checks, merge.Check{Name: run.Workflow(), Done: run.Status == pull.Completed, Passed: passed, RunID: run.ID, IsRun: true})
	}
	return checks, err
}

func passes(conclusion string) bool {
	return slices.Contains([]string{pull.Success, "neutral", "skipped"}, conclusion)
}

// replaces reports whether r is a later run of the same workflow.
func (r Run) replaces(other Run) bool { return r.ID > other.ID && r.Workflow() == other.Workflow() }

// isRepeated reports whether a later run of the same workflow exists, and was not skipped.
func isRepeated(runID int64, runs []Run) bool {
	at := slices.IndexFunc(runs, func(run Run) bool { return run.ID == runID })
	return at >= 0 && slices.ContainsFunc(runs, func(other Run) bool { return other.replaces(runs[at]) && other.Conclusion != "skipped" })
}

func (r *Repo) otherCheckRuns(ctx context.Context, sha string, runs []Run) ([]merge.Check, error) {
	listed, err := r.checkRuns(ctx, sha, "filter=latest")
	others := group.Filter(listed, func(check gh.CheckRun) bool { return check.GetApp().GetID() != r.app.config.AppID })
	slices.SortFunc(others, func(a, b gh.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	// A skipped job does not replace the result from when the job last ran.
	others = group.MoveToFront(others, func(check gh.CheckRun) bool { return check.GetConclusion() != "skipped" })
	newest := group.Unique(others, func(check gh.CheckRun) string { return fmt.Sprint(check.GetApp().GetID(), " ", check.GetName()) })
	var checks []merge.Check
	for _, check := range slices.Backward(newest) {
		one := merge.Check{Name: check.GetName(), Done: check.GetStatus() == pull.Completed}
		if match := runInJobURL().FindStringSubmatch(check.GetDetailsURL()); match != nil {
			one.RunID, _ = strconv.ParseInt(match[1], 10, 64) // a number that overflows is no run of ours
		}
		one.Passed = passes(check.GetConclusion()) || check.GetConclusion() == "cancelled" && isRepeated(one.RunID, runs)
		checks = append(checks, one)
	}
	return checks, err
}
