package web

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Each group of the overview shows this many rows, and the rest on demand.
const openRows = 8

type overviewPage struct {
	frame
	ledger.Report
	Links  Links
	Groups []pullGroup
	// Ordered have an order to merge. Stuck are those that sweepgate keeps failing to update.
	Ordered, Stuck []store.Pull
}

// pullGroup is the open pull requests that wait for one role, those that have waited longest first.
type pullGroup struct {
	Who   state.Role
	Title string
	Count int
	folded[pullRow]
}

type pullRow struct {
	pull.Ref
	state.Status
	Path, Age, Stale string
}

func (s Site) readOverview(w http.ResponseWriter, r *http.Request) (framed, error) {
	if s.Token == "" {
		return nil, refusal{http.StatusNotFound, "sweepgate is running, and its overview is off. To turn it on, start the server with SWEEPGATE_API_TOKEN set."}
	}
	// A browser cannot send a bearer token, but asks for a password.
	if _, password, _ := r.BasicAuth(); !s.hasBearer(r) && !sameSecret(password, s.Token) {
		w.Header().Set("WWW-Authenticate", `Basic realm="sweepgate", charset="UTF-8"`)
		return nil, refusal{http.StatusUnauthorized, "Give the server's API token as the password, with any user name."}
	}
	pulls, listErr := s.Store.List(r.Context())
	gpus, gpusErr := s.Store.Ledger(r.Context(), s.Now(), ledger.DefaultDays, s.Allowed.Has)
	pulls = group.Filter(pulls, func(one store.Pull) bool { return s.Allowed.Has(one.Repo) })
	return overviewPage{
		frame: s.live(newFrame("Overview")), Links: s.Links, Groups: s.groupByRole(pulls), Ordered: inMergeOrder(pulls), Report: gpus,
		Stuck: group.Filter(pulls, func(one store.Pull) bool { return one.Failures >= store.FailuresThatCount }),
	}, errors.Join(listErr, gpusErr)
}

// TallestBar is the top of the scale in the chart of GPU-hours.
func (p overviewPage) TallestBar() (most ledger.Amount) {
	for _, day := range p.Usage.ByDay {
		most = max(most, day.Spent, day.Saved)
	}
	return most
}

func (s Site) groupByRole(pulls []store.Pull) []pullGroup {
	rows := map[state.Role][]pullRow{}
	slices.SortStableFunc(pulls, func(a, b store.Pull) int { return a.State.Status.Since.Compare(b.State.Status.Since) })
	for _, one := range group.Filter(pulls, isTracked) {
		row := pullRow{Ref: one.Ref, Status: one.State.Status, Path: s.Links.Path(one.Ref), Stale: whyStale(one)}
		if !row.Since.IsZero() {
			row.Age = phrase.Duration(s.Now().Sub(row.Since))
		}
		who := cmp.Or(row.Who, state.Sweepgate)
		rows[who] = append(rows[who], row)
	}
	groups := []pullGroup{
		{Who: state.Maintainer, Title: "Waiting for a maintainer"}, {Who: state.CodeOwner, Title: "Waiting for a code owner"},
		{Who: state.Author, Title: "Waiting for the author"}, {Who: state.Sweepgate, Title: "In progress"}, {Who: state.Nobody, Title: "Nothing to do"},
	}
	for i, one := range groups {
		groups[i].Count, groups[i].folded = len(rows[one.Who]), fold(rows[one.Who], openRows)
	}
	return groups
}

func isTracked(one store.Pull) bool { return one.Open && len(one.State.Status.Checks) > 0 }

// inMergeOrder returns the pull requests with an order to merge, by branch. Those that are not in line come last.
func inMergeOrder(pulls []store.Pull) []store.Pull {
	pulls = group.Filter(pulls, func(one store.Pull) bool { return one.Open && one.State.Status.Merge.Branch != "" })
	slices.SortFunc(pulls, func(a, b store.Pull) int {
		first, second := a.State.Status.Merge, b.State.Status.Merge
		return cmp.Or(cmp.Compare(a.Repo.String(), b.Repo.String()), cmp.Compare(first.Branch, second.Branch),
			cmp.Compare(cmp.Or(first.Place, math.MaxInt), cmp.Or(second.Place, math.MaxInt)), first.OrderedAt.Compare(second.OrderedAt), a.Number-b.Number)
	})
	return pulls
}

// whyStale says why a stored status may not be that of the pull request as it is now, or is "".
func whyStale(one store.Pull) string {
	const longWait = 2 * time.Minute
	switch waited := time.Since(one.WaitingSince); {
	case one.Failures >= store.FailuresThatCount:
		return "This may be out of date, as the last try to update it ended in " + yamlx.Quote(one.LastError) + "."
	case !one.WaitingSince.IsZero() && waited > longWait:
		return "This may be out of date, as an update has been waiting for " + phrase.Duration(waited) + "."
	case one.Open && one.Head != one.State.Status.Head:
		return "The head, " + phrase.Short(one.Head) + ", is not reviewed yet."
	}
	return ""
}
