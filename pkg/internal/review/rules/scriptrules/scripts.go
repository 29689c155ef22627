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
	// libraries holds, by script, the text of the files that it sources.
	libraries map[string]string
}

func newScripts(s *change.Side) *scripts {
	return &scripts{Side: s, libraries: map[string]string{}}
}

// run follows a script, unless it does not parse: that has a finding of its own.
func (s *scripts) run(script *shell.Script, library string, variables map[string]shell.Word) shell.Run {
	if script.Unparsed != nil {
		return shell.Run{}
	}
	return s.evaluator.Evaluate(script, library, variables)
}

// evaluate returns the launches of all of a point's scripts, and where its own script refuses it.
func (s *scripts) evaluate(point matrix.Point) (all shell.Run) {
	files := s.Scripts(point.Row)
	for i, file := range files {
		variables := s.VariablesFor(point, file, files)
		run := s.run(s.Script(file), s.library(file), variables)
		all.Launches = append(all.Launches, run.Launches...)
		if i > 0 || run.FailsAt == 0 {
			continue
		}
		// A script that fails whatever the point is was probably misread.
		for name := range variables {
			variables[name] = shell.Literal("$" + name)
		}
		if s.run(s.Script(file), s.library(file), variables).FailsAt == 0 {
			return run
		}
	}
	return all
}

func (s *scripts) library(file string) string {
	if _, known := s.libraries[file]; !known {
		includes, text := s.Script(file).Includes(), ""
		for _, include := range includes[:min(len(includes), maxIncludes)] {
			text += string(s.Text(includedFile(s.Side, file, include)))
		}
		s.libraries[file] = text
	}
	return s.libraries[file]
}
