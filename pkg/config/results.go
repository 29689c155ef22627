package config

import "github.com/sweepgate/sweepgate/pkg/yamlx"

// Results says how a sweep's results are read and judged.
type Results struct {
	Enabled bool
	// Benchmarks and Evals name the artifacts with such rows. A * stands for any text.
	Benchmarks, Evals []string
	// Floors is the path of the eval floors from the repository's top, or "" to look in the usual places.
	Floors string
	// CurveThreshold, PointThreshold and TooGoodThreshold are in percent: the change of a
	// curve's median that makes it slower or faster, that of one point that is pointed out,
	// and the gain of a curve that looks too good.
	CurveThreshold, PointThreshold, TooGoodThreshold int
	// Models maps a model prefix to the name that the baseline API knows it by.
	Models map[string]string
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
		"enabled": func(p yamlx.Pair) { into.Enabled = d.flag(p) },
		"artifacts": func(p yamlx.Pair) {
			d.section(p, fields{
				"benchmarks": func(p yamlx.Pair) { into.Benchmarks = d.texts(p) },
				"evals":      func(p yamlx.Pair) { into.Evals = d.texts(p) },
			})
		},
		"floors": func(p yamlx.Pair) { into.Floors = d.path(p) },
		"thresholds": func(p yamlx.Pair) {
			d.section(p, fields{
				"curve":    func(p yamlx.Pair) { into.CurveThreshold = d.count(p, mostPercent) },
				"point":    func(p yamlx.Pair) { into.PointThreshold = d.count(p, mostPercent) },
				"too-good": func(p yamlx.Pair) { into.TooGoodThreshold = d.count(p, mostPercent) },
			})
		},
		"models": func(p yamlx.Pair) {
			for _, model := range d.mapping(p) {
				into.Models[model.Key] = d.text(model)
			}
		},
	})
}
