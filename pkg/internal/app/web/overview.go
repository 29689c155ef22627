package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const (
	troubleWindow = 7 * 24 * time.Hour
	// From this many infrastructure failures on, a runner is listed.
	repeatedFailures = 2
)

type overviewPage struct {
	frame
	Links         Links
	Open, Failing []store.Listed
	// Ordered are those with an order to merge, by branch, in the order that they land in.
	Ordered  []store.Listed
	Running  []runningSweep
	Troubled []troubledRunner
}

// runningSweep is one sweep's share of one runner label. Its Load is zero where that is not known.
type runningSweep struct {
	Ref  pull.Ref
	Card sweepCard
	Load plan.RunnerLoad
}

type troubledRunner struct {
	Name     string
	Failures int
	Latest   evidence.Failure
	Pulls    []pull.Ref
}

func (s Site) serveOverview(w http.ResponseWriter, r *http.Request) {
	// A browser cannot send a bearer token, but asks for a password.
	if _, password, _ := r.BasicAuth(); !s.hasBearer(r) && !sameSecret(password, s.Token) {
		w.Header().Set("WWW-Authenticate", `Basic realm="sweepgate", charset="UTF-8"`)
		s.showNotice(w, r, http.StatusUnauthorized, "Give the server's API token as the password, with any user name.")
		return
	}
	pulls, listErr := s.Store.List(r.Context())
	sweeps, sweepsErr := s.Store.RecentSweeps(r.Context(), time.Now().Add(-troubleWindow))
	if err := errors.Join(listErr, sweepsErr); err != nil {
		s.showOutage(w, r, err)
		return
	}
	pulls = slices.DeleteFunc(pulls, func(one store.Listed) bool { return !s.Allowed.Has(one.Repo) })
	sweeps = slices.DeleteFunc(sweeps, func(one store.PullSweep) bool { return !s.Allowed.Has(one.Repo) })
	page := overviewPage{frame: newFrame("Overview").live(), Links: s.Links, Ordered: ordered(pulls), Running: running(pulls, sweeps), Troubled: troubled(sweeps)}
	for _, one := range pulls {
		if one.Open && len(one.State.Status.Checks) > 0 {
			page.Open = append(page.Open, one)
		}
		if one.Failures >= store.FailuresThatCount {
			page.Failing = append(page.Failing, one)
		}
	}
	s.show(w, r, http.StatusOK, "overview.html", page)
}

func ordered(pulls []store.Listed) []store.Listed {
	pulls = slices.DeleteFunc(slices.Clone(pulls), func(one store.Listed) bool { return !one.Open || !one.State.Merge.Request.Exists() })
	const itsTurn, inLine, notReady = 0, 1, 2
	rank := func(order merge.Request) int {
		switch {
		case !order.Queued:
			return notReady
		case len(order.Ahead) > 0:
			return inLine
		}
		return itsTurn
	}
	slices.SortFunc(pulls, func(a, b store.Listed) int {
		first, second := a.State.Merge.Request, b.State.Merge.Request
		return cmp.Or(cmp.Compare(a.Repo.String(), b.Repo.String()), cmp.Compare(first.Branch, second.Branch),
			cmp.Compare(rank(first), rank(second)), first.At.Compare(second.At), cmp.Compare(a.Number, b.Number))
	})
	return pulls
}

// running goes by the sweeps alone, whatever has become of their pull requests' labels and heads.
func running(pulls []store.Listed, sweeps []store.PullSweep) []runningSweep {
	statuses := map[pull.Ref]state.Status{}
	for _, one := range pulls {
		statuses[one.Ref] = one.State.Status
	}
	var all []runningSweep
	for _, one := range sweeps {
		if !one.Sweep.Live() {
			continue
		}
		card, loads := newSweepCard(statuses[one.Ref], one.Sweep), one.Sweep.Loads
		if len(loads) == 0 {
			loads = []plan.RunnerLoad{{}}
		}
		for _, load := range loads {
			all = append(all, runningSweep{one.Ref, card, load})
		}
	}
	slices.SortStableFunc(all, func(a, b runningSweep) int { return cmp.Compare(a.Load.Runner, b.Load.Runner) })
	return all
}

// troubled returns the machines that keep failing, the worst first. sweeps are newest first.
func troubled(sweeps []store.PullSweep) []troubledRunner {
	var runners []troubledRunner
	for _, same := range group.By(machineFailures(sweeps), func(one machineFailure) string { return one.Runner }) {
		if len(same) < repeatedFailures {
			continue
		}
		runner := troubledRunner{Name: same[0].Runner, Failures: len(same), Latest: same[0].Failure}
		for _, one := range same {
			if !slices.Contains(runner.Pulls, one.ref) {
				runner.Pulls = append(runner.Pulls, one.ref)
			}
		}
		runners = append(runners, runner)
	}
	slices.SortFunc(runners, func(a, b troubledRunner) int {
		return cmp.Or(cmp.Compare(b.Failures, a.Failures), cmp.Compare(a.Name, b.Name))
	})
	return runners
}

type machineFailure struct {
	evidence.Failure
	ref pull.Ref
}

// machineFailures returns those that were a machine's fault, the latest first. A job counts
// once, though several attempts, or the sweeps of several pull requests, may list it.
func machineFailures(sweeps []store.PullSweep) []machineFailure {
	var all []machineFailure
	seen := map[string]bool{}
	for _, one := range sweeps {
		for _, attempt := range slices.Backward(one.Sweep.Attempts) {
			for _, failure := range slices.Backward(attempt.Failures) {
				machinesFault := failure.Cause == config.Infrastructure || failure.Cause == config.BrokenRunner
				if machinesFault && failure.Runner != "" && !seen[failure.URL] {
					seen[failure.URL] = true
					all = append(all, machineFailure{failure, one.Ref})
				}
			}
		}
	}
	// Those that an earlier release stored have no time, and keep the order of their sweeps.
	slices.SortStableFunc(all, func(a, b machineFailure) int { return b.EndedAt.Compare(a.EndedAt) })
	return all
}
