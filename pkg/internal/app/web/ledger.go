package web

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// longestPeriod is how long jobs are stored.
const longestPeriod = 366 * 24 * time.Hour

// gpuSections is the part of the overview that ledger.html shows. Its JSON is the API's list of runners.
type gpuSections struct {
	Runners []ledger.Runner         `json:"runners"`
	Failing []ledger.FailingMachine `json:"failing_machines"`
	Usage   ledger.Usage            `json:"-"`
	Links   Links                   `json:"-"`
}

func (s Site) readGPUs(ctx context.Context, wanted func(pull.Repo) bool) (gpuSections, error) {
	now := s.Now()
	since := now.Add(-ledger.Week)
	runs, err := s.Store.RunsSince(ctx, since, wanted)
	return gpuSections{ledger.Runners(runs), ledger.FailingMachines(runs, since), ledger.Sum(runs, since, now, now), s.Links}, err
}

// TallestBar is the top of the chart's scale.
func (g gpuSections) TallestBar() (most ledger.Amount) {
	for _, day := range g.Usage.ByDay {
		most = max(most, day.Spent, day.Saved)
	}
	return most
}

// amount writes a decimal only where it matters.
func amount(value ledger.Amount) string {
	if value < 100 {
		return humanize.Commaf(math.Round(float64(value)*10) / 10)
	}
	return humanize.Commaf(math.Round(float64(value)))
}

func (s Site) serveRunnersJSON(w http.ResponseWriter, r *http.Request) {
	repo, ok := s.repoOf(w, r)
	if !ok {
		return
	}
	if sections, err := s.readGPUs(r.Context(), func(other pull.Repo) bool { return other.ID == repo.ID }); err != nil {
		s.refuseOutage(w, r, err)
	} else {
		answer(w, http.StatusOK, sections)
	}
}

func (s Site) serveUsageJSON(w http.ResponseWriter, r *http.Request) {
	repo, ok := s.repoOf(w, r)
	if !ok {
		return
	}
	now := s.Now()
	since, until, err := periodOf(r.URL.Query(), now)
	if err != nil {
		refuse(w, http.StatusBadRequest, "The period is wrong: "+err.Error()+".")
		return
	}
	if runs, err := s.Store.RunsSince(r.Context(), since, func(other pull.Repo) bool { return other.ID == repo.ID }); err != nil {
		s.refuseOutage(w, r, err)
	} else {
		answer(w, http.StatusOK, ledger.Sum(runs, since, until, now))
	}
}

// periodOf reads `since` and `until`. The period ends now and lasts a week, unless they say otherwise.
func periodOf(query url.Values, now time.Time) (since, until time.Time, err error) {
	given := map[string]time.Time{"until": now}
	for name := range query {
		if name != "since" && name != "until" {
			return since, until, fmt.Errorf("there is no parameter %q; give `since` or `until`", name)
		}
		if given[name], err = time.Parse(time.DateOnly, query.Get(name)); err != nil {
			given[name], err = time.Parse(time.RFC3339, query.Get(name))
		}
		if err != nil {
			return since, until, fmt.Errorf("`%s` is %q; write it like 2026-03-01 or 2026-03-01T12:00:00Z", name, query.Get(name))
		}
	}
	if since, until = given["since"], given["until"]; !query.Has("since") {
		since = until.Add(-ledger.Week)
	}
	if !since.Before(until) || until.Sub(since) > longestPeriod {
		err = fmt.Errorf("`since` must be before %s, by at most 366 days", until.UTC().Format(time.RFC3339))
	}
	return since, until, err
}
