package review_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

var official = files{
	"taxonomy.yaml": "hardware_profiles: {h200: {brand: NVIDIA, generation: hopper}, b200: {brand: NVIDIA, generation: blackwell}, " +
		"mi300x: {brand: AMD, generation: amd}}",
	"strategies/single_node_tep.yaml": "vllm_args: [--enable-expert-parallel]",
	"strategies/pd_cluster.yaml":      "decode: {vllm_args: [--kv-role, consumer]}",
	"models/example/Bird.yaml": `
meta: {hardware: {h200: verified}}
model: {model_id: example/Heron-70B, base_args: [--dtype, auto, --max-model-len, "4096"]}
variants: {default: {}, fp8: {model_id: example/Heron-70B-FP8, extra_args: [--dtype, half], extra_env: {FAST: "1"}}}
hardware_overrides: {nvidia: {extra_args: [-cc.mode=3]}, blackwell: {extra_args: [--blackwell]}}
strategy_overrides: {single_node_tep: {hardware_overrides: {hopper: {extra_args: [--tep]}}}}
features: {draft: {args: [--speculative-config, '{"method": "mtp", "n": 3}']}, text: {args: [--text]}, tools: {args: [--tools]}}
opt_in_features: [text]
hardware_opt_in_features: {h200: [tools]}`,
}

func TestAlignment(t *testing.T) {
	workload := func(gpu, model string) files {
		return files{"workloads/w.yaml": fmt.Sprintf("gpu: %s\nvllm:\n  model: %s\n  serve_args: >-\n"+
			"    --dtype auto --speculative-config {\"n\": 3, \"method\": \"mtp\"} --tools\n", gpu, model)}
	}
	script := func(text string) files { return files{example.Script: text} }
	for name, c := range map[string]struct {
		head files
		want string // variant, verified, missing, different, not known
	}{
		"forms and meanings": {script(`export FAST=1; vllm serve $M --dtype=half --compilation_config '{"mode":3}' -sc.n 3 -sc.method=mtp --port $P`),
			"fp8 true [] [] []"},
		"the last flag wins": {script(`FAST=0 vllm serve $M --dtype half --dtype auto -O.mode=3`),
			"fp8 true [--speculative-config] [{--dtype auto half} {FAST 0 1}] []"},
		"variables": {script("export FAST=$F\nSPEC=\nif probe; then SPEC='--speculative-config {}'; fi\n" +
			"vllm serve $M --dtype \"$D\" --trust-remote-code $SPEC"), "fp8 true [--compilation-config.mode] [] [--dtype --speculative-config FAST]"},
		"built in an array":  {script("C=(vllm serve $M --dtype half -ep)\nC+=(--tep)\nFAST=1\n\"${C[@]}\""), "fp8 true [--speculative-config FAST] [] []"},
		"a file of options":  {script("FAST=1 vllm serve $M --dtype half -O.mode=3 --config c.yaml"), "fp8 true [] [] [--speculative-config]"},
		"given to a starter": {script("C=(vllm serve $M --dtype half -ep)\nC+=(--tep)\nstart \"${C[@]}\""), "fp8 true [--speculative-config FAST] [] []"},
		"the point's branch": {script("if [ $TP -gt 1 ]; then D=auto; else D=half; fi\nFAST=$EP_SIZE vllm serve $M --dtype $D -O.mode=3"),
			"fp8 true [--speculative-config] [{--dtype auto half}] []"},
		"a generation's own":  {workload("B200", "example/Heron-70B"), "default false [--blackwell] [] []"},
		"nvidia is not AMD's": {workload("MI300X", "example/Heron-70B"), "default false [] [] []"},
		"no recipe":           {workload("H200", "example/Crane"), " false [] [] []"},
		"a role's own flags": {files{
			master: edit("tp: 8, conc", "tp: 8, srt-recipe: r.yaml, conc"),
			"benchmarks/single_node/srt-slurm-recipes/r.yaml": "roles: {decode: {env: {FAST: 1}, args: {dtype: half, compilation-config: {mode: 3}, kv-role: " +
				"producer}}}",
		}, "fp8 true [--speculative-config] [{--kv-role producer consumer}] []"},
		"a recipe file": {files{
			master: edit("tp: 8, conc", "tp: 8, srt-recipe: r.yaml, conc"),
			"benchmarks/single_node/srt-slurm-recipes/r.yaml": "base:\n  roles: {agg: {env: {FAST: 1}, args: {dtype: half, compilation-config: {mode: 2}, " +
				"speculative-config: '{\"method\":\"mtp\",\"n\":3}'}}}",
		}, "fp8 true [] [{--compilation-config mode=2 mode=3}] []"},
	} {
		report, err := review.Run(t.Context(), review.Input{
			Base: example.Commit("base", example.Files()), Head: example.Commit("head", over(example.Files(), c.head)), Settings: config.Default(),
			Recipes: func(context.Context) (*repo.Commit, error) { return example.Commit("recipes", official), nil },
		})
		if err != nil || len(report.Alignments) != 1 {
			t.Fatalf("%s: %v, %+v", name, err, report.Alignments)
		}
		a := report.Alignments[0]
		if got := fmt.Sprint(a.Variant, " ", a.Verified, a.Missing, a.Different, a.NotKnown); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
