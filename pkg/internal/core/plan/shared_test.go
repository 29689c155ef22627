package plan_test

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

func TestWhichFilesAnyPointMayRun(t *testing.T) {
	for file, shared := range map[string]bool{
		"bench/runners/launch_b200.sh": true, "bench/benchmarks/lib.sh": true, "bench/benchmarks/multi_node/amd/job.slurm": true,
		"bench/utils/client/serve.py": true, "bench/configs/srt-recipes/agentic.yaml": true, "vendor/harness": true,
		"bench/benchmarks/single_node/agentic/wren2.5_fp4_b200_mtp.sh": false, "bench/benchmarks/multi_node/srt-slurm-recipes/a/setup.sh": false,
		"bench/utils/test_client.py": false, "bench/runners/README.md": false, "bench/configs/a-master.yaml": false, "bench/perf-changelog.yaml": false,
	} {
		entry := repo.Entry{ID: "1", Mode: "100644"}
		if file == "vendor/harness" {
			entry.Mode = "160000"
		}
		got := plan.SharedChanges(repo.NewCommit("a", nil, nil), repo.NewCommit("b", map[string]repo.Entry{file: entry}, nil), "bench")
		if len(got) > 0 != shared {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
