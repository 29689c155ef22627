package desired_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

func TestProgress(t *testing.T) {
	now := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	onGPU := func(id string, minutesAgo time.Duration, conclusion ci.Conclusion) ci.Job {
		job := ci.Job{Name: id, PlanID: id, Attempt: 1, Labels: []string{"h200"}, Conclusion: conclusion}
		if minutesAgo > 0 {
			job.StartedAt = now.Add(-minutesAgo * time.Minute)
		}
		return job
	}
	var planned, unplanned sweep.Sweep
	var points []state.Point
	for _, id := range []string{"a", "b", "c", "d"} {
		planned.Jobs = append(planned.Jobs, evidence.Job{ID: id, Runner: "h200", Usual: time.Hour})
		points = append(points, state.Point{State: state.Waiting, Job: id})
	}
	planned.RunID, planned.SentPlan = 1, true
	unplanned.RunID, unplanned.Planned, unplanned.Loads = 1, 4, []plan.RunnerLoad{{Runner: "h200", Jobs: 4}}
	halfHour := map[string]evidence.JobTime{"h200": {Jobs: 2, Seconds: 3600}}
	setUp := ci.Job{Name: "setup", Attempt: 1, Labels: []string{"ubuntu"}, StartedAt: now}
	for name, c := range map[string]struct {
		run    sweep.Sweep
		jobs   []ci.Job
		times  map[string]evidence.JobTime
		counts string
		left   time.Duration
	}{
		"none has started": {planned, nil, nil, "map[waiting:4]", 4 * time.Hour},
		"two at once":      {planned, []ci.Job{onGPU("a", 40, ""), onGPU("b", 20, ""), onGPU("c", 0, "")}, halfHour, "map[running:2 waiting:2]", 90 * time.Minute},
		"one is left": {planned, []ci.Job{onGPU("a", 9, ci.Succeeded), onGPU("b", 9, ci.Failed), onGPU("c", 9, ci.Cancelled), onGPU("d", 10, "")},
			nil, "map[cancelled:1 failed:1 reading:1 running:1]", 50 * time.Minute},
		"the last is late": {planned, []ci.Job{onGPU("a", 9, ci.Failed), onGPU("b", 9, ci.Failed), onGPU("c", 9, ci.Failed), onGPU("d", 70, "")},
			nil, "map[failed:3 running:1]", 0},
		"no plan": {unplanned, []ci.Job{setUp, onGPU("a", 9, ci.Succeeded), onGPU("b", 10, "")},
			halfHour, "map[passed:1 running:1 waiting:2]", 80 * time.Minute},
		"no plan, no timing": {unplanned, []ci.Job{setUp}, nil, "map[waiting:4]", 0},
	} {
		got := desired.NewProgress(points, c.run, c.jobs, c.times, now)
		if fmt.Sprint(got.Counts) != c.counts || max(got.EndsAt.Sub(now), 0) != c.left || got.CountsJobs == c.run.SentPlan {
			t.Errorf("%s: got %v and the end %v, want %s and %v more", name, got.Counts, got.EndsAt, c.counts, c.left)
		}
	}
}
