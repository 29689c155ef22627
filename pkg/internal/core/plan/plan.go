// Package plan says which points a change must have measured, and how they are
// grouped into jobs. It is pure, and the command line and the server share it.
package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Kind is what is measured at a point.
type Kind string

// The kinds. A workload is one point, with all its benchmarks and evals.
const (
	Throughput Kind = "throughput"
	Eval       Kind = "eval"
	Workload   Kind = "workload"
)

// ID is a point's slot and its fingerprint, as SLOT-SETTINGS-FILES. The slot says where the point stands
// on a curve, and outlasts edits. The two hashes after it change with anything that the point runs.
// A measurement counts for a point only if their IDs are equal.
type ID string

// Slot returns the part that outlasts edits.
func (id ID) Slot() string {
	slot, _, _ := strings.Cut(string(id), "-")
	return slot
}

// WithoutFiles returns the part that is equal for two points which differ only in their files.
func (id ID) WithoutFiles() string { return string(id[:strings.LastIndex(string(id), "-")]) }

// Point is one thing to measure.
type Point struct {
	ID   ID
	Kind Kind
	// Point is zero for a workload, and Workload is nil for the other kinds.
	matrix.Point
	Workload *matrix.Workload
	// Files are the paths of the files that the fingerprint covers.
	Files []string
}

// Config is the key of the point's config, or the name of its workload.
func (p Point) Config() string {
	if p.Kind == Workload {
		return p.Workload.Name
	}
	return p.Row.Config
}

// Options are the ways in which labels change what a sweep measures.
type Options struct {
	Trim, EvalsOnly, AllEvals bool
	// FastAgentic shortens the agentic jobs, which gives their points other fingerprints.
	FastAgentic bool
}

// Plan holds the points that a change selects. The zero value has none. It is not safe for concurrent use.
type Plan struct {
	report *review.Report
	known  map[Options][]Point
}

// Of returns the plan of a reviewed change.
func Of(report *review.Report) Plan { return Plan{report, map[Options][]Point{}} }

// Points returns what a sweep with the given options measures: throughput first, then evals,
// then workloads. The caller must not change the list.
func (p Plan) Points(options Options) []Point {
	if _, known := p.known[options]; !known && p.report != nil {
		p.known[options] = slices.Clip(p.selectPoints(options))
	}
	return p.known[options]
}

// Jobs returns the jobs of such a sweep. The evals are left out where the workflow chooses its own.
func (p Plan) Jobs(options Options) []Job {
	if p.report.SendsPlan {
		return Jobs(p.Points(options))
	}
	return Jobs(WithoutEvals(p.Points(options)))
}

func (p Plan) selectPoints(options Options) []Point {
	selected := p.report.Plan
	if options.Trim {
		selected = selected.Trim()
	}
	if options.EvalsOnly {
		selected.Points = nil
	}
	var points []Point
	for _, source := range selected.Points {
		points = append(points, p.point(Throughput, source, options))
	}
	for _, source := range p.report.EvalPoints(options.AllEvals) {
		points = append(points, p.point(Eval, source, options))
	}
	for _, workload := range selected.Workloads {
		inputs := p.report.InputsOfWorkload(workload)
		points = append(points, Point{ID: newID(workload.Path, "", inputs.Digest), Kind: Workload, Workload: &workload, Files: inputs.Files})
	}
	return points
}

func (p Plan) point(kind Kind, source matrix.Point, options Options) Point {
	inputs := p.report.InputsOf(source)
	slot := fmt.Sprintf("%s %q %s %s %d", kind, source.Row.Config, source.Row.Label(), source.Row.Layout(), source.Conc)
	isShortened := options.FastAgentic && source.Row.Scenario == matrix.AgenticCoding
	return Point{ID: newID(slot, fmt.Sprint(source.ID(), isShortened), inputs.Digest), Kind: kind, Point: source, Files: inputs.Files}
}

// AtBase returns the merge base's point in the slot of a throughput point. It is false if there is none, or it is not clear which.
// Its ID is that of no point of a head.
func (p Plan) AtBase(point Point) (Point, bool) {
	var inSlot []matrix.Point
	for _, row := range p.report.BaseMatrix.Rows(point.Config()) {
		if row.Curve == point.Row.Curve && row.Layout() == point.Row.Layout() {
			inSlot = append(inSlot, group.Filter(row.Points, func(other matrix.Point) bool { return other.Conc == point.Conc })...)
		}
	}
	if at := slices.IndexFunc(inSlot, func(other matrix.Point) bool { return other.ID() == point.Point.ID() }); at >= 0 {
		inSlot = inSlot[at : at+1]
	}
	if len(inSlot) != 1 {
		return Point{}, false
	}
	base := p.point(Throughput, inSlot[0], Options{})
	base.ID, base.Files = ID(base.ID.WithoutFiles()+"-base"), nil
	return base, true
}

func newID(slot, settings, files string) ID {
	hash := func(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }
	return ID(fmt.Sprintf("%.6x-%.10x-%.10x", hash(slot), hash(settings), hash(files)))
}

// IDs returns the points' ids, in order.
func IDs(points []Point) []ID { return group.Map(points, func(p Point) ID { return p.ID }) }

// WithoutEvals returns the points of the other kinds.
func WithoutEvals(points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Kind == Eval })
}

// ByID indexes points.
func ByID(points ...[]Point) map[ID]Point {
	index := map[ID]Point{}
	for _, point := range slices.Concat(points...) {
		index[point.ID] = point
	}
	return index
}

// AllByID indexes every point that some labels could ask for.
func (p Plan) AllByID() map[ID]Point {
	return ByID(p.Points(Options{AllEvals: true}), p.Points(Options{AllEvals: true, FastAgentic: true}))
}

// Configs returns the keys of the planned configs and the names of the planned workloads, sorted.
func (p Plan) Configs() []string {
	return slices.Compact(slices.Sorted(slices.Values(group.Map(p.Points(Options{}), Point.Config))))
}
