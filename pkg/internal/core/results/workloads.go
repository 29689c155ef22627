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
)

func (b *builder) addWorkload(planned matrix.Workload, r Result) {
	if b.judge.BenchOnly {
		planned.Tasks, planned.Categories = evalsWithFiles(planned.Name, r.files)
	}
	absence := cmp.Or(r.absence, "no result file")
	j := workloadJudge{report: b, planned: planned, files: r.files, absence: absence, floors: joinedFloors(b.judge.Settings, planned.Name)}
	before := b.Planned
	judged := j.judge()
	b.Workloads = append(b.Workloads, judged)
	j.noteUnusedFloors(judged.Scores)
	if needsFiles := b.Planned > before; needsFiles {
		b.Problems = append(b.Problems, r.problems...)
	}
}

// evalsWithFiles returns the evals that a workload did run. A score counts even if the
// settings skip evals, because the build may be older than those settings.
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

// floorOf returns the last floor that fits, or nil.
func floorOf(all []config.Floor, name string) *float64 {
	for _, floor := range slices.Backward(all) {
		if matrix.Fits(floor.Name, name) {
			return &floor.Least
		}
	}
	return nil
}

// workloadJudge checks one workload's files against its plan, and adds what is missing to the report.
type workloadJudge struct {
	report  *builder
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
		if file, ok := j.require(run, func(s Source) bool { return s == Source{name, run} }); ok {
			benchmark := Benchmark{Run: run, Speed: file.Speed, PerGPU: file.Speed.Throughput / float64(gpus), Floor: floorOf(j.floors.Throughput, run)}
			benchmark.Passed = benchmark.Floor == nil || benchmark.PerGPU >= *benchmark.Floor
			j.addToCurve(benchmark)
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

// addToCurve makes the run `NAME-conc-N` a point of the curve NAME, to be compared with its baseline.
func (j workloadJudge) addToCurve(benchmark Benchmark) {
	name, conc := benchmark.Run, ""
	if at := strings.LastIndex(name, "-conc-"); at >= 0 {
		name, conc = name[:at], name[at+len("-conc-"):]
	}
	point := Measurement{
		Conc: parseNumber(conc).count(), Layout: fmt.Sprintf("%d×%s", max(j.planned.ServingGPUs, 1), j.planned.GPU),
		Throughput: benchmark.PerGPU, Interactivity: benchmark.interactivity(), Workload: j.planned.GPU,
	}
	j.report.measured = append(j.report.measured, curveRow{matrix.Curve{Config: j.planned.Name, Scenario: name}, Row{Measurement: point}})
}

// memberScores returns the scores of a BFCL group's categories. The plan does not name them,
// so a category is required only if it has a floor and left a file.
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
			j.report.note("%s of %s is left out: %s.", quote(task), quote(j.planned.Name), file.Failure)
		}
		scores = append(scores, j.scores(task, file)...)
	}
	slices.SortStableFunc(scores, func(a, b Score) int { return strings.Compare(a.Task, b.Task) })
	return scores
}

// require counts a result as planned, and as measured if the newest file that fits holds a measurement.
func (j workloadJudge) require(item string, fits func(Source) bool) (file WorkloadFile, ok bool) {
	file.Failure = j.absence
	for _, candidate := range j.files {
		if fits(candidate.Source) {
			file = candidate
		}
	}
	// A waiver holds the id, and so ends when the model or the GPU changes.
	id := sha256.Sum256(fmt.Appendf(nil, "%q", []string{j.planned.Path, j.planned.Model, j.planned.GPU, item}))
	j.report.count(Point{Curve: matrix.Curve{Config: j.planned.Name, Scenario: item}, ID: fmt.Sprintf("%x", id), Reason: file.Failure})
	j.report.Problems = append(j.report.Problems, file.Problems...)
	return file, file.Failure == ""
}

// scores checks a task's metrics against its floor. Only GSM8K has a default floor, because good
// models score far lower on tasks such as GPQA and BFCL. Without a floor, only a score of 0 fails.
func (j workloadJudge) scores(task string, file WorkloadFile) (scores []Score) {
	floor := floorOf(j.floors.Scores, task)
	if floor == nil && strings.HasPrefix(strings.ToLower(task), "gsm8k") {
		floor = new(floors.Fallback)
	}
	for _, metric := range file.Metrics {
		passed := metric.Value != 0
		if floor != nil {
			passed = metric.Value >= *floor
		}
		scores = append(scores, Score{Task: task, Metric: metric, Floor: floor, Passed: passed})
	}
	return scores
}

// noteUnusedFloors names the floors under the workload's exact name that fit nothing, as after a rename.
func (j workloadJudge) noteUnusedFloors(scores []Score) {
	tasks := slices.Clone(j.planned.Tasks)
	for _, category := range j.planned.Categories {
		tasks = append(tasks, categoryTask+category)
	}
	for _, member := range scores {
		tasks = append(tasks, member.Task)
	}
	note := func(all []config.Floor, names []string) {
		for _, floor := range all {
			if !slices.ContainsFunc(names, func(name string) bool { return matrix.Fits(floor.Name, name) }) {
				j.report.note("The floor of %s fits nothing that %s ran. Check `results.workload-floors`.", quote(floor.Name), quote(j.planned.Name))
			}
		}
	}
	for _, entry := range j.report.judge.Settings.WorkloadFloors {
		if entry.Workload != j.planned.Name {
			continue
		}
		note(entry.Throughput, j.planned.Benchmarks)
		if !j.report.judge.BenchOnly {
			note(entry.Scores, tasks)
		}
	}
}
