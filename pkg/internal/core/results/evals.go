package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// wholeTasks holds how many samples a task has, where that is known.
var wholeTasks = map[string]int{"gsm8k": 1319}

// evalSite is what an eval's row says reliably about its point.
type evalSite struct {
	Series
	tp, conc int
}

func siteOf(series Series, tp, conc int) evalSite {
	series.Runner, series.Scenario = gpuOf(series.Runner), ""
	return evalSite{series, tp, conc}
}

// evalSites counts the points at each site that the sweep may have evaluated.
func evalSites(in Input) map[evalSite]int {
	points := slices.Clone(in.Plan.Points)
	if in.Head != nil {
		for _, key := range in.Plan.Evals {
			points = append(points, in.Head.Config(key).Points()...)
		}
	}
	sites := map[evalSite]int{}
	for _, point := range matrix.NewPlan(points, nil).Points {
		sites[siteOf(identityOf(point).Series, deploymentOf(point.Row).first.tp, point.Conc)]++
	}
	return sites
}

func (r *Report) judgeEvals(in Input) {
	if len(in.Set.Evals) == 0 {
		// The plan names a workload's evals, so those are missing one by one.
		// Scores may also be in what could not be read, which is a problem already.
		if in.EvalsRan && len(in.Plan.Workloads) == 0 && len(in.Set.Problems) == 0 {
			r.Problems = append(r.Problems, "Eval jobs ran, but no score was found. Read their logs, and run them again.")
		}
		return
	}
	if in.Floors.problem != "" {
		r.Problems = append(r.Problems, in.Floors.problem)
	} else if in.Floors.table == nil {
		r.Notes = append(r.Notes, fmt.Sprintf("No file of eval floors was found, so each floor is %v. `results.floors` can name one.", floors.Fallback))
	}
	type job struct {
		identity
		task string
	}
	sites := evalSites(in)
	for _, rows := range group.By(in.Set.Evals, func(e EvalRow) job { return job{identity{e.Series, e.Layout, e.Conc}, e.Task} }) {
		r.addAttempts(rows, in.Floors, max(sites[siteOf(rows[0].Series, rows[0].TP, rows[0].Conc)], 1))
	}
	slices.SortStableFunc(r.Evals, func(a, b Eval) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.ModelPrefix, b.ModelPrefix), cmp.Compare(a.Where, b.Where), cmp.Compare(a.Conc, b.Conc))
	})
}

// addAttempts adds evals that look alike. A failed one is taken for an attempt that
// was rerun only if each of the points that they could be from has a whole one that passed.
func (r *Report) addAttempts(rows []EvalRow, limits Floors, points int) {
	evals, passes := make([]Eval, len(rows)), map[[2]float64]bool{}
	for i, row := range rows {
		evals[i] = row.judge(limits)
		if evals[i].Passed && !evals[i].Sliced {
			passes[[2]float64{orZero(row.Strict), orZero(row.Flexible)}] = true // a copy is no second pass
		}
	}
	for _, eval := range evals {
		if eval.Passed || len(passes) < points {
			r.Evals = append(r.Evals, eval)
			continue
		}
		r.Notes = append(r.Notes, fmt.Sprintf("%s of %s on %s at c%d passed in one attempt and failed in another, with %s. The pass counts.",
			quote(eval.Task), quote(eval.ModelPrefix), quote(eval.Where), eval.Conc, eval.lowest()))
	}
}

func orZero(score *float64) float64 {
	if score == nil {
		return 0
	}
	return *score
}

func (e Eval) scores() []float64 {
	var scores []float64
	for _, score := range []*float64{e.Strict, e.Flexible} {
		if score != nil {
			scores = append(scores, *score)
		}
	}
	return scores
}

func (e Eval) lowest() string {
	if scores := e.scores(); len(scores) > 0 {
		return fmt.Sprintf("%.3f", slices.Min(scores))
	}
	return "no score"
}

func (e EvalRow) judge(limits Floors) Eval {
	eval := Eval{
		Task: e.Task, ModelPrefix: e.ModelPrefix, Conc: e.Conc, Strict: e.Strict, Flexible: e.Flexible,
		Where:   strings.Join(strings.Fields(strings.Join([]string{e.Runner, e.Framework, e.Precision, e.Layout}, " ")), " "),
		Floor:   limits.table.Of(floors.Key{Model: e.ModelPrefix, Task: e.Task}).Score,
		Samples: e.Samples, Sliced: e.Samples > 0 && e.Samples < wholeTasks[e.Task],
	}
	scores := eval.scores()
	eval.Passed = !e.Failed && len(scores) > 0 && slices.Min(scores) >= eval.Floor
	return eval
}
