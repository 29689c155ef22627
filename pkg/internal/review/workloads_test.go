package review_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

const (
	heron, wren, profiles = example.HeronWorkload, example.WrenWorkload, example.Profiles
	parser                = "lib/parse_workload.py"
)

// reviewWorkloads lays base over the example of workloads, and head over that.
func reviewWorkloads(t testing.TB, base, head files, env map[string]string) *review.Report {
	t.Helper()
	base = over(example.WorkloadFiles(), base)
	in := review.Input{Base: example.Commit("base", base), Head: example.Commit("head", over(base, head)), Settings: config.Default()}
	in.Settings.Sweep.Env = env
	report, err := review.Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func heronText(oldAndNew ...string) string {
	return example.Workload("heron-h200", "H200", 8, oldAndNew...)
}

func heronWith(oldAndNew ...string) files { return files{heron: heronText(oldAndNew...)} }

// heronAnd appends lines, which start at line 21, in the bench config.
func heronAnd(lines string) files { return files{heron: heronText() + lines + "\n"} }

func profilesWith(old, now string) files {
	return files{profiles: strings.Replace(example.WorkloadFiles()[profiles], old, now, 1)}
}

// checkWorkloads wants each finding as "LEVEL LINE: part of the message".
func checkWorkloads(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		var got []string
		for _, f := range reviewWorkloads(t, s.base, s.head, nil).Findings {
			got = append(got, fmt.Sprintf("%s %d: %s", f.Severity, f.Line, f.Message))
		}
		if !slices.EqualFunc(got, s.want, func(got, want string) bool {
			place, says, _ := strings.Cut(want, ": ")
			return strings.HasPrefix(got, place+": ") && strings.Contains(got, says)
		}) {
			t.Errorf("%s:\n got %q\nwant %q", s.name, got, s.want)
		}
	}
}

func only(head files, want ...string) scenario {
	return scenario{name: fmt.Sprint(want, head), head: head, want: want}
}

