package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestARecipeThatTheLauncherOverlays(t *testing.T) {
	const folder = "benchmarks/multi_node/srt-slurm-recipes/"
	base := func(launcher, from string) files {
		return files{
			master:                        edit("num-worker: 1, tp: 4", "num-worker: 1, tp: 4, additional-settings: [CONFIG_FILE=recipes/heron/a.yaml]"),
			folder + "heron-gb200/a.yaml": "{}",
			"runners/" + launcher:         `cp -rT "$HOME/` + folder + from + `" recipes/heron`,
		}
	}
	head, fires := files{folder + "heron/a.yaml": "resources: {gpu_type: gb300}"}, wanting("recipe-mismatch 1", "gb300")
	checkRules(t, []string{"recipe-mismatch"}, []scenario{
		{"overlaid", base("launch_gb200-a.sh", "heron-gb200"), head, nil},
		{"copied as it is", base("launch_gb200-a.sh", "heron"), head, fires},
		{"by another GPU's launcher", base("launch_b200-a.sh", "heron-gb200"), head, fires},
	})
}

func TestWhatIsNewOnPurpose(t *testing.T) {
	var usual string
	for n := range 10 {
		usual += strings.Replace(agenticMaster("vllm", "disagg: true, transfer: nixl, decode: {tp: 4}"), "wren:", fmt.Sprintf("wren-%d:", n), 1)
	}
	base := files{wrenMaster: usual, "utils/check.py": "A = ['nixl']\n"}
	adding := func(row string) files { return files{wrenMaster: usual + agenticMaster("vllm", row)} }
	mori := adding("disagg: true, transfer: mori, decode: {tp: 4}")
	longer := files{master: edit("isl: 1024", "isl: 2048")}
	checkRules(t, []string{"config-habit", "unknown-field", "sequence-not-run"}, []scenario{
		{"an aggregated row", base, adding("decode: {tp: 4, num-worker: 0}"), nil},
		{"a disaggregated row", base, adding("disagg: true, decode: {tp: 4}"), wanting("config-habit 11", "`transfer`")},
		{"a value", base, mori, wanting("config-habit 11", "`transfer: mori`")},
		{"a value that the code gains", base, over(mori, files{"utils/check.py": "A = ['nixl', 'mori']\n"}), nil},
		{"a value that a script gains", base, over(mori, files{"utils/a.sh": "case $A in\n  mori) ;;\nesac\n"}), nil},
		{"a field that the code gains", nil, files{master: edit("tp: 8, conc", "tp: 8, cp: 2, conc"), "utils/check.py": "CP = 'cp'\n"}, nil},
		{"lengths that have a job", files{".github/workflows/run-sweep.yml": "jobs: {single-2k1k: {}}"}, longer, nil},
		{"lengths in a comment", files{".github/workflows/run-sweep.yml": "# 2k1k"}, longer, wanting("sequence-not-run 11", "2048/1024")},
	})
	const floors = "default:\n  gsm8k: 0.9\n"
	low := files{example.Floors: floors + "  swebench: 0.5\n"}
	checkRules(t, []string{"eval-floor"}, []scenario{
		{"a new task", files{example.Floors: floors}, low, nil},
		{"a task that had no floor", files{example.Floors: floors, "utils/evals/swebench.yaml": ""}, low, wanting("eval-floor 3", "from 0.85 to 0.5")},
	})
}

func TestARenameBringsNoOldMistakeBack(t *testing.T) {
	workload := func(configs ...string) string {
		text := "name: a\ngpu: H200\nvllm: {model: m}\nvllm_bench:\n  configs:\n"
		for _, name := range configs {
			text += "  - {name: " + name + ", speed_bench_category: x}\n"
		}
		return text
	}
	base := files{"lib/gpu_profiles.yaml": "H200: {}\n", "workloads/a.yaml": workload("one")}
	checkRules(t, []string{"workload-mistake"}, []scenario{
		{"of a config", base, files{"workloads/a.yaml": workload("two")}, nil},
		{"of the file too", base, files{"workloads/a.yaml": deleted, "workloads/b.yaml": workload("two")}, nil},
		{"a copy", base, files{"workloads/a.yaml": workload("one", "two")}, wanting("workload-mistake 7", "does nothing")},
	})
}

func TestAnOldEntryWhoseLinkLeavesItsDescriptionIsNotNew(t *testing.T) {
	const link = "https://github.example/example/benchmarks/pull/3"
	base := files{log: "- config-keys: [" + single + "]\n  description: |\n    Rerun on vllm/vllm-openai:v0.19.0\n    PR: " + link + "\n"}
	head := files{log: "- config-keys: [" + single + "]\n  description: [Rerun on vllm/vllm-openai:v0.19.0]\n  pr-link: " + link + "\n"}
	checkRules(t, []string{"changelog-rewritten", "changelog-link", "changelog-image"}, []scenario{
		{"only the edit is reported", base, head, []string{"error changelog-rewritten 2: is edited"}},
	})
}
