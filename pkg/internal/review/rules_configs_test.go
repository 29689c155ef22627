package review_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestConfigContradiction(t *testing.T) {
	const image = "vllm/vllm-openai:v0.20.0"
	with := func(oldAndNew ...string) files { return files{master: edit(oldAndNew...)} }
	onAMD := func(to string) files {
		return with(single, "heron-fp8-mi355x-vllm", "runner: h200", "runner: cluster:mi355x-a", image, to)
	}
	decode := func(block, settings string) files {
		return with("decode: { num-worker: 2, tp: 8 }", "decode: { "+block+", additional-settings: ["+settings+"] }")
	}
	speculating := func(settings string) files {
		return files{master: strings.Replace(decode("tp: 8", settings)[master], "multinode: true", "spec-decoding: mtp", 1)}
	}
	at := func(line int, says string) []string {
		return []string{fmt.Sprintf("warning config-contradiction %d: %s", line, says)}
	}
	copied := files{"configs/amd-master.yaml": strings.Split(edit("runner: h200", "runner: b200"), multi)[0]}
	checkRules(t, []string{"config-contradiction"}, []scenario{
		{"the key's precision", nil, with(single, "heron-nvfp4-h200-vllm"), at(7, "`nvfp4` in its key")},
		{"a format of the precision", nil, with(multi, "heron-mxfp4-gb200-dynamo", "70B-FP4", "70B-NVFP4-v2"), nil},
		{"a second precision in the key", nil, with(single, single+"-bf16-kv"), nil},
		{"the key's GPU", nil, with("runner: gb200", "runner: cluster:b200-a"), at(21, "`gb200` in its key")},
		{"a runner that names no GPU", nil, with("runner: h200", "runner: pool-7"), nil},
		{"the key's engine", nil, with("framework: vllm", "framework: dynamo-sglang"), at(8, "`vllm` in its key")},
		{"a misspelt engine", nil, with(single, "heron-fp8-h200-sglang", "framework: vllm", "framework: sglnag"), at(8, "Correct the spelling")},
		{"an engine that is new", nil, with("framework: vllm", "framework: llmd"), nil},
		{"an engine's other name", nil, with(single, "heron-fp8-h200-trtllm", "framework: vllm", "framework: dynamo-trt"), nil},
		{"the model's precision", nil, with("70B-FP8", "70B-MXFP4"), at(7, "`mxfp4` in its model's name")},
		{"ROCm on NVIDIA", nil, with(image, "vllm/vllm-openai-rocm:v1"), at(3, "built for ROCm")},
		{"CUDA on AMD", nil, onAMD(image), at(3, "built for CUDA")},
		{"another AMD family", nil, onAMD("lmsysorg/sglang:v1-rocm720-mi30x"), at(3, "built for mi30x")},
		{"its own AMD family", nil, onAMD("lmsysorg/sglang:v1-rocm720-mi35x"), nil},
		{"an image that does not tell", nil, onAMD("example/engine:v1"), nil},
		{"arm64 on x86", nil, with(image, image+"-aarch64"), at(3, "built for arm64")},
		{"arm64 on a superchip", nil, with("runtime:1.2.0", "runtime:1.2.0-arm64"), nil},
		{"x86 on a superchip", nil, with("runtime:1.2.0", "runtime:1.2.0-x86_64"), at(18, "built for x86-64")},
		{"MTP without the label", nil, decode("tp: 8", "DECODE_MTP_SIZE=2"), at(33, "`DECODE_MTP_SIZE=2`")},
		{"the label without MTP", nil, speculating("DECODE_MTP_SIZE=0"), at(33, "turns it off")},
		{"MTP with its label", nil, speculating("DECODE_MTP_SIZE=1"), nil},
		{"too few nodes", nil, decode("num-worker: 3, tp: 1, ep: 4", "DECODE_NODES=2"), at(33, "Ask for 3 nodes")},
		{"larger nodes", nil, decode("num-worker: 3, tp: 4", "DECODE_NODES=2, GPUS_PER_NODE=8"), nil},
		{"larger nodes in the runners file", files{"configs/runners.yaml": "hardware: {gb200: {gpus-per-node: 8}}"}, decode("tp: 8", "DECODE_NODES=1"), nil},
		{"shared nodes", nil, decode("tp: 8", "DECODE_NODES=0"), nil},
		{"an old fault", with("70B-FP8", "70B-FP4"), with("70B-FP8", "70B-FP4", "[4, 8]", "[2]"), nil},
		{"an old fault under a new key", with("70B-FP8", "70B-FP4"), with("70B-FP8", "70B-FP4", single, single+"-v2"), nil},
		{"a key copied to another master", nil, copied, at(6, "`h200` in its key")},
		{"an old copy", copied, with("[4, 8]", "[2]"), nil},
	})
}

