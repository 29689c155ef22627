package matrixrules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// SequenceNotRun reports the new points whose sequence lengths the workflow has no job for.
func SequenceNotRun(p *rules.Pass) {
	hasLengths := func(row *matrix.Row) bool { return row.ISL != 0 }
	lengthsOf := func(row *matrix.Row) string { return strconv.Itoa(row.ISL) + "/" + strconv.Itoa(row.OSL) }
	allowed, source := p.Settings.Sequences, "the settings list only"
	if allowed == nil {
		allowed, source = group.Unique(group.Map(group.Filter(p.Base.Matrix.AllRows(), hasLengths), lengthsOf), group.Self), "the base's configs use only"
		if len(allowed) == 0 {
			return
		}
	}
	for _, row := range group.Unique(p.NewRows, func(row *matrix.Row) matrix.Curve { return row.Curve }) {
		if hasLengths(row) && !slices.Contains(allowed, lengthsOf(row)) && (p.Settings.Sequences != nil || !hasSweepJob(p, row)) {
			p.Report(row.Path, row.Settings.Get("isl").Line, row.Config+row.Label(),
				"%s has new points at `%s`, but %s %s. Use one of those, or make sure that the workflow has a job for it.",
				quote(row.Config), lengthsOf(row), source, quote(strings.Join(allowed, ", ")))
		}
	}
}

// hasSweepJob reports whether a sweep workflow names the row's lengths outside a comment. Workflows write 8192/1024 as 8k1k.
func hasSweepJob(p *rules.Pass, row *matrix.Row) bool {
	name := regexp.MustCompile(fmt.Sprintf(`(?m)^[^#\n]*\b%dk%dk\b`, row.ISL/1024, row.OSL/1024))
	return row.ISL%1024+row.OSL%1024 == 0 && slices.ContainsFunc(group.Map(p.Head.Glob(".github/workflows/*sweep*"), p.Head.Text), name.Match)
}
