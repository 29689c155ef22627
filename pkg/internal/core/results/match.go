package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Result is what a run's artifacts hold for one point. The zero value holds nothing.
type Result struct {
	row *Row
	// absence says why there is no row, score or file.
	absence string
	// twin is the config of a point whose row looks the same. If twinOnOtherCurve is set, the row is not compared with a baseline.
	twin             string
	twinOnOtherCurve bool
	evals            []*EvalRow
	// evalCount is set for an eval point of a run whose workflow chose the evals.
	evalCount *evalCount
	files     []WorkloadFile
	problems  []string
}

// Numbers returns the measurement in the point's row, or the zero value if there is no row.
func (r Result) Numbers() Measurement {
	if r.row == nil {
		return Measurement{}
	}
	return r.row.Measurement
}

// Matching says which results belong to which points.
type Matching struct {
	// Results has an entry for every point that was given, also for a point without a row.
	Results map[plan.ID]Result
	// Unexpected holds the rows and evals that belong to no point.
	Unexpected []Point
	// Problems say what could not be read. Each problem fails only the points whose Result also has it.
	Problems, Notes []string
	Published       []Row
}

func newMatching(set Set) Matching {
	return Matching{Results: map[plan.ID]Result{}, Problems: slices.Clip(set.Problems), Notes: slices.Clip(set.Notes), Published: slices.Clip(set.Published)}
}

// Add merges everything but Results.
func (m *Matching) Add(other Matching) {
	m.Unexpected, m.Published = slices.Concat(m.Unexpected, other.Unexpected), distinct(slices.Concat(m.Published, other.Published))
	m.Problems, m.Notes = distinct(slices.Concat(m.Problems, other.Problems)), distinct(slices.Concat(m.Notes, other.Notes))
}

func ofKind(points []plan.Point, kind plan.Kind) []plan.Point {
	return group.Filter(points, func(p plan.Point) bool { return p.Kind == kind })
}

// MatchByRow matches a run that was not sent a plan, by the settings that each row states.
// evalJobs is the number of the run's eval jobs that passed. A file that cannot be read fails all points.
func MatchByRow(points []plan.Point, set Set, evalJobs int) Matching {
	m := newMatching(set)
	for _, point := range points {
		m.Results[point.ID] = Result{problems: set.Problems}
		if set.Absent && point.Kind != plan.Workload && !hasRows(point.Point) {
			m.Results[point.ID] = Result{}
		}
	}
	m.matchRows(slices.DeleteFunc(ofKind(points, plan.Throughput), func(p plan.Point) bool { return !hasRows(p.Point) }), set.Rows)
	m.matchEvals(points, set, evalJobs)
	m.matchWorkloads(ofKind(points, plan.Workload), set)
	return m
}

func (m *Matching) matchRows(points []plan.Point, rows []Row) {
	unclaimed := map[identity][]Row{}
	for _, row := range rows {
		unclaimed[row.identity()] = append(unclaimed[row.identity()], row)
	}
	for _, alike := range group.By(points, func(p plan.Point) identity { return identityOf(p.Point) }) {
		id := identityOf(alike[0].Point)
		m.assignByImage(alike, unclaimed[id])
		delete(unclaimed, id)
	}
	for _, row := range rows {
		if _, isUnclaimed := unclaimed[row.identity()]; isUnclaimed {
			m.addUnexpected(row.identity(), nil, "it is not in the plan")
		}
	}
}

// assignByImage shares out the rows of points that have the same identity.
func (m *Matching) assignByImage(points []plan.Point, rows []Row) {
	byImage := group.By(points, func(p plan.Point) string { return imageOf(p.Point) })
	own := make([][]Row, len(byImage))
	absence := ""
	for _, row := range rows {
		at := slices.IndexFunc(byImage, func(twins []plan.Point) bool { return imageOf(twins[0].Point) == row.Image })
		if row.Image == "" && len(byImage) == 1 {
			at = 0
		}
		if at >= 0 {
			own[at] = append(own[at], row)
			continue
		}
		absence = "its row has the image " + quote(row.Image)
		m.addUnexpected(row.identity(), points[0].Row, "it has the image "+quote(row.Image))
	}
	for i, twins := range byImage {
		m.assign(twins, own[i], absence)
	}
}

// assign gives the newest good rows to twins: points that no row can tell apart. Most points have no twin.
func (m *Matching) assign(twins []plan.Point, rows []Row, absence string) {
	var good []Row
	seenRecipes := map[string]bool{}
	for _, row := range slices.Backward(rows) {
		switch {
		case row.Failure != "":
			absence = row.Failure
		case len(good) == len(twins), seenRecipes[row.RecipeHash]:
			m.addUnexpected(row.identity(), twins[0].Row, "its point has another row")
		default:
			good, seenRecipes[row.RecipeHash] = append(good, row), row.RecipeHash != ""
		}
	}
	if len(good) > 0 && len(good) < len(twins) {
		absence = fmt.Sprintf("only %d of %d points that look alike were measured", len(good), len(twins))
	}
	spansCurves := slices.ContainsFunc(twins, func(p plan.Point) bool { return p.Row.Curve != twins[0].Row.Curve })
	for i, point := range twins {
		result := m.Results[point.ID]
		result.absence, result.twinOnOtherCurve = absence, spansCurves
		if i < len(good) {
			result.row = &good[i]
		}
		if len(twins) > 1 {
			result.twin = twins[(i+1)%len(twins)].Row.Config
		}
		m.Results[point.ID] = result
	}
}

// addUnexpected lists a row under the curve of owner. Without an owner, it makes a config key from the row's settings.
func (m *Matching) addUnexpected(row identity, owner *matrix.Row, reason string) {
	name := strings.Join(strings.Fields(fmt.Sprintln(row.ModelPrefix, row.Precision, row.Runner, row.Framework)), "-")
	curve := matrix.Curve{Config: name, Scenario: cmp.Or(row.Scenario, matrix.FixedSeqLen), ISL: row.ISL, OSL: row.OSL}
	if owner != nil {
		curve = owner.Curve
	}
	m.Unexpected = append(m.Unexpected, Point{Curve: curve, Conc: row.conc, Layout: row.layout, Reason: reason})
}

// distinct keeps the first of equal items.
func distinct[T comparable](items []T) []T { return group.Unique(items, group.Self) }
