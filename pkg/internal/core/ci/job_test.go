package ci_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

func jobIDs(jobs []ci.Job) []int64 {
	var ids []int64
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

func TestLatestJobs(t *testing.T) {
	job := func(id int64, name string, attempt int, conclusion ci.Conclusion) ci.Job {
		return ci.Job{ID: id, Name: name, Attempt: attempt, Conclusion: conclusion}
	}
	for name, c := range map[string]struct {
		all     []ci.Job
		attempt int
		want    []int64
	}{
		"no jobs":               {nil, 1, nil},
		"first attempt":         {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "b", 1, ci.Failed), job(3, "c", 1, "")}, 1, []int64{1, 2, 3}},
		"failure rerun":         {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "b", 1, ci.Failed), job(3, "b", 2, "")}, 2, []int64{1, 3}},
		"success rerun":         {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "a", 2, ci.Failed)}, 2, []int64{2}},
		"newest listed first":   {[]ci.Job{job(2, "a", 2, ci.Failed), job(1, "a", 1, ci.Succeeded)}, 2, []int64{2}},
		"rerun not yet listed":  {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "b", 1, ci.Failed), job(3, "c", 1, ci.Skipped)}, 2, []int64{1}},
		"success, then failure": {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "a", 2, ci.Failed)}, 3, nil},
		"same name twice":       {[]ci.Job{job(1, "a", 1, ci.Succeeded), job(2, "a", 1, ci.Failed)}, 1, []int64{1, 2}},
	} {
		before := jobIDs(c.all)
		if got := jobIDs(ci.LatestJobs(c.all, c.attempt)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		if !slices.Equal(jobIDs(c.all), before) {
			t.Errorf("%s: the argument was changed", name)
		}
	}
}

func TestRealFailures(t *testing.T) {
	job := func(id int64, kind ci.JobKind, conclusion ci.Conclusion, endedAt int64) ci.Job {
		return ci.Job{ID: id, Kind: kind, Conclusion: conclusion, EndedAt: time.Unix(endedAt, 0)}
	}
	for name, c := range map[string]struct {
		jobs []ci.Job
		want []int
	}{
		"none failed":            {[]ci.Job{job(1, ci.Throughput, ci.Succeeded, 1), job(2, ci.Eval, ci.Skipped, 1), job(3, ci.Eval, "", 0)}, nil},
		"cancelled by fail-fast": {[]ci.Job{job(1, ci.Throughput, ci.Cancelled, 2), job(2, ci.Throughput, ci.Failed, 1)}, []int{1}},
		"collector follows":      {[]ci.Job{job(1, ci.Helper, ci.Failed, 2), job(2, ci.Canary, ci.TimedOut, 1)}, []int{1}},
		"only a helper":          {[]ci.Job{job(1, ci.Throughput, ci.Cancelled, 1), job(2, ci.Helper, ci.Failed, 2)}, []int{1}},
		"by end, then by id":     {[]ci.Job{job(1, ci.Eval, ci.Failed, 9), job(3, ci.Throughput, ci.Failed, 5), job(2, ci.Throughput, ci.Failed, 5)}, []int{2, 1, 0}},
	} {
		if got := ci.RealFailures(c.jobs); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
