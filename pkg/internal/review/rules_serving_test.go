package review_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

const wrenMaster = "configs/wren-master.yaml"

// agenticMaster is a master of one line, with one agentic row.
func agenticMaster(framework, row string) string {
	return fmt.Sprintf("wren: {image: a/b:1, model: m, model-prefix: wren, runner: b200, precision: fp4, framework: %s, "+
		"scenarios: {agentic-coding: [{search-space: [{conc-list: [4, 64], %s}]}]}}\n", framework, row)
}

func wanting(place, says string) []string {
	if says == "" {
		return nil
	}
	return []string{"warning " + place + ": " + says}
}

func TestARowAgainstItsRecipe(t *testing.T) {
	const (
		multiNode = "multinode: true, "
		disagg    = multiNode + "disagg: true, prefill: {tp: 4}, decode: {tp: 4}"
		dram      = "tp: 4, kv-offloading: dram, kv-offload-backend: "
	)
	agg := func(args string) string { return "agg: {workers: 1, args: {" + args + "}}" }
	both := func(prefill, decode string) string {
		return "prefill: {workers: 1, args: {tp-size: 4, " + prefill + "}}, decode: {workers: 1, args: {tp-size: 4, " + decode + "}}"
	}
	for _, c := range []struct{ name, engine, row, roles, says string }{
		{"all agrees", "sglang", disagg, both("", ""), ""},
		{"ep", "sglang", disagg, both("", "ep-size: 4"), "`decode.ep` `1`, but its recipe `r.yaml` has `roles.decode.args.ep-size` `4`"},
		{"ep through a backend", "sglang", multiNode + "worker: {tp: 4, ep: 4}", agg("tp-size: 4, moe-a2a-backend: deepep"), ""},
		{"ep that a backend implies", "sglang", "tp: 4", agg("tp-size: 4, moe-a2a-backend: deepep"), "`deepep, which sets ep to 4`"},
		{"no ep", "vllm", multiNode + "worker: {tp: 4, ep: 4}", agg("tensor-parallel-size: 4"), "`without expert parallelism`"},
		{"the size of vLLM's ep", "vllm", "tp: 4, ep: 2", agg("tensor-parallel-size: 4, enable-expert-parallel: true"), "`ep` `2`"},
		{"pp", "vllm", multiNode + "worker: {tp: 4}", agg("tensor-parallel-size: 4, pipeline-parallel-size: 2"), "`worker.pp` `1`"},
		{"stages counted in tp", "vllm", multiNode + "worker: {tp: 8}", agg("tensor-parallel-size: 4, pipeline-parallel-size: 2"), ""},
		{"TRT's context parallelism", "trtllm", "tp: 4", agg("tensor_parallel_size: 4, context_parallel_size: 2"), "on 8 GPUs in all"},
		{"two nodes", "vllm", "tp: 4", "agg: {workers: 1, nodes: 2}", "`roles.agg.nodes` `2`"},
		{"only a prefill role", "sglang", disagg, "prefill: {workers: 1}", "`decode.num-worker` `1`"},
		{"dcp", "vllm", multiNode + "worker: {tp: 4, dcp-size: 4}", agg("tensor-parallel-size: 4"), "`worker.dcp-size` `4`"},
		{"pcp", "vllm", "tp: 4", agg("tensor-parallel-size: 4, prefill-context-parallel-size: 2"), "`pcp-size` `1`"},
		{"SGLang's pcp", "sglang", multiNode + "worker: {tp: 1, pcp-size: 8}", agg("tp-size: 8, attn-cp-size: 8"), ""},
		{"SGLang's newer flag", "sglang", multiNode + "worker: {tp: 8, dp-attn: true}", agg("tp-size: 8, attn-dp-size: 8"), ""},
		{"replicas that are not counted", "sglang", "tp: 4", agg("tp-size: 4, dp-size: 2"), "`GPUs per worker` `4`"},
		{"a width written as ep", "vllm", multiNode + "worker: {tp: 1, ep: 8, dp-attn: true}", agg("data-parallel-size: 8, enable-expert-parallel: true"), ""},
		{"stated GPUs", "vllm", multiNode + "worker: {tp: 4, gpus-per-worker: 8}", agg("tensor-parallel-size: 4"), "`worker.gpus-per-worker` `8`"},
		{"two workers on one node", "vllm", "tp: 4", "agg: {workers: 2}", "`roles.agg.workers` `2`"},
		{"no decode role", "sglang", disagg, agg("tp-size: 4"), "`decode.num-worker` `1`"},
		{"an unlisted decode role", "sglang", multiNode + "worker: {tp: 4}", both("", ""), "`decode.num-worker` `0`"},
		{"only decode speculates", "sglang", disagg + ", spec-decoding: mtp", both("", "speculative-algorithm: EAGLE"), ""},
		{"unlabelled speculation", "sglang", disagg, both("", "speculative-algorithm: EAGLE"), "`spec-decoding` `none`"},
		{"unlabelled offloading", "sglang", disagg, both("enable-hierarchical-cache: true", ""), "`kv-offloading` `none`"},
		{"a host cache", "trtllm", "tp: 4", agg("tensor_parallel_size: 4, kv_cache_config: {host_cache_size: 9}"), "`host_cache_size=9`"},
		{"an empty host cache", "trtllm", "tp: 4", agg("tensor_parallel_size: 4, kv_cache_config: {host_cache_size: 0}"), ""},
		{"no offloading", "vllm", dram + "{name: native}", agg("tensor-parallel-size: 4"), "`without offloading`"},
		{"its backend", "vllm", dram + "{name: native}", agg("tensor-parallel-size: 4, kv-offloading-size: 9"), ""},
		{"another backend", "vllm", dram + "{name: lmcache}", agg("tensor-parallel-size: 4, kv-offloading-size: 9"), "`kv-offload-backend` `lmcache`"},
		{"the simple backend", "vllm", dram + "{name: vllm-simple}",
			"agg: {env: {VLLM_USE_SIMPLE_KV_OFFLOAD: 1}, args: {tensor-parallel-size: 4, kv-offloading-size: 9}}", ""},
		{"a named connector", "vllm", dram + "{name: lmcache}", agg("tensor-parallel-size: 4, connector: lmcache"), ""},
		{"a backend that is new", "vllm", dram + "{name: novel}", agg("tensor-parallel-size: 4"), ""},
		{"a transfer is no offloading", "vllm", "tp: 4", agg(`tensor-parallel-size: 4, kv-transfer-config: '{"kv_connector":"NixlConnector"}'`), ""},
		{"what recipe-variant reports", "vllm", "tp: 8", agg("tensor-parallel-size: 4"), ""},
	} {
		text := "{engine: " + c.engine + ", roles: {" + c.roles + "}}"
		head := files{
			wrenMaster: agenticMaster(c.engine, c.row+", srt-recipe: r.yaml"),
			"benchmarks/single_node/srt-slurm-recipes/r.yaml": text, "benchmarks/multi_node/srt-slurm-recipes/r.yaml": text,
		}
		checkRules(t, []string{"recipe-mismatch"}, []scenario{{c.name, nil, head, wanting("recipe-mismatch 1", c.says)}})
	}
}

