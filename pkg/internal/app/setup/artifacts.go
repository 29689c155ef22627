package setup

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// uploadsIn returns the names of the artifacts that a workflow uploads, as they are written.
func uploadsIn(root *yamlx.Node) []string {
	var names []string
	for _, job := range root.Get("jobs").Fields() {
		for _, step := range job.Value.Get("steps").Elements() {
			if strings.Contains(step.Get("uses").Str(), "/upload-artifact") {
				names = append(names, step.Get("with", "name").Str())
			}
		}
	}
	return names
}

// argumentsIn returns, by input, the values that a workflow calls others with.
func argumentsIn(root *yamlx.Node) map[string][]string {
	arguments := map[string][]string{}
	for _, job := range root.Get("jobs").Fields() {
		for _, input := range job.Value.Get("with").Fields() {
			arguments[input.Key] = append(arguments[input.Key], input.Value.Str())
		}
	}
	return arguments
}

var artifactInput = lazy.Regexp(`\binputs\.([\w-]+)`)

// spellings returns what an artifact's name may come to. Its first expression is
// tried as each text in it and each argument for it. As it stands, only a * matches it.
func (all workflows) spellings(name string) []string {
	expression := workflowExpression().FindString(name)
	var values []string
	for _, text := range quotedText().FindAllStringSubmatch(expression, -1) {
		values = append(values, text[1])
	}
	for _, input := range artifactInput().FindAllStringSubmatch(expression, -1) {
		for _, w := range all {
			values = append(values, w.arguments[input[1]]...)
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
	for _, w := range all {
		for _, name := range w.uploads {
			names = append(names, all.spellings(name)...)
		}
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matrix.Fits(pattern, name) })
	})
}
