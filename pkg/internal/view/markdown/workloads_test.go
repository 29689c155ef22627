package markdown

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

func TestASweepOfWorkloadsAsksForNoEntry(t *testing.T) {
	for want, status := range map[string]sweep.Status{
		"adds or changes no workload":  {NothingToRun: true},
		"No added or changed workload": {Block: sweep.Block{Reason: sweep.NothingToRun}},
		"Change fewer workloads":       {Block: sweep.Block{Reason: sweep.TooManyJobs, Jobs: 9}},
	} {
		if got := (SweepView{Status: status, OnlyWorkloads: true}).Details(); !strings.Contains(got, want) || strings.Contains(got, "entry") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
