package review_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

const (
	cranePage = `export const config = {
  modelNames: { "big|fp8": "example/Crane-2-FP8", "b200|big|fp8": "example/Crane-2-NVFP4", fp4: "example/Wader" },
  cells: [
    { match: { hw: "h200", variant: "big", quant: "fp8", strategy: "fast", nodes: "single" }, verified: true,
      flags: ["--model-path {{MODEL_NAME}}", "--tp 8", "--ep 1", "--speculative-algo NEXTN", "--mem-fraction-static 0.8"] },
    { match: { hw: "h200", variant: "big", quant: "fp8", strategy: "wide", nodes: "single" }, verified: true, env: ["WIDE=1"],
      flags: ["--tp 8", "--dp 8", "--enable-dp-attention", "--moe-a2a-backend deepep"] },
    { match: { hw: "h200", variant: "big", quant: "fp8", strategy: "two", nodes: "multi-2" }, flags: ["--tp 8"] },
    { match: { hw: "h200", variant: "big", quant: "fp8", pdMode: "decode" }, flags: ["--tp 8"] },
    { match: { hw: "h200", variant: "big", quant: "fp8", strategy: "moved" }, redirect: true, flags: ["--tp 8"] },
    { match: { hw: "b200", variant: "big", quant: "fp8" }, verified: true, verificationStatus: "in-progress", flags: ["--tp 8"] },
    { match: { hw: "b300", variant: "big", quant: "fp8" }, flags: [...COMMON] },
    { match: { hw: "rtx6000", quant: "fp4" }, verified: true, flags: ["--tp 8"] },
  ],
};`
	r1Page = `export const Page = () => {
  const lookupData = { "configs": [
    { "hardware": "h200", "quantization": "fp4", "gpu_count": 8, "scenario": "fast", "parameters": { "tensor_parallel_size": 8 } },
    { "hardware": "h200", "quantization": "fp8", "gpu_count": 8, "scenario": "fast",
      "parameters": { "env_vars": "A=1 B=2", "tensor_parallel_size": 8, "enable_a": true, "enable_b": false, "unprinted": 1 } } ] };
  const fieldToFlag = { tensor_parallel_size: 'tp', enable_a: 'enable-a', enable_b: 'enable-b' };
  return <p>It's here</p>;
};`
	sglangScript = "benchmarks/single_node/crane_fp8_h200.sh"
)

var cookbook = files{
	"configs/example/crane-2.jsx":                        cranePage,
	"configs/example/stork.jsx":                          "export const config = build();",
	"autoregressive/deepseek-r1-advanced-deployment.jsx": r1Page,
	"autoregressive/egret3-deployment.jsx":               "",
	"autoregressive/egret35-deployment.jsx":              "",
}

