package setup

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
)

var artifactInput = lazy.Regexp(`\binputs\.([\w-]+)`)

// spellings returns the names that an artifact may get. In place of the name's first expression, it tries
// each quoted text of that expression, and each value that a workflow passes for an input of that expression.
func (all workflows) spellings(name string) []string {
	expression := workflowExpression().FindString(name)
	var values []string
	for _, text := range quotedText().FindAllStringSubmatch(expression, -1) {
		values = append(values, text[1])
	}
	for _, input := range artifactInput().FindAllStringSubmatch(expression, -1) {
		for _, job := range all.jobs() {
			if argument := job.Value.Get("with", input[1]); argument != nil {
				values = append(values, argument.Str())
			}
		}
	}
	names := []string{name}
	for _, value := range values {
		names = append(names, strings.Replace(name, expression, value, 1))
	}
	return names
}

// upload reports whether some workflow uploads an artifact with one of the names, in which * stands for any text.
func (all workflows) upload(patterns []string) bool {
	var names []string
	for _, job := range all.jobs() {
		for _, step := range job.Value.Get("steps").Elements() {
			if strings.Contains(step.Get("uses").Str(), "/upload-artifact") {
				names = append(names, all.spellings(step.Get("with", "name").Str())...)
			}
		}
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matrix.Fits(pattern, name) })
	})
}
