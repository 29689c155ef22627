// Package workload reads the format of vllm-project/perf-eval: one YAML file for each
// GPU job. It describes what a workload runs, and finds what that repository's scripts would reject.
package workload

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Where the repository keeps things.
const (
	Folder        = "workloads"
	ProfilesPath  = "lib/gpu_profiles.yaml"
	ParserPath    = "lib/parse_workload.py"
	BenchPath     = "lib/run_vllm_bench.sh"
	GeneratorPath = ".buildkite/generate_pipeline.py"
)

const defaultTimeout = 120

// Setup is what a workload depends on, apart from its own file.
type Setup struct {
	Scripts *Scripts
	// Profiles is the root of ProfilesPath. Where that cannot be read it is nil, and any GPU passes.
	Profiles *yamlx.Node
	// Env holds the variables that are added to each build.
	Env map[string]string
}

// File is a workload that parses.
type File struct {
	*Setup
	Path string
	Root *yamlx.Node
}

// GPU returns the name of its profile.
func (f File) GPU() string { return f.Root.Get("gpu").Str() }

// Profile is nil for an unknown GPU.
func (f File) Profile() *yamlx.Node { return f.Profiles.Get(f.GPU()) }

// Name returns the job's label.
func (f File) Name() string {
	return cmp.Or(f.Root.Get("name").Str(), strings.TrimSuffix(path.Base(f.Path), ".yaml"))
}

// Describe returns what the workload runs.
func (f File) Describe() matrix.Workload {
	w := matrix.Workload{
		Path: f.Path, Name: f.Name(), Model: f.Model(), GPU: f.GPU(), GPUs: count(f.Root.Get("num_gpus"), 1),
		ServingGPUs: count(f.Root.Get("vllm_bench", "metadata", "tp"), f.dashboardGPUs()),
		WholeHost:   f.inDocker(),
		Benchmarks:  []string{}, Tasks: []string{}, Categories: []string{},
	}
	if w.WholeHost {
		w.GPUs = max(w.GPUs, f.gpusUsed())
	}
	for _, config := range f.benchConfigs() {
		for _, conc := range config.Get("max_concurrency").AsList() {
			w.Benchmarks = append(w.Benchmarks, runName(config, conc))
		}
	}
	if !f.benchOnly() {
		w.Tasks, w.Categories = f.TaskNames(), group.Map(f.Root.Get("bfcl", "test_categories").Elements(), (*yamlx.Node).Str)
	}
	return w
}

// TaskNames returns the workload's lm-eval tasks.
func (f File) TaskNames() []string {
	return group.Map(f.tasks(), func(task *yamlx.Node) string { return task.Get("name").Str() })
}

// Model returns the model that vLLM serves.
func (f File) Model() string { return f.Root.Get("vllm", "model").Str() }

func (f File) tasks() []*yamlx.Node { return f.Root.Get("lm_eval", "tasks").Elements() }

func (f File) benchConfigs() []*yamlx.Node { return f.Root.Get("vllm_bench", "configs").Elements() }

func (f File) serveArgs() []string { return shellFields(f.Root.Get("vllm", "serve_args").Str()) }

// shellFields splits as the job's shell does. Unlike strings.Fields, it does not split at a non-breaking space.
func shellFields(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || c == '\t' || c == '\n' })
}

func (f File) inPod() bool { return f.Profile().Get("server_runtime").Str() == "native" }

func (f File) inDocker() bool {
	return f.Profile().Is(yamlx.Map) && cmp.Or(f.Profile().Get("server_runtime").Str(), "docker") == "docker"
}

func (f File) benchOnly() bool {
	isOn := func(text string) bool { return slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(text)) }
	return isOn(f.Env["BENCH_ONLY"]) || isOn(f.Root.Get("bench_only").String())
}

// The names of the parallel sizes.
var (
	tensorFlags   = []string{"--tensor-parallel-size", "-tp", "--tp"}
	dataFlags     = []string{"--data-parallel-size", "-dp", "--dp"}
	pipelineFlags = []string{"--pipeline-parallel-size", "-pp"}
	prefillFlags  = []string{"--prefill-context-parallel-size", "-pcp"}
)

// dashboardGPUs is what the dashboard divides throughput by. If a flag is repeated, the dashboard takes the first.
func (f File) dashboardGPUs() int {
	args := f.Root.Get("vllm", "serve_args").Str()
	return flagValues(args, tensorFlags)[0] * flagValues(args, dataFlags)[0]
}

// servedSize reads a flag as vLLM does: the last value counts, and `_` is the same as `-`.
func (f File) servedSize(flags []string) int {
	all := flagValues(strings.ReplaceAll(f.Root.Get("vllm", "serve_args").Str(), "_", "-"), flags)
	return all[len(all)-1]
}

// gpusUsed is the product of the parallel sizes.
func (f File) gpusUsed() int {
	return f.servedSize(tensorFlags) * f.servedSize(dataFlags) * f.servedSize(pipelineFlags) * f.servedSize(prefillFlags)
}

// maxCount keeps sums of counts from overflowing.
const maxCount = 1 << 16

// flagValues returns each value of the flags, or just 1 if there is none.
func flagValues(args string, flags []string) []int {
	var values []int
	words := strings.Fields(args) // as Python splits it
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !slices.Contains(flags, flag) {
			continue
		}
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		degree, _ := strconv.Atoi(value) // anything but a number counts as 1
		values = append(values, min(max(degree, 1), yamlx.MaxCount))
	}
	if values == nil {
		return []int{1}
	}
	return values
}

// count returns a positive integer, capped at maxCount. For any other value it returns fallback.
func count(value *yamlx.Node, fallback int) int {
	if n, isInt := value.Int(); isInt && n > 0 {
		return min(n, maxCount)
	}
	return fallback
}

func runName(config, conc *yamlx.Node) string {
	const longest = 255 // of a file's name
	name := config.Get("name").Str()
	return strings.ToValidUTF8(name[:min(len(name), longest)], "") + "-conc-" + conc.String()
}

// isSet reports whether Python would treat a value as true.
func isSet(value *yamlx.Node) bool {
	switch {
	case value.Is(yamlx.String):
		return value.Text != ""
	case value.IsScalar():
		return value.String() != "0" && value.String() != "false"
	}
	return len(value.Elements())+len(value.Fields()) > 0
}
