package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Errors returns what would make the workload's job, or the whole build, fail.
func (f File) Errors() []*Problem {
	c := &checker{File: f}
	if !f.Root.Is(yamlx.Map) {
		c.report(f.lineOf(), "no mapping", "The file is not a mapping of fields. A workload needs `gpu`, `vllm`, and something to measure.").Certain = true
		return c.problems
	}
	c.checkGPU()
	before := len(c.problems)
	c.checkShapes()
	if len(c.problems) == before {
		c.checkMeasures()
	}
	for _, task := range f.tasks() {
		c.checkTask(task)
	}
	runs := map[string]bool{}
	for _, config := range f.benchConfigs() {
		c.checkBenchConfig(config, runs)
	}
	if bfcl := f.Root.Get("bfcl"); len(bfcl.Fields()) > 0 {
		c.checkBFCL(bfcl)
	}
	return c.problems
}

func (c *checker) checkGPU() {
	gpu, _ := c.Root.Field("gpu")
	profile, _ := c.Profiles.Field(c.GPU())
	switch {
	case !isSet(gpu.Value):
		c.report(c.lineOf("gpu"), "no gpu", "The workload has no `gpu`. Name one of the profiles in `%s`.", ProfilesPath)
	case !gpu.Value.IsScalar():
		c.reportWrong("", gpu, "the name of one profile")
	case c.Profiles == nil: // the profiles do not parse, which is reported in their file
	case profile.Value == nil:
		c.reportUnknownGPU(gpu.Line)
	default:
		c.checkProfile(profile)
	}
}

// reportUnknownGPU suggests only a profile with the same prefix, as `H100` is not a typo for `H200`.
func (c *checker) reportUnknownGPU(line int) {
	profiles := keysOf(c.Profiles)
	alike := group.Filter(profiles, func(name string) bool {
		return strings.HasPrefix(strings.ToUpper(name), strings.ToUpper(c.GPU())) || strings.HasPrefix(strings.ToUpper(c.GPU()), strings.ToUpper(name))
	})
	hint := "Add it to `" + ProfilesPath + "`"
	if len(profiles) > 0 {
		hint += ", or use one of " + some(profiles)
	}
	c.reportUnknown(line, "gpu", "GPU profile", c.GPU(), names{words: alike}, hint+".")
}

func (c *checker) checkProfile(profile yamlx.Pair) {
	own := &checker{File: File{Setup: c.Setup, Path: ProfilesPath}}
	if !isSet(profile.Value.Get("queue")) && c.Env[strings.ToUpper(profile.Key)+"_QUEUE"] == "" {
		own.report(profile.Line, profile.Key+" no queue", "The profile %s has no `queue`. Name the queue of its agents.", quote(profile.Key))
	}
	own.checkKind(profile.Key, profile.Value, yamlx.Map, "env")
	for _, key := range []string{"queue", "server_runtime", "image_repo"} {
		field, _ := profile.Value.Field(key)
		own.reportPasted(field)
	}
	hasOtherPlugin := slices.ContainsFunc(keysOf(profile.Value), func(key string) bool {
		return key != "k8s_plugin" && strings.HasSuffix(key, "_plugin") && c.Scripts.literals[key]
	})
	needsPlugin := c.inPod() && c.Scripts.mayKnow("k8s_plugin") && !hasOtherPlugin
	plugin, _ := profile.Value.Field("k8s_plugin")
	switch {
	case needsPlugin && !isSet(plugin.Value):
		own.report(profile.Line, profile.Key+" no plugin", "The profile %s runs in a pod, and has no `k8s_plugin`. Set it to one of %s.",
			quote(profile.Key), some(c.Scripts.plugins.words))
	case needsPlugin && !c.Scripts.accepts(c.Scripts.plugins, plugin.Value.Str()):
		own.reportUnknown(plugin.Line, profile.Key, "`k8s_plugin`", plugin.Value.String(), c.Scripts.plugins, "")
	}
	c.problems = append(c.problems, own.problems...)
}

