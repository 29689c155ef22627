package results

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const noWorkloadFiles = "The run has no workload's results under `results/`. Run the sweep again, or mend the step that uploads them."

func (r *Report) judgeWorkloads(in Input) {
	named := map[string]int{}
	for _, planned := range in.Plan.Workloads {
		named[planned.Name]++
	}
	before := r.Planned
	for _, planned := range in.Plan.Workloads {
		if in.BenchOnly {
			planned.Tasks, planned.Categories = evalsWithFiles(planned.Name, in.Set.Files)
		}
		j := workloadJudge{report: r, planned: planned, files: in.Set.Files, absence: "no result file", floors: joinedFloors(in.Settings, planned.Name)}
		if named[planned.Name] > 1 {
			j.files, j.absence = nil, "another workload has the same `name`, so their files cannot be told apart"
		}
		judged := j.judge()
		r.Workloads = append(r.Workloads, judged)
		j.noteIdleFloors(in, judged.Scores)
	}
	if in.Set.Absent && len(in.Plan.Points) == 0 {
		r.Problems = []string{}
		if r.Planned > before {
			r.Problems = []string{noWorkloadFiles}
		}
	}
	hasScores := func(w Workload) bool { return len(w.Scores) > 0 }
	if in.BenchOnly && len(r.Workloads) > 0 && !slices.ContainsFunc(r.Workloads, hasScores) {
		r.Notes = append(r.Notes, "The run skipped the evals, so accuracy was not measured.")
	}
}