func TestWorkloadRefusals(t *testing.T) {
	bfcl := func(fields string) files {
		return files{heron: heronText("4096", "4096 --tool-call-parser x") + "bfcl:\n  " + strings.ReplaceAll(fields, "\n", "\n  ") + "\n"}
	}
	const live = "test_categories: [live]\n"
	checkWorkloads(t, []scenario{
		only(files{heron: ""}, "error 1: not a mapping"),
		only(files{heron: "- a\n"}, "error 1: not a mapping"),
		only(heronWith("gpu: H200\n", ""), "error 1: no `gpu`"),
		only(heronWith("H200", "h200"), "error 2: Did you mean `H200`?"),
		only(heronWith("H200", "H100"), "error 2: use one of `H200`, `B200`, `MI355X`"),
		only(heronWith("H200", "[H200]"), "error 2: one profile"),
		only(files{heron: "name: a\ngpu: H200\nvllm: {model: m}\nbfcl: {}\n"}, "error 1: nothing to measure"),
		only(heronWith("    - name: gsm8k\n      num_fewshot: 5", "    - gsm8k"), "error 12: `- name: TASK`"),
		only(heronWith("num_fewshot", "limit"), "error 13: under the task's `model_args`"),
		only(heronWith("- name: gsm8k\n     ", "-"), "error 12: no `name`"),
		only(heronWith("fewshot: 5", "fewshot: five"), "error 13: whole number"),
		only(heronWith("    - name: 1k", "      name: 1k"), "error 15: a list"),
		only(heronWith("  serve_args", "  env: [A=1]\n  serve_args"), "error 7: a mapping"),
		only(heronWith("input_len", "input_lem"), "error 17: Did you mean `input_len`?"),
		only(heronWith("      output_len: 1024\n", ""), "error 16: no `output_len`"),
		only(heronWith("output_len: 1024", "output_len:"), "error 18: no `output_len`"),
		only(heronWith("input_len: 1024", "input_len: 1k"), "error 17: whole number"),
		only(heronAnd("      warmups: 3"), "error 21: Use only `name`"),
		only(heronAnd("      dataset: sharegpt"), "error 21: `random`, `speed_bench`"),
		only(heronAnd("      repetitions: 2"), "error 21: odd"),
		only(heronAnd("      repetitions: -1"), "error 21: odd"),
		only(heronAnd("      repetitions:"), "error 21: odd"),
		only(heronAnd("      repetitions: yes"), "error 21: odd"),
		only(heronAnd("      repetitions: '1'"), "error 21: the text `1`"),
		only(heronWith("[16, 64]", "[]"), "error 20: at least one"),
		only(heronWith("[16, 64]", "16, 64"), "error 20: in brackets"),
		only(heronWith("[16, 64]", "\n        - 16\n        - 0x10"), "error 22: `1k-1k-conc-16`"),
		only(heronAnd("    - {name: 1k-1k, input_len: 1, output_len: 1, num_prompts: 1, max_concurrency: 64}"), "error 21: `1k-1k-conc-64`"),
		only(heronWith("256", "0"), "error 19: above 0"),
		only(heronWith("256", "1e3"), "error 19: above 0"),
		only(heronWith("256", "[256]"), "error 19: lists 1 and `max_concurrency` 2"),
		only(heronWith("256", "[256]", "[16, 64]", "16"), "error 19: `max_concurrency` is not"),
		only(heronWith("256", "[1_000, 2]")),
		only(heronAnd("      args: []"), "error 21: a mapping"),
		only(heronAnd("      args:\n        seed: 1\n        --ignore_eos: true"), "error 23: cannot set `--ignore-eos`"),
		only(heronAnd("      args:\n        a_b: 1\n        a-b: 2"), "error 23: also set on line 22"),
		only(heronAnd("      args: {--: 1}"), "error 21: names no option"),
		only(bfcl("num_threads: 2"), "error 21: no `test_categories`"),
		only(bfcl("test_category: [live]"), "error 22: Did you mean `test_categories`?"),
		only(bfcl("test_categories: live"), "error 22: a list"),
		only(bfcl("test_categories:\n- live\n- multiturn"), "error 24: Did you mean `multi_turn`?"),
		only(bfcl(live+"maximum_step_limit: 0"), "error 23: above 0"),
		only(bfcl(live+"max_test_cases: [1]"), "error 23: or a mapping"),
		only(bfcl(live+"max_test_cases:\n  lives: 1\n  live: 1.5"), "error 24: `lives`", "error 25: above 0"),
		only(bfcl(live+"temperature: low"), "error 23: a number"),
		only(bfcl(live + "temperature: 1e-3\nmax_test_cases: {live: 5}\nmaximum_step_limit:")),
		only(files{"workloads/a,b.yaml": heronText("heron-", "a-")}, "error 1: `\",\"`"),
		only(files{"workloads/a\nb.yaml": heronText("heron-", "a-")}, "error 1: `\"\\n\"`"),
		only(files{"workloads/a b.yaml": heronText("heron-", "a-")}, "error 1: Rename the file"),
		only(profilesWith("B200", "B300"), "error 2: no GPU profile `B200`"),
		only(profilesWith("queue: hopper", "cue: hopper"), "error 1: no `queue`"),
		only(profilesWith("  k8s_plugin: nvidia\n", ""), "error 3: no `k8s_plugin`"),
		only(profilesWith("nvidia", "nvida"), "error 6: Did you mean `nvidia`?"),
		only(files{profiles: deleted}, "error 1: profiles are removed"),
		only(files{profiles: deleted, heron: deleted, wren: deleted}),
		only(files{profiles: ""}, "error 2: `H200`", "error 2: `B200`"),
		only(files{profiles: "H200: [\n"}, "error 1: not valid YAML"),
		{"an old fault that is sure", heronWith("H200", "H100"), heronWith("H200", "H100", "256", "512"), []string{"warning 2: The base has this too"}},
		{"an old fault elsewhere", heronWith("H200", "H100"), files{wren: deleted}, nil},
		{"an old file that fails every build", files{wren: "a: ["}, heronWith("256", "512"), []string{"warning 1: fails every build"}},
	})
}

