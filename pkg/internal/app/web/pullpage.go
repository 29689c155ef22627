package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const openFindings = 6

type pullPage struct {
	frame
	Status state.Status
	// Chart is nil while there is no review.
	Chart *chart.Chart
	// Ladders is nil where the chart has no config.
	Ladders *ladders
	// Ref is zero for a local change.
	Ref            pull.Ref
	Closed, DryRun bool
	Progress       desired.Progress
	Now            time.Time
	Sweeps         []sweepCard // newest first
	SignOff        *signoff.Result
	Audit          []pull.AuditEntry
	// Results is nil while none were read, and WaivedPoint where no missing point is waived.
	Results     *results.Report
	WaivedPoint func(results.Point) bool

	times map[string]evidence.JobTime
}

// sweepCard is a sweep with its stored description.
type sweepCard struct {
	sweep.Sweep
	Status state.SweepStatus
}

// WriteChange writes the page of a local change as one file.
func WriteChange(w io.Writer, view phrase.Review) error {
	status := desired.LocalStatus(view)
	page := pullPage{frame: newFrame(status.Title), Status: status, Progress: desired.NewProgress(status.Points, sweep.Sweep{}, nil, nil, time.Time{})}
	page.setChart(new(chart.Draw(view.Report)))
	return write(w, "pull.html", page)
}

func (p *pullPage) setChart(drawn *chart.Chart) {
	p.Chart = drawn
	if len(drawn.Configs) > 0 {
		p.Ladders = newLadders(drawn, p.Status.RepoURL, p.Progress.Points)
		p.Style += p.Ladders.style()
		p.Script = template.JS(script)
	}
}

var errNoSuchPage = refusal{http.StatusNotFound, "There is no such page. Follow the details link of one of sweepgate's checks on the pull request."}

func (s Site) readPullPage(_ http.ResponseWriter, r *http.Request) (framed, error) {
	// What is no number fails the signature.
	repoID, _ := strconv.ParseInt(r.PathValue("repo"), 10, 64)
	number, _ := strconv.Atoi(r.PathValue("number"))
	if !sameSecret(r.PathValue("signature"), s.Links.signature(repoID, number)) {
		return nil, errNoSuchPage
	}
	d, err := s.Store.PullDetail(r.Context(), repoID, number, store.ChartPart)
	if errors.Is(err, store.ErrUnknownPull) || err == nil && !s.Allowed.Has(d.Repo) {
		return nil, errNoSuchPage
	} else if err != nil {
		return nil, err
	}
	status, sweeps := d.State.Status, d.State.Sweep
	page := pullPage{
		frame: newFrame(strings.TrimSpace(d.String() + " " + status.Title)), Status: status, Ref: d.Ref,
		Closed: !d.Open, DryRun: s.DryRun, Now: s.Now(),
		SignOff: d.State.SignOff, Audit: d.Audit, Results: d.Results, WaivedPoint: sweep.Status{Waivers: sweeps.Waivers}.Waived,
	}
	if status.JobFailed {
		page.Results = phrase.AfterFailedJob(d.Results)
	}
	slices.Reverse(page.Audit)
	mayChange := d.Open
	for _, one := range slices.Backward(sweeps.Sweeps) {
		page.Sweeps = append(page.Sweeps, sweepCard{one, status.Sweeps[one.CorrelationID]})
		mayChange = mayChange || one.Live()
	}
	if mayChange {
		page.frame = s.live(page.frame)
	}
	page.Stale = cmp.Or(whyStale(*d.Pull), page.Stale)
	if page.Progress, page.times, err = s.readProgress(r.Context(), d); err != nil {
		return page, err
	}
	if d.Review != nil {
		var drawn chart.Chart
		if err := json.Unmarshal(d.Review, &drawn); err != nil {
			return page, err
		}
		page.setChart(&drawn)
	}
	return page, nil
}

// readProgress also returns how long the repository's jobs have taken, by runner label.
func (s Site) readProgress(ctx context.Context, d store.PullDetail) (desired.Progress, map[string]evidence.JobTime, error) {
	var current sweep.Sweep
	if at := slices.IndexFunc(d.State.Sweep.Sweeps, func(one sweep.Sweep) bool { return one.CorrelationID == d.State.Status.Current }); at >= 0 {
		current = d.State.Sweep.Sweeps[at]
	}
	jobs, jobsErr := s.Store.RunJobs(ctx, d.Repo.ID, ci.Run{ID: current.RunID})
	times, timesErr := s.Store.JobTimes(ctx, d.Repo.ID)
	return desired.NewProgress(d.State.Status.Points, current, jobs.All, times, s.Now()), times, errors.Join(jobsErr, timesErr)
}

// Rows are the points, or else the jobs, with those that need a look first. They are folded unless a run is live.
func (p pullPage) Rows() folded[state.Point] {
	rows := p.Progress.Points
	if p.Progress.CountsJobs {
		rows = p.Progress.Jobs
	}
	rank := func(row state.Point) int { return slices.Index(state.PointStates(), row.State) }
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b state.Point) int { return rank(a) - rank(b) })
	if p.Progress.StartedAt.IsZero() {
		return fold(rows, 0)
	}
	return fold(rows, openPointRows)
}

// Findings shows the first few errors and warnings. Notices are folded, unless there is little else.
func (p pullPage) Findings() folded[review.Finding] {
	const few = 2
	all := p.Chart.Findings
	firstNotice := slices.IndexFunc(all, func(finding review.Finding) bool { return finding.Severity == config.Notice })
	if firstNotice < 0 || len(all) <= few {
		return fold(all, openFindings)
	}
	return fold(all, min(firstNotice, openFindings))
}

// findingList is what the template "findings" needs.
type findingList struct {
	Findings []review.Finding
	Status   state.Status
}

// List pairs findings with the status, which knows their waivers.
func (p pullPage) List(findings []review.Finding) findingList { return findingList{findings, p.Status} }

// Estimate gives the GPU-hours if each job lasts as long as the runner's earlier ones did on average. It is "" without any.
func (p pullPage) Estimate(load plan.RunnerLoad) string {
	times := p.times[load.Runner]
	if times.Jobs == 0 {
		return ""
	}
	minutes := float64(times.Seconds) / float64(times.Jobs) / 60
	hours := ledger.Amount(float64(load.GPUs) * minutes / 60)
	return fmt.Sprintf("%s, at %.0f min a job (the mean of %s)", amount(hours), minutes, wording.Plural(times.Jobs, "earlier job"))
}
