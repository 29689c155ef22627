package matrixrules

import (
	"cmp"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// PointsRemoved reports all removed points in one finding.
func PointsRemoved(p *rules.Pass) {
	removed := p.Diff.Removed
	if len(removed) == 0 {
		return
	}
	first, total := removed[0].Row, p.Base.Matrix.CountPoints()
	from := quote(first.Config)
	if configs := len(group.Set(removed, matrix.Point.ConfigKey)); configs > 1 {
		from = plural(configs, "config")
	}
	master, _ := p.Head.Master(first.Path)
	at := cmp.Or(p.Head.Matrix.Config(first.Config), &matrix.Config{Path: cmp.Or(master, first.Path)})
	f := p.Report(at.Path, at.Line, "", "The change removes %s of the matrix's %s, from %s. If that is not meant, put them back.",
		wording.Number(len(removed)), plural(total, "point"), from).IsAbout(finding.Positions(removed...))
	if 2*len(removed) > total {
		f.Severity = config.Warning
	}
}
