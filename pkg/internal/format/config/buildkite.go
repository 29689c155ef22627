package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// reservedVariables says why each cannot be set.
var reservedVariables = map[string]string{
	"WORKLOADS": "sweepgate sets it to the workloads that a pull request changes",
	"NIGHTLY":   "it would publish a pull request's results as a nightly run's",
}

func (d *decoder) env(section yamlx.Pair) map[string]string {
	env := map[string]string{}
	for _, variable := range d.mapping(section) {
		why, reserved := reservedVariables[variable.Key]
		switch {
		case reserved:
			d.mistake(variable.Line, "%s cannot be set: %s. Remove it.", yamlx.Quote(variable.Key), why)
		case !variableName().MatchString(variable.Key):
			d.mistake(variable.Line, "%s is no variable's name. Use letters, digits and `_`.", yamlx.Quote(variable.Key))
		case !variable.Value.IsScalar():
			d.wrong(variable, "a piece of text")
		default:
			d.checkTyped(variable.Line, variable.Value.Text)
			env[variable.Key] = variable.Value.Text
		}
	}
	return env
}

// checkOneSystem refuses the settings of one CI system beside those of the other.
func (d *decoder) checkOneSystem(section yamlx.Pair, sweep Sweep) {
	for _, field := range section.Value.Fields() {
		if field.Value.Is(yamlx.Null) {
			continue
		}
		forActions := slices.Contains([]string{"workflow", "inputs", "follow", "reusable"}, field.Key)
		switch {
		case sweep.Buildkite != "" && forActions:
			d.mistake(field.Line, "%s is for GitHub Actions, and `buildkite` is set too. Keep one.", yamlx.Quote(field.Key))
		case sweep.Buildkite == "" && field.Key == "env":
			d.mistake(field.Line, "`env` is for the builds of Buildkite. Set `sweep.buildkite`, or remove it.")
		}
	}
}

// BenchOnly reports whether the variables keep the builds from running evals.
func (s Sweep) BenchOnly() bool {
	value := strings.ToLower(s.Env["BENCH_ONLY"])
	return value == "1" || value == "true" || value == "yes"
}

// EnvDigest hashes Env.
func (s Sweep) EnvDigest() string { return digest.Of(fmt.Sprintf("%q", s.Env)) }
