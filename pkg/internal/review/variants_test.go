package review_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

const (
	bundleFile  = "benchmarks/single_node/srt-slurm-recipes/bundle.yaml"
	clusterFile = "benchmarks/multi_node/srt-slurm-recipes/cluster.yaml"
	sharedFile  = "configs/srt-recipes/fixed-sequence-single.yaml"
	bundleText  = `base:
  name: heron
  engine: {type: vllm}
  roles: {agg: {gpus: 8, args: {tensor-parallel-size: 8}}}
zip_override_tp8:
  roles: {agg: {args: {max-num-seqs: [16, 32]}}}
  benchmark: {env: {CONC: ['4', '8'], WARMUP: [1]}}
override_spare:
  benchmark: {env: {CONC: 99}}
`
	clusterText = "base: {nodes: 1}\noverride_run: {nodes: 2}\noverride_eval: {nodes: 3}\n"
)

func bundled(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(bundleText)
}

// withBundles gives the tp 8 row a bundle, and the row at 24 two variants of another.
func withBundles(oldAndNew ...string) files {
	text := edit("[4, 8] }", "[4, 8], srt-recipe: bundle.yaml }",
		"[24]", "[24]\n        power: true\n        srt-recipe: cluster.yaml:override_run\n        eval-srt-recipe: cluster.yaml:override_eval")
	return files{
		master: strings.NewReplacer(oldAndNew...).Replace(text), bundleFile: bundleText, clusterFile: clusterText,
		sharedFile: "benchmark: {env: {WARMUP: 5, SEED: 1}}\n",
	}
}

func TestAPointIsTouchedByWhatItRuns(t *testing.T) {
	const folder = "benchmarks/single_node/"
	base := over(withBundles(), files{
		example.Script:                   "HERE=$(dirname \"$0\")\nINNER=$HERE/inner.sh\nbash -e \"$INNER\"\necho unused.sh\nsource \"$HERE/../unused.sh\"\n",
		folder + "inner.sh":              ". \"$(dirname \"$0\")/deep.sh\"\n",
		folder + "deep.sh":               "./inner.sh\n",
		folder + "unused.sh":             "one\n",
		folder + "heron_fp8_h200_trt.sh": "one\n",
	})
	plan := files{log: logged("", single, multi)}
	key := run(t, base, plan).SweepKey
	for name, c := range map[string]struct {
		head          files
		touched, says string
	}{
		"a comment and a name":     {files{bundleFile: "# note\n" + bundled("name: heron", "name: egret")}, "[]", ""},
		"a renamed variant":        {files{bundleFile: bundled("_tp8", "_eight")}, "[]", ""},
		"another variant":          {files{bundleFile: bundled("99", "98")}, "[]", ""},
		"its variant":              {files{bundleFile: bundled("32", "64")}, "[8]", "warning"},
		"the base":                 {files{bundleFile: bundled("name: heron", "nodes: 1")}, "[4 8]", "warning"},
		"the eval variant":         {files{clusterFile: strings.Replace(clusterText, "3", "4", 1)}, "[24]", "warning"},
		"the shared block":         {files{sharedFile: "benchmark: {env: {WARMUP: 5, SEED: 2}}\n"}, "[4 8]", "notice"},
		"a covered shared value":   {files{sharedFile: "benchmark: {env: {WARMUP: 6, SEED: 1}}\n"}, "[]", ""},
		"a value moved from there": {files{sharedFile: deleted, bundleFile: bundled("name: heron", "benchmark: {env: {SEED: 1}}")}, "[]", ""},
		"telemetry":                {files{"configs/srt-recipes/telemetry-dcgm.yaml": "dcgm: on\n"}, "[24]", "notice"},
		"a broken recipe":          {files{bundleFile: "{"}, "[4 8]", ""},
		"a script that it runs":    {files{folder + "deep.sh": "two\n"}, "[4 8 16 32]", "notice"},
		"a script that takes over": {files{folder + "heron_fp8_h200_vllm.sh": "two\n"}, "[4 8 16 32]", "notice"},
		"other scripts":            {files{folder + "heron_fp8_h200_trt.sh": "two\n"}, "[]", ""},
		"a library beside it":      {files{folder + "unused.sh": "two\n"}, "[]", "notice"},
	} {
		report, says := run(t, base, c.head), ""
		var touched []int
		for _, point := range report.Diff.Touched {
			touched = append(touched, point.Conc)
		}
		for _, finding := range missingEntries(report) {
			says += fmt.Sprint(finding.Severity)
		}
		if fmt.Sprint(touched) != c.touched || says != c.says {
			t.Errorf("%s: touched %v, changelog-missing %q", name, touched, says)
		}
		if kept := run(t, over(base, c.head), plan).SweepKey == key; kept != (len(touched) == 0) {
			t.Errorf("%s, merged from main: the sweep key is kept: %t", name, kept)
		}
	}
}

