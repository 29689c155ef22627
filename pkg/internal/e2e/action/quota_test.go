package action

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// rateLimitedTools stand in for gh, whose downloads use up a quota, and for sleep, after which the quota is whole again.
const rateLimitedTools = `
remaining=420
sleep() { remaining=1000; echo slept; }
gh() {
  if [ "$1" = api ]; then echo "$remaining"; return; fi
  for argument; do
    [[ $argument == --pattern=* ]] || continue
    (( --remaining >= 0 )) || return 1
    echo "downloaded ${argument#--pattern=}"
  done
}
`

func TestCollectingManyJobsWaitsForTheQuota(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("jq is not on the PATH; .ci/run installs it")
	}
	workflow, err := yamlx.Parse([]byte(readShipped(t, "deploy/sweep.yml")))
	must(t, err)
	steps := workflow.Root.Get("jobs", "collect", "steps").Elements()
	download := steps[slices.IndexFunc(steps, func(step *yamlx.Node) bool { return step.Get("env", "GH_TOKEN") != nil })]

	const jobs = 1500
	carried := plan.Carried{RunID: 7}
	for i := range jobs {
		carried.Jobs = append(carried.Jobs, fmt.Sprintf("%012x", i))
	}
	dir, sent := t.TempDir(), plan.Batches{Carry: []plan.Carried{carried}}
	event := filepath.Join(dir, "event")
	must(t, os.WriteFile(event, fmt.Appendf(nil, `{"inputs": {"plan": %q}}`, sent.Encode()), 0o600))

	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", rateLimitedTools+download.Get("run").Str())
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + dir, "GITHUB_EVENT_PATH=" + event, "GITHUB_REPOSITORY=o/r"}
	log, err := cmd.CombinedOutput()
	downloads, waits := strings.Count(string(log), "downloaded bmk_"), strings.Count(string(log), "slept")
	if err != nil || downloads != jobs || waits != 2 {
		t.Errorf("got %d downloads, %d waits and the error %v; want %d downloads and 2 waits", downloads, waits, err, jobs)
	}
}