func TestConfigHabit(t *testing.T) {
	const file, offloading = "configs/wren-master.yaml", "kv-offloading: dram, kv-offload-backend: {name: native}"
	wren := func(n int, runner, row string) string {
		return fmt.Sprintf("wren-%d: {image: a/b:%d, model: m, runner: '%s', scenarios: {agentic-coding: [{search-space: [{conc-list: [1], %s}]}]}}\n", n, n,
			runner, row)
	}
	many := func(count int, row string) (text string) {
		for n := range count {
			text += wren(n, "cluster:h200-a", strings.ReplaceAll(row, "#", fmt.Sprint(n)))
		}
		return text
	}
	adding := func(name, base, runner, row string, want ...string) scenario {
		return scenario{name, files{file: base}, files{file: base + wren(99, runner, row)}, want}
	}
	usual := many(10, "tp: 8, "+offloading) + wren(10, "cluster:h200-a", "tp: 8")
	checkRules(t, []string{"config-habit"}, []scenario{
		adding("the habit kept", usual, "cluster:b200-a", "tp: 2, "+offloading),
		adding("a field lacking", usual, "cluster:h200-a", "tp: 8, kv-offloading: dram",
			"warning config-habit 12: all 10 configs with `kv-offloading: dram` set `kv-offload-backend`,"),
		adding("an inner field lacking", usual, "cluster:h200-a", "tp: 8, kv-offloading: dram, kv-offload-backend: {version: 1}",
			"warning config-habit 12: `kv-offload-backend.name`"),
		adding("the runner's prefix", usual, "h200", "tp: 8",
			"warning config-habit 12: all 11 configs with the scenario `agentic-coding` have a runner that starts with `cluster:`"),
		adding("nine are no habit", many(9, "tp: 8, "+offloading), "h200", "tp: 8, kv-offloading: dram"),
		adding("one exception ends it", usual+wren(11, "cluster:h200-a", "tp: 8, kv-offloading: dram"), "cluster:h200-a", "tp: 8, kv-offloading: dram"),
		adding("the field is in the workers", usual, "cluster:h200-a", "worker: {tp: 8}, "+offloading),
		adding("a layout's default", many(10, "tp: 8, ep: 8, dp-attn: true"), "cluster:h200-a", "tp: 8, dp-attn: true"),
		adding("no additional settings", many(10, "worker: {tp: 8, additional-settings: [A=1]}"), "cluster:h200-a", "worker: {tp: 8}"),
		adding("a default spelt out", many(10, "tp: 8, disagg: true"), "cluster:h200-a", "tp: 8, disagg: false"),
		{"a field dropped everywhere", files{file: many(10, "tp: 8, duration: 60")}, files{file: many(10, "tp: 8")}, nil},
		adding("a new value", usual, "cluster:h200-a", "tp: 8, kv-offloading: cpu, kv-offload-backend: {name: native}",
			"warning config-habit 12: all 10 configs with that field use `dram`"),
		adding("a field of many values", many(10, "tp: 8, note: n#"), "cluster:h200-a", "tp: 8, note: other"),
	})
}

func TestAnEvalRecipeMustExist(t *testing.T) {
	named := edit("- conc-list: [24]\n", "- conc-list: [24]\n        eval-srt-recipe: e.yaml\n")
	checkRules(t, []string{"recipe-missing"}, []scenario{
		{"missing", nil, files{master: named}, []string{"error recipe-missing 32: `e.yaml`"}},
		{"there", nil, files{master: named, "benchmarks/multi_node/srt-slurm-recipes/e.yaml": "{}"}, nil},
	})
}

