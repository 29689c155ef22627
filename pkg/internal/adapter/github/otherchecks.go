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

// OtherChecks returns what others say of a commit: the newest check run of each App and name, the
// commit statuses, and the workflow runs, which may have jobs without a check run yet, or no jobs at all.
func (r *Repo) OtherChecks(ctx context.Context, sha string) ([]merge.Check, error) {
	var runs []Run
	err := pages(ctx, r.conn, r.path("actions/runs?exclude_pull_requests=true&head_sha=%s", sha), func(page runsPage) bool {
		runs = append(runs, page.Runs...)
		return true
	})
	if err != nil {
		return nil, err
	}
	checks, err := r.otherCheckRuns(ctx, sha, runs)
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
	return append(checks, runChecks(runs)...), err
}

func passes(conclusion string) bool {
	return slices.Contains([]string{pull.Success, "neutral", "skipped"}, conclusion)
}

// replaces reports whether r is a later run of the same workflow.
func (r Run) replaces(other Run) bool { return r.ID > other.ID && r.Workflow() == other.Workflow() }

// runChecks judges each workflow by its newest run. An older one must only end, and is then told of by its jobs.
func runChecks(runs []Run) []merge.Check {
	var checks []merge.Check
	for _, run := range runs {
		replaced := slices.ContainsFunc(runs, func(other Run) bool { return other.replaces(run) })
		checks = append(checks, merge.Check{Name: run.Workflow(), Done: run.Status == pull.Completed, Passed: replaced || passes(run.Conclusion), RunID: run.ID, IsRun: true})
	}
	return checks
}

// isRepeated reports whether a later run does a run's work again. A skipped one does none.
func isRepeated(runID int64, runs []Run) bool {
	at := slices.IndexFunc(runs, func(run Run) bool { return run.ID == runID })
	return at >= 0 && slices.ContainsFunc(runs, func(other Run) bool { return other.replaces(runs[at]) && other.Conclusion != "skipped" })
}

func (r *Repo) otherCheckRuns(ctx context.Context, sha string, runs []Run) ([]merge.Check, error) {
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
		one := merge.Check{Name: check.Name, Done: check.Status == pull.Completed, Passed: passes(check.Conclusion)}
		if match := runInJobURL().FindStringSubmatch(check.DetailsURL); match != nil {
			one.RunID, _ = strconv.ParseInt(match[1], 10, 64) // too long a number is no run of ours
		}
		gaveWay := check.Conclusion == "cancelled" && isRepeated(one.RunID, runs)
		one.Passed = one.Passed || gaveWay
		checks = append(checks, one)
	}
	return checks, err
}