func TestARowAgainstItself(t *testing.T) {
	for row, says := range map[string]string{
		"prefill: {tp: 4}, decode: {tp: 4}":                                "1 decode worker without `disagg: true`",
		"prefill: {tp: 4}, decode: {tp: 4, num-worker: 0}":                 "",
		"disagg: true, worker: {tp: 4}":                                    "no decode worker",
		"tp: 4, kv-offload-backend: {name: native}":                        "no `kv-offloading`",
		"worker: {tp: 4, pp: 2, gpus-per-worker: 4}":                       "need 8",
		"prefill: {tp: 8, additional-settings: [PREFILL_NODES=2]}":         "Ask for 1 node",
		"prefill: {tp: 8, ep: 16, additional-settings: [PREFILL_NODES=2]}": "",
	} {
		head := files{wrenMaster: agenticMaster("vllm", "multinode: true, "+row)}
		checkRules(t, []string{"config-contradiction"}, []scenario{{row, nil, head, wanting("config-contradiction 1", says)}})
	}
}

func TestARowAgainstItsScript(t *testing.T) {
	const (
		file    = "benchmarks/single_node/agentic/wren_fp4_b200.sh"
		serve   = "vllm serve m -tp $TP $ARGS\n"
		lmcache = "tp: 4, kv-offloading: dram, kv-offload-backend: {name: lmcache}"
		simple  = "tp: 4, kv-offloading: dram, kv-offload-backend: {name: vllm-simple}"
		novel   = "tp: 4, kv-offloading: dram, kv-offload-backend: {name: novel}"
		library = "wants() {\n  [ $KV_OFFLOADING = none ] && return 1\n  [ \"$KV_OFFLOAD_BACKEND\" = $1 ] || exit 1\n}\n"
		helped  = "source $(dirname $0)/../../a_lib.sh\nARGS=\nif wants native; then ARGS='--kv-offloading-size 9'; fi\n" + serve
	)
	options := func(text string) string { return "cat >o.yml <<E\n" + text + "\nE\n" }
	const trt = "mpirun -n 1 trtllm-serve m --tp_size $TP --extra_llm_api_options o.yml\n"
	const table = "case $TP in 2) M=0.9;; 8) M=0.8;; esac\n"
	for _, c := range []struct{ name, row, script, says string }{
		{"an implied ep", "tp: 4", "sglang serve --tp $TP --ep $EP_SIZE --moe-a2a-backend mori\n", "an implied `ep` of `4`"},
		{"a backend that is not known", "tp: 4", "sglang serve --tp $TP --moe-a2a-backend $(probe)\n", ""},
		{"SGLang's newer flag", "tp: 4, dp-attn: true", "sglang serve --tp $TP --attn-dp-size $TP\n", ""},
		{"the newer flag, unlabelled", "tp: 4", "sglang serve --tp $TP --attn-dp-size 4\n", "`dp-attn` `on`"},
		{"the newer flag, turned off", "tp: 4, dp-attn: true", "sglang serve --tp $TP --attn-dp-size 1\n", "`dp-attn`"},
		{"TRT", "tp: 4", "trtllm-serve m --tp_size 8\n", "with `tp` `8`"},
		{"vLLM's module", "tp: 4", "python3 -m vllm.entrypoints.openai.api_server -tp 8\n", "with `tp` `8`"},
		{"in a container", "tp: 4", "docker run image bash -c \"vllm serve m -tp $((TP * 2))\"\n", "with `tp` `8`"},
		{"a command that is only printed", "tp: 4", "echo vllm serve m -tp 8\n", ""},
		{"an options file", "tp: 4", options("sizes: [$(probe)]\nenable_attention_dp: true") + trt, "`dp-attn` `on`"},
		{"an appended option", "tp: 4, dp-attn: true", options("a: 1") + "echo \"enable_attention_dp: $DP_ATTENTION\" >>o.yml\n" + trt, ""},
		{"options that may be appended", "tp: 4, dp-attn: true", options("a: 1") + "probe && echo 'enable_attention_dp: true' >>o.yml\n" + trt, ""},
		{"options that are edited", "tp: 4", options("enable_attention_dp: true") + "sed -i s/true/false/ o.yml\n" + trt, ""},
		{"options from elsewhere", "tp: 4, dp-attn: true", trt, ""},
		{"a value with no arm", "tp: 4", table + "vllm serve m -tp $TP --gpu-memory-utilization $M\n", "sets `$M`"},
		{"a value with an arm", "tp: 8", table + "vllm serve m -tp $TP --gpu-memory-utilization $M\n", ""},
		{"a value from the workflow", "tp: 4", "check_env_vars M\n" + table + "vllm serve m -tp $TP --gpu-memory-utilization $M\n", ""},
		{"a pattern that refuses it", "tp: 4", "[[ $TP =~ ^(2|8)$ ]] || exit 1\n" + serve, "error at line 1"},
		{"all agrees", "tp: 4", "ARGS=\n" + serve, ""},
		{"a size from the wrong variable", "tp: 4", "vllm serve m -tp $TP_SIZE\n", "sets `$TP_SIZE`"},
		{"through eval", "tp: 4", "C='vllm serve m -tp 8'\neval \"$C\" &\n", "with `tp` `8`"},
		{"another engine", "tp: 4", "python3 -m atom.entrypoints.openai_server -tp $TP\n", "with engine `atom`"},
		{"a backend without a size", lmcache, "vllm serve m -tp $TP --kv-offloading-backend lmcache\n", "offloading `off`"},
		{"the simple backend", simple, "VLLM_USE_SIMPLE_KV_OFFLOAD=1 vllm serve m -tp $TP --kv-offloading-size 9\n", ""},
		{"the simple backend, not chosen", simple, "vllm serve m -tp $TP --kv-offloading-size 9\n", "backend `native`"},
		{"a new backend with no arm", novel, "vllm serve m -tp $TP\n", "offloading `off`"},
		{"a new backend with an arm", novel, "[ $KV_OFFLOAD_BACKEND = novel ] && export A=1\nvllm serve m -tp $TP\n", ""},
		{"a fixed size", "tp: 4", "vllm serve m -tp 8\n", "with `tp` `8`"},
		{"an ignored size", "tp: 4, pp: 2", "ARGS=\n" + serve, "with `pp` `1`"},
		{"at one concurrency", "tp: 4", "ARGS=\n[ $CONC -gt 8 ] && ARGS=-ep\n" + serve, "at concurrency 64"},
		{"unlabelled speculation", "tp: 4", "ARGS='--speculative-config {}'\n" + serve, "speculation `on`"},
		{"flags from outside", lmcache, serve, ""},
		{"a condition that is not known", "tp: 4", "if probe; then vllm serve m -tp 8; else\nvllm serve m -tp $TP; fi\n", ""},
		{"no arm", lmcache, "ARGS=\ncase $KV_OFFLOAD_BACKEND in native) ARGS='--kv-offloading-size 9';; esac\n" + serve, "offloading `off`"},
		{"an arm that fails", lmcache, "case $KV_OFFLOAD_BACKEND in\nnative) ;;\n*) exit 1;;\nesac\n" + serve, "error at line 3"},
		{"a helper refuses it", lmcache, helped, "error at line 3"},
		{"a helper accepts it", strings.Replace(lmcache, "lmcache", "native", 1), helped, ""},
		{"a helper skips it", "tp: 4", helped, ""},
		{"an exit that the row does not cause", "tp: 4", "A=\nfind_a\n[ -n \"$A\" ] || exit 1\n" + serve, ""},
	} {
		base := files{file: c.script, "benchmarks/a_lib.sh": library}
		row := files{wrenMaster: agenticMaster(cmp.Or(regexp.MustCompile(`sglang|trt`).FindString(c.script), "vllm"), c.row)}
		checkRules(t, []string{"row-ignored"}, []scenario{
			{c.name, base, row, wanting("row-ignored 1", c.says)},
			{c.name + ", as at base", over(base, row), files{file: c.script + "echo\n"}, nil},
		})
	}
}

