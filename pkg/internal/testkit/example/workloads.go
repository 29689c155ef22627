package example

import (
	"fmt"
)

// The paths of the second repository, which has workloads in place of masters and a changelog.
const (
	Profiles = "lib/gpu_profiles.yaml"
	// HeronWorkload runs in Docker on 8 of H200, and WrenWorkload in a pod on 4 of B200.
	HeronWorkload = "workloads/heron_h200.yaml"
	WrenWorkload  = "workloads/wren_b200.yaml"
)

// WorkloadFiles returns that repository's files by path. It has no settings.
func WorkloadFiles() map[string]string {
	return map[string]string{
		"README.md":  "# Workloads\n",
		"lib/run.sh": "#!/usr/bin/env bash\necho \"running $1\"\n",
		Profiles: `H200:
  queue: hopper
B200:
  queue: blackwell
  server_runtime: native
  k8s_plugin: nvidia
MI355X:
  queue: instinct
  image_repo: vllm/vllm-openai-rocm
  server_runtime: native
  k8s_plugin: amd
`,
		HeronWorkload: Workload("heron-h200", "H200", 8),
		WrenWorkload:  Workload("wren-b200", "B200", 4, "Heron-70B", "Wren-30B"),
	}
}

// Workload returns a faultless workload, with the task `gsm8k` and the runs `1k-1k-conc-16` and
// `1k-1k-conc-64`. Each old text is then replaced as in Edit.
func Workload(name, gpu string, gpus int, oldAndNew ...string) string {
	text := fmt.Sprintf(`name: %s
gpu: %s
num_gpus: %d
nightly: true
vllm:
  model: example/Heron-70B-FP8
  serve_args: >-
    --tensor-parallel-size %[3]d
    --max-model-len 4096
lm_eval:
  tasks:
    - name: gsm8k
      num_fewshot: 5
vllm_bench:
  configs:
    - name: 1k-1k
      input_len: 1024
      output_len: 1024
      num_prompts: 256
      max_concurrency: [16, 64]
`, name, gpu, gpus)
	return replaceEach("a workload", text, oldAndNew)
}
