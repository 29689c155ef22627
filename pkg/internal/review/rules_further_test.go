package review_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestNamesAndImages(t *testing.T) {
	image := func(to string) files { return files{master: edit("vllm/vllm-openai:v0.20.0", to)} }
	described := func(text string) files { return files{log: example.Files()[log] + example.Entry(8, text, single)} }
	checkRules(t, []string{"unknown-field", "image-invalid", "image-unpinned", "image-origin", "changelog-image"}, []scenario{
		{"a new field, once", nil, files{master: edit("tp: 4, conc", "router: {kind: x}, tp: 4, conc", "tp: 8, conc", "router: y, tp: 8, conc")},
			[]string{"notice unknown-field 14: `router`"}},
		{"a field that the base uses", files{master: edit("disagg:", "tpx:")}, files{master: edit("disagg:", "tpx:", "tp: 8, conc", "tpx: 1, tp: 8, conc")}, nil},
		{"a misspelt scenario type", nil, files{log: logged("  scenario-type: [agentic-codng]\n", single)}, []string{"warning unknown-field 18: `agentic-coding`"}},
		{"an option that an old entry uses", files{log: logged("  retire: x\n", single)},
			files{log: logged("  retire: x\n", single) + example.Entry(8, "B", single) + "  retire: y\n"}, nil},
		{"a path", nil, image("/images/vllm.sqsh"), []string{"error image-invalid 3: is a path"}},
		{"a space", nil, image("vllm/vllm-openai:v0.21.0 -cu130"), []string{"error image-invalid 3: a space"}},
		{"two colons", nil, image("vllm/vllm-openai::v0.21.0"), []string{"error image-invalid 3: doubled"}},
		{"a bare tag", nil, image("v0.21.0"), []string{"error image-invalid 3"}},
		{"a port is no tag", nil, image("host:5000/vllm/vllm"), []string{"warning image-unpinned 3", "warning image-origin 3"}},
		{"a digest pins", nil, image("docker.io#vllm/vllm-openai:latest@sha256:12ab"), nil},
		{"an old image", image("other/vllm:rocm-latest"), files{master: edit("vllm/vllm-openai:v0.20.0", "other/vllm:rocm-latest", "[4, 8]", "[2, 4, 8]")}, nil},
		{"from one tag to another", nil, described("From vllm/vllm-openai:v0.19.0 to v0.20.0."), nil},
		{"to a shortened tag", nil, described("From vllm/vllm-openai:v0.19.0 to 0.20"), nil},
		{"to an image that is not named", nil, described("Move from vllm/vllm-openai:v0.19.0 to the release"), nil},
		{"to a wrong tag", nil, described("From 'vllm-openai:v0.19.0' to 'v0.21.0'"), wanting("changelog-image 16", "cites `vllm-openai:v0.21.0`")},
		{"from the tag that is still pinned", nil, described("From vllm/vllm-openai:v0.20.0 to vllm/vllm-openai:v0.21.0"),
			wanting("changelog-image 16", "cites `vllm/vllm-openai:v0.21.0`")},
		{"another image's tag", nil, described("Like example/other:v1, see vllm/config.py:120"), nil},
	})
}

func TestCoverageRules(t *testing.T) {
	more := files{master: edit("[4, 8]", "[2, 4, 8]")}
	checkRules(t, []string{"points-removed", "runner-unknown", "sequence-not-run", "model-retired"}, []scenario{
		{"over half removed", nil, files{master: multi + strings.Split(edit(), multi)[1]}, []string{"warning points-removed 1: 6 of the matrix's 9"}},
		{"the oldest runners file", files{"configs/runners.yaml": "b200: [a]\n"}, files{master: edit("runner: gb200", "runner: b200")}, nil},
		{"a runner that the base uses", files{"configs/runners.yaml": "labels: {}\n"}, files{master: edit("runner: gb200", "runner: h200")}, nil},
		{"a label in use is removed", files{"configs/runners.yaml": "labels: {h200: [a], b200: [b]}\n"}, files{"configs/runners.yaml": "labels: {h200x: [a]}\n"},
			[]string{"warning runner-unknown 6: `h200` is taken out"}},
		{"lengths that the settings do not list", files{config.Path: "sequences: [8192/1024]"}, more, []string{"warning sequence-not-run 11"}},
		{"retired later", files{config.Path: "retired: [{model-prefix: heron, since: 2026-06-02}]"}, more, nil},
		{"retired today", files{config.Path: "retired: [{model-prefix: heron, since: 2026-06-01}]"}, more, []string{"warning model-retired 15"}},
		{"retired in capitals", files{config.Path: "retired: [{model-prefix: HERON}]"}, more, []string{"warning model-retired 15"}},
		{"another scenario is retired", files{config.Path: "retired: [{model-prefix: heron, scenario: agentic-coding}]"}, more, nil},
	})
}