func TestSweepKeyOfAnEditedRecipe(t *testing.T) {
	key := func(selected, recipe string) string {
		return run(t, withBundles(), files{log: logged("", selected), bundleFile: recipe}).SweepKey
	}
	for _, selected := range []string{single, multi} {
		first := key(selected, bundled("32", "64"))
		if key(selected, "# note\n"+bundled("32", "64", "99", "98")) != first || key(selected, bundled("32", "48")) == first {
			t.Errorf("with an entry for %s, the key does not follow the variants in use", selected)
		}
	}
}

func missingEntries(report *review.Report) []review.Finding {
	return slices.DeleteFunc(report.Findings, func(f review.Finding) bool { return f.Rule != "changelog-missing" })
}

func TestOneFindingTellsOfAllMissingEntries(t *testing.T) {
	found := func(oldAndNew ...string) []review.Finding {
		return missingEntries(run(t, nil, files{master: edit(oldAndNew...)}))
	}
	first, second, both := found("[4, 8]", "[4, 8, 16]"), found("[24]", "[24, 48]"), found("[4, 8]", "[4, 8, 16]", "[24]", "[24, 48]")
	if len(both) != 1 || !strings.Contains(both[0].Message, single) || !strings.Contains(both[0].Message, multi) {
		t.Fatalf("got %+v", both)
	}
	stored := func(findings ...review.Finding) waiver.List {
		return waiver.List{waiver.Waiver{Rule: "changelog-missing"}.Covering(findings)}
	}
	if stored(first[0], second[0]).Of(both[0]) == nil || stored(first[0]).Of(both[0]) != nil {
		t.Error("a waiver of single findings must cover their sum just when it has them all")
	}
	whole := stored(both...)
	if whole.Of(second[0]) == nil || whole.Of(found("[4, 8]", "[4, 8, 16]", "[24]", "[24, 96]")[0]) != nil {
		t.Error("a waiver of the sum must cover its parts, and no others")
	}
	if left := found("[4, 8] }", "[4, 8, 16] } # sweepgate:ignore changelog-missing meant", "[24]", "[24, 48]"); len(left) != 1 ||
		left[0].Message != second[0].Message {
		t.Errorf("a comment on one config leaves %+v", left)
	}
}

func TestARenameThatChangesItsRecipeNeedsAnEntry(t *testing.T) {
	renamed := withBundles(single+":", single+"-v2:")
	checkRules(t, []string{"changelog-missing"}, []scenario{
		{"pure", withBundles(), renamed, nil},
		{"retuned", withBundles(), over(renamed, files{bundleFile: bundled("32", "64")}), []string{"warning changelog-missing 2: 6 points"}},
	})
}

func TestRecipeVariant(t *testing.T) {
	base, unserved := withBundles(), withBundles("[4, 8],", "[4, 8, 16],")
	checkRules(t, []string{"recipe-variant"}, []scenario{
		{"served", nil, base, nil},
		{"a new concurrency", base, unserved, []string{"warning recipe-variant 15: `zip_override_tp8[0]`, has `CONC` `4`, not `16`"}},
		{"an old fault", unserved, withBundles("[4, 8],", "[4, 8, 16],", "v0.20.0", "v0.21.0"), nil},
		{"a lost variant", base, files{bundleFile: bundled("'8'", "'9'")}, []string{"warning recipe-variant 8: at concurrency 8,"}},
		{"two variants", base, files{bundleFile: bundled("99", "8")}, []string{"warning recipe-variant 8: 2 variants"}},
		{"no engine", base, over(unserved, files{bundleFile: bundled("engine:", "motor:")}), nil},
		{"a shared engine", base, over(unserved, files{bundleFile: bundled("engine:", "motor:"), sharedFile: "engine: vllm"}),
			[]string{"warning recipe-variant 15: No variant"}},
		{"a wide selector", base, withBundles("override_run", "override_*"), []string{"warning recipe-variant 33: 2 variants"}},
		{"a missing selector", base, withBundles("override_run", "override_none"), nil},
		{"an old fault under a new key", unserved, withBundles("[4, 8],", "[4, 8, 16],", single+":", single+"-v2:"), nil},
		{"a list that was not extended", base, over(unserved, files{bundleFile: bundled("'8'", "'8', '16'")}),
			[]string{"warning recipe-variant 6: `max-num-seqs` lists 2 values"}},
	})
}

func TestASelectorNamesARecipe(t *testing.T) {
	missing := []string{"error recipe-missing 33: selects nothing"}
	checkRules(t, []string{"recipe-missing"}, []scenario{
		{"an index without a zip", withBundles(), withBundles("override_run", "override_run[0]"), missing},
		{"a setting", withBundles(), over(withBundles("override_run", "schema"), files{clusterFile: "schema: 2\n" + clusterText}), missing},
	})
}

