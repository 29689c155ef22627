package matrix_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

type failer interface{ Fatal(args ...any) }

func read(t failer, text string) *matrix.Matrix {
	doc, err := yamlx.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	master, err := new(matrix.Reader).Read("m.yaml", doc.Root)
	if err != nil {
		t.Fatal(err)
	}
	return matrix.New(master)
}

// fixed is a config with one fixed-length block. settings and rows are in flow style.
func fixed(settings string, rows ...string) string {
	return fmt.Sprintf("k: {image: a/b:1, model: m, runner: r, %s scenarios: {fixed-seq-len: [{isl: 1, osl: 2, search-space: [%s]}]}}", settings,
		strings.Join(rows, ", "))
}

func concs(points []matrix.Point) string {
	var values []int
	for _, point := range points {
		values = append(values, point.Conc)
	}
	return fmt.Sprint(values)
}

func TestRangesDoubleUpToTheirEnd(t *testing.T) {
	for row, want := range map[string]string{
		"{conc-start: 4, conc-end: 100}": "[4 8 16 32 64 100]",
		"{conc-start: 4, conc-end: 16}":  "[4 8 16]",
		"{conc-start: 3, conc-end: 3}":   "[3]",
		"{conc-list: [64, '2', 1_000]}":  "[64 2 1000]",
	} {
		if got := concs(read(t, fixed("", row)).Points()); got != want {
			t.Errorf("%s gives %s, want %s", row, got, want)
		}
	}
}

func TestSpellingsOfOnePoint(t *testing.T) {
	plain := fixed("", "{tp: 8, conc-list: [4], prefill: {tp: 2}}")
	for name, text := range map[string]string{
		"key order": fixed("", "{prefill: {tp: 2}, conc-list: [4], tp: 8}"),
		"quoting":   fixed("", `{"tp": '8', conc-list: [4], prefill: {tp: 2}}`),
		"level":     fixed("tp: 8,", "{conc-start: 4, conc-end: 4, prefill: {tp: 2}}"),
		"null":      fixed("tp: 8,", "{tp: ~, new: null, conc-list: [4], prefill: {tp: 2, x: ~}}"),
		"defaults": fixed("multinode: no, disagg: False, ep: 8,",
			"{tp: 8, ep: 1, pp: 1, dcp-size: 1, pcp-size: 1, spec-decoding: none, kv-offloading: none, conc-list: [4], prefill: {tp: 2, dp-attn: off, "+
				"additional-settings: []}}"),
		"unused dram":   fixed("dram-utilization: 0.8,", "{tp: 8, conc-list: [4], prefill: {tp: 2}}"),
		"oldest form":   "k: {image: a/b:1, model: m, runner: r, seq-len-configs: [{isl: 1, osl: 2, search-space: [{tp: 8, conc-list: [4], prefill: {tp: 2}}]}]}",
		"shared anchor": "common: &c {tp: 8}\n" + fixed("<<: *c,", "{conc-list: [4], prefill: {tp: 2}}"),
	} {
		m := read(t, text)
		if diff := matrix.Compare(read(t, plain), m, nil); !diff.Empty() || len(m.Configs) != 1 || len(m.Configs[0].Problems) > 0 {
			t.Errorf("%s: diff %+v, problems %v", name, diff, m.Configs[0].Problems)
		}
	}
}