func TestRecipeRules(t *testing.T) {
	configFile := func(name string) files {
		return files{master: edit("num-worker: 1, tp: 4", "num-worker: 1, tp: 4, additional-settings: [CONFIG_FILE=recipes/"+name+"]")}
	}
	folder, using := files{recipeFolder + "here/a.yaml": "name: a\n"}, over(recipes, files{master: withRecipes()})
	recipe := func(text string) files { return files{recipeFolder + "a.yaml": text} }
	checkRules(t, []string{"recipe-missing", "recipe-mismatch"}, []scenario{
		{"not in its folder", folder, configFile("here/b.yaml"), []string{"warning recipe-missing 32"}},
		{"in another repository", folder, configFile("elsewhere/b.yaml"), nil},
		{"copied from another folder", over(folder, files{"benchmarks/other/b.yaml": ""}), configFile("here/b.yaml"), nil},
		{"deleted under its row", using, recipe(deleted), []string{"error recipe-missing 35"}},
		{"an index past the lists", recipes, files{master: withRecipes("x[1]", "x[2]")}, []string{"error recipe-missing 39: `zip_override_x[2]`"}},
		{"an item of a zip", recipes, files{master: withRecipes("x[1]", "x[0]")}, []string{"warning recipe-mismatch 38: concurrency 1200"}},
		{"any of a wildcard", recipes, files{master: withRecipes("zip_override_x[1]", "zip_*")}, nil},
		{"only the recipe changed", using, recipe("model: {container: 'example#dynamo-runtime:1.1.0'}\nresources: {prefill_workers: 3}\nbenchmark: {isl: 1024}\n"),
			[]string{
				"warning recipe-mismatch 1: `model.container`", "warning recipe-mismatch 2: `prefill.num-worker` `2`", "warning recipe-mismatch 3: `benchmark.isl`",
			}},
		{"an alias", using, recipe("model: {container: dynamo-sglang}\n"), nil},
		{"an old mismatch", over(using, recipe("benchmark: {osl: 8}\n")), recipe("name: new\nbenchmark: {osl: 8}\n"), nil},
	})
}

func TestScriptRules(t *testing.T) {
	const mtp = "benchmarks/heron_fp8_h200_mtp.sh"
	script := func(text string) files { return files{example.Script: text} }
	patched := []string{"warning engine-patch 2"}
	checkRules(t, []string{"script-missing", "speculative-decoding", "engine-patch"}, []scenario{
		{"a script deleted under its config", nil, script(deleted), []string{"warning script-missing 2: `heron_fp8_h200[_*].sh`"}},
		{"only its sibling for speculation is left", files{mtp: ""}, script(deleted), []string{"warning script-missing 2: `heron_fp8_h200.sh`, which is gone"}},
		{"a script gains a suffix", nil, over(script(deleted), files{"benchmarks/heron_fp8_h200_slurm.sh": ""}), nil},
		{"a repository without scripts", script(deleted), files{master: edit("fp8\n", "bf16\n")}, nil},
		{"mtp only in the key", nil, files{master: edit(single, single+"-mtp")}, []string{"warning speculative-decoding 2"}},
		{"the flag in a comment", nil, files{mtp: "# --use-chat-template\r\nrun_benchmark_serving \\\r\n  --model \"$MODEL\" \\\r\n  --trust-remote-code\r\n"},
			[]string{"warning speculative-decoding 2"}},
		{"the flag through an array", nil, files{mtp: "A=(--x)\nA+=(--dsv4)\nrun_benchmark_serving --n 1 \"${A[@]}\"\n"}, nil},
		{"an array without it", nil, files{mtp: "A=(--x)\nrun_benchmark_serving \"${A[@]}\"\n"}, []string{"warning speculative-decoding 2"}},
		{"a call that lacked it before", files{mtp: "run_benchmark_serving\n"}, files{mtp: "echo\nrun_benchmark_serving --n 1\n"}, nil},
		{"a new patch file", nil, files{"benchmarks/x.patch": "+"}, []string{"warning engine-patch 1: `docs/waiver/8.md`"}},
		{"another's waiver", nil, files{"benchmarks/x.patch": "+", "docs/waiver/7.md": ""}, []string{"warning engine-patch 1"}},
		{"a moved patch file", files{"benchmarks/x.patch": "+"}, files{"benchmarks/x.patch": deleted, "benchmarks/a/x.patch": "+"}, nil},
		{"patch in a pipeline", nil, script("if true; then\n  curl x | sudo patch -d /opt -p1\nfi\n"), patched},
		{"sed through a variable", nil, script("F=/usr/lib/python3/site-packages/vllm/x.py\nsed -i 's/a/b/' \"$F\"\n"), patched},
		{"inside bash -c", nil, script("echo\ndocker run image bash -c 'git apply x.diff'\n"), patched},
		{"a Python edit", nil, script("echo\npython3 - <<'END'\nopen('/x/site-packages/a.py', 'w').write('')\nEND\n"), patched},
		{"only talk of patches", nil,
			script("# git apply x\necho 'git apply x; patch -p1'\ncat <<END\ngit apply y\nEND\nsed -n 1p /x/site-packages/a.py\nsed -i 's/site-packages/x/' log\n"),
			nil},
		{"a patch that was there", script("git apply x\n"), script("echo\ngit apply x\n"), nil},
	})
}

