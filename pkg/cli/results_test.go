package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestResultsOfWorkloads(t *testing.T) {
	workload := matrix.Workload{Name: "heron&co", ServingGPUs: 4, Benchmarks: []string{"a-conc-8"}, Tasks: []string{"gsm8k"}}
	dir, files := t.TempDir(), fstest.MapFS{}
	for name, content := range example.WorkloadResults(workload, 8000, 0.9) {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	withoutEvals := t.TempDir()
	err := os.CopyFS(dir, files)
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool { return strings.Contains(name, "gsm8k") })
	if err := errors.Join(err, os.CopyFS(withoutEvals, files)); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Parse([]byte("results: {workload-floors: {'*': {scores: {gsm8k: 0.95}}}}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	change := &review.Report{Plan: matrix.Plan{Workloads: []matrix.Workload{workload}}, Settings: settings}
	for _, c := range []struct {
		flags        resultsFlags
		format, want string
	}{
		{resultsFlags{artifacts: dir}, "text", "Failed: 2 of 2 points measured; 2,000 tok/s/GPU; GSM8K 0.90 < 0.95"},
		{resultsFlags{artifacts: dir, benchOnly: true}, "text", "GSM8K 0.90 < 0.95"},
		{resultsFlags{artifacts: filepath.Join(withoutEvals, "results"), benchOnly: true}, "text",
			"Passed: 1 curve without a baseline; 1 of 1 point; 2,000 tok/s/GPU; accuracy was not judged."},
		{resultsFlags{artifacts: dir}, "json", `"throughput_per_gpu":2000,"floor":null,"passed":true`},
		{resultsFlags{artifacts: dir}, "html", `<b class="sign">fails</b> <code>heron&amp;co</code> <code>gsm8k</code>`},
		{resultsFlags{artifacts: dir, baseline: dir}, "text", "1 curve did not move against"},
		{resultsFlags{artifacts: filepath.Join(dir, "nowhere")}, "text", "is not a folder"},
	} {
		var out strings.Builder
		report, err := c.flags.judge(t.Context(), change, results.Floors{})
		if err == nil {
			err = writeResults(&out, c.format, report, "abc")
		}
		if err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("got %s, want %s", &out, c.want)
		}
	}
}
