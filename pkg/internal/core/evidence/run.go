package evidence

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

// Run is what is known of one run that was to measure some of the head's points.
type Run struct {
	// SweepID is the correlation id of the sweep that the run belongs to.
	SweepID string
	ID      int64
	// Going is set while the run may still measure. Passed and Failed are set once it has ended so.
	Going, Passed, Failed bool
	Attempt               Attempt
	EndedAt               time.Time
	// Narrow is set for a run that was trimmed or evals-only. With LabelsUnknown, it may have been.
	Narrow, LabelsUnknown bool
	// Discarded holds the patterns of the configs whose good measurements no longer count.
	Discarded []string

	// SentPlan is set for a run that was sent the Jobs to run. Any other run chose its
	// own jobs, and is held to Points as a whole.
	SentPlan bool
	Jobs     []Job
	Points   []plan.Point

	// ReadsResults is false where job status decides. With NeedsResults, a run without artifacts fails.
	ReadsResults, NeedsResults bool
	// Reading is nil until the artifacts have been read.
	Reading *Reading
}

// Reading is what a run's artifacts held when they were last read.
type Reading struct {
	Attempt int
	// Partial is set if the attempt was still going.
	Partial bool
	// Revision stands for all that can call for another reading.
	Revision string
	Set      results.Set
}

// Job is one job of the plan that a run was sent, and how it stands. It is stored.
type Job struct {
	ID     string    `json:"id"`
	Points []plan.ID `json:"points"`
	Canary bool      `json:"canary,omitempty"`
	// Runner is the label that it asks for.
	Runner string `json:"runner"`
	GPUs   int    `json:"gpus"`
	// Usual is how long such a job usually took when it was planned, or 0.
	Usual time.Duration `json:"usual,omitempty"`

	// The rest is that of the CI system's job, and is zero until there is one.
	JobID      int64         `json:"job_id,omitempty"`
	Attempt    int           `json:"attempt,omitempty"`
	Machine    string        `json:"machine,omitempty"`
	Conclusion ci.Conclusion `json:"conclusion,omitempty"`
	StartedAt  time.Time     `json:"started_at,omitzero"`
	EndedAt    time.Time     `json:"ended_at,omitzero"`
}

// NewJob assigns a planned job to a run.
func NewJob(planned plan.Job, canary bool, durations Durations) Job {
	job := Job{ID: planned.ID, Points: plan.IDs(planned.Points), Canary: canary}
	job.Runner, job.GPUs = planned.Needs()
	job.Usual = durations.Of(job.Points)
	return job
}

// WithStatus returns the planned jobs as a run's jobs show them. A job that passed stays so until a rerun of it passes or fails.
func WithStatus(planned []Job, seen []ci.Job) []Job {
	byID := map[string]ci.Job{}
	for _, job := range seen {
		byID[job.PlanID] = job
	}
	planned = slices.Clone(planned)
	for i := range planned {
		job, now := &planned[i], byID[planned[i].ID]
		if job.Conclusion == ci.Succeeded && now.Attempt > job.Attempt && now.Conclusion != ci.Succeeded && !now.Failed() {
			continue
		}
		job.JobID, job.Attempt, job.Machine = now.ID, now.Attempt, now.Runner
		job.Conclusion, job.StartedAt, job.EndedAt = now.Conclusion, now.StartedAt, now.EndedAt
	}
	return planned
}

// Failed reports whether the job ended badly by itself, and not by being cancelled.
func (j Job) Failed() bool { return ci.Job{Conclusion: j.Conclusion}.Failed() }

// GPUHours is what a job that has ended took.
func (j Job) GPUHours() float64 {
	if j.StartedAt.IsZero() || j.EndedAt.Before(j.StartedAt) {
		return 0
	}
	return float64(j.GPUs) * j.EndedAt.Sub(j.StartedAt).Hours()
}
