// Package plan says which points a change must have measured, and how they are
// grouped into jobs. It is pure, and the command line and the server share it.
package plan

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Kind is what is measured at a point.
type Kind string

// The kinds. A workload is one point, with all its benchmarks and evals.
const (
	Throughput Kind = "throughput"
	Eval       Kind = "eval"
	Workload   Kind = "workload"
)

// ID is a point's slot and its fingerprint, as SLOT-FINGERPRINT. The slot says where the point
// stands on a curve, and outlasts edits. The fingerprint changes with anything that the point runs.
// A measurement counts for a point only if their IDs are equal.
type ID string

// Slot returns the part that outlasts edits.
func (id ID) Slot() string {
	slot, _, _ := strings.Cut(string(id), "-")
	return slot
}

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

// Plan holds the points that a change selects. The zero value has none.
type Plan struct {
	report *review.Report
}

// Of returns the plan of a reviewed change.
func Of(report *review.Report) Plan { return Plan{report} }

// Points returns what a sweep with the given options measures: throughput first, then evals, then workloads.
func (p Plan) Points(options Options) []Point {
	if p.report == nil {
		return nil
	}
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
	for _, source := range evalPoints(p.report, options.AllEvals) {
		points = append(points, p.point(Eval, source, options))
	}
	for _, workload := range selected.Workloads {
		inputs := p.report.InputsOfWorkload(workload)
		points = append(points, Point{ID: newID(workload.Path, inputs.Digest), Kind: Workload, Workload: &workload, Files: inputs.Files})
	}
	return points
}

func (p Plan) point(kind Kind, source matrix.Point, options Options) Point {
	inputs := p.report.InputsOf(source)
	slot := fmt.Sprintf("%s %q %s %s %d", kind, source.Row.Config, source.Row.Label(), source.Row.Layout(), source.Conc)
	isShortened := options.FastAgentic && source.Row.Scenario == matrix.AgenticCoding
	return Point{ID: newID(slot, fmt.Sprintf("%s %s %t", source.ID(), inputs.Digest, isShortened)), Kind: kind, Point: source, Files: inputs.Files}
}

func newID(slot, content string) ID {
	return ID(fmt.Sprintf("%.6x-%.12x", sha256.Sum256([]byte(slot)), sha256.Sum256([]byte(content))))
}

// IDs returns the points' ids, in order.
func IDs(points []Point) []ID {
	ids := make([]ID, len(points))
	for i, point := range points {
		ids[i] = point.ID
	}
	return ids
}