// evalsWithFiles returns those that a workload did run. A score counts even where none
// is asked for, as the build may be older than the setting that skips them.
func evalsWithFiles(workload string, files []WorkloadFile) (tasks, categories []string) {
	for _, file := range files {
		inside, isOwn := strings.CutPrefix(file.Folder, workload+"/")
		if !isOwn || file.Run != "" {
			continue
		}
		folder, _, _ := strings.Cut(inside, "/")
		if category, isCategory := strings.CutPrefix(folder, categoryFolder); isCategory {
			categories = append(categories, category)
		} else {
			tasks = append(tasks, folder)
		}
	}
	return tasks, categories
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

// floorOf gives the last floor that fits, or nil.
func floorOf(floors []config.Floor, name string) *float64 {
	for _, floor := range slices.Backward(floors) {
		if matrix.Fits(floor.Name, name) {
			return &floor.Least
		}
	}
	return nil
}

// workloadJudge holds one workload's files against its plan, and counts in the report.
type workloadJudge struct {
	report  *Report
	planned matrix.Workload
	files   []WorkloadFile
	floors  config.WorkloadFloors
	// absence is the reason for a result that has no file.
	absence string
}

func (j workloadJudge) judge() Workload {
	name, gpus := j.planned.Name, max(j.planned.ServingGPUs, 1)
	judged := Workload{Path: j.planned.Path, Name: name, GPU: j.planned.GPU, ServingGPUs: gpus, Benchmarks: []Benchmark{}, Scores: []Score{}}
	for _, run := range distinct(j.planned.Benchmarks) {
		if file, sound := j.require(run, func(s Source) bool { return s == Source{name, run} }); sound {
			benchmark := Benchmark{Run: run, Speed: file.Speed, PerGPU: file.Speed.Throughput / float64(gpus), Floor: floorOf(j.floors.Throughput, run)}
			benchmark.Passed = meetsFloor(benchmark.PerGPU, benchmark.Floor)
			judged.Benchmarks = append(judged.Benchmarks, benchmark)
		}
	}
	for _, task := range distinct(j.planned.Tasks) {
		// lm-eval adds a folder for the model.
		file, _ := j.require(task, func(s Source) bool { return s.Run == "" && strings.HasPrefix(s.Folder+"/", name+"/"+task+"/") })
		judged.Scores = append(judged.Scores, j.scores(task, file)...)
	}
	// A group has a file of its own, with the overall score.
	for _, category := range distinct(j.planned.Categories) {
		file, _ := j.require(categoryTask+category, func(s Source) bool { return s == Source{Folder: name + "/" + categoryFolder + category} })
		judged.Scores = append(judged.Scores, j.scores(categoryTask+category, file)...)
	}
	judged.Scores = append(judged.Scores, j.memberScores()...)
	return judged
}

// memberScores are those of a BFCL group's categories. The plan does not name them,
// so one is required only if it has a floor and left a file.
func (j workloadJudge) memberScores() (scores []Score) {
	if len(j.planned.Categories) == 0 {
		return nil
	}
	for _, file := range j.files {
		category, isCategory := strings.CutPrefix(file.Folder, j.planned.Name+"/"+categoryFolder)
		isMember := isCategory && file.Run == "" && !strings.Contains(category, "/") && !slices.Contains(j.planned.Categories, category)
		if !isMember {
			continue
		}
		task := categoryTask + category
		if floorOf(j.floors.Scores, task) != nil {
			j.require(task, func(s Source) bool { return s == file.Source })
		} else if file.Failure != "" {
			j.report.Notes = append(j.report.Notes, fmt.Sprintf("%s of %s is left out: %s.", quote(task), quote(j.planned.Name), file.Failure))
		}
		scores = append(scores, j.scores(task, file)...)
	}
	slices.SortStableFunc(scores, func(a, b Score) int { return strings.Compare(a.Task, b.Task) })
	return scores
}

// require counts a result as planned, and as measured if the newest file that fits is sound.
func (j workloadJudge) require(item string, fits func(Source) bool) (file WorkloadFile, sound bool) {
	file.Failure = j.absence
	for _, candidate := range j.files {
		if fits(candidate.Source) {
			file = candidate
		}
	}
	j.report.Planned++
	if file.Failure == "" {
		j.report.Measured++
		return file, true
	}
	// A waiver holds the id, and so ends when the model or the GPU changes.
	id := sha256.Sum256(fmt.Appendf(nil, "%q", []string{j.planned.Path, j.planned.Model, j.planned.GPU, item}))
	j.report.Missing = append(j.report.Missing, Point{Curve: matrix.Curve{Config: j.planned.Name, Scenario: item}, ID: fmt.Sprintf("%x", id), Reason: file.Failure})
	return file, false
}

func (j workloadJudge) scores(task string, file WorkloadFile) (scores []Score) {
	floor := floorOf(j.floors.Scores, task)
	for _, metric := range file.Metrics {
		scores = append(scores, Score{Task: task, Metric: metric, Floor: floor, Passed: meetsFloor(metric.Value, floor)})
	}
	return scores
}

// noteIdleFloors tells of the floors under the workload's own name that fit nothing, as after a rename.
func (j workloadJudge) noteIdleFloors(in Input, scores []Score) {
	tasks := slices.Clone(j.planned.Tasks)
	for _, category := range j.planned.Categories {
		tasks = append(tasks, categoryTask+category)
	}
	for _, member := range scores {
		tasks = append(tasks, member.Task)
	}
	note := func(floors []config.Floor, names []string) {
		for _, floor := range floors {
			if !slices.ContainsFunc(names, func(name string) bool { return matrix.Fits(floor.Name, name) }) {
				j.report.Notes = append(j.report.Notes, fmt.Sprintf("The floor of %s fits nothing that %s ran. Check `results.workload-floors`.", quote(floor.Name), quote(j.planned.Name)))
			}
		}
	}
	for _, entry := range in.Settings.WorkloadFloors {
		if entry.Workload != j.planned.Name {
			continue
		}
		note(entry.Throughput, j.planned.Benchmarks)
		if !in.BenchOnly {
			note(entry.Scores, tasks)
		}
	}
}

func meetsFloor(value float64, floor *float64) bool { return floor == nil || value >= *floor }

// distinct keeps the order.
func distinct(names []string) (kept []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			seen[name], kept = true, append(kept, name)
		}
	}
	return kept
}