func TestWorkloadsFollowTheirScripts(t *testing.T) {
	script := func(more string) files {
		return files{parser: "BENCH_FIELDS = {\n    \"name\", \"input_len\", \"output_len\",  # 'warmups'\n" +
			"    \"num_prompts\", \"max_concurrency\", \"repetitions\"," + more + "\n}\n"}
	}
	warmups := heronAnd("      warmups: 3")
	aiperf := files{heron: "name: a\ngpu: H200\nvllm: {model: m, pin_image: true}\naiperf:\n  configs: [{name: a}]\n"}
	checkWorkloads(t, []scenario{
		{"the change adds the field", script(""), over(script("'warmups'"), warmups), nil},
		{"the base has added it", script("'warmups'"), warmups, nil},
		{"it adds another", script(""), over(script("'seed'"), warmups), []string{"error 21: `warmups`"}},
		{"it takes one away", over(script("'warmups'"), warmups), script(""), []string{"error 21: `warmups`"}},
		{"the list is worked out", script(""), over(files{parser: script("")[parser] + "BENCH_FIELDS |= {'warmups'}\n"}, warmups), nil},
		{"it may allow even counts", script(""), over(script("'seed'"), heronAnd("      repetitions: 2")), []string{"warning 21: If the edited scripts accept it"}},
		{"a new dataset", nil, over(files{"lib/run_vllm_bench.sh": "case $dataset in\n  sonnet|sharegpt)\n"}, heronAnd("      dataset: sharegpt")), nil},
		{"a new block beside the others", script(""), heronAnd("aiperf: {configs: [{name: a}]}"), nil},
		{"a new block alone, and no parser", nil, aiperf, nil},
		{"a new block that the parser reads", files{parser: `data.get("aiperf")`}, aiperf, nil},
		{"a new block that it does not", script(""), aiperf, []string{"error 1: nothing to measure"}},
		{"a generator that needs no plugin", script(""), profilesWith("  k8s_plugin: nvidia\n", ""), nil},
		{"or takes another", files{parser: "'k8s_plugin', 'docker_plugin'"}, profilesWith("k8s_plugin", "docker_plugin"), nil},
		{"folders, once the generator looks there", nil, files{".buildkite/generate_pipeline.py": "glob(g, recursive=True)",
			"workloads/a/b.yaml": heronText("heron-", "b-", "H200", "H1")}, []string{"error 2: `H1`"}},
	})
}

