package phrase

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// WorkloadTable holds one kind of the workloads' results, with those under their floor first.
type WorkloadTable struct {
	Title string
	// Names and Figures head the two kinds of column.
	Names, Figures []string
	Rows           []WorkloadRow
}

// WorkloadRow is one result. Its Names come from a pull request, and its Figures are ours.
type WorkloadRow struct {
	Names, Figures []string
	Under          bool
}

// WorkloadTables gives the benchmarks and the scores, each if there are any.
func WorkloadTables(r results.Report) []WorkloadTable {
	speeds := WorkloadTable{Title: "Benchmarks", Names: []string{"Workload", "Run"}}
	speeds.Figures = []string{"tok/s", "Output tok/s", "TTFT ms", "TPOT ms", "tok/s/GPU", "Floor"}
	scores := WorkloadTable{Title: "Scores", Names: []string{"Workload", "Task", "Metric"}, Figures: []string{"Score", "Floor"}}
	for _, w := range r.Workloads {
		for _, b := range w.Benchmarks {
			floor := floorCell(b.Floor, b.Passed, humanize.Commaf)
			figures := []string{Rate(b.Throughput), rateIfAny(b.OutputThroughput), rateIfAny(b.TTFT), rateIfAny(b.TPOT), perGPU(b), floor}
			speeds.Rows = append(speeds.Rows, WorkloadRow{[]string{w.Name, b.Run}, figures, !b.Passed})
		}
		for _, s := range w.Scores {
			figures := []string{scoreOf(s, 3), floorCell(s.Floor, s.Passed, Floor)}
			scores.Rows = append(scores.Rows, WorkloadRow{[]string{w.Name, s.Task, s.Name}, figures, !s.Passed})
		}
	}
	return group.Filter([]WorkloadTable{speeds.arranged(), scores.arranged()}, func(t WorkloadTable) bool { return len(t.Rows) > 0 })
}

// arranged puts the rows under their floor first, and drops the last column if no row has a floor.
func (t WorkloadTable) arranged() WorkloadTable {
	last := len(t.Figures) - 1
	if !slices.ContainsFunc(t.Rows, func(row WorkloadRow) bool { return row.Figures[last] != "" }) {
		t.Figures = t.Figures[:last]
	}
	for i, row := range t.Rows {
		t.Rows[i].Figures = row.Figures[:len(t.Figures)]
	}
	t.Rows = group.MoveToFront(t.Rows, func(row WorkloadRow) bool { return row.Under })
	return t
}

// Cells gives the heading and the rows. Text from a report goes through cell.
func (t WorkloadTable) Cells(cell func(string) string) [][]string {
	rows := [][]string{slices.Concat(t.Names, t.Figures)}
	for _, row := range t.Rows {
		rows = append(rows, append(group.Map(row.Names, cell), row.Figures...))
	}
	return rows
}

func rateIfAny(rate float64) string {
	if rate == 0 {
		return ""
	}
	return Rate(rate)
}

// perGPU adds decimals where rounding would hide which side of its floor a benchmark is on.
func perGPU(b results.Benchmark) string {
	if b.Floor != nil && Rate(b.PerGPU) == Rate(*b.Floor) {
		return humanize.Commaf(math.Floor(b.PerGPU*100) / 100)
	}
	return Rate(b.PerGPU)
}

func scoreOf(s results.Score, decimals int) string {
	if s.Floor == nil {
		return strconv.FormatFloat(s.Value, 'f', decimals, 64)
	}
	return score(s.Value, *s.Floor, decimals)
}

func floorCell(floor *float64, passed bool, write func(float64) string) string {
	switch {
	case floor == nil && passed:
		return ""
	case floor == nil:
		return "0 fails"
	case passed:
		return "≥ " + write(*floor)
	}
	return "under " + write(*floor)
}

// underFloorSentences names each of the workloads' results that is under its floor.
func underFloorSentences(r results.Report) (sentences []string) {
	for _, w := range r.Workloads {
		for _, s := range w.Scores {
			if !s.Passed && s.Floor == nil {
				sentences = append(sentences, fmt.Sprintf("%s of %s: %s is 0", taskName(s.Task), quote(w.Name), quote(s.Name)))
			} else if !s.Passed {
				sentences = append(sentences, fmt.Sprintf("%s of %s: %s %s, floor %s", taskName(s.Task), quote(w.Name), quote(s.Name), scoreOf(s, 3), Floor(*s.Floor)))
			}
		}
		for _, b := range w.Benchmarks {
			if !b.Passed {
				sentences = append(sentences, fmt.Sprintf("%s of %s: %s tok/s/GPU, floor %s", quote(b.Run), quote(w.Name), perGPU(b), humanize.Commaf(*b.Floor)))
			}
		}
	}
	return sentences
}

// workloadClauses sum up the throughput and the scores, where there are any.
func workloadClauses(r results.Report) (clauses []string) {
	benchmarks := group.FlatMap(r.Workloads, func(w results.Workload) []results.Benchmark { return w.Benchmarks })
	scores := group.FlatMap(r.Workloads, func(w results.Workload) []results.Score { return w.Scores })
	if len(benchmarks) > 0 {
		clauses = append(clauses, throughputClause(benchmarks))
	}
	if len(scores) > 0 {
		clauses = append(clauses, scoreClause(scores))
	}
	if under := r.WorkloadsUnderFloor(); under > 1 {
		clauses = append(clauses, plural(under, "result")+" under the floor")
	}
	return clauses
}

// throughputClause names the first benchmark under its floor, or else the fastest.
func throughputClause(benchmarks []results.Benchmark) string {
	for _, b := range benchmarks {
		if !b.Passed {
			return fmt.Sprintf("%s < %s tok/s/GPU", perGPU(b), humanize.Commaf(*b.Floor))
		}
	}
	text := perGPU(slices.MaxFunc(benchmarks, func(a, b results.Benchmark) int { return cmp.Compare(a.PerGPU, b.PerGPU) })) + " tok/s/GPU"
	if len(benchmarks) > 1 {
		return "up to " + text
	}
	return text
}

// scoreClause names the score that does worst against its floor, or else the first task's lowest.
func scoreClause(scores []results.Score) string {
	var worst *results.Score
	lowest := scores[0]
	for _, s := range scores {
		if !s.Passed && s.Floor == nil {
			return taskName(s.Task) + " is 0"
		}
		if s.Floor != nil && (worst == nil || s.Value-*s.Floor < worst.Value-*worst.Floor) {
			worst = &s
		}
		if s.Task == lowest.Task && s.Value < lowest.Value {
			lowest = s
		}
	}
	if worst == nil {
		return taskName(lowest.Task) + " " + scoreOf(lowest, 2)
	}
	return againstFloor(worst.Task, worst.Value, *worst.Floor)
}
