package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

var runInJobURL = lazy.Regexp(`/actions/runs/(\d+)/job/`)

// OtherChecks returns what others say of a commit: the newest check run of each App and
// name, the commit statuses, and the unfinished workflow runs, whose later jobs have no check run yet.
func (r *Repo) OtherChecks(ctx context.Context, sha string) ([]merge.Check, error) {
	checks, err := r.otherCheckRuns(ctx, sha)
	if err != nil {
		return nil, err
	}
	err = pages(ctx, r.conn, r.path("commits/%s/status", sha), func(page struct {
		Statuses []struct{ Context, State string }
	},
	) bool {
		for _, status := range page.Statuses {
			checks = append(checks, merge.Check{Name: status.Context, Done: status.State != "pending", Passed: status.State == pull.Success})
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	err = pages(ctx, r.conn, r.path("actions/runs?exclude_pull_requests=true&head_sha=%s", sha), func(page runsPage) bool {
		for _, run := range page.Runs {
			// A finished run is told of by its jobs, unless it could not start any.
			checks = append(checks, merge.Check{Name: run.Workflow(), Done: run.Status == pull.Completed, Passed: run.Conclusion != "startup_failure", RunID: run.ID})
		}
		return true
	})
	return checks, err
}

func (r *Repo) otherCheckRuns(ctx context.Context, sha string) ([]merge.Check, error) {
	newest := map[string]postedCheckJSON{}
	err := pages(ctx, r.conn, r.path("commits/%s/check-runs?filter=latest", sha), func(page checksPage) bool {
		for _, check := range page.Checks {
			// A job that a later event skipped does not undo what it said when it ran.
			key, skipped := fmt.Sprint(check.App.ID, " ", check.Name), check.Conclusion == "skipped"
			known, isKnown := newest[key]
			replaces := !skipped && (known.Conclusion == "skipped" || check.ID > known.ID)
			ours := check.App.ID == r.app.config.AppID
			if !ours && (!isKnown || replaces) {
				newest[key] = check
			}
		}
		return true
	})
	var checks []merge.Check
	for _, check := range slices.SortedFunc(maps.Values(newest), func(a, b postedCheckJSON) int { return cmp.Compare(a.ID, b.ID) }) {
		one := merge.Check{Name: check.Name, Done: check.Status == pull.Completed, Passed: slices.Contains([]string{pull.Success, "neutral", "skipped"}, check.Conclusion)}
		if match := runInJobURL().FindStringSubmatch(check.DetailsURL); match != nil {
			one.RunID, _ = strconv.ParseInt(match[1], 10, 64) // too long a number is no run of ours
		}
		checks = append(checks, one)
	}
	return checks, err
}
