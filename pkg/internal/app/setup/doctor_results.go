package setup

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func (d *doctor) results() {
	const topic = "results"
	settings := d.settings.Results
	if settings.Floors != "" && !d.tip.Has(settings.Floors) {
		d.say(topic, config.Warning, "`results.floors` names %s, which is not %s. Correct the name.", quote(settings.Floors), d.place)
	}
	if !settings.Required() || d.settings.Sweep.Buildkite != "" {
		return
	}
	if !d.workflows.upload(settings.Benchmarks) {
		d.say(topic, config.Warning, "No workflow seems to upload an artifact named %s, and a sweep needs that artifact to pass. "+
			"Name yours under `results.artifacts.benchmarks`, or set `results.enabled: false`.",
			strings.Join(yamlx.QuoteEach(settings.Benchmarks), " or "))
	}
	d.fine(topic, "A workflow uploads the artifacts that the settings name.")
}
