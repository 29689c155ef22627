package config

import (
	"time"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Retirement takes a model, or one of its scenarios, out of the benchmark.
type Retirement struct {
	ModelPrefix string
	// Scenario is "" for all.
	Scenario string
	// Since is zero for always.
	Since time.Time
}

func (d *decoder) retirement(item yamlx.Pair) Retirement {
	var r Retirement
	d.section(item, fields{
		"model-prefix": func(p yamlx.Pair) { r.ModelPrefix = d.name(p) },
		"scenario":     func(p yamlx.Pair) { r.Scenario = d.name(p) },
		"since": func(p yamlx.Pair) {
			since, err := time.Parse(time.DateOnly, p.Value.Str())
			if err != nil {
				d.wrong(p, "a date, such as `2026-03-31`")
			}
			r.Since = since
		},
	})
	d.require(item, "model-prefix")
	return r
}
