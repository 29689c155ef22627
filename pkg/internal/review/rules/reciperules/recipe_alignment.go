package reciperules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/official"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// RecipeAlignment reports each launch that departs from its model's official recipe.
func RecipeAlignment(p *rules.Pass) {
	for _, all := range group.By(p.Official.Alignments, official.Alignment.LaunchKey) {
		differing := group.Filter(all, official.Alignment.Differs)
		if len(differing) == 0 {
			continue
		}
		a, hint := differing[0], "Follow the recipe"
		if a.Kind == official.NoCell {
			hint = "Add one there"
		}
		departures := group.Map(differing, func(a official.Alignment) string {
			return strings.ReplaceAll(fmt.Sprint(a.Missing), "--no-", "--") + " " + fmt.Sprint(a.Different)
		})
		slices.Sort(departures)
		p.Report(a.Path, a.Line, a.Path+a.Model+a.GPU, "%s %s, or say in the pull request why not.",
			official.DescribeLaunch(differing, len(differing) < len(all)), hint).IsAbout(a.Path, a.Model, a.GPU, strings.Join(slices.Compact(departures), " "))
	}
	for _, failure := range p.Official.Failures {
		subject, message := "unread", "The official recipes could not be read, so this launch was not compared with them"
		if failure.Engine == shell.SGLang {
			subject, message = "unread cookbook", "The cookbook could not be read, so this launch was not compared with it"
		}
		p.Report(failure.Path, failure.Line, subject, "%s: %s.", message, quote(failure.Err.Error()))
	}
}