func TestCommandsThatCannotDoWhatTheySay(t *testing.T) {
	const recipe = "benchmarks/single_node/srt-slurm-recipes/r.yaml"
	using := files{wrenMaster: agenticMaster("sglang", "tp: 4, srt-recipe: r.yaml"), recipe: "{}"}
	for command, says := range map[string]string{
		`for n in 1 2; do run $n`:                                       "does not parse",
		`bash -c 'if a; then b'`:                                        "does not parse",
		`bash -c "if $A; then b"`:                                       "does not parse",
		`A='{"n":1}'; eval "vllm serve m -cc $A"`:                       "not valid JSON",
		`eval "vllm serve m -cc '{\"n\": $N}'"`:                         "",
		`A=; vllm serve m --max-model-len $A --seed 1`:                  "without a value",
		`vllm serve m --max-model-len $A --enable-auto-config`:          "",
		`[ "$A" = b] && run`:                                            "misreads",
		`export PORT= 8000`:                                             "misreads",
		`local port =$1`:                                                "misreads",
		`export A= true`:                                                "misreads",
		`PORT= 8000`:                                                    "misreads",
		`local a= b; export A= B=1; A= $RUN; echo A= 4`:                 "",
		`A=(--seed 4); vllm serve m $A`:                                 "first item",
		`A=(--seed 4); B=(run "$A")`:                                    "first item",
		`A=(a b) B=(c); [ -n "$A" ] && run $B ${A[0]} ${A:+-x}`:         "",
		`sglang serve --tp 4 --enable-dp-attention`:                     "SGLang ignores",
		`sglang serve --tp 4 --dp 1 --enable-dp-attention`:              "SGLang ignores",
		`sglang serve --tp 4 --enable-dp-attention $MORE`:               "",
		`sglang serve --tp 4 --enable-dp-attention --enable-prefill-cp`: "",
		`export CUDA_VISIBLE_DEVICES=0,1; vllm serve m -tp 2 -pp 2`:     "fewer GPUs",
		`HIP_VISIBLE_DEVICES=0 sglang serve --tp 2`:                     "fewer GPUs",
		`CUDA_VISIBLE_DEVICES=0,1 vllm serve m -tp 2 -dp 4 -dpn 0`:      "",
		`CUDA_VISIBLE_DEVICES=0,1 sglang serve --tp 4 --nnodes 2`:       "",
		`CUDA_VISIBLE_DEVICES=$GPUS vllm serve m -tp 4`:                 "",
		`PORT = 8000`:                                                              "misreads",
		`client --a \ --b`:                                                         "joins no lines",
		`client --conc 4 --conc 8`:                                                 "contradict",
		`client --stream --no-stream`:                                              "contradict",
		`client --input a:1 --input b:2`:                                           "",
		`client --extra '{"a":1'`:                                                  "not valid JSON",
		`jq --compact-output '{"a": .b}'`:                                          "",
		`A=--eager; $A`:                                                            "would be run",
		`> log 2>&1 &`:                                                             "would be run",
		`> log`:                                                                    "",
		`A="--seed 4"; vllm serve m "$A"`:                                          "one argument",
		`vllm serve m --seed {SEED}`:                                               "no `$`",
		`echo "a: b: c" >o; trtllm-serve m --config o`:                             "not valid YAML",
		`run –-port 1`:                                                             "long dash",
		`echo "“a”" = b; [ a ]`:                                                    "",
		`vllm serve m --speculative-config '{"method":"mtp"}'`:                     "",
		`vllm serve m --speculative-config "{\"n\": $N$MORE}"`:                     "",
		`vllm serve m --speculative-config "{"method":"$M"}"`:                      "not valid JSON",
		`vllm serve m --speculative-config='{"n":1,}'`:                             "not valid JSON",
		`A='--speculative-config {"n": 1}'; vllm serve m $A`:                       "not valid JSON",
		`A="--speculative-config '{}'"; vllm serve m $A`:                           "with its quotes",
		`vllm serve m --speculative-config '{"model":"$DRAFT"}'`:                   "not expanded",
		`vllm serve m -tp 4 --tensor-parallel-size 8`:                              "contradict",
		`vllm serve m -tp 4 --tensor-parallel-size 4 -cc.a=1 -cc.b=2`:              "",
		`vllm serve m --enable-prefix-caching --no-enable-prefix-caching`:          "contradict",
		`vllm serve m --enable-log-requests --disable-log-requests`:                "contradict",
		`vllm serve m --enable-auto-tool-choice`:                                   "--tool-call-parser",
		`vllm serve m --enable-auto-tool-choice $MORE`:                             "",
		`sglang serve --enable-hierarchical-cache --disable-radix-cache`:           "contradict",
		`sglang serve --tp 4 --dp 8 --enable-dp-attention`:                         "contradict",
		`if a; then A=--disable-radix-cache; fi; sglang serve --enable-lmcache $A`: "",
	} {
		inRecipe := files{recipe: fmt.Sprintf("benchmark: {command: %q}", command)}
		checkRules(t, []string{"shell-broken"}, []scenario{
			{"script " + command, nil, launchScript(command), wanting("shell-broken 1", says)},
			{"recipe " + command, using, inRecipe, wanting("shell-broken 1", says)},
			{"old " + command, over(using, inRecipe), files{recipe: inRecipe[recipe] + "\nnodes: 1\n"}, nil},
		})
	}
	flags := func(args string) files {
		return files{recipe: "{engine: sglang, roles: {agg: {args: {" + args + "}}}}"}
	}
	checkRules(t, []string{"shell-broken"}, []scenario{
		{"one point's branch", nil, launchScript("A=; [ $CONC -gt 8 ] && A=\"-tp $CONC\"; vllm serve m -tp 1 $A"), wanting("shell-broken 1", "contradict")},
		{"an indented end of a here-document", nil, launchScript("cat <<E\na\n  E\nrun\n"), wanting("shell-broken 1", "is indented")},
		{"a command as a list", using, files{recipe: "setup: {command: [bash, -c, 'if a; then b']}"}, wanting("shell-broken 1", "does not parse")},
		{"two names of a flag", using, flags("tp-size: 4, tensor-parallel-size: 8"), wanting("shell-broken 1", "contradict")},
		{"a switch that is off", using, flags("enable-hierarchical-cache: true, disable-radix-cache: false"), nil},
		{"JSON in a flag", using, flags(`model-loader-extra-config: '{"a": True}'`), wanting("shell-broken 1", "not valid JSON")},
	})
}
