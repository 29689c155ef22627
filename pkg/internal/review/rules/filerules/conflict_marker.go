package filerules

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ConflictMarker reports the first new conflict marker of each file.
func ConflictMarker(p *rules.Pass) {
	for _, file := range slices.Sorted(maps.Keys(p.Markers)) {
		marker, hint := p.Markers[file], "Keep the lines that you want, and remove the markers."
		if marker.Unreadable {
			p.Report(file, 1, file, "%s cannot be read, so it was not searched for conflict markers. In a partial clone, fetch it.",
				quote(file)).Severity = config.Notice
			continue
		}
		if file == p.Head.Changelog {
			hint = "Run `sweepgate fix`, which keeps both sides' entries."
		}
		p.Report(file, marker.Line, file, "%s is left over from a merge conflict. %s", quote(marker.Text), hint).IsAbout(file, marker.Text)
	}
}

// reportsMarker reports whether conflict-marker has a finding for a file. If so, a syntax error there is only a symptom.
func reportsMarker(p *rules.Pass, file string) bool {
	_, marked := p.Markers[file]
	return marked && p.Settings.Rules["conflict-marker"] != config.Off
}
