package results

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// addWorkload checks a workload's files against its plan and its floors.
func (b *builder) addWorkload(w matrix.Workload, r Result) {
	limits, before := joinedFloors(b.judge.Settings, w.Name), b.Planned
	judged := Workload{Path: w.Path, Name: w.Name, GPU: w.GPU, ServingGPUs: max(w.ServingGPUs, 1), Benchmarks: []Benchmark{}, Scores: []Score{}}
	for _, run := range distinct(w.Benchmarks) {
		file := r.newestFile(func(s Source) bool { return s == Source{w.Name, run} })
		b.countFile(w, run, file)
		if file.Failure == "" {
			b.addBenchmark(&judged, Benchmark{Run: run, Speed: file.Speed, Floor: floorOf(limits.Throughput, run)})
		}
	}
	planned, others := b.tasksOf(w, r.files)
	for _, task := range slices.Concat(planned, others) {
		// lm-eval adds a folder for the model.
		file := r.newestFile(func(s Source) bool { return strings.HasPrefix(s.taskFolder(w.Name)+"/", task+"/") })
		floor := floorOf(limits.Scores, task)
		if floor != nil || slices.Contains(planned, task) {
			b.countFile(w, task, file)
		} else if file.Failure != "" {
			b.note("%s of %s is left out: %s.", quote(task), quote(w.Name), file.Failure)
		}
		judged.Scores = append(judged.Scores, scoresOf(task, file.Metrics, floor)...)
	}
	b.Workloads = append(b.Workloads, judged)
	b.noteUnusedFloors(w, slices.Concat(planned, others))
	if needsFiles := b.Planned > before; needsFiles {
		b.Problems = append(b.Problems, r.problems...)
	}
}

// tasksOf returns the tasks that a workload must have a score of, and the other BFCL categories that left
// a file. Those are members of a group, which the plan does not name. A member is required only if it has a floor.
func (b *builder) tasksOf(w matrix.Workload, files []WorkloadFile) (planned, members []string) {
	var found []string
	for _, file := range files {
		if task, _, _ := strings.Cut(file.taskFolder(w.Name), "/"); task != "" {
			found = append(found, task)
		}
	}
	if b.judge.BenchOnly {
		return distinct(found), nil // a score still counts, because the build may be older than the setting
	}
	planned = distinct(slices.Concat(w.Tasks, group.Map(w.Categories, func(category string) string { return categoryTask + category })))
	return planned, group.Filter(slices.Sorted(slices.Values(distinct(found))), func(task string) bool {
		return len(w.Categories) > 0 && strings.HasPrefix(task, categoryTask) && !slices.Contains(planned, task)
	})
}

// taskFolder returns the folder of an eval's scores below the workload's folder, or "" for any
// other file. It spells a BFCL category as its task, so that `bfcl-simple` becomes `bfcl_simple`.
func (s Source) taskFolder(workload string) string {
	folder, isOwn := strings.CutPrefix(s.Folder, workload+"/")
	if !isOwn || s.Run != "" {
		return ""
	}
	if category, isCategory := strings.CutPrefix(folder, categoryFolder); isCategory && !strings.Contains(category, "/") {
		return categoryTask + category
	}
	return folder
}

// joinedFloors joins the floors of all entries that fit a workload, in the settings' order.
func joinedFloors(settings config.Results, workload string) config.WorkloadFloors {
	var joined config.WorkloadFloors
	for _, entry := range settings.WorkloadFloors {
		if matrix.Fits(entry.Workload, workload) {
			joined.Scores, joined.Throughput = append(joined.Scores, entry.Scores...), append(joined.Throughput, entry.Throughput...)
		}
	}
	return joined
}

// floorOf returns the last floor that fits, or nil.
func floorOf(all []config.Floor, name string) *float64 {
	for _, floor := range slices.Backward(all) {
		if matrix.Fits(floor.Name, name) {
			return &floor.Least
		}
	}
	return nil
}

// newestFile returns the newest file that fits. If none does, it returns a file with only a Failure.
func (r Result) newestFile(fits func(Source) bool) WorkloadFile {
	for _, file := range slices.Backward(r.files) {
		if fits(file.Source) {
			return file
		}
	}
	return WorkloadFile{Failure: cmp.Or(r.absence, "no result file")}
}

// countFile counts a benchmark run or a task as planned, and as measured if its file holds a measurement.
func (b *builder) countFile(w matrix.Workload, item string, file WorkloadFile) {
	// A waiver holds the id, and so ends when the model or the GPU changes.
	id := sha256.Sum256(fmt.Appendf(nil, "%q", []string{w.Path, w.Model, w.GPU, item}))
	b.count(Point{Curve: matrix.Curve{Config: w.Name, Scenario: item}, ID: fmt.Sprintf("%x", id), Reason: file.Failure})
	b.Problems = append(b.Problems, file.Problems...)
}

// addBenchmark checks a run against its floor. The run `NAME-conc-N` becomes a point of the curve NAME, to be compared with its baseline.
func (b *builder) addBenchmark(w *Workload, run Benchmark) {
	run.PerGPU = run.Throughput / float64(w.ServingGPUs)
	run.Passed = run.Floor == nil || run.PerGPU >= *run.Floor
	w.Benchmarks = append(w.Benchmarks, run)
	name, conc := run.Run, ""
	if at := strings.LastIndex(name, "-conc-"); at >= 0 {
		name, conc = name[:at], name[at+len("-conc-"):]
	}
	b.measured = append(b.measured, curveRow{matrix.Curve{Config: w.Name, Scenario: name}, Row{Measurement: Measurement{
		Conc: parseNumber(conc).count(), Layout: fmt.Sprintf("%d×%s", w.ServingGPUs, w.GPU),
		Throughput: run.PerGPU, Interactivity: run.interactivity(), Workload: w.GPU,
	}}})
}

// scoresOf checks a task's metrics against its floor. Only GSM8K has a default floor, because good
// models score far lower on tasks such as GPQA and BFCL. Without a floor, only a score of 0 fails.
func scoresOf(task string, metrics []Metric, floor *float64) []Score {
	if floor == nil && strings.HasPrefix(strings.ToLower(task), "gsm8k") {
		floor = new(floors.Fallback)
	}
	return group.Map(metrics, func(m Metric) Score {
		return Score{Task: task, Metric: m, Floor: floor, Passed: floor == nil && m.Value != 0 || floor != nil && m.Value >= *floor}
	})
}

// noteUnusedFloors names the floors under the workload's exact name that fit nothing, as after a rename.
func (b *builder) noteUnusedFloors(w matrix.Workload, tasks []string) {
	note := func(all []config.Floor, names []string) {
		for _, floor := range all {
			if !slices.ContainsFunc(names, func(name string) bool { return matrix.Fits(floor.Name, name) }) {
				b.note("The floor of %s matches nothing that %s ran. Check `results.workload-floors`.", quote(floor.Name), quote(w.Name))
			}
		}
	}
	for _, entry := range group.Filter(b.judge.Settings.WorkloadFloors, func(e config.WorkloadFloors) bool { return e.Workload == w.Name }) {
		note(entry.Throughput, w.Benchmarks)
		if !b.judge.BenchOnly {
			note(entry.Scores, tasks)
		}
	}
}
