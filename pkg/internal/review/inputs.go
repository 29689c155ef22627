package review

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
)

// Inputs stand for the files that a point runs.
type Inputs = change.Inputs

// InputsOf returns the inputs of a point that the entries select.
func (r *Report) InputsOf(point matrix.Point) Inputs { return r.inputsAt(point.ID().String()) }

// InputsOfWorkload returns the inputs of a planned workload.
func (r *Report) InputsOfWorkload(planned matrix.Workload) Inputs { return r.inputsAt(planned.Path) }

// inputsAt makes unknown inputs depend on the whole change, so that they cause no wrong reuse.
func (r *Report) inputsAt(key string) Inputs {
	if inputs, known := r.inputs[key]; known {
		return inputs
	}
	return Inputs{Digest: r.SweepKey, Own: r.SweepKey}
}