func TestIgnoreComments(t *testing.T) {
	image := func(line string) files { return files{master: edit("  image: vllm/vllm-openai:v0.20.0", line)} }
	checkRules(t, []string{"image-unpinned", "image-invalid"}, []scenario{
		{"on the line", nil, image("  image: vllm/a:dev # sweepgate:ignore image-unpinned day zero"), nil},
		{"above it", nil, image("  # sweepgate:ignore image-unpinned day zero\n  # More words.\n  image: vllm/a:dev"), nil},
		{"without a reason", nil, image("  image: vllm/a:dev # sweepgate:ignore image-unpinned"), []string{"warning image-unpinned 3"}},
		{"another rule", nil, image("  image: vllm/a:dev # sweepgate:ignore image-origin why"), []string{"warning image-unpinned 3"}},
		{"at the end of the line above", nil, image("  x: 1 # sweepgate:ignore image-unpinned why\n  image: vllm/a:dev"), []string{"warning image-unpinned 4"}},
		{"an error", nil, image("  image: TBD # sweepgate:ignore image-invalid soon"), []string{"error image-invalid 3"}},
	})
}

func TestApplyingASuggestionEndsItsFinding(t *testing.T) {
	for _, c := range []struct {
		rule string
		head files
	}{
		{"changelog-link", files{log: strings.Replace(logged("", single), "https://github.example/example/benchmarks/pull/8", `"XXX" # later`, 1)}},
		{"changelog-entry", files{log: strings.TrimSpace(logged("", single))}},
		{"changelog-key", files{log: logged("", "heron-fp8-h200-vlm")}},
		{"unknown-field", files{master: edit("tp: 8, conc", "tp: 8, spec-decodng: mtp, conc")}},
		{"duplicate-point", files{master: edit("[4, 8]", "[4, 8, 4, 16]")}},
		{"duplicate-key", files{master: edit("  precision: fp8\n", "  precision: fp8\n  precision: fp8\n")}},
	} {
		applied := 0
		for _, f := range run(t, nil, c.head).Findings {
			if f.Rule == c.rule && f.Suggestion != nil {
				lines := strings.Split(c.head[f.Path], "\n")
				c.head[f.Path] = strings.Join(slices.Replace(lines, f.Line-1, f.Line,
					slices.Collect(strings.SplitSeq(*f.Suggestion, "\n"))[:strings.Count(*f.Suggestion, "\n")]...), "\n")
				applied++
			}
		}
		if after := run(t, nil, c.head); applied != 1 || after.Count(config.Error) > 0 ||
			slices.ContainsFunc(after.Findings, func(f review.Finding) bool { return f.Rule == c.rule }) {
			t.Errorf("%s: %d suggestions, and then %v", c.rule, applied, after.Findings)
		}
	}
	if f := run(t, nil, files{log: logged("", "heron-fp8-h100-vllm")}).Findings[0]; f.Suggestion != nil {
		t.Errorf("another GPU is no misspelling: %s", *f.Suggestion)
	}
}
