package scriptrules

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
)

// scripts follows the launch scripts of one side.
type scripts struct {
	*change.Side
	evaluator shell.Evaluator
	// These hold, by script, the fields that it ignores and the text of the files that it sources.
	ignored   map[string][]string
	libraries map[string]string
}

func newScripts(s *change.Side) *scripts {
	return &scripts{Side: s, ignored: map[string][]string{}, libraries: map[string]string{}}
}

// evaluate returns the launches of all of a point's scripts, and where its own script refuses it.
func (s *scripts) evaluate(point matrix.Point) (all shell.Run) {
	files, engine := s.Scripts(point.Row), shell.EngineOf(point.Row.Setting("framework"))
	for i, file := range files {
		script, variables := s.Script(file).Script, s.VariablesFor(point, file, files)
		run := s.evaluator.Evaluate(script, s.library(file), engine, variables)
		all.Launches = append(all.Launches, run.Launches...)
		if i > 0 || run.FailsAt == 0 {
			continue
		}
		// A script that fails whatever the point is was probably misread.
		for name := range variables {
			variables[name] = shell.Word{Text: "$" + name, Variable: true}
		}
		if s.evaluator.Evaluate(script, s.library(file), engine, variables).FailsAt == 0 {
			return run
		}
	}
	return all
}

func (s *scripts) library(file string) string {
	if _, known := s.libraries[file]; !known {
		includes, text := s.Script(file).Includes(), ""
		for _, include := range includes[:min(len(includes), maxIncludes)] {
			if include.Sourced {
				text += string(s.Text(includedFile(s.Side, file, include)))
			}
		}
		s.libraries[file] = text
	}
	return s.libraries[file]
}
