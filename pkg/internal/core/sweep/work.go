package sweep

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

// maxPlanChars leaves room for the other inputs, which GitHub limits to 65,535 characters together.
const maxPlanChars = 60_000

// Saving counts the points that already had a good measurement when a sweep started.
type Saving struct {
	Points int `json:"points"`
	// GPUs is summed over their jobs.
	GPUs int `json:"gpus"`
	// GPUHours is what measuring them again would have cost, by runner label. It is what they took, and is known only with a plan.
	// Only the first run for each version of the change has it, so that a retry or the next part of a plan does not count it again.
	GPUHours map[string]float64 `json:"gpu_hours,omitempty"`
}

// Cause is why some points are measured again.
type Cause struct {
	Points int `json:"points"`
	// Files are the ones that changed. Without any, the points' settings did.
	Files []string `json:"files,omitempty"`
}

// sendsPlan reports whether a run can be sent a list of the head's points to measure.
func (d *decider) sendsPlan() bool {
	points := d.pointsOf(Request{})
	hasWorkloads := slices.ContainsFunc(points, func(p plan.Point) bool { return p.Kind == plan.Workload })
	return d.CI.TakesPlan && !hasWorkloads || d.CI.TakesWorkloads && hasWorkloads && points[0].Kind == plan.Workload
}

// countedJobs returns the jobs of a request, less the evals where the workflow chooses those.
func (d *decider) countedJobs(request Request) []plan.Job {
	if d.sendsPlan() && d.Settings.Dispatches(d.Pull.Fork) {
		return plan.Jobs(d.pointsOf(request))
	}
	return plan.Jobs(plan.WithoutEvals(d.pointsOf(request)))
}

// nextWork returns what the next run is to do for the points that are due. It is false if no run is needed.
func (d *decider) nextWork(coverage evidence.Coverage, due []plan.Point, request Request) (Work, bool) {
	if !d.sendsPlan() {
		return d.wholeWork(request), len(due) > 0
	}
	if len(due) == 0 && !d.needsCollecting(coverage) {
		return Work{}, false
	}
	isDue := plan.ByID(due)
	var send []plan.Point
	var kept []evidence.Point
	completes := true
	for _, point := range coverage.Points {
		switch {
		case isDue[point.ID].ID != "", point.State == evidence.Good && point.Asked && !d.canCarry(*point.Measurement):
			send = append(send, point.Point)
		case point.State == evidence.Good && !d.needsFullLabel(point):
			kept = append(kept, point)
		case point.State != evidence.Waived:
			completes = false
		}
	}
	if len(due) == 0 && !completes {
		return Work{}, false
	}
	work := d.planWork(send, request)
	work.ToCollect = len(due) == 0
	work.Saving = savingOf(evidence.Coverage{Points: kept}.Planned().Points)
	if d.continuesLastRun(request) {
		work.Saving.GPUHours = nil
	}
	if completes && d.CI.TakesPlan {
		work.Carry, work.Holds = d.carryOf(kept), digestOf(kept, send, d.CorrelationID)
	}
	// A plan that is too large goes in several runs, of which the last collects.
	for d.CI.TakesPlan && len(work.Jobs) > 0 {
		chars := len(d.batchesOf(work).Encode())
		if chars <= maxPlanChars {
			break
		}
		if work.Holds != "" {
			work.Carry, work.Holds = nil, ""
		} else {
			work.Jobs = work.Jobs[:min(len(work.Jobs)*maxPlanChars/chars, len(work.Jobs)*19/20)]
		}
	}
	jobs := d.jobsOf(work)
	work.Planned, work.Loads = len(jobs), plan.LoadsOf(jobs)
	return work, true
}

// wholeWork is that of a run which chooses its own jobs.
func (d *decider) wholeWork(request Request) Work {
	points := d.pointsOf(request)
	jobs := plan.Jobs(plan.WithoutEvals(points))
	work := Work{Key: d.Review.Key, Covers: d.Pull.Head, Points: plan.IDs(points), Planned: len(jobs), Loads: plan.LoadsOf(jobs)}
	if len(jobs) == 0 { // the workflow chooses the evals, so only their runners are known
		for _, load := range plan.LoadsOf(plan.Jobs(points)) {
			work.Loads = append(work.Loads, plan.RunnerLoad{Runner: load.Runner})
		}
	}
	passed := map[plan.ID]bool{}
	for _, earlier := range d.Sweeps {
		for _, id := range earlier.Points {
			passed[id] = passed[id] || earlier.Passed() && len(earlier.Discarded) == 0
		}
	}
	for _, job := range jobs {
		if _, gpus := job.Needs(); !slices.ContainsFunc(job.Points, func(p plan.Point) bool { return !passed[p.ID] }) {
			work.Saving.Points, work.Saving.GPUs = work.Saving.Points+len(job.Points), work.Saving.GPUs+gpus
		}
	}
	return work
}

