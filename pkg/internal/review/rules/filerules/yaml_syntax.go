// Package filerules has the rules about whole files: their syntax and size, the settings and the eval floors.
package filerules

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// YAMLSyntax reports the files that do not parse.
func YAMLSyntax(p *rules.Pass) { reportFaults(p, false) }

// reportFaults reports either the faults that are limits, or the others.
func reportFaults(p *rules.Pass, limits bool) {
	for _, file := range slices.Sorted(maps.Keys(p.Faults)) {
		if fault := p.Faults[file]; fault.Limit == limits && !reportsMarker(p, file) {
			p.Report(file, fault.Line, file+fault.Message, "%s", fault.Message).IsAbout(file, string(p.Head.Line(file, fault.Line)))
		}
	}
}

var quote = yamlx.Quote
