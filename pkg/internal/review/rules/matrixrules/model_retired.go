package matrixrules

import (
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ModelRetired reports the new points of a model that the settings have retired.
func ModelRetired(p *rules.Pass) {
	for _, retired := range p.Settings.Retired {
		points := group.Filter(p.Diff.New(), func(point matrix.Point) bool {
			inScenario := retired.Scenario == "" || retired.Scenario == point.Row.Scenario
			return inScenario && strings.EqualFold(point.Row.Setting("model-prefix"), retired.ModelPrefix) && !p.Today.Before(retired.Since)
		})
		what := quote(retired.ModelPrefix)
		if retired.Scenario != "" {
			what += " in " + quote(retired.Scenario)
		}
		what += " is retired"
		if !retired.Since.IsZero() {
			what += " since " + retired.Since.Format(time.DateOnly)
		}
		for _, own := range group.By(points, matrix.Point.ConfigKey) {
			row := own[0].Row
			p.Report(row.Path, p.EditedLine(own[0]), row.Config+retired.Scenario, "%s has %s, but %s. Take them out, or give the reason in the sign-off.",
				quote(row.Config), plural(len(own), "new point"), what).IsAbout(finding.Positions(own...))
		}
	}
}
