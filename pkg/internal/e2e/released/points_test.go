package released

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// A new ID has every open pull request's points measured again.
func TestPointIDs(t *testing.T) {
	sections := txtar.Parse([]byte(read(t, "testdata/points.txtar"))).Files
	base := edited(t, repository(t), sections, "base")
	report, err := review.Run(t.Context(), review.Input{
		Base: commitOf("base", base), Head: commitOf("head", edited(t, base, sections, "head")), Settings: config.Default(),
	})
	must(t, err)
	var lines []string
	for _, point := range plan.Of(report).Points(plan.Options{}) {
		lines = append(lines, fmt.Sprint(point.Kind, " ", point.Config(), " ", point.Conc, " ", point.ID))
	}
	checkPinned(t, "points.txt", lines)
}
