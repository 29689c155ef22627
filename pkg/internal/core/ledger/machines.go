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
	Name     string          `json:"name"`
	Failures int             `json:"failures"`
	Latest   evidence.Blamed `json:"latest"`
	Refs     []pull.Ref      `json:"-"`
	Numbers  []int           `json:"pulls"`
}

type pullFailure struct {
	evidence.Blamed
	ref pull.Ref
}

// blameAll judges each attempt's failures as the summary does: against the other tries of the same change.
func blameAll(runs []Run) (all []pullFailure) {
	for _, tries := range group.By(runs, func(run Run) string { return run.String() + " " + run.Sweep.Key }) {
		attempts := group.FlatMap(tries, func(run Run) []evidence.Attempt { return run.Sweep.Attempts })
		failures := group.FlatMap(attempts, func(attempt evidence.Attempt) []evidence.Failure { return attempt.Failures })
		for _, run := range tries {
			for _, attempt := range run.Sweep.Attempts {
				own := group.Set(attempt.Failures, func(failure evidence.Failure) string { return failure.URL })
				for _, blamed := range attempt.Failures.Blame(group.Filter(failures, func(failure evidence.Failure) bool { return !own[failure.URL] })) {
					blamed.EndedAt = cmp.Or(blamed.EndedAt, run.Sweep.CreatedAt) // an earlier release stored no time
					all = append(all, pullFailure{blamed, run.Ref})
				}
			}
		}
	}
	return all
}

// failingMachines goes by the jobs that failed since a time, unless they point at the change. The machine that failed last comes first.
func failingMachines(runs []Run, since time.Time) []FailingMachine {
	all := group.Filter(blameAll(runs), func(failure pullFailure) bool {
		return failure.Runner != "" && failure.Fault != evidence.ChangeFault && !failure.EndedAt.Before(since)
	})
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
			machines = append(machines, FailingMachine{failures[0].Runner, len(failures), failures[0].Blamed, refs, numbers})
		}
	}
	return machines
}
