package review

import "github.com/sweepgate/sweepgate/matrix"

// Inputs stand for the files that a point runs.
type Inputs struct {
	// Digest changes when any of them changes in a way that may reach the point.
	Digest string
	Files  []string
}

// InputsOf returns those of a point that the entries select.
func (r *Report) InputsOf(matrix.Point) Inputs { return Inputs{Digest: r.SweepKey} }

// InputsOfWorkload returns those of a planned workload.
func (r *Report) InputsOfWorkload(matrix.Workload) Inputs { return Inputs{Digest: r.SweepKey} }
