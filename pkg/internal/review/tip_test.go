package review_test

import (
	"path"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestTipChangesPlan(t *testing.T) {
	beside := func(name string) string { return path.Join(path.Dir(example.Script), name) }
	configs := over(example.Files(), files{example.Script: "source \"$(dirname \"$0\")/common.sh\"\n", beside("common.sh"): "true\n"})
	bump, workloads := example.Bump(8, "v0.21.0"), example.WorkloadFiles()
	retune := files{example.HeronWorkload: example.Workload("heron-h200", "H200", 4)}
	for name, test := range map[string]struct {
		base, head, tip files
		want            bool
	}{
		"its script":            {configs, bump, files{example.Script: "true\n"}, true},
		"what that sources":     {configs, bump, files{beside("common.sh"): "false\n"}, true},
		"a script that wins":    {configs, bump, files{beside("heron_fp8_h200_vllm.sh"): "true\n"}, true},
		"its config":            {configs, bump, files{master: edit("[4, 8]", "[4, 8, 16]")}, true},
		"another script":        {configs, bump, files{beside("wren_fp8_h200.sh"): "true\n"}, false},
		"another config":        {configs, bump, files{master: edit("runtime:1.2.0", "runtime:1.3.0")}, false},
		"with nothing planned":  {configs, files{"README.md": "text\n"}, files{example.Script: "true\n"}, false},
		"a workload's profiles": {workloads, retune, files{example.Profiles: "H200:\n  queue: other\n"}, true},
		"another workload":      {workloads, retune, files{example.WrenWorkload: example.Workload("wren-b200", "B200", 8)}, false},
	} {
		in := review.Input{
			Base: example.Commit("base", test.base), Head: example.Commit("head", over(test.base, test.head)), Tip: example.Commit("tip", over(test.base, test.tip)),
			PR: 8,
		}
		report, err := review.Run(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := report.TipChangesPlan(t.Context(), in); got != test.want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}
