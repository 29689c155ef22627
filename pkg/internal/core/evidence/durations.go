package evidence

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Timing is how long the job behind a good measurement took.
type Timing struct {
	Config, Slot string
	// Points counts all that the job measured. EndedAt is in Unix seconds.
	Points           int
	Seconds, EndedAt int64
}

// Durations holds the latest timings of each slot, from all of a repository's pull requests.
type Durations map[string][]Timing

// Of returns how long a job with these points usually takes. It is 0 unless each of their slots has been timed.
func (d Durations) Of(points []plan.ID) (usual time.Duration) {
	for _, id := range points {
		var shares []time.Duration
		for _, timing := range d[id.Slot()] {
			// Most of a job's time may go to starting its server, so a job with fewer points is not taken to be shorter.
			shares = append(shares, time.Duration(timing.Seconds)*time.Second/time.Duration(min(timing.Points, len(points))))
		}
		if len(shares) == 0 {
			return 0
		}
		slices.Sort(shares)
		usual += shares[len(shares)/2]
	}
	return usual.Round(time.Second)
}

// Lacks returns the timings of a head's good measurements that d does not have yet.
func (d Durations) Lacks(coverage Coverage) (timings []Timing) {
	for _, point := range coverage.Points {
		if point.State != Good || point.Measurement.Job == nil || coverage.fastAgentic {
			continue
		}
		job := point.Measurement.Job
		timing := Timing{point.Config(), point.ID.Slot(), len(job.Points), job.EndedAt.Unix() - job.StartedAt.Unix(), job.EndedAt.Unix()}
		isKnown := slices.ContainsFunc(d[timing.Slot], func(known Timing) bool { return known.EndedAt == timing.EndedAt })
		if !job.StartedAt.IsZero() && timing.Seconds > 0 && !isKnown {
			timings = append(timings, timing)
		}
	}
	return timings
}

// Hang is a job that has run for far longer than usual. It is stored.
type Hang struct {
	JobID int64         `json:"id"`
	Name  string        `json:"name"`
	URL   string        `json:"url"`
	Usual time.Duration `json:"usual"`
}

// After is the time that the job has passed: three times the usual one, and at least half an hour more than that one.
func (h Hang) After() time.Duration { return max(3*h.Usual, h.Usual+30*time.Minute) }

// Hangs returns the jobs of a run that seem to hang.
func Hangs(planned []Job, seen []ci.Job, now time.Time) (hangs []Hang) {
	usual := map[string]time.Duration{}
	for _, job := range planned {
		usual[job.ID] = job.Usual
	}
	for _, job := range seen {
		hang := Hang{job.ID, job.Name, job.URL, usual[job.PlanID]}
		if !job.Done && !job.StartedAt.IsZero() && hang.Usual > 0 && now.Sub(job.StartedAt) >= hang.After() {
			hangs = append(hangs, hang)
		}
	}
	return hangs
}

// KeptByCancel counts the points that need not run again if the present run is cancelled now.
func (c Coverage) KeptByCancel() int {
	return group.CountIf(c.Points, func(point Point) bool {
		job := point.LastTry().Job
		return point.State.OK() || point.State == Assigned && job != nil && job.Conclusion == ci.Succeeded
	})
}
