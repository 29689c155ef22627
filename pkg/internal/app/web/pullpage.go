package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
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
	"github.com/sweepgate/sweepgate/pkg/yamlx"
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
	Ref     pull.Ref
	Remark  string
	Sweeps  []sweepCard // newest first
	SignOff *signoff.Result
	Audit   []pull.AuditEntry
	// Results is nil while none were read, and WaivedPoint where no missing point is waived.
	Results     *results.Report
	WaivedPoint func(results.Point) bool

	times map[string]evidence.JobTime
}

// sweepCard is a sweep with what was told of it.
type sweepCard struct {
	sweep.Sweep
	Told state.SweepStatus
}

func newSweepCard(status state.Status, one sweep.Sweep) sweepCard {
	return sweepCard{one, desired.SweepStatus(status, one)}
}

// WriteChange writes the page of a local change as one file.
func WriteChange(w io.Writer, view phrase.Review) error {
	status := desired.LocalStatus(view)
	page := pullPage{frame: newFrame(status.Title), Status: status}
	page.setChart(new(chart.Draw(view.Report)))
	return write(w, "pull.html", page)
}

func (p *pullPage) setChart(drawn *chart.Chart) {
	p.Chart = drawn
	if len(drawn.Configs) > 0 {
		p.Ladders = newLadders(drawn, p.Status)
		p.Style += p.Ladders.style()
		p.Script = template.JS(script)
	}
}

func (s Site) servePullPage(w http.ResponseWriter, r *http.Request) {
	// What is no number fails the signature.
	repoID, _ := strconv.ParseInt(r.PathValue("repo"), 10, 64)
	number, _ := strconv.Atoi(r.PathValue("number"))
	page, err := pullPage{}, store.ErrUnknownPull
	if sameSecret(r.PathValue("signature"), s.Links.signature(repoID, number)) {
		page, err = s.readPullPage(r.Context(), repoID, number)
	}
	switch {
	case errors.Is(err, store.ErrUnknownPull) || err == nil && !s.Allowed.Has(page.Ref.Repo):
		s.showNotice(w, r, http.StatusNotFound, "There is no such page. Follow the details link of one of sweepgate's checks on the pull request.")
	case err != nil:
		s.showOutage(w, r, err)
	default:
		s.show(w, r, http.StatusOK, "pull.html", page)
	}
}

func (s Site) readPullPage(ctx context.Context, repoID int64, number int) (pullPage, error) {
	d, err := s.Store.PullDetail(ctx, repoID, number, store.ChartPart)
	if err != nil {
		return pullPage{}, err
	}
	status, sweeps := d.State.Status, d.State.Sweep
	page := pullPage{
		frame: newFrame(strings.TrimSpace(d.String() + " " + status.Title)), Status: status, Ref: d.Ref, Remark: remark(d),
		SignOff: d.State.SignOff, Audit: d.Audit, Results: d.Results, WaivedPoint: sweep.Status{Waivers: sweeps.Waivers}.Waived,
	}
	slices.Reverse(page.Audit)
	mayChange := d.Open
	for _, one := range slices.Backward(sweeps.Sweeps) {
		card := newSweepCard(status, one)
		page.Sweeps = append(page.Sweeps, card)
		mayChange = mayChange || card.Told.State == pull.InProgress
	}
	if mayChange {
		page.frame = page.live()
	}
	if s.DryRun {
		page.Remark = strings.TrimSpace("This is a dry run: nothing was posted, started or cancelled. " + page.Remark)
		page.Status.Next = ""
	}
	if d.Review != nil {
		var drawn chart.Chart
		if err := json.Unmarshal(d.Review, &drawn); err != nil {
			return page, err
		}
		page.setChart(&drawn)
	}
	page.times, err = s.Store.JobTimes(ctx, repoID)
	return page, err
}

// remark warns where the page is not of the pull request as it is now.
func remark(d store.PullDetail) string {
	switch {
	case !d.Open:
		return "This pull request is closed. Its review is as it last stood."
	case d.Failures >= store.FailuresThatCount:
		return "This page may be out of date, as the last try to update it ended in " + yamlx.Quote(d.LastError) + "."
	case d.Head != d.State.Status.Head:
		return "The head, " + phrase.Short(d.Head) + ", is not reviewed yet."
	}
	return ""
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

// Trimmed reports whether the jobs are those of a trimmed sweep.
func (p pullPage) Trimmed() bool { return p.Status.Scope == plan.Trimmed }

type estimate struct{ Hours, Basis string }

// Estimate takes each job to last as long as the runner's earlier ones did on average.
func (p pullPage) Estimate(load plan.RunnerLoad) *estimate {
	times := p.times[load.Runner]
	if times.Jobs == 0 {
		return nil
	}
	minutes := float64(times.Seconds) / float64(times.Jobs) / 60
	return &estimate{
		humanize.Commaf(math.Round(float64(load.GPUs)*minutes/6) / 10),
		fmt.Sprintf("%.0f min a job, the mean of %s", minutes, wording.Plural(times.Jobs, "earlier job")),
	}
}
