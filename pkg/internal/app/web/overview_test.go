package web

import (
	"fmt"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func TestAMachinesLatestFailure(t *testing.T) {
	// A job's name is its address. The minute 0 stands for a time that was not recorded.
	failure := func(job string, minute int64) evidence.Failure {
		one := evidence.Failure{URL: job, Runner: "h200-00", Diagnosis: ci.Diagnosis{Cause: config.Infrastructure}}
		if minute > 0 {
			one.EndedAt = time.Unix(60*minute, 0)
		}
		return one
	}
	type failures = []evidence.Failure
	swept := func(attempts ...failures) (one store.PullSweep) {
		for _, failed := range attempts {
			one.Sweep.Attempts = append(one.Sweep.Attempts, evidence.Attempt{Failures: failed})
		}
		return one
	}
	for name, c := range map[string]struct {
		newestFirst []store.PullSweep
		want        string
	}{
		"in one attempt":        {[]store.PullSweep{swept(failures{failure("a", 1), failure("b", 2)})}, "b of 2"},
		"in an older sweep":     {[]store.PullSweep{swept(failures{failure("a", 2)}), swept(failures{failure("b", 1), failure("c", 3)})}, "c of 3"},
		"without times":         {[]store.PullSweep{swept(failures{failure("a", 0)}, failures{failure("b", 0), failure("c", 0)}), swept(failures{failure("d", 0)})}, "c of 4"},
		"one job, listed twice": {[]store.PullSweep{swept(failures{failure("a", 1)}, failures{failure("a", 1)})}, ""},
	} {
		got := ""
		for _, runner := range troubled(c.newestFirst) {
			got += fmt.Sprint(runner.Latest.URL, " of ", runner.Failures)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
