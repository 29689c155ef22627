package shell

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Engine is how one inference server is started. Its flags are named without their dashes.
type Engine struct {
	// Name is part of a config's `framework`, a workload's key, and the program of `NAME serve` or `NAME-serve`.
	Name string
	// module is the Python module that starts the server, or "".
	module  string
	aliases map[string]string
	// sameValues gives the usual spelling of a value, by "flag=value".
	sameValues map[string]string
	// defaults are the values that mean the same as no flag.
	defaults map[string]string
	// switchesAreOff is set if all switches default to false.
	switchesAreOff bool
	// tuning matches the flags that are never compared with a recipe.
	// freeToAdd matches the flags that are compared only if the recipe has them. It may be nil.
	tuning, freeToAdd func() *regexp.Regexp
}

// VLLM is `vllm serve`.
var VLLM = &Engine{
	Name: "vllm", module: "vllm.entrypoints.openai.api_server",
	aliases: map[string]string{
		"tp": "tensor-parallel-size", "pp": "pipeline-parallel-size", "dp": "data-parallel-size", "ep": "enable-expert-parallel",
		"dcp": "decode-context-parallel-size", "pcp": "prefill-context-parallel-size", "dpl": "data-parallel-size-local",
		"dpa": "data-parallel-address", "dpp": "data-parallel-rpc-port", "dpr": "data-parallel-start-rank", "dpn": "data-parallel-rank",
		"dpb": "data-parallel-backend", "dph": "data-parallel-hybrid-lb", "dpe": "data-parallel-external-lb", "asc": "api-server-count",
		"q": "quantization", "cc": "compilation-config", "O": "compilation-config", "sc": "speculative-config", "ac": "attention-config",
		"n": "nnodes", "r": "node-rank",
	},
	tuning:    anyOf(`(^|-)(port|host|len|length)$`, `^max-num-`, `memory-utilization`, `memory-bytes`, `capture-sizes?$`, `^served-model-name$`, `^model$`),
	freeToAdd: anyOf(`-parallel-size`),
}

// SGLang is `sglang serve`, or its Python module.
var SGLang = &Engine{
	Name: "sglang", module: "sglang.launch_server",
	aliases: map[string]string{
		"tp": "tp-size", "tensor-parallel-size": "tp-size", "dp": "dp-size", "data-parallel-size": "dp-size",
		"ep": "ep-size", "expert-parallel-size": "ep-size", "pipeline-parallel-size": "pp-size",
		"decode-context-parallel-size": "dcp-size", "attention-context-parallel-size": "attn-cp-size", "moe-data-parallel-size": "moe-dp-size",
		"model": "model-path", "speculative-algo": "speculative-algorithm", "speculative-draft-model": "speculative-draft-model-path",
		// The rest are former names.
		"nccl-init-addr": "dist-init-addr", "stream-output": "incremental-streaming-output", "mamba-scheduler-strategy": "mamba-radix-cache-strategy",
		"nsa-prefill-backend": "dsa-prefill-backend", "nsa-decode-backend": "dsa-decode-backend",
		"enable-prefill-context-parallel": "enable-prefill-cp", "enable-nsa-prefill-context-parallel": "enable-prefill-cp",
		"enable-dsa-prefill-context-parallel": "enable-prefill-cp", "prefill-cp-mode": "cp-strategy", "nsa-prefill-cp-mode": "cp-strategy",
		"dsa-prefill-cp-mode": "cp-strategy",
	},
	sameValues:     map[string]string{"speculative-algorithm=NEXTN": "EAGLE"},
	defaults:       map[string]string{"tp-size": "1", "dp-size": "1", "ep-size": "1", "pp-size": "1"},
	switchesAreOff: true,
	tuning: anyOf(
		`^(model-path|served-model-name|model-loader-extra-config|dist-init-addr)$`, `(^|-)(host|port)$`,
		`^(mem-fraction-static|swa-full-tokens-ratio|chunked-prefill-size|context-length)$`,
		`^max-(running-requests|total-tokens|prefill-tokens|mamba-cache-size)$`, `^cuda-graph-(max-)?bs`, `piecewise-cuda-graph`,
		`-(interval|timeout)$`, `^(num-continuous-decode-steps|tokenizer-worker-num|schedule-conservativeness)$`,
		`^log-`, `^enable-(metrics|cache-report)`, `^hicache-`, `^(enable-hierarchical-cache|disable-radix-cache)$`,
	),
}

// ATOM and TRT are known only by the flags that say what they serve.
var (
	ATOM = &Engine{Name: "atom", module: "atom.entrypoints.openai_server"}
	TRT  = &Engine{Name: "trtllm"}
)

var knownEngines = []*Engine{VLLM, SGLang, ATOM, TRT}

// IsKnown reports whether sweepgate knows the engine's flags.
func (e *Engine) IsKnown() bool { return slices.Contains(knownEngines, e) }

// EngineOf returns the engine in a name such as "dynamo-trt". For an unknown name, it returns an engine that has only that name.
func EngineOf(name string) *Engine {
	for _, e := range knownEngines {
		if strings.Contains(name, strings.Replace(e.Name, "trtllm", "trt", 1)) {
			return e
		}
	}
	return &Engine{Name: name}
}

func anyOf(patterns ...string) func() *regexp.Regexp { return lazy.Regexp(strings.Join(patterns, "|")) }

// serverIn finds the server that a command starts, and its arguments. Other words may come first, as in `mpirun -n 1 trtllm-serve`.
// The engine is nil if the command starts none.
func serverIn(words []Word) (*Engine, []Word) {
	for i := 1; i < len(words) && !slices.Contains(textTools, words[0].Text); i++ {
		first, second := path.Base(words[i-1].Text), words[i].Text
		for _, e := range knownEngines {
			if strings.TrimSuffix(first, "-serve") == e.Name && second == "serve" || first == "-m" && e.module != "" && second == e.module {
				return e, words[i+1:]
			}
			if first == e.Name+"-serve" {
				return e, words[i:]
			}
		}
	}
	return nil, nil
}

// textTools start no program and edit no file that their arguments name.
var textTools = []string{"echo", "printf", "cat", "grep", "pgrep", "pkill"}

func startsServer(words []Word) bool {
	e, _ := serverIn(words)
	return e != nil
}

// WithoutTuning removes the tuning flags, and the tuning fields inside JSON values.
func (e *Engine) WithoutTuning(flags Flags) Flags {
	kept := Flags{}
	for name, flag := range flags {
		if e.tuning().MatchString(name) {
			continue
		}
		flag.Values = maps.Clone(flag.Values)
		maps.DeleteFunc(flag.Values, func(path, _ string) bool {
			return path != "" && path != "model" && e.tuning().MatchString(strings.ReplaceAll(path, "_", "-"))
		})
		if len(flag.Values) > 0 {
			kept[name] = flag
		}
	}
	return kept
}

// IsDefault reports whether giving a flag is the same as leaving it out.
func (e *Engine) IsDefault(name string, flag Flag) bool {
	value, has := e.defaults[name]
	return has && flag.Values[""] == value || e.switchesAreOff && flag.Values[""] == "false"
}

// IsFreeToAdd reports whether a launch is free to add the flag to a recipe.
func (e *Engine) IsFreeToAdd(name string) bool {
	return e.freeToAdd != nil && e.freeToAdd().MatchString(name)
}
