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
}

// run follows a script, unless it does not parse: that has a finding of its own.
func (s *scripts) run(script *shell.Script, library func() string, variables map[string]shell.Word) shell.Run {
	if script.Unparsed {
		return shell.Run{}
	}
	return s.evaluator.Evaluate(script, library, variables)
}

// evaluate returns the launches of all of a point's scripts, and where its own script refuses it.
func (s *scripts) evaluate(point matrix.Point) (all shell.Run) {
	files := s.Scripts(point.Row)
	for i, file := range files {
		variables, library := s.VariablesFor(point, file, files), func() string { return s.library(file) }
		run := s.run(s.Script(file), library, variables)
		all.Launches = append(all.Launches, run.Launches...)
		if i > 0 || run.FailsAt == 0 {
			continue
		}
		// A script that fails whatever the point is was probably misread.
		for name := range variables {
			variables[name] = shell.Literal("$" + name)
		}
		if s.run(s.Script(file), library, variables).FailsAt == 0 {
			return run
		}
	}
	return all
}

// library returns the text of the files that a script sources.
func (s *scripts) library(file string) (text string) {
	includes := s.Script(file).Includes()
	for _, include := range includes[:min(len(includes), maxIncludes)] {
		text += string(s.Text(includedFile(s.Side, file, include)))
	}
	return text
}
