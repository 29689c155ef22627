package released

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// A new fingerprint has every open pull request's points measured again.
func TestPointsFingerprints(t *testing.T) {
	sections := txtar.Parse([]byte(read(t, "testdata/points.txtar"))).Files
	base := edited(t, repository(t), sections, "base")
	report, err := review.Run(t.Context(), review.Input{
		Base: commitOf("base", base), Head: commitOf("head", edited(t, base, sections, "head")), Settings: config.Default(),
	})
	must(t, err)
	var lines []string
	for _, point := range report.Plan.Points {
		inputs := report.InputsOf(point)
		lines = append(lines, fmt.Sprint(point.Row.Config, " ", point.Conc, " ", inputs.Digest, " ", inputs.Files))
	}
	for _, planned := range report.Plan.Workloads {
		inputs := report.InputsOfWorkload(planned)
		lines = append(lines, fmt.Sprint(planned.Name, " ", inputs.Digest, " ", inputs.Files))
	}
	checkPinned(t, "points.txt", lines)
}
