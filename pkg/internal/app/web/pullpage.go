package web

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
	"github.com/sweepgate/sweepgate/pkg/review"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	openConfigs  = 8
	openFindings = 6
)

type pullPage struct {
	frame
	Status state.Status
	// Chart is nil while there is no review.
	Chart *chart.Chart
	// Ref is zero for a local change.
	Ref     pull.Ref
	Remark  string
	Sweeps  []sweep.Sweep // newest first
	SignOff *signoff.Result
	Audit   []pull.AuditEntry
	// Results is nil while none were read, and WaivedPoint where no missing point is waived.
	Results     *results.Report
	WaivedPoint func(results.Point) bool

	times map[string]sweep.JobTime
}

// WriteChange writes the page of a local change as one file.
func WriteChange(w io.Writer, view render.View) error {
	report := view.Report
	page := pullPage{Chart: new(chart.Draw(report)), Status: state.Status{
		Head: report.Head, RepoURL: view.RepoURL, Next: view.NextWithCure(), Scope: sweep.Whole, Loads: sweep.Whole.Loads(report.Plan),
		Title:  "The change at " + render.Short(report.Head),
		Checks: []state.CheckStatus{desired.ReviewStatus(view)},
	}}
	page.frame = newFrame(page.Status.Title, page.filterStyle())
	buffered := bufio.NewWriter(w)
	return errors.Join(templates().ExecuteTemplate(buffered, "pull.html", page), buffered.Flush())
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

func (s Site) readPullPage(ctx context.Context, repoID int64, number int) (page pullPage, err error) {
	d, err := s.Store.PullDetail(ctx, repoID, number, store.ChartPart)
	if err != nil {
		return page, err
	}
	page = pullPage{Results: d.Results, WaivedPoint: sweep.Status{Waivers: d.State.Sweep.Waivers}.Waived, Status: d.State.Status, Ref: d.Ref, Sweeps: d.State.Sweep.Sweeps, SignOff: d.State.SignOff, Audit: d.Audit}
	slices.Reverse(page.Sweeps)
	slices.Reverse(page.Audit)
	switch {
	case !d.Open:
		page.Remark = "This pull request is closed. Its review is as it last stood."
	case d.Failures >= store.FailuresThatCount:
		page.Remark = "This page may be out of date, as the last try to update it ended in " + yamlx.Quote(d.LastError) + "."
	case d.Head != page.Status.Head:
		page.Remark = "The head, " + render.Short(d.Head) + ", is not reviewed yet. Reload in a moment."
	}
	if s.DryRun {
		page.Remark, page.Status.Next = strings.TrimSpace("This is a dry run: nothing was posted, started or cancelled. "+page.Remark), ""
	}
	if d.Review != nil {
		err = json.Unmarshal(d.Review, &page.Chart)
	}
	if err == nil {
		page.times, err = s.Store.JobTimes(ctx, repoID)
	}
	page.frame = newFrame(strings.TrimSpace(d.String()+" "+page.Status.Title), page.filterStyle())
	return page, err
}

// filterStyle lets the list of configs filter the page without a script.
func (p pullPage) filterStyle() string {
	var rules strings.Builder
	for _, section := range p.Sections() {
		for _, config := range section.Configs {
			fmt.Fprintf(&rules, "#filters:has(#o%d:checked)~* #c%[1]d{display:block}\n", config.Index)
		}
	}
	return rules.String()
}

// Findings gives the first few that matter, and then the rest.
func (p pullPage) Findings() [2][]review.Finding {
	all := p.Chart.Findings
	open := 0
	for open < min(len(all), openFindings) && (all[open].Severity != config.Notice || len(all) <= 2) {
		open++
	}
	return [2][]review.Finding{all[:open], all[open:]}
}

type kindCount struct {
	Kind  chart.Kind
	Count int
}

func countKinds(configs ...chart.Config) []kindCount {
	var counts []kindCount
	for _, kind := range chart.Kinds() {
		count := 0
		for _, config := range configs {
			count += config.Counts[kind]
		}
		if count > 0 {
			counts = append(counts, kindCount{kind, count})
		}
	}
	return counts
}

// Counts are of the points that are drawn.
func (p pullPage) Counts() []kindCount { return countKinds(p.Chart.Configs...) }

// section is a run of configs. One with a title is a long list in a box of its own.
type section struct {
	Title   string
	Configs []configView
}

type configView struct {
	chart.Config
	Index  int
	Open   bool
	Totals []kindCount
	Page   *pullPage
}

// Sections set apart the configs that only lose points, where they would bury the rest.
func (p pullPage) Sections() []section {
	if p.Chart == nil {
		return nil
	}
	all := p.Chart.Configs
	var main, losing section
	for i, config := range all {
		view := configView{Config: config, Index: i, Totals: countKinds(config), Page: &p}
		if config.Loses && !config.Flagged && len(all) > openConfigs {
			losing.Configs = append(losing.Configs, view)
		} else {
			view.Open = len(main.Configs) < openConfigs
			main.Configs = append(main.Configs, view)
		}
	}
	if losing.Configs == nil {
		return []section{main}
	}
	losing.Title = "Removed or cut down: " + wording.Plural(len(losing.Configs), "config")
	return []section{main, losing}
}

type estimate struct{ Hours, Basis string }

// Estimate takes each job to last as long as the runner's earlier ones did on average.
func (p pullPage) Estimate(load sweep.RunnerLoad) *estimate {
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
