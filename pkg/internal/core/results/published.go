package results

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

const maxPublishedRows = 100000

type publishedRecord struct {
	commonFields
	Hardware text    `json:"hardware"`
	Model    text    `json:"model"`
	Spec     text    `json:"spec_method"`
	Disagg   flag    `json:"disagg"`
	Kind     text    `json:"benchmark_type"`
	Metrics  metrics `json:"metrics"`
	Date     text    `json:"date"`
	RunURL   text    `json:"run_url"`
}

var (
	runURLForm = lazy.Regexp(`^https://[\w.:-]+/[\w.-]+/[\w.-]+/actions/runs/(\d+)(/attempts/\d+)?$`)
	dateForm   = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
)

// ParsePublished reads the dashboard's reply to /benchmarks. It leaves out agentic
// rows, which do not say there what dataset they ran.
func ParsePublished(reply io.Reader) ([]Row, error) {
	var rows []Row
	count := 0
	err := eachRecord(&bounded{reply, maxFile, limitError(fmt.Sprintf("%d MiB", maxFile>>20))}, func(r *publishedRecord) error {
		count++
		if count > maxPublishedRows {
			return limitError(wording.Plural(maxPublishedRows, "row"))
		}
		if r.Hardware == "" {
			return fmt.Errorf("row %d has no `hardware`", count)
		}
		if row := r.row(); row.Throughput > 0 && row.ISL > 0 && !strings.HasPrefix(string(r.Kind), "agentic") {
			rows = append(rows, row)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the reply cannot be read: %w", err)
	}
	return rows, nil
}

func (r *publishedRecord) row() Row {
	row := Row{Series: r.series(r.Hardware, r.Model, r.Spec).asPublished(), Date: dateForm().FindString(string(r.Date)), RunURL: runURLForm().FindString(string(r.RunURL))}
	served := deployment{multiNode: bool(r.MultiNode || r.Disagg), spec: row.Spec}
	served.first, served.decode = r.roles()
	row.Measurement = Measurement{Conc: r.Conc.count(), Layout: served.String(), Throughput: r.Metrics.Throughput.rate(), Interactivity: r.Metrics.interactivity()}
	return row
}

var (
	publishedModels     = map[string]string{"gptoss": "gptoss120b", "kimik2.7": "kimik2.7-code"}
	publishedFrameworks = map[string]string{"sglang-disagg": "mori-sglang", "atom-disagg": "mooncake-atom"}
)

// asPublished spells a series as the dashboard does.
func (s Series) asPublished() Series {
	s.Runner = gpuOf(s.Runner)
	s.ModelPrefix = cmp.Or(publishedModels[s.ModelPrefix], s.ModelPrefix)
	s.Framework = cmp.Or(publishedFrameworks[s.Framework], s.Framework)
	return s
}

// WithPublished adds those of the dashboard's rows that could be a baseline for the set's own.
func (s Set) WithPublished(rows []Row) Set {
	wanted := map[Series]bool{}
	for _, row := range s.Rows {
		if row.Failure == "" {
			wanted[row.asPublished()] = true
		}
	}
	all, seen := slices.Concat(s.Published, rows), map[Row]bool{}
	s.Published = nil
	for _, row := range all {
		if wanted[row.Series] && !seen[row] {
			seen[row], s.Published = true, append(s.Published, row)
		}
	}
	return s
}

// runOf gives the id in a run's address, or 0.
func runOf(url string) int64 {
	match := runURLForm().FindStringSubmatch(url)
	if match == nil {
		return 0
	}
	id, _ := strconv.ParseInt(match[1], 10, 64) // too large a number is no run's
	return id
}

// publishedByOthers sorts the published rows by series, less those of the run
// itself. A run without an id is known by its very numbers.
func (s Set) publishedByOthers(run int64) map[Series][]Row {
	measured, own := map[Measurement]bool{}, map[int64]bool{run: true}
	if run == 0 {
		for _, row := range s.Rows {
			measured[row.Measurement] = true
		}
		for _, row := range s.Published {
			if measured[row.Measurement] {
				own[runOf(row.RunURL)] = true
			}
		}
	}
	bySeries := map[Series][]Row{}
	for _, row := range s.Published {
		id := runOf(row.RunURL)
		if isOwn := measured[row.Measurement] || id != 0 && own[id]; !isOwn {
			bySeries[row.Series] = append(bySeries[row.Series], row)
		}
	}
	return bySeries
}

// publishedBaseline gathers the published rows on the lines of a curve's rows.
func publishedBaseline(published map[Series][]Row, curve []Row) Baseline {
	var rows []Row
	seen := map[Series]bool{}
	for _, row := range curve {
		if series := row.asPublished(); !seen[series] {
			seen[series], rows = true, append(rows, published[series]...)
		}
	}
	if len(rows) == 0 {
		return Baseline{}
	}
	byDate := func(a, b Row) int { return cmp.Compare(a.Date, b.Date) }
	oldest, newest := slices.MinFunc(rows, byDate), slices.MaxFunc(rows, byDate)
	baseline := Baseline{Name: "the dashboard", URL: newest.RunURL, Points: measurementsOf(rows)}
	if oldest.Date != "" && oldest.Date != newest.Date {
		baseline.Name += ", " + oldest.Date + " to " + newest.Date
	} else if newest.Date != "" {
		baseline.Name += ", " + newest.Date
	}
	return baseline
}