func TestWorkloadMistakes(t *testing.T) {
	pod := func(oldAndNew ...string) files {
		return files{wren: example.Workload("wren-b200", "B200", 4, oldAndNew...)}
	}
	speedBench := heronText() + "      speed_bench_category: a\n      speed_bench_dataset_subset: b\n"
	checkWorkloads(t, []scenario{
		only(files{heron: speedBench}, "warning 21: does nothing"),
		only(files{heron: speedBench + "      dataset: speed_bench\n"}),
		{"an old mistake", files{heron: speedBench}, files{heron: "# A\n" + strings.Replace(speedBench, "256", "512", 1)}, nil},
		{"an old mistake, moved", files{heron: speedBench}, files{heron: deleted, "workloads/b.yaml": speedBench}, nil},
		only(heronWith("example/Heron-70B-FP8", "openai/gpt-oss-120b"), "warning 6: lists it as `bf16`"),
		only(heronWith("-FP8", "", "4096", "4096 --quantization=fp8"), "warning 6: `bf16`"),
		only(heronWith("-FP8", "-AWQ", "  configs", "  metadata: {precision: int4}\n  configs")),
		only(heronWith("-FP8", "")),
		only(pod("size 4", "size 1"), "warning 3: holds 3 idle"),
		only(pod("size 4", "size 4 -dp=2"), "warning 3: Set `num_gpus: 8`"),
		only(pod("num_gpus: 4\n", ""), "warning 2: The pod gets 1 GPU"),
		only(pod("size 4", "size 2 -tp 4"), "warning 7: divide throughput by 2"),
		only(pod("tensor-parallel-size", "tensor_parallel_size"), "warning 7: divide throughput by 1"),
		only(pod("size 4", "size 2 --pipeline-parallel-size 2")),
		only(pod("size 4", "size 2 --prefill-context-parallel-size 2")),
		only(files{wren: example.Workload("wren-b200", "B200", 16)}, "warning 3: may stay pending"),
		only(heronWith("size 8", "size 4"), "warning 3: the server ignores `num_gpus`"),
		only(heronWith("num_gpus: 8\n", "")),
		only(heronWith("num_gpus: 8", "num_gpus: all"), "warning 3: above 0"),
		only(heronWith("4096", "4096\n    -cc '{\"a\": \"b\"}'"), "warning 10: keeps its quotes"),
		only(heronWith("4096", `4096 -cc={"a": 1}`), "warning 9: without spaces"),
		only(heronWith("size 8", `size 8 \`), "warning 8: as an argument"),
		only(heronWith("4096", `4096 -cc {"a":[1,2]}`)),
		only(heronAnd("      repetitions: 3"), "warning 21: rises from 1 to 3"),
		only(heronAnd("      repetitions: 3\ntimeout_in_minutes: 180")),
		only(files{"workloads/a.yaml": heronText()}, "warning 1: `workloads/heron_h200.yaml` has the name"),
		only(heronWith("name: heron-h200\n", ""), "warning 1: no `name`"),
		only(heronWith("heron-h200", "my heron"), "warning 1: a folder and a container"),
		only(heronWith("  model: example/Heron-70B-FP8\n", ""), "warning 5: no `vllm.model`"),
		only(heronWith("  model:", "  modl:"), "warning 6: Did you mean `model`?"),
		only(heronWith("vllm_bench", "vllm-bench"), "warning 14: Did you mean `vllm_bench`?"),
		only(heronWith("nightly: true", "nightly: 'true'"), "warning 4: counts as false"),
		only(heronWith("gsm8k", "gms8k"), "warning 12: Did you mean `gsm8k`?"),
		only(heronAnd("bfcl: {test_categories: [live]}"), "warning 21: `--tool-call-parser`"),
		only(files{heron: strings.Split(heronText(), "vllm_bench")[0] + "bench_only: yes\n"}, "warning 14: without measuring"),
		only(heronAnd("  timeout_in_minutes: 180"), "warning 21: at the top level"),
		only(heronAnd("env: {A: 1}"), "warning 21: under `vllm`"),
		only(heronAnd("      num_prompts: 1"), "warning 21: also given on line 19"),
		only(files{"workloads/a.yml": "a: [", "workloads/b/c.yaml": "a: [", "workloads/README.md": "A"}, "warning 1: No build runs", "warning 1: No build runs"),
	})
}

func TestTheBuildsImageOverridesAWorkloads(t *testing.T) {
	type env = map[string]string
	for _, test := range []struct {
		gpu, pin string
		env      env
		want     string
	}{
		{"H200", "false", nil, ""},
		{"H200", "false", env{"VLLM_IMAGE": "a:2"}, "VLLM_IMAGE"},
		{"H200", "false", env{"VLLM_IMAGE": "a:1"}, ""},
		{"H200", "true", env{"VLLM_IMAGE": "a:2"}, ""},
		{"H200", "false", env{"VLLM_IMAGE_ROCM": "a:2"}, ""},
		{"MI355X", "false", env{"VLLM_IMAGE": "a:2"}, ""},
		{"MI355X", "false", env{"VLLM_IMAGE": "a-rocm:2"}, "VLLM_IMAGE"},
		{"MI355X", "false", env{"VLLM_IMAGE": "a:nightly-abcdef0"}, "VLLM_IMAGE"},
		{"MI355X", "false", env{"VLLM_COMMIT": "abcdef0"}, "VLLM_COMMIT"},
	} {
		got := ""
		for _, f := range reviewWorkloads(t, nil, heronWith("H200", test.gpu, "  model", "  image: a:1\n  pin_image: "+test.pin+"\n  model"), test.env).Findings {
			got += strings.Split(f.Message, "`")[3]
		}
		if got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}

func TestWorkloadsAsPeopleSaveThem(t *testing.T) {
	checkWorkloads(t, []scenario{
		only(files{heron: "\ufeff" + strings.ReplaceAll(heronText("input_len", "input_lem"), "\n", "\r\n")}, "error 17: `input_lem`"),
		only(files{heron: "\xff\xfen\x00:\x00"}, "error 1: UTF-16"),
		only(heronWith("  model", "\tmodel"), "error 6: tab"),
		only(heronWith("gpu: H200", "gpu:\tH200"), "error 2: tab"),
		only(heronWith("true", "true # a\tb", "256", "256\t# many"), "error 19: tab"),
		only(heronWith("256", "256\t"), "error 19: tab"),
		only(heronWith("true", "true # a\tb", "len 4096", "len\t4096", "example/Heron-70B-FP8", "'a\tb'")),
		only(heronWith("H200", "!gpu H200"), "error 2: tag"),
		only(heronWith("1024", "&n 1024", "output_len: 1024", "output_len: &n 1024"), "error 18: defined twice"),
		only(files{heron: heronText("- name: 1k-1k", "- &first\n      name: 1k-1k") + "    - {<<: *first, name: second}\n"}),
	})
}

func TestAMisspeltFieldGetsASuggestion(t *testing.T) {
	for wrong, want := range map[[2]string]string{{"input_len", "input_lem"}: "      input_len: 1024\n", {"H200", "h200"}: "gpu: H200\n"} {
		if got := reviewWorkloads(t, nil, heronWith(wrong[:]...), nil).Findings[0].Suggestion; got == nil || *got != want {
			t.Errorf("%s: got %v", wrong[1], got)
		}
	}
}

func TestThePlanOfWorkloads(t *testing.T) {
	reformatted := "# A heron\r\n" + heronText("H200", "'H200'", "true", "yes", "[16, 64]", "\n      - 16\n      - 64", ">-", "|", "size 8", "size   8")
	for name, test := range map[string]struct {
		base, head        files
		planned           []string
		relevant, partial bool
	}{
		"changed":             {nil, heronWith("256", "512"), []string{heron}, true, false},
		"only a type":         {heronWith("256", "'256'"), heronWith(), []string{heron}, true, false},
		"mended":              {files{heron: "a: ["}, heronWith(), []string{heron}, true, false},
		"renamed":             {nil, files{heron: deleted, "workloads/b.yaml": heronText()}, []string{"workloads/b.yaml"}, true, false},
		"its profile":         {nil, profilesWith("blackwell", "other"), []string{wren}, true, false},
		"an unused profile":   {nil, profilesWith("instinct", "other"), nil, true, false},
		"reformatted":         {nil, files{heron: reformatted}, nil, true, false},
		"removed":             {nil, files{heron: deleted}, nil, true, false},
		"a shared script":     {nil, files{"lib/run.sh": "true\n"}, nil, true, false},
		"not looked for":      {nil, files{"workloads/a.yml": heronText(), "workloads/.a.yaml": heronText()}, nil, true, false},
		"a document":          {nil, files{"README.md": "A"}, nil, false, false},
		"not YAML":            {nil, files{heron: "a: ["}, nil, true, true},
		"profiles, not YAML":  {nil, files{profiles: "a: ["}, nil, true, true},
		"a comma in its path": {nil, files{"workloads/a,b.yaml": heronText()}, nil, true, true},
		"manifests": {files{profiles: deleted}, files{"workloads/pod.yaml": "kind: Pod\n---\nkind: Job\n", "workloads/b.yml": "kind: Pod\n"}, nil, false,
			false},
	} {
		report := reviewWorkloads(t, test.base, test.head, nil)
		var planned []string
		for _, w := range report.Plan.Workloads {
			planned = append(planned, w.Path)
		}
		if !slices.Equal(planned, test.planned) || report.Relevant != test.relevant || report.Partial != test.partial {
			t.Errorf("%s: planned %v, relevant %t, partial %t", name, planned, report.Relevant, report.Partial)
		}
	}
}

func TestWhatAWorkloadRuns(t *testing.T) {
	head := heronWith("size 8", "size 2 -dp 2", "lm_eval", "bfcl: {test_categories: [live]}\nlm_eval")
	const want = "[{workloads/heron_h200.yaml heron-h200 example/Heron-70B-FP8 H200 8 4 true [1k-1k-conc-16 1k-1k-conc-64] "
	for benchOnly, evals := range map[string]string{"": "[gsm8k] [live]}]", "Yes": "[] []}]"} {
		if got := fmt.Sprint(reviewWorkloads(t, nil, head, map[string]string{"BENCH_ONLY": benchOnly}).Plan.Workloads); got != want+evals {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheSweepKeyOfWorkloads(t *testing.T) {
	swept := heronWith("256", "512")
	key := reviewWorkloads(t, nil, swept, nil).SweepKey
	otherWren := files{wren: example.Workload("wren-b200", "B200", 2)}
	for name, test := range map[string]struct {
		base, head files
		same       bool
	}{
		"a comment":                {nil, heronWith("256", "512 # more"), true},
		"a document":               {nil, files{"README.md": "A"}, true},
		"an unused profile":        {nil, profilesWith("instinct", "other"), true},
		"another is removed":       {nil, files{wren: deleted}, true},
		"main changes another":     {otherWren, nil, true},
		"a value":                  {nil, heronWith("256", "513"), false},
		"another workload":         {nil, otherWren, false},
		"its profile":              {nil, profilesWith("hopper", "other"), false},
		"main changes its profile": {profilesWith("hopper", "other"), nil, false},
		"a shared script":          {nil, files{"lib/run.sh": "true\n"}, false},
		"another breaks":           {nil, files{wren: "a: ["}, false},
	} {
		head := maps.Clone(swept)
		maps.Copy(head, test.head)
		if same := reviewWorkloads(t, test.base, head, nil).SweepKey == key; same != test.same {
			t.Errorf("%s: the key is the same: %t", name, same)
		}
	}
}

// shown returns a report as text, Markdown and HTML.
func shown(t *testing.T, report *review.Report) []string {
	t.Helper()
	var page strings.Builder
	if err := web.WriteChange(&page, phrase.Review{Report: report}); err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(page.String(), "</style>")
	body = regexp.MustCompile(`</?code>`).ReplaceAllString(body, "`")
	return []string{terminal.Text(report, false), markdown.Summary(phrase.Review{Report: report}), body}
}

func TestEveryFormatTellsOfWorkloads(t *testing.T) {
	all := files{
		heron:              heronText("256", "512", "4096", "8192 --enforce-eager", "  model", "  env: {A: 1}\n  model"),
		wren:               deleted,
		"workloads/a.yaml": example.Workload("a", "MI355X", 4, "size 4", "size 2"),
		"lib/run.sh":       "true\n",
	}
	for _, test := range []struct {
		head files
		want []string
	}{
		{all, []string{
			"1 added, 1 changed, 1 removed. The edits to `lib/run.sh` may affect any workload, and select none.",
			"`vllm_bench.configs[1k-1k].num_prompts` `256` → `512`", "`vllm.serve_args --max-model-len` `4096` → `8192`",
			"`vllm.serve_args --enforce-eager` not set → `true`", "`vllm.env.A` not set → `1`",
			"4 × `MI355X` (2 serving)", "2 benchmarks, `gsm8k`", wren, "2 workloads, a job each, on 12 GPUs in all.",
		}},
		{profilesWith("hopper", "other"), []string{"in its profile, `queue` `hopper` → `other`", "1 workload, on 8 GPUs."}},
		{heronAnd("# A"), []string{"None changes what it runs.", "Nothing to run."}},
		{files{heron: "a: ["}, []string{"Left out, as it does not parse", "Not known until every file parses."}},
		{files{"README.md": "A"}, nil},
	} {
		for _, text := range shown(t, reviewWorkloads(t, nil, test.head, nil)) {
			if foreign := regexp.MustCompile(`(?i)changelog|matrix|\bpoints?\b`).FindString(text); foreign != "" {
				t.Errorf("%q is in:\n%s", foreign, text)
			}
			for _, want := range test.want {
				if !strings.Contains(text, want) {
					t.Errorf("%q is not in:\n%s", want, text)
				}
			}
		}
	}
	report := reviewWorkloads(t, nil, all, nil)
	if summary := markdown.Summary(phrase.Review{Report: report}); !strings.Contains(summary, "| `MI355X` | 1 | 4 | 4 |\n| `H200` | 1 | 8 | 8 |") {
		t.Errorf("the profiles' loads are not in:\n%s", summary)
	}
	encoded, err := json.Marshal(report)
	if want := `{"setting":"vllm_bench.configs[1k-1k].num_prompts","base":256,"head":512}`; err != nil || !strings.Contains(string(encoded), want) {
		t.Errorf("got %v and %s", err, encoded)
	}
}

func FuzzWorkload(f *testing.F) {
	f.Add(heronText()+"      args: {a_b: 1}\nbfcl: {test_categories: [live], max_test_cases: {live: 1}}\n", example.WorkloadFiles()[profiles],
		"BENCH_FIELDS = {'name'}\n")
	f.Add("gpu: &a a\nvllm: {serve_args: \"-tp=0 '{\t\"}\nlm_eval: {tasks: [~, *a, {}]}\n"+
		"vllm_bench: {configs: [~, {name: [], max_concurrency: [~], num_prompts: [{}]}]}\n", "a: ~\n", "")
	f.Fuzz(func(t *testing.T, text, gpus, script string) {
		head := files{heron: text, "workloads/new.yaml": text, profiles: gpus, parser: script}
		report := reviewWorkloads(t, nil, head, nil)
		for _, f := range report.Findings {
			if f.Line < 1 || strings.Count(f.Message, "`")%2 != 0 || strings.ContainsAny(f.Message, "\n\r") {
				t.Errorf("a finding is misshapen: %+v", f)
			}
		}
		if err := json.NewEncoder(io.Discard).Encode(report); err != nil {
			t.Error(err)
		}
		if summary := shown(t, report)[1]; strings.Contains(summary, "<!--") {
			t.Errorf("the summary can pass for a marker:\n%s", summary)
		}
		if text == deleted || gpus == deleted {
			return
		}
		if again := reviewWorkloads(t, head, files{"lib/run.sh": "true\n"}, nil); len(again.Findings) > 0 || !again.Plan.Empty() {
			t.Errorf("once merged, it still gives %v and %v", again.Findings, again.Plan)
		}
	})
}
