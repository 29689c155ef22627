package scriptrules

import (
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ScriptMissing reports the single-node rows that newly have neither a recipe nor a launch script.
func ScriptMissing(p *rules.Pass) {
	if !p.Head.Files.HasScripts() && !p.Base.Files.HasScripts() {
		return
	}
	touched := matrix.RowsOf(p.Diff.Touched)
	rows := group.Filter(slices.Concat(p.NewRows, touched), func(row *matrix.Row) bool { return !row.MultiNode() && len(p.Head.Files.Of(row)) == 0 })
	for _, row := range group.Unique(rows, func(row *matrix.Row) string { return row.Config + wantedScript(row) }) {
		lackedIt := func(was *matrix.Row) bool {
			return wantedScript(was) == wantedScript(row) && len(p.Base.Files.Of(was)) == 0
		}
		if !slices.ContainsFunc(p.Base.Matrix.Rows(row.Config), lackedIt) {
			p.Report(row.Path, p.Head.Matrix.Config(row.Config).Line, row.Config+wantedScript(row),
				"%s has no recipe, and there is no script %s under `benchmarks/`. Add one, or correct `model-prefix`, `precision` or `runner`.",
				quote(row.Config), quote(wantedScript(row)+"[_*].sh"))
		}
	}
	rows = group.Filter(touched, func(row *matrix.Row) bool {
		left, isPlain := p.Head.Files.Of(row), func(script string) bool { return !strings.HasSuffix(script, "_mtp.sh") }
		lostOwn := len(row.Recipes()) == 0 && p.Base.Files.OwnScript(row) != "" && p.Head.Files.OwnScript(row) == ""
		return lostOwn && len(left) > 0 && !slices.ContainsFunc(left, isPlain)
	})
	for _, row := range group.Unique(rows, (*matrix.Row).ConfigKey) {
		script := path.Base(p.Base.Files.OwnScript(row))
		p.Report(row.Path, p.Head.Matrix.Config(row.Config).Line, row.Config+script,
			"%s ran %s, which is gone, and only a script for speculative decoding is left. Put it back, or remove the config.", quote(row.Config), quote(script))
	}
}

func wantedScript(row *matrix.Row) string {
	if row.Agentic() {
		return "agentic/" + row.ScriptStem()
	}
	return row.ScriptStem()
}