func (c *checker) checkShapes() {
	c.checkKind("", c.Root, yamlx.Map, "vllm", "lm_eval", "vllm_bench", "bfcl")
	vllm, evals, bench := c.Root.Get("vllm"), c.Root.Get("lm_eval"), c.Root.Get("vllm_bench")
	c.checkKind("vllm", vllm, yamlx.String, "model", "serve_args")
	c.checkKind("vllm", vllm, yamlx.Map, "env")
	c.checkKind("lm_eval", evals, yamlx.List, "tasks")
	c.checkKind("lm_eval", evals, yamlx.Map, "model_args")
	c.checkKind("vllm_bench", bench, yamlx.List, "configs")
	c.checkKind("vllm_bench", bench, yamlx.Map, "metadata")
}

var kindNames = map[yamlx.Kind]string{yamlx.Map: "a mapping of `KEY: VALUE` lines", yamlx.List: "a list, with `- ` before each item", yamlx.String: "a string"}

// checkKind reports the fields of a block that have another kind of value. An empty value passes, as the scripts read it as none.
func (c *checker) checkKind(place string, block *yamlx.Node, kind yamlx.Kind, keys ...string) {
	for _, key := range keys {
		if field, _ := block.Field(key); isSet(field.Value) && !field.Value.Is(kind) {
			c.reportWrong(place, field, kindNames[kind])
		}
	}
}

func (c *checker) checkMeasures() {
	measures := isSet(c.Root.Get("lm_eval", "tasks")) || isSet(c.Root.Get("vllm_bench", "configs")) || isSet(c.Root.Get("bfcl"))
	if !measures && !c.hasNewBlock() {
		c.report(c.lineOf(), "nothing to measure", "The workload has nothing to measure. Add `lm_eval.tasks`, `vllm_bench.configs` or `bfcl`.")
	}
}

// hasNewBlock reports whether the scripts may run a block that this package does not know.
func (f File) hasNewBlock() bool {
	known := uncheckedBlocks[0].fields
	return slices.ContainsFunc(f.Root.Fields(), func(field yamlx.Pair) bool {
		isNew := !slices.Contains(known, field.Key) && (f.Scripts.hasParser || nearest(field.Key, known) == "")
		return len(field.Value.Fields()) > 0 && isNew && f.Scripts.mayKnow(field.Key)
	})
}

// checkFields reports a block's unknown and missing fields. A field that is only
// misspelt is not reported as missing too. It returns the right names of the misspelt fields.
func (c *checker) checkFields(place, what string, block *yamlx.Node, allowed, required names, hint string) map[string]bool {
	meant := map[string]bool{}
	for _, field := range block.Fields() {
		if !c.Scripts.accepts(allowed, field.Key) {
			absent := names{group.Filter(allowed.words, func(key string) bool { return !c.full() && block.Get(key) == nil }), allowed.builtIn}
			meant[c.reportUnknown(field.Line, place, what+" field", field.Key, absent, cmp.Or(hint, "Use only "+some(allowed.words)+"."))] = true
		}
	}
	for _, key := range required.words {
		if field, _ := block.Field(key); field.Value.Is(yamlx.Null) && !meant[key] {
			c.report(cmp.Or(field.Line, block.Line), place+" lacks "+key, "This %s has no %s. Give it one.", what, quote(key)).Certain = !required.builtIn
		}
	}
	return meant
}

func (c *checker) checkTask(task *yamlx.Node) {
	if !task.Is(yamlx.Map) {
		c.report(task.Line, "task "+quote(task.String()), "The task %s is not a mapping. Write it as `- name: TASK`.", quote(task.String()))
		return
	}
	place := "task " + quote(task.Get("name").Str())
	c.checkFields(place, "task", task, c.Scripts.taskFields, names{[]string{"name"}, true}, "Move it under the task's `model_args`.")
	c.checkKind(place, task, yamlx.Map, "model_args")
	if !c.benchOnly() {
		c.checkWholeNumber(place, task, "num_fewshot")
	}
}

// checkWholeNumber is for a value that ends up on a command line, where quotes make no difference.
func (c *checker) checkWholeNumber(place string, block *yamlx.Node, key string) {
	field, there := block.Field(key)
	if _, isInt := field.Value.Int(); there && !isInt {
		c.reportWrong(place, field, "a whole number")
	}
}

func isPositive(value *yamlx.Node) bool { return value.Is(yamlx.Int) && count(value, 0) > 0 }

const positive = "a whole number above 0"
