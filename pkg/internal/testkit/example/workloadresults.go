package example

import (
	"fmt"
	"maps"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
)

// WorkloadResults returns all that a workload's job uploads, by path, with files
// that hold no results among it. Each run has that throughput in total, and each eval that score.
func WorkloadResults(w matrix.Workload, throughput, score float64) map[string]string {
	files := map[string]string{}
	for _, run := range w.Benchmarks {
		maps.Copy(files, BenchFiles(w.Name, run, throughput, 0))
	}
	for _, task := range w.Tasks {
		maps.Copy(files, TaskFiles(w.Name, task, score))
	}
	for _, category := range w.Categories {
		maps.Copy(files, CategoryFiles(w.Name, category, score))
	}
	return files
}

// BenchFiles returns the files of a benchmark run of 512 requests, of which some may have failed.
func BenchFiles(workload, run string, throughput float64, failed int) map[string]string {
	const prompts = 512
	content := fmt.Sprintf(`{"backend": "openai", "model_id": "example/Heron", "num_prompts": %d, "request_rate": "inf", "completed": %d, "failed": %d,
"request_goodput": null, "total_token_throughput": %v, "output_throughput": %v, "median_ttft_ms": 420.5, "median_tpot_ms": 18.25}`,
		prompts, prompts-failed, failed, throughput, throughput/8)
	stem := "results/" + workload + "/bench-" + run
	return map[string]string{stem + ".json": content, stem + "-run-1.json": content}
}

// TaskFiles returns the files of an lm-eval task, whose strict and flexible scores are the same.
func TaskFiles(workload, task string, score float64) map[string]string {
	const stamp = "_2026-03-01T10-20-30.123456"
	folder := "results/" + workload + "/" + task + "/example__Heron/"
	return map[string]string{
		folder + "results" + stamp + ".json": fmt.Sprintf(`{"results": {%[1]q: {"alias": %[1]q,
"exact_match,strict-match": %[2]v, "exact_match_stderr,strict-match": 0.006, "exact_match,flexible-extract": %[2]v,
	"exact_match_stderr,flexible-extract": "N/A"}},
"higher_is_better": {%[1]q: {"exact_match": true}}}`, task, score),
		folder + "samples_" + task + stamp + ".jsonl": strings.Repeat(`{"doc_id": 0, "exact_match": 1.0}`+"\n", 2),
	}
}

// CategoryFiles returns the files of a BFCL category, or the overall score of a group.
func CategoryFiles(workload, category string, score float64) map[string]string {
	folder := "results/" + workload + "/"
	return map[string]string{
		folder + "bfcl-" + category + "/results_2026-03-01T10-40-00.json": fmt.Sprintf(`{"results": {%[1]q: {"acc,none": %[2]v,
			"acc_stderr,none": 0.0, "alias": %[1]q}}}`, "bfcl_"+category, score),
		folder + ".bfcl_ingest/" + category + ".txt": category + "\n",
	}
}
