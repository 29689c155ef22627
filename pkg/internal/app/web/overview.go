package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
)

type overviewPage struct {
	frame
	Links         Links
	Open, Failing []store.Listed
	// Ordered are those with an order to merge, by branch, in the order that they land in.
	Ordered []store.Listed
	GPUs    gpuSections
}

func (s Site) serveOverview(w http.ResponseWriter, r *http.Request) {
	// A browser cannot send a bearer token, but asks for a password.
	if _, password, _ := r.BasicAuth(); !s.hasBearer(r) && !sameSecret(password, s.Token) {
		w.Header().Set("WWW-Authenticate", `Basic realm="sweepgate", charset="UTF-8"`)
		s.showNotice(w, r, http.StatusUnauthorized, "Give the server's API token as the password, with any user name.")
		return
	}
	pulls, listErr := s.Store.List(r.Context())
	gpus, gpusErr := s.readGPUs(r.Context(), s.Allowed.Has)
	if err := errors.Join(listErr, gpusErr); err != nil {
		s.showOutage(w, r, err)
		return
	}
	pulls = slices.DeleteFunc(pulls, func(one store.Listed) bool { return !s.Allowed.Has(one.Repo) })
	page := overviewPage{frame: newFrame("Overview").live(), Links: s.Links, Ordered: ordered(pulls), GPUs: gpus}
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
