package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

func decodeWorkloadFile(source Source, data []byte) WorkloadFile {
	file := WorkloadFile{Source: source}
	var err error
	if source.Run != "" {
		file.Speed, err = decodeSpeed(data)
	} else {
		file.Metrics, err = decodeMetrics(source.Folder, data)
	}
	if err != nil {
		file.Failure = err.Error()
	}
	return file
}

// decodeObject reads a file that Python wrote. Its errors repeat nothing from the file.
func decodeObject[T any](data []byte) (object T, err error) {
	data, _, err = transform.Bytes(fromPython(), data)
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	if limit, past := errors.AsType[limitError](err); past {
		return object, errors.New("its file is past the limit of " + string(limit))
	}
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen {
		return object, errors.New("its file has another form than a result's")
	}
	if err != nil {
		return object, errors.New("its file is no valid JSON" + syntaxCause(data))
	}
	return object, nil
}

// benchmarkRecord is the output of `vllm bench serve`, whose counts have had several names.
type benchmarkRecord struct {
	Total   number `json:"total_token_throughput"`
	Output  number `json:"output_throughput"`
	TTFT    number `json:"median_ttft_ms"`
	TPOT    number `json:"median_tpot_ms"`
	Prompts number `json:"num_prompts"`

	Completed          number `json:"completed"`
	Successful         number `json:"successful"`
	SuccessfulRequests number `json:"successful_requests"`
	Failed             number `json:"failed"`
	Errored            number `json:"errored"`
	FailedRequests     number `json:"failed_requests"`
	NumFailedRequests  number `json:"num_failed_requests"`
}

func decodeSpeed(data []byte) (Speed, error) {
	r, err := decodeObject[benchmarkRecord](data)
	if err != nil {
		return Speed{}, err
	}
	completed, failed := cmp.Or(r.Completed, r.Successful, r.SuccessfulRequests), cmp.Or(r.Failed, r.Errored, r.FailedRequests, r.NumFailedRequests)
	isNoFigure := func(n number) bool { return n != 0 && n.rate() == 0 }
	switch {
	case slices.ContainsFunc([]number{r.Total, r.Output, r.TTFT, r.TPOT, r.Prompts, completed, failed}, isNoFigure):
		return Speed{}, errors.New("its file has a figure that is no measurement")
	case failed > 0:
		return Speed{}, errors.New(wording.Plural(max(failed.count(), 1), "request") + " failed")
	case completed.count() == 0:
		return Speed{}, errors.New("none of its requests succeeded")
	case completed < r.Prompts:
		return Speed{}, fmt.Errorf("only %s of its %s succeeded", wording.Number(completed.count()), wording.Plural(r.Prompts.count(), "request"))
	case r.Total == 0:
		return Speed{}, errors.New("its file has no throughput")
	}
	return Speed{Throughput: r.Total.rate(), OutputThroughput: r.Output.rate(), TTFT: r.TTFT.rate(), TPOT: r.TPOT.rate()}, nil
}

// scoresRecord is the output of lm-eval, by task. A score's key is `METRIC,FILTER`.
type scoresRecord struct {
	Results        map[text]map[text]*number `json:"results"`
	HigherIsBetter map[text]map[text]*flag   `json:"higher_is_better"`
}

// decodeMetrics gives the lowest scores of the task that the folder is named after.
func decodeMetrics(folder string, data []byte) ([]Metric, error) {
	r, err := decodeObject[scoresRecord](data)
	if err != nil {
		return nil, err
	}
	task, isCategory := r.taskOf(folder)
	metrics, err := r.metrics(task)
	// A tag, or a group without a score of its own, has only its members'.
	if hasOnlyMembers := err == nil && len(metrics) == 0 && !isCategory; hasOnlyMembers {
		metrics, err = r.membersMetrics()
	}
	if err != nil {
		return nil, err
	}
	if len(metrics) == 0 {
		return nil, errors.New("its file has no score")
	}
	slices.SortFunc(metrics, func(a, b Metric) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Name, b.Name)) })
	return metrics[:min(len(metrics), maxMetrics)], nil
}

func (r scoresRecord) taskOf(folder string) (task text, isCategory bool) {
	parts := strings.Split(folder, "/")[1:]
	if category, is := strings.CutPrefix(parts[len(parts)-1], categoryFolder); is && len(parts) == 1 {
		return text(categoryTask + category), true
	}
	for _, part := range parts {
		if r.Results[text(part)] != nil {
			return text(part), false
		}
	}
	return "", false
}

func (r scoresRecord) membersMetrics() ([]Metric, error) {
	var all []Metric
	for member := range r.Results {
		metrics, err := r.metrics(member)
		if err != nil {
			return nil, err
		}
		for _, metric := range metrics {
			all = append(all, Metric{string(member) + " " + metric.Name, metric.Value})
		}
	}
	return all, nil
}

// metrics leaves out those of which less is better, such as perplexity, unless the task has no others.
func (r scoresRecord) metrics(task text) ([]Metric, error) {
	var rising, falling []Metric
	for key, value := range r.Results[task] {
		name, _, isMetric := strings.Cut(string(key), ",")
		if !isMetric || strings.HasSuffix(name, "_stderr") {
			continue
		}
		if value == nil || !isScore(name, float64(*value)) {
			return nil, errors.New("its file has a score that is no measurement")
		}
		metric := Metric{strings.TrimSuffix(string(key), ",none"), float64(*value)}
		if higher := r.HigherIsBetter[task][text(name)]; higher != nil && !*higher {
			falling = append(falling, metric)
		} else {
			rising = append(rising, metric)
		}
	}
	if len(rising) == 0 {
		return falling, nil
	}
	return rising, nil
}

func isScore(metric string, value float64) bool {
	if isShare := slices.Contains([]string{"acc", "acc_norm", "exact_match"}, metric); isShare {
		return value >= 0 && value <= 1
	}
	return math.Abs(value) <= 1e12
}
