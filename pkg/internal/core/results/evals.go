package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// wholeTasks holds how many samples a task has, where that is known.
var wholeTasks = map[string]int{"gsm8k": 1319}

// evalSite is what an eval's row always says about its point.
type evalSite struct {
	Series
	tp, conc int
}

func siteOf(series Series, tp, conc int) evalSite {
	series.Runner, series.Scenario = gpuOf(series.Runner), ""
	return evalSite{series, tp, conc}
}

// evalSites holds the deployments of the points at each site that the sweep may have evaluated.
func evalSites(in Input) map[evalSite][]deployment {
	points := slices.Clone(in.Plan.Points)
	if in.Head != nil {
		for _, key := range in.Plan.Evals {
			points = append(points, in.Head.Config(key).Points()...)
		}
	}
	sites := map[evalSite][]deployment{}
	for _, point := range matrix.NewPlan(points, nil).Points {
		served := deploymentOf(point.Row)
		site := siteOf(identityOf(point).Series, served.first.tp, point.Conc)
		sites[site] = append(sites[site], served)
	}
	return sites
}

// asInEval leaves out what an eval's row does not carry.
func (d deployment) asInEval() deployment {
	d.first.pp, d.first.dcp, d.first.pcp = 0, 0, 0
	d.decode.pp, d.decode.dcp, d.decode.pcp = 0, 0, 0
	d.offloading, d.backend = "", ""
	return d
}

// sources counts those of its site's points that an eval could be from. reported holds the layouts
// of the site's evals. A row that does not tell its layout, or fits none, could be from any.
func (e EvalRow) sources(points []deployment, reported []string) int {
	count := 0
	for _, point := range points {
		served := point.asInEval()
		layouts := []string{point.String(), served.String()}
		// Older single-node rows may deny DP attention, unless a row shows that this run's do not.
		if !served.multiNode && !slices.Contains(reported, served.String()) {
			served.first.dpAttention = false
			layouts = append(layouts, served.String())
		}
		if slices.Contains(layouts, e.Layout) {
			count++
		}
	}
	if e.EP == 0 || count == 0 {
		return max(len(points), 1)
	}
	return count
}

func (e EvalRow) site() evalSite { return siteOf(e.Series, e.TP, e.Conc) }

func (r *Report) judgeEvals(in Input) {
	// The plan names a workload's evals, so those are missing one by one.
	// Scores may also be in what could not be read, which is a problem already.
	expectsRows := len(in.Plan.Workloads) == 0 && len(in.Set.Problems) == 0
	if len(in.Set.Evals) == 0 {
		if in.EvalsRan && expectsRows {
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
	sites, reported := evalSites(in), map[evalSite][]string{}
	for _, row := range in.Set.Evals {
		if !slices.Contains(reported[row.site()], row.Layout) {
			reported[row.site()] = append(reported[row.site()], row.Layout)
		}
	}
	for _, rows := range group.By(in.Set.Evals, func(e EvalRow) job { return job{identity{e.Series, e.Layout, e.Conc}, e.Task} }) {
		site := rows[0].site()
		r.addAttempts(rows, in.Floors, rows[0].sources(sites[site], reported[site]))
	}
	if missing := in.EvalJobs - len(r.Evals) - in.Set.EvalCopies; missing > 0 && expectsRows {
		r.EvalJobs, r.MissingEvals = in.EvalJobs, missing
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
	eval.BrokeDown = e.Failed || len(scores) == 0
	eval.Passed = !eval.BrokeDown && slices.Min(scores) >= eval.Floor
	return eval
}
