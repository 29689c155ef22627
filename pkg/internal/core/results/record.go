package results

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
)

const (
	exampleRow  = "`{\"tput_per_gpu\": 900, \"median_intvty\": 40}`"
	exampleEval = "`{\"task\": \"gsm8k\", \"score\": 0.95}`"
)

// Record is one row or eval of a result file, before it is matched with a point. Its JSON is stored.
type Record struct {
	File     string   `json:"file"`
	Settings settings `json:"settings,omitempty"`
	// Either Row or Eval is set. They hold the numbers, and no settings yet.
	Row  *Row     `json:"row,omitempty"`
	Eval *EvalRow `json:"eval,omitempty"`
	// FromTool marks the output of `vllm bench serve` or lm-eval. Its throughput is that of all GPUs together.
	FromTool bool `json:"from_tool,omitempty"`
}

// row returns the record as a row of the point with the given settings.
func (r Record) row(s settings) Row {
	row := *r.Row
	row.Series, row.Layout, row.Conc, row.Image = s.series(), s.layout(), s.count("conc"), s["image"]
	if row.Failure != "" {
		row.Failure = fmt.Sprintf("in %s, %s", quote(r.File), row.Failure)
	}
	return row
}

// eval returns the record as an eval of the point with the given settings.
func (r Record) eval(s settings) EvalRow {
	eval := *r.Eval
	eval.Series, eval.Layout, eval.Conc = s.series(), s.layout(), s.count("conc")
	eval.Runner = strings.ToLower(eval.Runner)
	if eval.Problem != "" {
		eval.Problem = fmt.Sprintf("In %s, %s.", quote(r.File), eval.Problem)
	}
	return eval
}

// conc returns the concurrency that the record or its path states, or 0.
func (r Record) conc() int {
	conc := r.Settings.count("conc")
	if match := concInPath().FindStringSubmatch(r.File); conc == 0 && match != nil {
		return parseNumber(match[1]).count()
	}
	return conc
}

// score returns the record's eval, with its concurrency. It is zero for a row.
func (r Record) score() EvalRow {
	eval := *cmp.Or(r.Eval, &EvalRow{})
	eval.Conc = r.conc()
	return eval
}

// records returns what an object holds. An object of an unknown form becomes a row without throughput.
func (o object) records(file string) (records []Record) {
	record := Record{File: file, Settings: o.settings()}
	switch {
	case o.text("task") != "":
		record.Eval = o.eval()
	case len(decodeOrZero[object](o["results"])) > 0:
		for _, eval := range o.lmEval().evals() {
			records = append(records, Record{File: file, Settings: record.Settings, Eval: &eval, FromTool: true})
		}
		return records
	case !o.has("tput_per_gpu") && (o.has("total_token_throughput") || o.has("num_prompts")):
		record.Row, record.FromTool = o.benchServeRow(), true
	default:
		record.Row = o.row()
	}
	return []Record{record}
}

func (o object) row() *Row {
	row := &Row{RecipeHash: o.text("recipe_fingerprint")}
	throughput, output, example := "tput_per_gpu", "output_tput_per_gpu", exampleRow
	row.Interactivity = o.interactivity()
	if isAgentic := o.text("scenario_type") == matrix.AgenticCoding; o.has("request_metrics") && (isAgentic || !o.has(throughput)) {
		throughput, output, example = "request_metrics.throughput.per_gpu.total_tput_tps", "request_metrics.throughput.per_gpu.output_tput_tps", "`900`"
		latency := decodeOrZero[object](o.get("request_metrics.latency"))
		row.Interactivity = cmp.Or((1 / latency.number("full_response_itl.p90")).rate(), (1 / latency.number("itl.p90")).rate())
		row.Workload = o.datasetAndDuration()
	}
	row.Throughput = o.number(throughput).rate()
	const mostErrors = 0.1
	requests := o.number("num_requests_total") // with the warm-up, like the count of errors
	switch {
	case o.text("benchmark_outcome.status") == "failed":
		row.Failure = "its benchmark failed"
	case o.has("num_requests_successful") && o.number("num_requests_successful").count() == 0:
		row.Failure = "none of its requests succeeded"
	case requests > 0 && o.number("request_accounting.records_error_dropped") > mostErrors*requests:
		row.Failure = "over 10% of its requests failed"
	case row.Throughput == 0:
		row.Failure = fmt.Sprintf("there is no throughput: `%s` must be a number above 0, as in %s", throughput, example)
	case o.has(output) && o.number(output).rate() == 0:
		row.Failure = noTokens(output)
	case !o.has(output) && o.has("median_intvty") && row.Interactivity == 0:
		row.Failure = noTokens("median_intvty")
	}
	return row
}

func noTokens(field string) string {
	return fmt.Sprintf("no token was generated: `%s` must be a number above 0, such as `40`", field)
}

func (o object) interactivity() float64 {
	return cmp.Or(o.number("median_intvty").rate(), (1 / o.number("median_tpot")).rate())
}

// datasetAndDuration rounds the duration to ten minutes. A benchmark may stop a little
// early, and overruns by as long as its last requests take.
func (o object) datasetAndDuration() string {
	const step, early = 600, 120
	minutes := (o.number("request_metrics.throughput.duration_seconds").count() + early) / step * step / 60
	return strings.TrimSpace(fmt.Sprintf("%s %d min", o.text("dataset.hf_dataset_name"), minutes))
}

func (o object) eval() *EvalRow {
	eval := &EvalRow{Task: o.text("task"), Samples: o.number("n_eff").count()}
	strict := "score"
	if o.has("em_strict") {
		strict = "em_strict"
	}
	score := func(field string) *float64 {
		if !o.has(field) {
			return nil
		}
		return eval.checkScore(field, float64(parseNumber(cmp.Or(o.text(field), "NaN"))))
	}
	eval.Strict, eval.Flexible = score(strict), score("em_flexible")
	if o.has("infrastructure_success") && !strings.EqualFold(o.text("infrastructure_success"), "true") {
		eval.Failed = true
	} else if !o.has(strict) && !o.has("em_flexible") {
		eval.refuse("score")
	}
	return eval
}

// checkScore returns a value from 0 to 1. Any other value marks the eval as failed.
func (e *EvalRow) checkScore(field string, value float64) *float64 {
	if value >= 0 && value <= 1 {
		return &value
	}
	e.refuse(field)
	return nil
}

func (e *EvalRow) refuse(field string) {
	e.Failed, e.Problem = true, fmt.Sprintf("%s of %s must be a number from 0 to 1, as in %s", quote(field), quote(e.Task), exampleEval)
}
