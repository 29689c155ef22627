package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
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

// runningSweep is one sweep's share of one runner label.
type runningSweep struct {
	store.PullSweep
	Runner     string
	Jobs, GPUs int
}

type troubledRunner struct {
	Name     string
	Failures []sweep.Failure // newest first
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
	page := overviewPage{frame: newFrame("Overview", ""), Links: s.Links, Ordered: ordered(pulls), Running: running(pulls, sweeps), Troubled: troubled(sweeps)}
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
	pulls = slices.DeleteFunc(slices.Clone(pulls), func(one store.Listed) bool { return !one.Open || !one.State.Merge.Order.Exists() })
	// The one whose turn it is, those in line behind it, and those that are not ready.
	group := func(order merge.Order) int {
		if !order.InLine {
			return 2
		}
		return min(len(order.Ahead), 1)
	}
	slices.SortFunc(pulls, func(a, b store.Listed) int {
		first, second := a.State.Merge.Order, b.State.Merge.Order
		return cmp.Or(cmp.Compare(a.Repo.String(), b.Repo.String()), cmp.Compare(first.Branch, second.Branch),
			cmp.Compare(group(first), group(second)), first.At.Compare(second.At), cmp.Compare(a.Number, b.Number))
	})
	return pulls
}

func running(pulls []store.Listed, sweeps []store.PullSweep) []runningSweep {
	var all []runningSweep
	for _, one := range sweeps {
		at := slices.IndexFunc(pulls, func(listed store.Listed) bool { return listed.Ref == one.Ref })
		if at < 0 || !one.Sweep.Live() {
			continue
		}
		if pulls[at].State.Status.Head != one.Sweep.Covers || len(pulls[at].State.Status.Loads) == 0 {
			all = append(all, runningSweep{PullSweep: one})
			continue
		}
		for _, load := range pulls[at].State.Status.Loads {
			all = append(all, runningSweep{one, load.Runner, load.Jobs, load.GPUs})
		}
	}
	slices.SortStableFunc(all, func(a, b runningSweep) int { return cmp.Compare(a.Runner, b.Runner) })
	return all
}

func troubled(sweeps []store.PullSweep) []troubledRunner {
	runners := map[string]troubledRunner{}
	for _, one := range sweeps {
		for _, attempt := range slices.Backward(one.Sweep.Attempts) {
			for _, failure := range attempt.Failures {
				if failure.Runner == "" || failure.Cause != config.Infrastructure && failure.Cause != config.BrokenRunner {
					continue
				}
				runner := runners[failure.Runner]
				if !slices.Contains(runner.Pulls, one.Ref) {
					runner.Pulls = append(runner.Pulls, one.Ref)
				}
				runners[failure.Runner] = troubledRunner{failure.Runner, append(runner.Failures, failure), runner.Pulls}
			}
		}
	}
	worstFirst := slices.SortedFunc(maps.Values(runners), func(a, b troubledRunner) int {
		return cmp.Or(cmp.Compare(len(b.Failures), len(a.Failures)), cmp.Compare(a.Name, b.Name))
	})
	return slices.DeleteFunc(worstFirst, func(runner troubledRunner) bool { return len(runner.Failures) < repeatedFailures })
}
