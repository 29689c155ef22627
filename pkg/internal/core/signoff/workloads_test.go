package signoff

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// reviewedWorkloads edits the example's first workload, and removes some files.
func reviewedWorkloads(t *testing.T, prompts string, removed ...string) approval.Version {
	t.Helper()
	head := example.WorkloadFiles()
	head[example.HeronWorkload] = example.Workload("heron-h200", "H200", 8, "256", prompts)
	for _, file := range removed {
		delete(head, file)
	}
	v := approval.Version{Base: example.Commit("base", example.WorkloadFiles()), Head: example.Commit("head", head)}
	var err error
	if v.Report, err = review.Run(t.Context(), review.Input{Base: v.Base, Head: v.Head, Settings: config.Default()}); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestASignOffOfWorkloads(t *testing.T) {
	facts := passing(reviewedWorkloads(t, "512"))
	facts.Owners = parseOwners([]byte("* @code-owner\n"))
	facts.Sweeps.Sweeps[0].Attempts = []evidence.Attempt{{Number: 1, Jobs: 1, Done: 1, Passed: 1}}
	expect(t, facts, Passed, "sweep", "Workloads with evals: 1 of 1.")
	expect(t, facts, Passed, "recipe", "Workloads need no recipe link.")

	facts.Sweeps.Sweeps = nil
	expect(t, facts, Rejected, "sweep", "No full sweep")

	facts.Report = reviewedWorkloads(t, "256", example.WrenWorkload).Report
	expect(t, facts, Passed, "sweep", "needs no sweep")
}

func TestWhichPushesASignOffOfWorkloadsOutlives(t *testing.T) {
	signed := reviewedWorkloads(t, "512")
	for want, now := range map[string]approval.Version{
		"":                                reviewedWorkloads(t, "512 # twice as many"),
		"`" + example.HeronWorkload + "`": reviewedWorkloads(t, "1024"),
		"the removal of `" + example.WrenWorkload + "`": reviewedWorkloads(t, "512", example.WrenWorkload),
	} {
		if changes, err := Changes(t.Context(), signed, now, "", Owners{}); err != nil || strings.Join(changes, "; ") != want {
			t.Errorf("got %q, %v; want %q", changes, err, want)
		}
	}
}
