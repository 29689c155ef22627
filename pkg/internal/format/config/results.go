package config

import (
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Results says how a sweep's results are read and judged.
type Results struct {
	// Enabled is nil if the settings leave it out.
	Enabled *bool
	// Benchmarks and Evals name the artifacts with such rows. A * stands for any text.
	Benchmarks, Evals []string
	// Floors is the path of the eval floors from the repository's top, or "" to look in the usual places.
	Floors string
	// CurveThreshold is the change of a curve's median, in percent, that makes the curve slower or faster.
	CurveThreshold int
	// PointThreshold is the change of one point that is pointed out. A curve is slower if a third of its points fall by that much.
	PointThreshold int
	// TooGoodThreshold is the gain of a curve that looks too good.
	TooGoodThreshold int
	// Models maps a model prefix to the name that the baseline API knows it by.
	Models map[string]string
	// WorkloadFloors are in the file's order. Of several floors that fit, the last counts.
	WorkloadFloors []WorkloadFloors
}

// Reads reports whether a run's result artifacts are judged, if it has any.
func (r Results) Reads() bool { return r.Enabled == nil || *r.Enabled }

// Required reports whether every run must have result artifacts.
func (r Results) Required() bool { return r.Enabled != nil && *r.Enabled }

// WorkloadFloors are the floors of the workloads whose name fits Workload. A * stands for any text.
type WorkloadFloors struct {
	Workload string
	// Scores are by task, and Throughput is by benchmark run, in tokens a second for each GPU.
	Scores, Throughput []Floor
}

// Floor is the least that passes for whatever fits Name. A * stands for any text.
type Floor struct {
	Name  string
	Least float64
}

func defaultResults() Results {
	return Results{
		Benchmarks: []string{"results_bmk", "bmk_*"}, Evals: []string{"eval_results_all"},
		CurveThreshold: 5, PointThreshold: 10, TooGoodThreshold: 25,
		Models: map[string]string{
			"dsr1": "DeepSeek-R1-0528", "dsv4": "DeepSeek-V4-Pro", "qwen3.5": "Qwen-3.5-397B-A17B", "gptoss": "gpt-oss-120b",
			"kimik2.5": "Kimi-K2.5", "kimik2.6": "Kimi-K2.5", "kimik2.7": "Kimi-K2.5", "kimik3": "Kimi-K3",
			"minimaxm2.5": "MiniMax-M2.5", "minimaxm2.7": "MiniMax-M2.5", "minimaxm3": "MiniMax-M3", "glm5": "GLM-5", "glm5.1": "GLM-5", "glm5.2": "GLM-5.2",
		},
	}
}

func (d *decoder) results(section yamlx.Pair, into *Results) {
	const mostPercent = 1000
	d.section(section, fields{
		"enabled": func(p yamlx.Pair) { into.Enabled = new(d.flag(p)) },
		"artifacts": func(p yamlx.Pair) {
			d.section(p, fields{
				"benchmarks": func(p yamlx.Pair) { into.Benchmarks = d.texts(p) },
				"evals":      func(p yamlx.Pair) { into.Evals = d.texts(p) },
			})
		},
		"floors": func(p yamlx.Pair) { into.Floors = d.path(p) },
		"workload-floors": func(p yamlx.Pair) {
			for _, workload := range d.byName(p) {
				into.WorkloadFloors = append(into.WorkloadFloors, d.workloadFloors(workload))
			}
		},
		"thresholds": func(p yamlx.Pair) {
			d.section(p, fields{
				"curve":    func(p yamlx.Pair) { into.CurveThreshold = d.count(p, mostPercent) },
				"point":    func(p yamlx.Pair) { into.PointThreshold = d.count(p, mostPercent) },
				"too-good": func(p yamlx.Pair) { into.TooGoodThreshold = d.count(p, mostPercent) },
			})
		},
		"models": func(p yamlx.Pair) {
			for _, model := range d.byName(p) {
				into.Models[model.Key] = d.text(model)
			}
		},
	})
}

func (d *decoder) workloadFloors(workload yamlx.Pair) WorkloadFloors {
	const mostThroughput = 1e9
	floors := WorkloadFloors{Workload: workload.Key}
	d.section(workload, fields{
		"scores": func(p yamlx.Pair) { floors.Scores = d.floors(p, 1, "a number from 0 to 1") },
		"throughput-per-gpu": func(p yamlx.Pair) {
			floors.Throughput = d.floors(p, mostThroughput, "a number of tokens a second, such as `1500`")
		},
	})
	return floors
}

func (d *decoder) floors(p yamlx.Pair, most float64, wanted string) (floors []Floor) {
	for _, field := range d.byName(p) {
		least, err := strconv.ParseFloat(field.Value.Str(), 64)
		if inRange := least >= 0 && least <= most; err != nil || !inRange {
			d.wrong(field, wanted)
		}
		floors = append(floors, Floor{field.Key, least})
	}
	return floors
}
