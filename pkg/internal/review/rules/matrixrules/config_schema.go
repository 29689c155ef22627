// Package matrixrules has the rules about the masters' configs and points.
package matrixrules

import (
	"cmp"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote, plural = yamlx.Quote, wording.Plural

// ConfigSchema reports the known fields that are newly missing or impossible.
func ConfigSchema(p *rules.Pass) {
	for _, cfg := range p.EditedConfigs() {
		old := cmp.Or(p.Base.Matrix.Config(cfg.Key), &matrix.Config{})
		for _, problem := range group.Introduced(old.Problems, cfg.Problems, func(problem yamlx.Error) string { return problem.Message }) {
			p.Report(cfg.Path, problem.Line, cfg.Key+problem.Message, "%s", problem.Message).IsAbout(cfg.Key, finding.Quotes(problem.Message))
		}
	}
}