func TestDiffPairsPointsByCurveConcurrencyAndLayout(t *testing.T) {
	base := read(t, fixed("", "{tp: 8, x: a, conc-list: [1, 2]}", "{tp: 4, conc-list: [3, 4]}",
		"{tp: 2, kv-offloading: dram, dram-utilization: 0.5, conc-list: [9]}"))
	head := read(t, fixed("", "{tp: 8, x: b, conc-list: [2, 5]}", "{tp: 1, conc-list: [3]}", "{tp: 4, conc-list: [4]}",
		"{tp: 2, kv-offloading: dram, dram-utilization: 0.6, conc-list: [9]}"))
	diff := matrix.Compare(base, head, func(*matrix.Row) bool { return true })
	var changes []string
	for _, change := range diff.Changed {
		d := change.Differences[0]
		changes = append(changes, fmt.Sprint(change.Head.Conc, " ", d.Setting, " ", d.Base, " ", d.Head))
	}
	got := fmt.Sprint(concs(diff.Added), concs(diff.Removed), changes, concs(diff.Touched), diff.Subset())
	if want := "[5 3][1 3][2 x a b 9 dram-utilization 0.5 0.6][4]false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGPUs(t *testing.T) {
	for settings, want := range map[string]int{
		"tp: 4, pp: 2, pcp-size: 2, dwdp-size: 2, ep: 8, dcp-size: 2":                          32,
		"gpus-per-worker: 2, tp: 8":                                                            2,
		"gpus: 3, gpus-per-worker: 2":                                                          3,
		"prefill: {num-worker: 2, tp: 4}, decode: {num-worker: 3, gpus-per-worker: 8, tp: 16}": 32,
		"prefill: {tp: 4}, decode: {num-worker: 0, tp: 8}":                                     4,
		"prefill: {num-worker: 2, tp: 1, ep: 4}, decode: {tp: 8, ep: 2, pp: 2}":                24,
		"worker: {num-worker: 2, tp: 16}":                                                      32,
	} {
		if got := read(t, fixed("", "{conc-list: [1], "+settings+"}")).Points()[0].Row.GPUs(); got != want {
			t.Errorf("%s: %d GPUs, want %d", settings, got, want)
		}
	}
}

