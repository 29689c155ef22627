package filerules

import (
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// SettingsInvalid reports the mistakes in an edited settings file.
func SettingsInvalid(p *rules.Pass) {
	if !p.EditsSettings() || reportsMarker(p, config.Path) {
		return
	}
	for _, mistake := range p.SettingsMistakes(p.RuleIDs) {
		p.Report(config.Path, mistake.Line, mistake.Message, "%s", mistake.Message).IsAbout(finding.Quotes(mistake.Message))
	}
}