func TestAMismatchInAPointsOwnVariant(t *testing.T) {
	short := files{bundleFile: bundled("32]}", "32], max-model-len: [4096, 1024]}")}
	checkRules(t, []string{"recipe-mismatch"}, []scenario{
		{"its siblings are sound", withBundles(), short, []string{"warning recipe-mismatch 6: `1024`"}},
		{"no point runs it", withBundles(), files{bundleFile: bundled("99}}", "99}}\n  roles: {agg: {args: {max-model-len: 1024}}}")}, nil},
		{"an old one under a new key", over(withBundles(), short), over(withBundles(single+":", single+"-v2:"), short), nil},
	})
}

func TestWhichVariantFitsARow(t *testing.T) {
	for _, c := range []struct{ framework, engine, row, args, differs string }{
		{"vllm", "vllm", "ep: 8, dp-attn: true", "data-parallel-size: 8, enable-expert-parallel: true", ""},
		{"vllm", "vllm", "", "tensor-parallel-size: 4", "`tp` `4`, not `8`"},
		{"vllm", "vllm", "", "tensor-parallel-size: 4, data-parallel-size: 2", "`dp-attn` `on`"},
		{"vllm", "vllm", "ep: 2", "tensor-parallel-size: 8", "expert parallelism `off`"},
		{"vllm", "vllm", "dcp-size: 2", "tensor-parallel-size: 8", "`dcp-size` `1`"},
		{"vllm", "vllm", "pp: 2", "tensor-parallel-size: 8", "GPU count `8`, not `16`"},
		{"vllm", "vllm", "", "tensor-parallel-size: 8, speculative-config: {method: mtp}", "speculation `on`"},
		{"vllm", "vllm", "kv-offloading: dram", "tensor-parallel-size: 8", "`KV_OFFLOADING` `none`"},
		{"vllm", "sglang", "", "tp-size: 8", "engine `sglang`"},
		{"sglang", "sglang", "ep: 4, dp-attn: true, spec-decoding: mtp", "tp-size: 8, ep-size: 4, enable-dp-attention: true, speculative-algorithm: EAGLE", ""},
		{"sglang", "sglang", "dp-attn: true", "tp-size: 8, attn-dp-size: 8", "`dp-attn` `off`"},
		{"sglang", "sglang", "ep: 4", "tp-size: 8, expert-parallel-size: 8", "`ep` `8`"},
		{"trt", "trtllm", "ep: 4, dp-attn: true", "tensor_parallel_size: 8, moe_expert_parallel_size: 4, enable_attention_dp: true", ""},
		{"trt", "trtllm", "spec-decoding: mtp", "tensor_parallel_size: 8", "speculation `off`"},
		{"atom", "atom", "ep: 8, spec-decoding: mtp", "enable-expert-parallel: true, method: mtp", ""},
		{"atom", "atom", "dp-attn: true", "block-size: 16", "`dp-attn` `off`"},
		{"atom", "atom", "dp-attn: true", "", ""},
	} {
		var want []string
		if c.differs != "" {
			want = []string{"warning recipe-variant 15: The recipe has " + c.differs}
		}
		head := files{
			master:     edit("framework: vllm", "framework: "+c.framework, "[4, 8] }", "[4], srt-recipe: bundle.yaml, "+c.row+"}"),
			bundleFile: fmt.Sprintf("{engine: %s, roles: {agg: {gpus: 8, args: {%s}}}, benchmark: {env: {KV_OFFLOADING: none}}}", c.engine, c.args),
		}
		checkRules(t, []string{"recipe-variant"}, []scenario{{c.engine + " " + c.row, nil, head, want}})
	}
}

func TestAlignmentComparesTheEditedVariantInUse(t *testing.T) {
	base := over(over(example.Files(), withBundles()), files{bundleFile: bundled("32]", "32], dtype: [auto, half]")})
	for recipe, want := range map[string]string{
		bundled("32]", "32], dtype: [auto, float16]"):                                                  "[[{--dtype float16 half}]]",
		bundled("32]", "32], dtype: [auto, half]", "99}}", "99}}\n  roles: {agg: {args: {dtype: x}}}"): "[]",
	} {
		report, err := review.Run(t.Context(), review.Input{
			Base: example.Commit("base", base), Head: example.Commit("head", over(base, files{bundleFile: recipe})), Settings: config.Default(),
			Recipes: func(context.Context) (*repo.Commit, error) { return example.Commit("recipes", official), nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, a := range report.Alignments {
			got = append(got, fmt.Sprint(a.Different))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v for\n%s", got, recipe)
		}
	}
}