func TestRecipeRoles(t *testing.T) {
	const recipeFile = "benchmarks/multi_node/srt-slurm-recipes/r.yaml"
	// The row has 1 prefill worker of tp 4 and 2 decode workers of tp 8, at 8192/1024 on gb200.
	naming := func(reference string) files {
		return files{master: edit("- conc-list: [24]\n", "- conc-list: [24]\n        "+reference+"\n")}
	}
	named := over(naming("srt-recipe: r.yaml"), files{recipeFile: "{}"})
	recipe := func(name, text, says string) scenario {
		s := scenario{name, named, files{recipeFile: text}, nil}
		if says != "" {
			s.want = []string{"warning recipe-mismatch 1: " + says}
		}
		return s
	}
	decode := func(engine, role string) string {
		return "{engine: " + engine + ", resources: {gpu_type: gb200, gpus_per_node: 4}, roles: {decode: {" + role + "}}}"
	}
	checkRules(t, []string{"recipe-mismatch"}, []scenario{
		recipe("all agrees", decode("vllm", "nodes: 4, workers: 2, gpus: 8, args: {tensor-parallel-size: 8, max-model-len: 9216}"), ""),
		recipe("another GPU", "resources: {gpu_type: gb300}", "`resources.gpu_type` `gb300`"),
		recipe("more workers", decode("vllm", "workers: 4"), "`roles.decode.workers` `4`"),
		recipe("replicas as workers", decode("vllm", "workers: 1, args: {tensor-parallel-size: 8, data-parallel-size: 2}"), "`decode.dp-attn` `false`"),
		recipe("another size", decode("{type: sglang}", "args: {tp-size: 4}"), "`roles.decode.args.tp-size` `4`"),
		recipe("the size in stages", decode("trtllm", "args: {tensor_parallel_size: 4, pipeline_parallel_size: 2}"), "`decode.tp` `8`"),
		recipe("no engine", "roles: {decode: {args: {tp-size: 4}}}", ""),
		recipe("DP attention", "backend: {trtllm_config: {decode: {tensor_parallel_size: 8, enable_attention_dp: true}}}",
			"`backend.trtllm_config.decode.enable_attention_dp` `true`"),
		recipe("too few nodes", decode("vllm", "nodes: 3, workers: 2, gpus: 8"), "too few: ask for 4"),
		recipe("too few GPUs", decode("vllm", "workers: 2, gpus: 4, args: {tensor-parallel-size: 8}"), "`roles.decode.gpus` `4`"),
		recipe("an idle node", "resources: {gpus_per_node: 16, decode_nodes: 2, decode_workers: 2, gpus_per_decode: 8}", "idle: ask for 1"),
		recipe("workers spread out", "resources: {gpus_per_node: 16, decode_nodes: 2, decode_workers: 2, gpus_per_decode: 8, spread_workers: true}", ""),
		recipe("workers that do not pack", "resources: {gpus_per_node: 12, decode_nodes: 2, decode_workers: 2, gpus_per_decode: 8}", ""),
		recipe("colocated", "{backend: {allow_prefill_decode_colocation: true}, resources: {gpus_per_node: 4, decode_nodes: 1, decode_workers: 2, "+
			"gpus_per_decode: 8}}", ""),
		recipe("a short context", decode("sglang", "args: {tp: 8, context-length: 9215}"), "`9216` tokens"),
		recipe("prefill needs only the input", "roles: {prefill: {args: {max-model-len: 8192}}}", ""),
		recipe("one variant of two agrees", "{base: {}, override_a: {roles: {decode: {workers: 3}}}, override_b: {roles: {decode: {workers: 2}}}}", ""),
		{
			"an old fault in a file that moved and changed its form", over(named, files{recipeFile: "resources: {decode_workers: 3}"}),
			files{master: naming("srt-recipe: s.yaml")[master], recipeFile: deleted,
				strings.Replace(recipeFile, "r.yaml", "s.yaml", 1): decode("vllm", "workers: 3")}, nil,
		},
	})
}