// reviewSGLang reviews a new config, with the cookbook under the folder that it had first.
func reviewSGLang(t *testing.T, pages files, model, gpu, rows string, more files) *review.Report {
	t.Helper()
	head := over(example.Files(), files{master: example.Files()[master] + fmt.Sprintf(
		"crane-fp8-%[2]s-sglang:\n"+
			"  {image: 'lmsysorg/sglang:v1', model: %[1]s, model-prefix: crane, runner: %[2]s, precision: fp8, framework: sglang, multinode: false,\n"+
			"   scenarios: {fixed-seq-len: [{isl: 1024, osl: 1024, search-space: [%[3]s]}]}}\n", model, gpu, rows)})
	report, err := review.Run(t.Context(), review.Input{
		Base: example.Commit("base", example.Files()), Head: example.Commit("head", over(head, more)), Settings: config.Default(),
		Cookbook: func(_ context.Context, folder string) (*repo.Commit, error) {
			if folder != "docs_new/src/snippets" || pages == nil {
				return nil, fs.ErrNotExist
			}
			return example.Commit("cookbook", pages), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func notices(report *review.Report) (messages []string) {
	for _, finding := range report.Findings {
		if finding.Rule == "recipe-alignment" {
			messages = append(messages, finding.Message)
		}
	}
	return messages
}

func TestCookbook(t *testing.T) {
	const crane, oneRow = "example/crane-2-fp8", "{tp: 8, conc-list: [4]}"
	for name, c := range map[string]struct {
		model, gpu, arguments string
		want                  string // kind, cell, missing, different, extra
		notice                bool
		says                  string
	}{
		"forms and tuning": {crane, "h200", "--tensor-parallel-size=$TP --speculative-algorithm EAGLE --dp 1 --port 1 --hicache-size 2",
			"cell big fp8 fast [] [] []", false, "`h200` is verified"},
		"DP attention first": {crane, "h200", "--tp 8 --enable-dp-attention --speculative-algorithm EAGLE",
			"cell big fp8 wide [--dp-size --moe-a2a-backend WIDE] [] [--speculative-algorithm]", true, "No cell agrees"},
		"only plain, one-node":  {crane, "h200", "--tp 8", "cell big fp8 fast [--speculative-algorithm] [] []", true, "No cell agrees"},
		"a GPU's checkpoint":    {"example/Crane-2-NVFP4", "b200", "--tp 8", "cell big fp8  [] [] []", true, "The cell is not verified"},
		"not on that GPU":       {crane, "b200", "", "no-cell   [] [] []", true, "It is verified on `h200`"},
		"another checkpoint":    {"other/Crane-2-INT4", "h200", "", "no-cell   [] [] []", true, "no single-node command"},
		"under another name":    {"example/Wader", "rtx6000pro", "--tp 4 --a", "cell fp4  [] [{--tp-size 4 8}] [--a]", true, "`crane-2.jsx`, cell `rtx6000pro fp4`"},
		"the table":             {"amd/DeepSeek-R1-0528-X", "h200", "--tp 8", "table fp8 8-GPU fast [--enable-a A B] [] []", true, "Matching: `--tp-size`."},
		"not the table's model": {"a/DeepSeek-R1-Distill-7B", "h200", "", "none   [] [] []", false, "no official recipe"},
		"a cell that is code":   {crane, "b300", "", "code   [] [] []", false, "cannot be compared"},
		"a config that is code": {"a/Stork-1B", "h200", "", "code   [] [] []", false, "/configs/example/stork.jsx"},
		"a page that is code": {"a/Egret3.5-9B", "h200", "", "code   [] [] []", false,
			" https://github.com/sgl-project/sglang/blob/HEAD/docs_new/src/snippets/autoregressive/egret35-deployment.jsx"},
		"a later version": {"a/Egret3.7-9B", "h200", "", "none   [] [] []", false, "no official recipe"},
	} {
		report := reviewSGLang(t, cookbook, c.model, c.gpu, oneRow, files{strings.Replace(sglangScript, "h200", c.gpu, 1): "sglang serve " + c.arguments})
		if len(report.Alignments) != 1 {
			t.Fatalf("%s: got %+v", name, report.Alignments)
		}
		a := report.Alignments[0]
		if got := fmt.Sprint(a.Kind, " ", a.Variant, " ", a.Strategy, " ", a.Missing, a.Different, a.Extra); got != c.want || (len(notices(report)) > 0) != c.notice {
			t.Errorf("%s: got %s and %q, want %s", name, got, notices(report), c.want)
		}
		if text := terminal.Text(report, false); !strings.Contains(text, c.says) {
			t.Errorf("%s: %q is not in\n%s", name, c.says, text)
		}
	}
}

func TestPointsThatComeOutAlikeShareASentence(t *testing.T) {
	report := reviewSGLang(t, cookbook, "example/Crane-2-FP8", "h200",
		"{tp: 8, conc-list: [1, 2]}, {tp: 8, dp-attn: true, conc-list: [8, 16, 64]}, {tp: 4, dp-attn: true, conc-list: [8]}", files{sglangScript: `
ARGS=(--speculative-algorithm EAGLE)
if [ "$DP_ATTENTION" = true ]; then
  export WIDE=1
  ARGS=(--enable-dp-attention --dp 8 --max-running-requests "$CONC")
  [[ $CONC -ge 64 ]] && ARGS+=(--enable-mixed-chunk)
fi
python3 -m sglang.launch_server --tp "$TP" "${ARGS[@]}"`})
	var counts []int
	for _, a := range report.Alignments {
		counts = append(counts, len(a.Points))
	}
	want := "For `tp8 dp-attn` at concurrency 8 to 64 and `tp4 dp-attn` at concurrency 8, against the cookbook's `crane-2.jsx`, cell `h200 big fp8 " +
		"wide`: Missing: `--moe-a2a-backend`. " +
		"For `tp8 dp-attn` at concurrency 64 alone: Only in the launch: `--enable-mixed-chunk`. " +
		"For `tp4 dp-attn` at concurrency 8 alone: Different: `--tp-size` is `4`, not `8`. Follow the recipe, or say in the pull request why not."
	if got := notices(report); !slices.Equal(counts, []int{2, 2, 1, 1}) || !slices.Equal(got, []string{want}) {
		t.Errorf("got %v points and %q", counts, got)
	}
}

func TestAWrapperMaySetWhatItsSiblingHasADefaultFor(t *testing.T) {
	report := reviewSGLang(t, cookbook, "example/Crane-2-FP8", "h200", "{tp: 8, conc-list: [4]}", files{
		sglangScript:                      "export ALGO=EAGLE\nbash \"$(dirname \"$0\")/serve.sh\"",
		"benchmarks/single_node/serve.sh": "sglang serve --tp $TP --speculative-algorithm ${ALGO:-NGRAM}",
	})
	if a := report.Alignments; len(a) != 1 || fmt.Sprint(a[0].Different, a[0].NotKnown) != "[] [--speculative-algorithm]" {
		t.Errorf("got %+v", a)
	}
}

func TestARecipeFileIsComparedWithTheCookbook(t *testing.T) {
	report := reviewSGLang(t, cookbook, "example/Crane-2-FP8", "h200", "{tp: 8, srt-recipe: r.yaml, conc-list: [4, 8]}", files{
		"benchmarks/single_node/srt-slurm-recipes/r.yaml": "base:\n  roles: {agg: {args: {tensor-parallel-size: 8, speculative-algorithm: NGRAM, " +
			"enable-dp-attention: false}}}",
	})
	if a := report.Alignments; len(a) != 1 || fmt.Sprint(len(a[0].Points), a[0].Different, a[0].Extra) != "2 [{--speculative-algorithm NGRAM EAGLE}] []" {
		t.Errorf("got %+v", a)
	}
}

func TestAMissingCookbookIsOnlyANotice(t *testing.T) {
	report := reviewSGLang(t, nil, "a/b", "h200", "{tp: 8, conc-list: [4]}", files{sglangScript: "sglang serve"})
	if got := notices(report); len(got) != 1 || !strings.Contains(got[0], "The cookbook could not be read") || !strings.Contains(got[0], "no docs/src/snippets") {
		t.Errorf("got %q", got)
	}
}

func FuzzCookbook(f *testing.F) {
	f.Add(cranePage)
	f.Add(r1Page)
	f.Fuzz(func(t *testing.T, page string) {
		pages := files{"configs/example/crane-2.jsx": page, "autoregressive/deepseek-r1-advanced-deployment.jsx": page}
		for _, model := range []string{"example/Crane-2-FP8", "a/DeepSeek-R1"} {
			a := reviewSGLang(t, pages, model, "h200", "{tp: 8, conc-list: [4]}", files{sglangScript: "sglang serve --tp $TP"}).Alignments
			if len(a) != 1 || strings.Count(a[0].Describe(), "`")%2 != 0 || strings.ContainsAny(a[0].Describe(), "\n\r") {
				t.Errorf("got %+v", a)
			}
		}
	})
}

// The cookbook is that of SGLang's commit d55f1c2.
func TestRealLaunchesAgainstTheRealCookbook(t *testing.T) {
	history, checkout := os.Getenv("SWEEPGATE_TEST_HISTORY"), os.Getenv("SWEEPGATE_TEST_COOKBOOK")
	if history == "" || checkout == "" {
		t.Skip("SWEEPGATE_TEST_HISTORY or SWEEPGATE_TEST_COOKBOOK is not set")
	}
	git, err := repo.Open(history)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = git.Close() })
	sha, err := git.Resolve(t.Context(), "843c625")
	if err != nil {
		t.Fatal(err)
	}
	head, err := git.Commit(t.Context(), sha)
	if err != nil {
		t.Fatal(err)
	}
	for script, c := range map[string]struct{ layout, want string }{
		"fixed_seq_len/dsv4_fp8_h200_sglang.sh": {"tp8",
			"pro fp4 high-throughput [--tp-size --trust-remote-code] [] [{--moe-runner-backend marlin flashinfer_mxfp4}] [--disable-flashinfer-autotune]"},
		"fixed_seq_len/dsv4_fp4_b200.sh": {"tp8 ep8 dp-attn",
			"pro fp4 high-throughput [--dp-size --enable-dp-attention --enable-prefill-delayer --moe-a2a-backend --tp-size --trust-remote-code] [] " +
				"[{SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK 2048 8320}] [--enable-mixed-chunk]"},
		"agentic/glm5.2_fp4_b200_sglang_mtp.sh": {"tp8", "nvfp4 low-latency [--quantization --speculative-algorithm --speculative-eagle-topk --tp-size] [] " +
			"[{--speculative-num-draft-tokens 4 6} {--speculative-num-steps 3 5}] [--bf16-gemm-backend --kv-cache-dtype --reasoning-parser --tool-call-parser " +
			"--trust-remote-code]"},
		"fixed_seq_len/dsr1_fp8_b200.sh": {"tp8", "fp8 8-GPU low-latency [--kv-cache-dtype --tp-size] [--fp8-gemm-backend SGLANG_ENABLE_JIT_DEEPGEMM] [] " +
			"[--attention-backend --enable-flashinfer-allreduce-fusion --moe-runner-backend --quantization]"},
	} {
		report, err := review.Run(t.Context(), review.Input{
			Base: head.With("benchmarks/single_node/"+script, nil), Head: head, Settings: config.Default(),
			Cookbook: func(_ context.Context, folder string) (*repo.Commit, error) {
				return repo.Folder(filepath.Join(checkout, folder))
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, a := range report.Alignments {
			if slices.ContainsFunc(a.Points, func(point matrix.Point) bool { return point.Row.Layout() == c.layout }) {
				got = append(got, fmt.Sprint(a.Variant, " ", a.Strategy, " ", a.Matching, a.Missing, a.Different, a.Extra))
			}
		}
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q", script, got)
		}
	}
}
