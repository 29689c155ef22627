package phrase

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// AccuracyNotJudged is said of results in which no eval gave a score.
const AccuracyNotJudged = "accuracy was not judged"

// ResultsLine gives the verdict on a run's results, such as
// "2 curves slower, worst −30% at c64; 7 of 7 points; GSM8K 0.95 ≥ 0.92".
func ResultsLine(r results.Report) string {
	var parts []string
	if len(r.Problems) > 0 {
		parts = append(parts, plural(len(r.Problems), "problem")+" with the results")
	}
	if len(r.Curves) > 0 {
		parts = append(parts, speedClause(r.Curves))
	}
	if r.Planned > 0 {
		count := number(r.Measured) + " of " + plural(r.Planned, "point")
		if !r.Passed() {
			count += " measured" // "Failed: 3 of 3 points" would read as three failures
		}
		parts = append(parts, count)
	}
	if len(r.Evals) > 0 {
		parts = append(parts, evalClause(r))
	}
	if r.MissingEvals > 0 {
		parts = append(parts, MissingEvalsClause(r))
	}
	parts = append(parts, workloadClauses(r)...)
	if !r.HasScores() && r.Measured > 0 {
		parts = append(parts, AccuracyNotJudged)
	}
	return cmp.Or(strings.Join(parts, "; "), "No points planned, and no evals")
}

// MissingEvalsClause counts the eval jobs that left no score.
func MissingEvalsClause(r results.Report) string {
	return number(r.MissingEvals) + " of " + plural(r.EvalJobs, "eval job") + " left no score"
}

func speedClause(curves []results.Curve) string {
	counts := group.Count(curves, func(curve results.Curve) results.Verdict { return curve.Verdict })
	tooGood := group.CountIf(curves, func(curve results.Curve) bool { return curve.TooGood })
	var worst results.Compared
	for _, curve := range curves {
		for _, point := range curve.Points {
			if point.WorstChange() < worst.WorstChange() && (point.Moved || curve.Verdict == results.Slower) {
				worst = point
			}
		}
	}
	var parts []string
	// Only the first count names its noun.
	add := func(count int, words string) {
		if count > 0 && parts == nil {
			parts = append(parts, plural(count, "curve")+" "+words)
		} else if count > 0 {
			parts = append(parts, number(count)+" "+words)
		}
	}
	fall := changeAt(worst)
	slower := "slower"
	if worst.WorstChange() < 0 { // frontiers may be compared where no point is
		slower += ", worst " + fall
	}
	add(counts[results.Slower], slower)
	add(counts[results.Faster], "faster")
	add(counts[results.Same], "the same")
	add(counts[results.NoBaseline], "without a baseline")
	if worst.Moved && counts[results.Slower] == 0 {
		parts = append(parts, "but "+fall)
	}
	if tooGood > 0 {
		parts = append(parts, plural(tooGood, "gain")+" maybe too good")
	}
	return strings.Join(parts, ", ")
}

// changeAt writes a point's change of throughput, such as "−30% at c64". It writes
// the change of interactivity instead if that fell by clearly more.
func changeAt(point results.Compared) string {
	const clearly = 0.05
	if point.InteractivityChange < min(point.Change, 0)-clearly {
		return fmt.Sprintf("%s interactivity at c%d", Percent(point.InteractivityChange), point.Conc)
	}
	return fmt.Sprintf("%s at c%d", Percent(point.Change), point.Conc)
}

// evalClause names the eval that does worst against its floor.
func evalClause(r results.Report) string {
	worst := EvalsWorstFirst(r.Evals)[0]
	text := taskName(worst.Task) + " has no score"
	if low := lowerScore(worst); low != nil {
		text = againstFloor(worst.Task, *low, worst.Floor)
	}
	if under := len(r.UnderFloor()); under > 1 {
		text += fmt.Sprintf(" (%s of %s fail)", number(under), plural(len(r.Evals), "eval"))
	}
	return text
}

// againstFloor is like "GSM8K 0.95 ≥ 0.92".
func againstFloor(task string, value, floor float64) string {
	sign := "≥"
	if value < floor {
		sign = "<"
	}
	return fmt.Sprintf("%s %s %s %s", taskName(task), score(value, floor, 2), sign, Floor(floor))
}

func taskName(task string) string {
	if task == "gsm8k" {
		return "GSM8K"
	}
	return quote(task)
}

func lowerScore(eval results.Eval) *float64 {
	if eval.Strict == nil || eval.Flexible != nil && *eval.Flexible < *eval.Strict {
		return eval.Flexible
	}
	return eval.Strict
}

// EvalsWorstFirst returns the evals that fail, and then the rest, by their margin over the floor.
func EvalsWorstFirst(evals []results.Eval) []results.Eval {
	margin := func(eval results.Eval) float64 {
		low := lowerScore(eval)
		switch {
		case low == nil:
			return math.Inf(-1)
		case !eval.Passed:
			return *low - eval.Floor - 1
		}
		return *low - eval.Floor
	}
	return slices.SortedStableFunc(slices.Values(evals), func(a, b results.Eval) int { return cmp.Compare(margin(a), margin(b)) })
}

// Percent writes -0.3 as "−30%", and a change under 10% with a decimal.
func Percent(change float64) string {
	const most = 100
	switch size := math.Abs(change); {
	case size < 0.0005:
		return "0%"
	case change > most:
		return "over +10,000%"
	case size < 0.0995:
		return strings.Replace(fmt.Sprintf("%+.1f%%", change*100), "-", "−", 1)
	}
	return strings.Replace(fmt.Sprintf("%+.0f%%", change*100), "-", "−", 1)
}

// Rate writes tokens a second with three figures or more.
func Rate(rate float64) string {
	if rate >= 100 && rate < 1e9 {
		return number(int(math.Round(rate)))
	}
	return strconv.FormatFloat(rate, 'g', 3, 64)
}

// Floor writes an eval's floor in full, with two decimals at least.
func Floor(floor float64) string {
	if math.Round(floor*100)/100 == floor {
		return fmt.Sprintf("%.2f", floor)
	}
	return fmt.Sprint(floor)
}

// Scores writes an eval's score, or its strict and flexible scores if it has both.
func Scores(eval results.Eval) string {
	switch {
	case lowerScore(eval) == nil:
		return "no score"
	case eval.Strict == nil || eval.Flexible == nil:
		return score(*lowerScore(eval), eval.Floor, 3)
	}
	return "strict " + score(*eval.Strict, eval.Floor, 3) + ", flexible " + score(*eval.Flexible, eval.Floor, 3)
}

// score adds decimals where rounding would put a value on the wrong side of the floor.
func score(value, floor float64, decimals int) string {
	for ; decimals <= 6 && math.Abs(value) <= 100; decimals++ {
		scale := math.Pow10(decimals)
		if rounded := math.Round(value*scale) / scale; (rounded < floor) == (value < floor) {
			return strconv.FormatFloat(rounded, 'f', decimals, 64)
		}
	}
	return fmt.Sprint(value)
}
