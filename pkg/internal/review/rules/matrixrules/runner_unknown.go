package matrixrules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// RunnerUnknown reports the runner labels that a config uses and the runners file lacks.
func RunnerUnknown(p *rules.Pass) {
	file := p.Head.Runners
	if !p.Head.YAML(file).Root.Is(yamlx.Map) {
		return
	}
	known := labelsOf(p.Head)
	if p.Differs(p.Base.Runners, file) {
		listed := labelsOf(p.Base)
		for _, row := range group.Unique(p.Head.Matrix.AllRows(), (*matrix.Row).Runner) {
			if label := row.Runner(); listed[label] && !known[label] {
				p.Report(row.Path, row.Settings.Get("runner").Line, label,
					"The runner %s is taken out of %s, but %s still uses it. Put it back, or move its configs to another.",
					quote(label), quote(file), quote(row.Config))
			}
		}
	}
	maps.Copy(known, group.Set(p.Base.Matrix.AllRows(), (*matrix.Row).Runner))
	for _, row := range group.Filter(p.RowsWithNew("runner"), func(row *matrix.Row) bool { return !known[row.Runner()] }) {
		hint := "Add it there, or use a label that it lists."
		if nearest, _ := spell.Nearest(row.Runner(), slices.Sorted(maps.Keys(known)), len(row.Runner())/2); nearest != "" {
			hint = fmt.Sprintf("Add it there, or did you mean %s?", quote(nearest))
		}
		p.Report(row.Path, row.Settings.Get("runner").Line, row.Config+row.Runner(), "The runner %s is not in %s, and no config used it before. %s",
			quote(row.Runner()), quote(file), hint)
	}
}

func labelsOf(s *change.Side) map[string]bool {
	runners := s.YAML(s.Runners).Root
	return group.Set(cmp.Or(runners.Get("labels"), runners).Fields(), func(label yamlx.Pair) string { return label.Key })
}
