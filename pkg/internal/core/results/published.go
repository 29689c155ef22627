package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const maxPublishedRows = 100000

var (
	runURLForm = lazy.Regexp(`^https://[\w.:-]+/[\w.-]+/[\w.-]+/actions/runs/(\d+)(/attempts/\d+)?$`)
	dateForm   = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
)

// ParsePublished reads the dashboard's reply to /benchmarks. It leaves out agentic
// rows, which do not say there what dataset they ran.
func ParsePublished(reply io.Reader) ([]Row, error) {
	var rows []Row
	count := 0
	data, err := readAtMost(reply, maxFile, errFileSize)
	if err != nil {
		return nil, fmt.Errorf("the reply cannot be read: %w", err)
	}
	err = eachObject(data, func(o object) error {
		count++
		if count > maxPublishedRows {
			return tooMany(maxPublishedRows, "row")
		}
		if o.text("hardware") == "" {
			return fmt.Errorf("row %d has no `hardware`", count)
		}
		if row := o.publishedRow(); row.Throughput > 0 && row.ISL > 0 && !strings.HasPrefix(o.text("benchmark_type"), "agentic") {
			rows = append(rows, row)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the reply cannot be read: %w", err)
	}
	return rows, nil
}

func (o object) publishedRow() Row {
	stated := o.settings()
	stated["hw"], stated["infmax_model_prefix"], stated["spec_decoding"] = o.text("hardware"), o.text("model"), o.text("spec_method")
	if o.text("disagg") == "true" {
		stated["is_multinode"] = "true"
	}
	for field := range workerSettings {
		stated[field] = stated["prefill_"+field] // where the dashboard puts a single node's layout
	}
	metrics := decodeOrZero[object](o["metrics"])
	return Row{
		Series: stated.series().asPublished(), Date: dateForm().FindString(o.text("date")), RunURL: runURLForm().FindString(o.text("run_url")),
		Measurement: Measurement{
			Conc: stated.count("conc"), Layout: stated.layout(), Throughput: metrics.number("tput_per_gpu").rate(), Interactivity: metrics.interactivity(),
		},
	}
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

// measuredSeries returns the series that the set has rows of.
func (s Set) measuredSeries() []Series {
	all := group.Map(group.Filter(s.Rows, Row.isGood), func(r Row) Series { return r.Series })
	for _, point := range group.FlatMap(slices.Collect(maps.Keys(s.Jobs)), s.pointsOfJob) {
		all = append(all, settingsOf(point.Point).series())
	}
	return all
}

// ModelPrefixes returns, sorted, the models for which the dashboard could have a baseline.
func (s Set) ModelPrefixes() []string {
	return slices.Sorted(maps.Keys(group.Set(s.measuredSeries(), func(s Series) string { return s.ModelPrefix })))
}

// WithPublished adds those of the dashboard's rows that could be a baseline for the set's rows.
func (s Set) WithPublished(rows []Row) Set {
	wanted := group.Set(s.measuredSeries(), Series.asPublished)
	s.Published = distinct(group.Filter(slices.Concat(s.Published, rows), func(row Row) bool { return wanted[row.Series] }))
	return s
}

// runOf returns the id in a run's address, or 0.
func runOf(url string) int64 {
	match := runURLForm().FindStringSubmatch(url)
	if match == nil {
		return 0
	}
	id, _ := strconv.ParseInt(match[1], 10, 64) // a number that is too large matches no run
	return id
}

// publishedByOthers groups the published rows by series. It leaves out those of the
// sweep itself, which it knows by the run's id, or by a row with the very same numbers.
func publishedByOthers(published []Row, rows []curveRow, run int64) map[Series][]Row {
	measured, own := group.Set(rows, func(r curveRow) Measurement { return r.Measurement }), map[int64]bool{run: true}
	for _, row := range published {
		if measured[row.Measurement] {
			own[runOf(row.RunURL)] = true
		}
	}
	bySeries := map[Series][]Row{}
	for _, row := range published {
		id := runOf(row.RunURL)
		if isOwn := measured[row.Measurement] || id != 0 && own[id]; !isOwn {
			bySeries[row.Series] = append(bySeries[row.Series], row)
		}
	}
	return bySeries
}

// publishedBaseline gathers the published rows that have the series of one of a curve's rows.
func publishedBaseline(published map[Series][]Row, curve []Row) Baseline {
	rows := group.FlatMap(distinct(group.Map(curve, Row.asPublished)), func(s Series) []Row { return published[s] })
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
