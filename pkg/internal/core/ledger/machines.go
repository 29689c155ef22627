package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// A machine is listed from this many failures that are its fault, or from failures of an unknown cause in this many pull requests.
const suspectFailures, suspectPulls = 2, 3

// FailingMachine is a machine that keeps failing jobs. docs/openapi.yaml describes its JSON.
type FailingMachine struct {
	Name     string           `json:"name"`
	Failures int              `json:"failures"`
	Latest   evidence.Failure `json:"latest"`
	Refs     []pull.Ref       `json:"-"`
	Numbers  []int            `json:"pulls"`
}

type pullFailure struct {
	evidence.Failure
	ref pull.Ref
}

// failingMachines goes by the jobs that failed since a time, and not by their workload. The machine that failed last comes first.
func failingMachines(runs []Run, since time.Time) []FailingMachine {
	var all []pullFailure
	for _, run := range runs {
		for _, failure := range group.FlatMap(run.Sweep.Attempts, func(attempt evidence.Attempt) []evidence.Failure { return attempt.Failures }) {
			failure.EndedAt = cmp.Or(failure.EndedAt, run.Sweep.CreatedAt) // an earlier release stored no time
			if failure.Runner != "" && failure.Cause != config.Workload && !failure.EndedAt.Before(since) {
				all = append(all, pullFailure{failure, run.Ref})
			}
		}
	}
	// Several attempts, or the sweeps of several pull requests, may list one job.
	all = group.Unique(all, func(failure pullFailure) string { return failure.URL })
	slices.Reverse(all) // of two with the same time, the one that was stored later comes first
	slices.SortStableFunc(all, func(a, b pullFailure) int { return b.EndedAt.Compare(a.EndedAt) })
	machines := []FailingMachine{}
	for _, failures := range group.By(all, func(failure pullFailure) string { return failure.Runner }) {
		refs := group.Unique(group.Map(failures, func(failure pullFailure) pull.Ref { return failure.ref }), group.Self)
		explained := group.Filter(failures, func(failure pullFailure) bool { return failure.Cause != config.UnknownCause })
		namedInSummary := slices.ContainsFunc(failures, func(failure pullFailure) bool { return len(failure.OtherPulls) > 0 })
		if len(explained) >= suspectFailures || len(refs) >= suspectPulls || namedInSummary {
			numbers := group.Map(refs, func(ref pull.Ref) int { return ref.Number })
			machines = append(machines, FailingMachine{failures[0].Runner, len(failures), failures[0].Failure, refs, numbers})
		}
	}
	return machines
}
