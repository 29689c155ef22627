package results

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// speed reads the file that `vllm bench serve` saves. Its request counts have had several names.
func (o object) speed() (Speed, error) {
	var invalid string
	read := func(fields ...string) (value number) {
		for _, field := range fields {
			if n := o.number(field); n != 0 && n.rate() == 0 {
				invalid = field
			}
			value = cmp.Or(value, o.number(field))
		}
		return value
	}
	speed := Speed{read("total_token_throughput").rate(), read("output_throughput").rate(), read("median_ttft_ms").rate(), read("median_tpot_ms").rate()}
	prompts, completed := read("num_prompts"), read("completed", "successful", "successful_requests")
	failed := read("failed", "errored", "failed_requests", "num_failed_requests")
	switch {
	case invalid != "":
		return Speed{}, fmt.Errorf("`%s` is not a valid measurement: it must be a number such as `40`", invalid)
	case failed > 0:
		return Speed{}, errors.New(wording.Plural(max(failed.count(), 1), "request") + " failed")
	case completed.count() == 0:
		return Speed{}, errors.New("none of its requests succeeded: `completed` must be a count such as `40`")
	case completed < prompts:
		return Speed{}, fmt.Errorf("only %s of its %s succeeded", wording.Number(completed.count()), wording.Plural(prompts.count(), "request"))
	case speed.Throughput == 0:
		return Speed{}, errors.New("there is no throughput: `total_token_throughput` must be a number above 0, such as `7200`")
	case o.has("output_throughput") && speed.OutputThroughput == 0:
		return Speed{}, errors.New(noTokens("output_throughput"))
	}
	return speed, nil
}

// interactivity is in tokens a second for each user, or 0 if the file has no TPOT.
func (s Speed) interactivity() float64 { return (1000 / number(s.TPOT)).rate() }

func (o object) benchServeRow() *Row {
	speed, err := o.speed()
	if err != nil {
		return &Row{Failure: err.Error()}
	}
	return &Row{Measurement: Measurement{Throughput: speed.Throughput, Interactivity: speed.interactivity()}}
}

// lmEval is the file that lm-eval saves. Each map's key is a task, or a group of tasks.
type lmEval struct {
	// results holds each score under the key `METRIC,FILTER`.
	results, higherIsBetter, samples map[string]object
	members                          map[string][]string
}

func (o object) lmEval() lmEval {
	byTask := decodeOrZero[map[string]object]
	return lmEval{byTask(o["results"]), byTask(o["higher_is_better"]), byTask(o["n-samples"]), decodeOrZero[map[string][]string](o["group_subtasks"])}
}

// metrics returns a task's scores, lowest first. It leaves out those of which
// less is better, such as perplexity, unless the task has no others.
func (l lmEval) metrics(task string) []Metric {
	var rising, falling []Metric
	for key, value := range l.results[task] {
		name, _, isMetric := strings.Cut(key, ",")
		if !isMetric || strings.HasSuffix(name, "_stderr") {
			continue
		}
		metric := Metric{storable(strings.TrimSuffix(key, ",none")), float64(parseNumber(cmp.Or(strings.Trim(string(value), `"`), "NaN")))}
		if l.higherIsBetter[task].text(name) == "false" {
			falling = append(falling, metric)
		} else {
			rising = append(rising, metric)
		}
	}
	if len(rising) == 0 {
		rising = falling
	}
	return slices.SortedFunc(slices.Values(rising), lowestFirst)
}

func lowestFirst(a, b Metric) int {
	return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Name, b.Name))
}

// evals returns an eval for each task. A group with a score of its own stands for its members.
func (l lmEval) evals() (evals []EvalRow) {
	skipped := map[string]bool{}
	for group, members := range l.members {
		if len(l.metrics(group)) > 0 {
			for _, member := range members {
				skipped[member] = true
			}
		} else if len(members) > 0 {
			skipped[group] = true
		}
	}
	for _, task := range slices.Sorted(maps.Keys(l.results)) {
		if skipped[task] {
			continue
		}
		counts := []object{l.samples[task]}
		if isGroup := len(l.members[task]) > 0; isGroup { // only single tasks have a count
			counts = slices.Collect(maps.Values(l.samples))
		}
		eval := EvalRow{Task: storable(task)}
		for _, count := range counts {
			eval.Samples += count.number("effective").count()
			eval.Sliced = eval.Sliced || count.number("effective") < count.number("original")
		}
		for _, metric := range slices.Backward(l.metrics(task)) { // the lowest is set last
			if strings.Contains(metric.Name, "flexible") {
				eval.Flexible = eval.checkScore(metric.Name, metric.Value)
			} else {
				eval.Strict = eval.checkScore(metric.Name, metric.Value)
			}
		}
		evals = append(evals, eval)
	}
	return evals
}

// workloadMetrics returns the lowest scores of the task that a workload's folder is named after.
func (l lmEval) workloadMetrics(folder string) ([]Metric, error) {
	parts := strings.Split(folder, "/")[1:]
	var metrics []Metric
	category, isCategory := strings.CutPrefix(parts[0], categoryFolder)
	if isCategory = isCategory && len(parts) == 1; isCategory {
		metrics = l.metrics(categoryTask + category)
	} else if at := slices.IndexFunc(parts, func(part string) bool { return l.results[part] != nil }); at >= 0 {
		metrics = l.metrics(parts[at])
	}
	// A tag, or a group without a score of its own, has only its members' scores.
	if len(metrics) == 0 && !isCategory {
		for member := range l.results {
			for _, metric := range l.metrics(member) {
				metrics = append(metrics, Metric{storable(member) + " " + metric.Name, metric.Value})
			}
		}
	}
	if len(metrics) == 0 {
		return nil, errors.New("its file has no score under `results`, such as `\"acc,none\": 0.95`")
	}
	slices.SortFunc(metrics, lowestFirst)
	if at := slices.IndexFunc(metrics, isInvalid); at >= 0 {
		return nil, fmt.Errorf("%s is not a valid measurement: it must be a number such as `0.95`", quote(metrics[at].Name))
	}
	return metrics[:min(len(metrics), maxMetrics)], nil
}

func isInvalid(metric Metric) bool {
	name, _, _ := strings.Cut(metric.Name[strings.LastIndex(metric.Name, " ")+1:], ",")
	isShare := slices.Contains([]string{"acc", "acc_norm", "exact_match"}, name)
	return math.IsNaN(metric.Value) || math.Abs(metric.Value) > 1e12 || isShare && (metric.Value < 0 || metric.Value > 1)
}
