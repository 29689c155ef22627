package evidence_test

import (
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

func TestHowLongAJobUsuallyTakes(t *testing.T) {
	took := func(points int, minutes ...int64) (timings []evidence.Timing) {
		for _, one := range minutes {
			timings = append(timings, evidence.Timing{Points: points, Seconds: 60 * one})
		}
		return timings
	}
	durations := evidence.Durations{"a": took(1, 20, 400, 1, 22, 21), "b": took(1, 10, 30), "x": took(2, 50), "y": took(2, 50)}
	for name, c := range map[string]struct {
		points []plan.ID
		want   time.Duration
	}{
		"the median, whatever the fingerprint": {[]plan.ID{"a-1-2"}, 21 * time.Minute},
		"the longer of two":                    {[]plan.ID{"b-1-2"}, 30 * time.Minute},
		"points that ran together":             {[]plan.ID{"x-1-2", "y-1-2"}, 50 * time.Minute},
		"one of those alone":                   {[]plan.ID{"x-1-2"}, 50 * time.Minute},
		"points that ran apart":                {[]plan.ID{"a-1-2", "b-1-2"}, 51 * time.Minute},
		"a slot that was never timed":          {[]plan.ID{"a-1-2", "new-1-2"}, 0},
	} {
		if got := durations.Of(c.points); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestWhenAJobHangs(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	for _, c := range []struct {
		usual, ran time.Duration
		want       bool
	}{{20, 59, false}, {20, 60, true}, {5, 34, false}, {5, 35, true}, {0, 999, false}} {
		running := ci.Job{PlanID: "job", StartedAt: now.Add(-c.ran * time.Minute)}
		ended, queued := running, ci.Job{PlanID: "job"}
		ended.Done = true
		got := evidence.Hangs([]evidence.Job{{ID: "job", Usual: c.usual * time.Minute}}, []ci.Job{running, ended, queued}, now)
		if len(got) > 1 || (len(got) == 1) != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