// planWork lays out the jobs for some points. What failed last time goes first.
func (d *decider) planWork(points []plan.Point, request Request) Work {
	work := Work{Key: d.Review.Key, Covers: d.Pull.Head, SentFor: d.Review.Key, SentPlan: true, Files: map[string]string{}}
	type earlier struct {
		id    plan.ID
		files map[string]string
	}
	failed, measured := map[string]bool{}, map[string]earlier{}
	for _, sweep := range d.Sweeps {
		for _, job := range sweep.Jobs {
			for _, id := range job.Points {
				if job.Failed() || job.Conclusion == ci.Succeeded {
					failed[id.Slot()], measured[id.Slot()] = job.Failed(), earlier{id, sweep.Files}
				}
			}
		}
	}
	first, rest := plan.SplitCanary(plan.Jobs(points), failed)
	for i, job := range slices.Concat(first, rest) {
		work.Jobs = append(work.Jobs, evidence.NewJob(job, i < len(first) && request.Mode.Canary && d.CI.TakesPlan, d.Durations))
	}
	for _, point := range points {
		for _, file := range point.Files {
			work.Files[file] = d.versionOf(file)
		}
		if before, known := measured[point.ID.Slot()]; known && before.id != point.ID {
			work.addCause(d.filesChanged(point, before.id, before.files))
		}
	}
	return work
}

// versionOf changes with a file's content, its mode or, for a link, its target.
func (d *decider) versionOf(file string) string { return fmt.Sprint(d.Review.Entry(file)) }

// filesChanged returns the files through which a point differs from an earlier one, or nil if its settings differ.
func (d *decider) filesChanged(point plan.Point, before plan.ID, versions map[string]string) []string {
	if before.WithoutFiles() != point.ID.WithoutFiles() {
		return nil
	}
	isSame := func(file string) bool { return d.versionOf(file) == versions[file] }
	if changed := slices.DeleteFunc(slices.Clone(point.Files), isSame); len(changed) > 0 {
		return changed
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(versions)), isSame) // an edit was taken back
}

func (w *Work) addCause(files []string) {
	at := slices.IndexFunc(w.Causes, func(cause Cause) bool { return slices.Equal(cause.Files, files) })
	if at < 0 {
		at, w.Causes = len(w.Causes), append(w.Causes, Cause{Files: files})
	}
	w.Causes[at].Points++
}

// jobsOf finds the jobs of a run that has not started in the head's plan.
func (d *decider) jobsOf(work Work) []plan.Job {
	all := d.Review.Plan.AllByID()
	jobs := make([]plan.Job, len(work.Jobs))
	for i, job := range work.Jobs {
		jobs[i].ID = job.ID
		for _, id := range job.Points {
			jobs[i].Points = append(jobs[i].Points, all[id])
		}
	}
	return jobs
}

func (d *decider) batchesOf(work Work) plan.Batches {
	jobs, canaries := d.jobsOf(work), 0
	for canaries < len(jobs) && work.Jobs[canaries].Canary {
		canaries++
	}
	batches := plan.InBatches(jobs[:canaries], jobs[canaries:])
	batches.Collect, batches.Carry = work.Holds != "", append(batches.Carry, work.Carry...)
	return batches
}

// continuesLastRun reports whether the last run that was sent was for the same change and the same points as the request.
func (d *decider) continuesLastRun(request Request) bool {
	for _, last := range slices.Backward(d.Sweeps) {
		if last.WasSent() && last.Confirms == nil {
			return last.SentFor == d.Review.Key && last.sameWork(request) && d.mayBeReused(last)
		}
	}
	return false
}

func savingOf(kept []evidence.Point) Saving {
	saving, counted := Saving{GPUHours: map[string]float64{}}, map[*evidence.Job]bool{}
	for _, point := range kept {
		saving.Points++
		if job := point.Measurement.Job; job != nil {
			if point.Asked {
				saving.GPUHours[job.Runner] += job.GPUHours() / float64(len(job.Points))
			}
			if !counted[job] {
				counted[job], saving.GPUs = true, saving.GPUs+job.GPUs
			}
		}
	}
	return saving
}
