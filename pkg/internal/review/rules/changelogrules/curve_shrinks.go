package changelogrules

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// CurveShrinks reports the published points that share a curve with the plan, and that the plan leaves out.
func CurveShrinks(p *rules.Pass) {
	if !p.ReplacesCurves() {
		return
	}
	lost, published := matrix.LostByPublishing(p.Base.Matrix, p.Head.Matrix, p.Plan.Points)
	if len(lost) == 0 {
		return
	}
	keys := group.Unique(group.Map(lost, matrix.Point.ConfigKey), group.Self)
	entry := p.Log.New[slices.IndexFunc(p.Log.New, changelog.Entry.RunsThroughput)]
	p.Report(p.FileOf(entry), entry.Line, "", "A run replaces every published curve that it has a point on, and other configs share those curves. "+
		"Publishing this sweep would remove %s of their %s. Add %s to `config-keys`. If the change only adds points, set `append-only: true` instead.",
		wording.Number(len(lost)), wording.Plural(published, "point"), wording.Some(yamlx.QuoteEach(keys), 12)).About = keys
}
