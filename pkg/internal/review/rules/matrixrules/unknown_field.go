package matrixrules

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// The kinds of name, as a message calls them.
const configField, scenarioName, entryField = "field", "scenario", "entry field"

var builtInNames = map[string]string{
	configField: "image model model-prefix runner precision framework multinode disagg scenarios seq-len-configs isl osl search-space " +
		"conc-list conc-start conc-end tp ep pp dcp-size pcp-size dwdp-size dp-attn num-worker gpus gpus-per-worker prefill decode worker " +
		"spec-decoding kv-offloading dram-utilization additional-settings srt-recipe srt-recipe-dir",
	scenarioName: matrix.FixedSeqLen + " " + matrix.AgenticCoding + " " + matrix.VideoGeneration,
	entryField:   "config-keys description pr-link scenario-type evals-only all-evals no-evals eval-min-prefill-ep append-only retired retired-keys",
}

// nameUse is one place where a name is written.
type nameUse struct {
	kind, name string
	line       int
	mapping    *yamlx.Node // nil unless the name is a key
}

// UnknownField reports the field and scenario names that neither sweepgate nor the base knows.
func UnknownField(p *rules.Pass) {
	known := map[string]map[string]bool{}
	for kind, names := range builtInNames {
		known[kind] = group.Set(strings.Fields(names), group.Self)
	}
	learn := func(use nameUse) { known[use.kind][use.name] = true }
	// Reading the base's names is slow, so it is put off until a name is not built in.
	learnConfigs := sync.OnceFunc(func() {
		for _, cfg := range p.Base.Matrix.Configs {
			walkConfig(cfg.Source, learn)
		}
	})
	learnEntries := sync.OnceFunc(func() {
		if history, err := changelog.Parse(p.Base.Text(p.Base.Changelog)); err == nil {
			for _, entry := range history.Entries {
				walkEntry(entry, learn)
			}
		}
	})
	reported := map[string]bool{}
	check := func(file string, use nameUse) {
		if !known[use.kind][use.name] {
			learnConfigs()
		}
		if !known[use.kind][use.name] && use.kind != configField {
			learnEntries()
		}
		if !known[use.kind][use.name] && !reported[use.kind+use.name] {
			reported[use.kind+use.name] = true
			if !p.AddsToCode(use.name) {
				reportName(p, file, use, slices.Sorted(maps.Keys(known[use.kind])))
			}
		}
	}
	for _, cfg := range p.EditedConfigs() {
		walkConfig(cfg.Source, func(use nameUse) { check(cfg.Path, use) })
	}
	for _, entry := range p.Log.New {
		walkEntry(entry, func(use nameUse) { check(p.FileOf(entry), use) })
	}
}

func reportName(p *rules.Pass, file string, use nameUse, known []string) {
	nearest, edits := spell.Nearest(use.name, known, 2)
	if nearest == "" {
		p.Report(file, use.line, use.kind+use.name, "The %s %s is new to this repository. Make sure that the workflow reads it.",
			use.kind, quote(use.name)).Severity = config.Notice
		return
	}
	f := p.Report(file, use.line, use.kind+use.name, "The %s %s is used nowhere else. Did you mean %s?", use.kind, quote(use.name), quote(nearest))
	// Short names are often similar by chance, so they get no suggestion.
	if _, taken := use.mapping.Field(nearest); !taken && len(use.name) > 2*edits+1 && spell.IsOnly(use.name, nearest, known) {
		f.Suggest(finding.Replace(use.name, nearest))
	}
}

// walkConfig visits the names in a config, its blocks, rows and workers. It skips the inside of other values, such as `router`.
func walkConfig(node *yamlx.Node, visit func(nameUse)) {
	for _, item := range node.Elements() {
		walkConfig(item, visit)
	}
	for _, field := range node.Fields() {
		visit(nameUse{configField, field.Key, field.Line, node})
		switch field.Key {
		case "scenarios":
			for _, scenario := range field.Value.Fields() {
				visit(nameUse{scenarioName, scenario.Key, scenario.Line, field.Value})
				walkConfig(scenario.Value, visit)
			}
		case "seq-len-configs", "search-space", "prefill", "decode", "worker":
			walkConfig(field.Value, visit)
		}
	}
}

func walkEntry(entry changelog.Entry, visit func(nameUse)) {
	for _, field := range entry.Source.Fields() {
		visit(nameUse{entryField, field.Key, field.Line, entry.Source})
	}
	for _, scenario := range entry.ScenarioTypes() {
		visit(nameUse{scenarioName, scenario.Text, scenario.Line, nil})
	}
}
