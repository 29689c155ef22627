package example

import (
	"context"
	"math"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

// The names of the artifacts that a sweep of the example uploads.
const (
	BenchmarkArtifact = "results_bmk"
	EvalArtifact      = "eval_results_all"
)

// Rows returns a result row for each point of some configs of a master, as a JSON
// list. The numbers are made up: speed scales a point's, and 0 leaves its row out.
func Rows(master string, speed func(matrix.Point) float64, configs ...string) string {
	all := standin.Must(review.ReadMatrix(context.Background(), Commit("", map[string]string{Master: master}), config.Default()))
	rows := []map[string]any{}
	for _, key := range configs {
		for _, point := range all.Config(key).Points() {
			if factor := speed(point); factor != 0 {
				rows = append(rows, rowOf(point, factor))
			}
		}
	}
	return string(standin.JSON(rows))
}

// UsualSpeed is the speed of a sweep in which nothing changed.
func UsualSpeed(matrix.Point) float64 { return 1 }

func rowOf(point matrix.Point, speed float64) map[string]any {
	settings, gpus := point.Row.Settings, float64(point.Row.GPUs())
	count := func(keys ...string) int {
		value, _ := settings.Get(keys...).Int()
		return max(value, 1)
	}
	// Each user's speed falls as more of them share a GPU.
	interactivity := speed * 130 / math.Sqrt(1+float64(point.Conc)/gpus)
	row := map[string]any{
		"hw": point.Row.Runner(), "infmax_model_prefix": settings.Get("model-prefix").Str(), "framework": settings.Get("framework").Str(),
		"precision": settings.Get("precision").Str(), "image": settings.Get("image").Str(), "spec_decoding": "none",
		"isl": point.Row.ISL, "osl": point.Row.OSL, "conc": point.Conc, "is_multinode": point.Row.MultiNode(), "disagg": point.Row.MultiNode(),
		"median_intvty": interactivity, "tput_per_gpu": interactivity * float64(point.Conc) * float64(point.Row.ISL+point.Row.OSL) / float64(point.Row.OSL) / gpus,
	}
	if !point.Row.MultiNode() {
		row["tp"], row["ep"], row["dp_attention"] = count("tp"), count("ep"), "false"
		return row
	}
	for _, role := range []string{"prefill", "decode"} {
		row[role+"_tp"], row[role+"_ep"] = count(role, "tp"), count(role, "ep")
		row[role+"_num_workers"], row[role+"_dp_attention"] = count(role, "num-worker"), "false"
	}
	return row
}

// Evals returns the single-node config's GSM8K row, as a JSON list.
func Evals(strict, flexible float64) string {
	return string(standin.JSON([]map[string]any{{
		"model_prefix": "heron", "hw": "H200", "framework": "vllm", "precision": "fp8",
		"spec_decoding": "none", "isl": 1024, "osl": 1024, "tp": 4, "ep": 1, "conc": 32,
		"dp_attention": "false", "task": "gsm8k", "em_strict": strict, "em_flexible": flexible, "score": strict, "n_eff": 1319,
	}}))
}