func TestJobsAndTrim(t *testing.T) {
	m := read(t, `
a: {multinode: true, scenarios: {fixed-seq-len: [{isl: 1, osl: 1, search-space: [{conc-list: [2, 1]}]}], agentic-coding: [{
  search-space: [{conc-list: [1, 2]}]}]}}
b: {scenarios: {fixed-seq-len: [{isl: 1, osl: 1, search-space: [{tp: 8, conc-list: [16]}, {tp: 4, conc-list: [8, 4]}, {tp: 8, conc-list: [6]}]}]}}
c: {scenarios: {video-generation: [{spec: s, search-space: [{gpus: 1, conc-list: [1, 2]}]}]}}`)
	plan := matrix.NewPlan(append(m.Points(), m.Points()...), nil)
	if len(plan.Jobs()) != 8 {
		t.Errorf("%d jobs", len(plan.Jobs()))
	}
	if got := concs(plan.Trim().Points); got != "[1 1 4 6 1]" {
		t.Errorf("trimmed to %s", got)
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{"*": true, "a.b-*": true, "*-x": true, "a*b*x": true, "a.b-c-x*": true, "a?b*": false, "*c": false,
		"a.b-c-*-x": false} {
		if matrix.Fits(pattern, "a.b-c-x") != want {
			t.Errorf("%q: want %t", pattern, want)
		}
	}
}

func TestFilesBehindARow(t *testing.T) {
	files := matrix.NewFiles("root", []string{
		"root/benchmarks/m_fp8_h200.sh", "root/benchmarks/x/m_fp8_h200_mtp.sh", "root/benchmarks/m_fp8_h2000.sh",
		"root/benchmarks/deprecated/m_fp8_h200.sh", "root/benchmarks/agentic/m_fp8_h200.sh", "benchmarks/m_fp8_h200.sh",
		"root/benchmarks/m_fp8_h200_trt.sh", "root/benchmarks/m_fp4_h200_slurm.sh", "root/benchmarks/m_fp4_h200_trt_slurm.sh",
		"root/benchmarks/m_fp4_h200_vllm_docker.sh",
		"root/benchmarks/a/m_int4_h200.sh", "root/benchmarks/fixed_seq_len/m_int4_h200.sh",
	})
	for _, c := range []struct{ scenario, row, want string }{
		{"fixed-seq-len", "", "benchmarks/m_fp8_h200.sh"},
		{"fixed-seq-len", "spec-decoding: mtp", "benchmarks/x/m_fp8_h200_mtp.sh"},
		{"fixed-seq-len", "framework: trt", "benchmarks/m_fp8_h200_trt.sh"},
		{"fixed-seq-len", "framework: trt, spec-decoding: mtp", "benchmarks/x/m_fp8_h200_mtp.sh"},
		{"fixed-seq-len", "framework: vllm, precision: fp4", "benchmarks/m_fp4_h200_slurm.sh benchmarks/m_fp4_h200_vllm_docker.sh"},
		{"fixed-seq-len", "precision: int4", "benchmarks/fixed_seq_len/m_int4_h200.sh"},
		{"fixed-seq-len", "srt-recipe: a.yaml, eval-srt-recipe: b.yaml",
			"benchmarks/single_node/srt-slurm-recipes/a.yaml benchmarks/single_node/srt-slurm-recipes/b.yaml"},
		{"agentic-coding", "", "benchmarks/agentic/m_fp8_h200.sh"},
		{"fixed-seq-len", "multinode: true", ""},
		{"fixed-seq-len", "srt-recipe-dir: d, srt-recipe: 'f.yaml:override_x'", "benchmarks/single_node/srt-slurm-recipes/d/f.yaml"},
		{"fixed-seq-len", "multinode: true, prefill: {additional-settings: ['A=1', 'CONFIG_FILE=recipes/x.yaml:base']}",
			"benchmarks/multi_node/srt-slurm-recipes/x.yaml"},
		{"fixed-seq-len", "decode: {additional-settings: [CONFIG_FILE=other/x.yaml]}", "other/x.yaml"},
	} {
		m := read(t, fmt.Sprintf("k: {model-prefix: m, precision: fp8, runner: 'cluster:h200-east', scenarios: {%s: [{search-space: [{conc-list: [1], %s}]}]}}",
			c.scenario, c.row))
		want := strings.Fields(c.want)
		for i := range want {
			want[i] = "root/" + want[i]
		}
		if got := files.Of(m.Points()[0].Row); !slices.Equal(got, want) {
			t.Errorf("%s %s: got %v, want %v", c.scenario, c.row, got, want)
		}
	}
}

func TestSchemaProblems(t *testing.T) {
	for text, want := range map[string]string{
		fixed("", "{tp: 8}"): "no concurrency",
		fixed("", "{conc-list: [1], conc-start: 1, conc-end: 2}"):                              "both",
		fixed("", "{conc-start: 1}"):                                                           "no `conc-end`",
		fixed("", "{conc-start: 8, conc-end: 4}"):                                              "8 is above `conc-end` 4",
		fixed("", "{conc-list: []}"):                                                           "at least one number",
		fixed("", "{conc-list: [1], spec-decoding: mtp， }"):                                    "full-width comma",
		fixed("", "{conc-list: [1], decode: {ep：8}}"):                                          "full-width colon",
		fixed("note: 低，先,", "{conc-list: [1]}"):                                                "",
		fixed("next: {scenarios: {}},", "{conc-list: [1]}"):                                    "`next` looks like a config, but is indented",
		fixed("", "{conc-list: [0]}"):                                                          "value `0`",
		fixed("", "{conc-list: [1.5]}"):                                                        "value `1.5`",
		fixed("", "{conc-list: [1，2]}"):                                                        "full-width comma",
		fixed("", "{conc-list: [1], decode: {tp: yes}}"):                                       "`tp` has the value `true`",
		fixed("", "{conc-list: [1], tp: 8, dcp-size: 3}"):                                      "not divisible",
		fixed("multinode: maybe,", "{conc-list: [1]}"):                                         "`true` or `false`",
		fixed("", "{conc-list: [1], decode: {num-worker: 0}}"):                                 "",
		"k: {image: a, model: m, runner: r}":                                                   "no scenario",
		"k: text":                                                                              "not a mapping",
		strings.Replace(fixed("", "{conc-list: [1]}", "{conc-list: [2]}"), "model: m,", "", 1): "no `model`",
		"k: {image: a, model: m, runner: r, novel: 1, scenarios: {novel: {any: shape}}}":       "",
	} {
		problems := read(t, text).Configs[0].Problems
		if want == "" && len(problems) > 0 || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, want)) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}
