package web

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// mostDays is how long jobs are stored.
const mostDays = 365

// TallestBar is the top of the chart's scale.
func (p overviewPage) TallestBar() (most ledger.Amount) {
	for _, day := range p.Usage.ByDay {
		most = max(most, day.Spent, day.Saved)
	}
	return most
}

// amount writes a decimal only where it matters.
func amount(value ledger.Amount) string {
	if value < 100 {
		return humanize.Commaf(math.Round(float64(value)*10) / 10)
	}
	return humanize.Commaf(math.Round(float64(value)))
}

// serveLedger answers with the GPU-hours at /usage, and with the rest at /runners.
func (s Site) serveLedger(w http.ResponseWriter, r *http.Request) {
	repo, ok := s.repoOf(w, r)
	if !ok {
		return
	}
	// Any other parameter is refused, because the default period would pass for the one that was meant.
	days, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(r.URL.RawQuery, "days="), strconv.Itoa(ledger.DefaultDays)))
	if err != nil || days < 1 || days > mostDays {
		refuse(w, http.StatusBadRequest, "The only parameter is `days`, from 1 to 365, as in `?days=30`.")
		return
	}
	switch report, err := s.Store.Ledger(r.Context(), s.Now(), days, func(other pull.Repo) bool { return other.ID == repo.ID }); {
	case err != nil:
		s.refuseOutage(w, r, err)
	case strings.HasSuffix(r.URL.Path, "/usage"):
		answer(w, http.StatusOK, report.Usage)
	default:
		answer(w, http.StatusOK, report)
	}
}
