package review

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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

// SharedChanges returns the launchers, libraries and submodules that differ between two commits of the target branch, and that
// the plan may run. They invalidate no measurement, or most merges from that branch would, but people should know of them.
func (r *Report) SharedChanges(before, after *repo.Commit) []string {
	const submodule = "160000"
	root := r.Settings.Paths.Locate(after).Root
	rows := matrix.RowsOf(r.selected(r.HeadMatrix))
	return group.Filter(repo.Changed(before, after), func(file string) bool {
		mayRun := func(row *matrix.Row) bool { return r.mayRun == nil || r.mayRun(file, row) }
		return before.Entry(file).Mode == submodule || after.Entry(file).Mode == submodule ||
			change.IsSharedCode(root, file) && slices.ContainsFunc(rows, mayRun) || len(r.Plan.Workloads) > 0 && change.RunsWorkloads(file)
	})
}
