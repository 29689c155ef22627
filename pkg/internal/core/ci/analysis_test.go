package ci_test

import (
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

func TestWhoCancelledARun(t *testing.T) {
	ended := func(conclusion ci.Conclusion, minute int) ci.Job {
		return ci.Job{Conclusion: conclusion, EndedAt: time.Unix(int64(minute)*60, 0)}
	}
	byPerson := ended(ci.Cancelled, 1).WithAnalysis(ci.FailureAnalysis{Interrupted: true})
	for name, c := range map[string]struct {
		jobs        []ci.Job
		interrupted bool
	}{
		"fail-fast":              {[]ci.Job{ended(ci.Failed, 0), ended(ci.Cancelled, 1)}, false},
		"a note says so":         {[]ci.Job{ended(ci.Failed, 0), byPerson}, true},
		"long after the failure": {[]ci.Job{ended(ci.Failed, 0), ended(ci.Cancelled, 1), ended(ci.Cancelled, 40)}, true},
		"no job was cancelled":   {[]ci.Job{ended(ci.Failed, 0)}, true},
	} {
		if got := ci.WasInterrupted(c.jobs); got != c.interrupted {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
