package review

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

type nameKind string

const (
	configField  nameKind = "field"
	scenarioName nameKind = "scenario"
	entryField   nameKind = "entry field"
)

var knownNames = map[nameKind]string{
	configField: "image model model-prefix runner precision framework multinode disagg scenarios seq-len-configs isl osl search-space conc-list conc-start conc-end " +
		"tp ep pp dcp-size pcp-size dwdp-size dp-attn num-worker gpus gpus-per-worker prefill decode worker spec-decoding kv-offloading dram-utilization " +
		"additional-settings srt-recipe srt-recipe-dir",
	scenarioName: matrix.FixedSeqLen + " " + matrix.AgenticCoding + " " + matrix.VideoGeneration,
	entryField:   "config-keys description pr-link scenario-type evals-only all-evals no-evals eval-min-prefill-ep append-only retired retired-keys",
}

// nameUse is a name where it is written.
type nameUse struct {
	kind nameKind
	name string
	line int
	in   *yamlx.Node // the mapping that has it as a key, or nil
}

var unknownField = Rule{
	ID: "unknown-field", Level: config.Warning,
	Doc: "A field or scenario name that sweepgate does not know, and that no base config or entry uses, is within two edits of one that is known. Any other new name is a notice.",
	run: func(p *ruleRun) {
		known := map[nameKind]map[string]bool{}
		for kind, names := range knownNames {
			known[kind] = map[string]bool{}
			for name := range strings.FieldsSeq(names) {
				known[kind][name] = true
			}
		}
		learn := func(use nameUse) { known[use.kind][use.name] = true }
		// The base and the history are searched only if they may know a name.
		learnBase := sync.OnceFunc(func() {
			for _, cfg := range p.base.matrix.Configs {
				walkConfig(cfg.Source, learn)
			}
		})
		learnHistory := sync.OnceFunc(func() {
			if history, err := changelog.Parse(p.reader.text(p.Base, p.base.layout.Changelog)); err == nil {
				for _, entry := range history.Entries {
					walkEntry(entry, learn)
				}
			}
		})
		reported := map[string]bool{}
		judge := func(file string) func(nameUse) {
			return func(use nameUse) {
				if !known[use.kind][use.name] {
					learnBase()
				}
				if !known[use.kind][use.name] && use.kind != configField {
					learnHistory()
				}
				if subject := string(use.kind) + use.name; !known[use.kind][use.name] && !reported[subject] {
					reported[subject] = true
					p.reportName(file, use, slices.Sorted(maps.Keys(known[use.kind])))
				}
			}
		}
		for _, cfg := range p.editedConfigs() {
			walkConfig(cfg.Source, judge(cfg.Path))
		}
		for _, entry := range p.log.New {
			walkEntry(entry, judge(p.fileOf(entry)))
		}
	},
}

func (p *ruleRun) reportName(file string, use nameUse, known []string) {
	subject := string(use.kind) + use.name
	nearest, edits := spell.Nearest(use.name, known, 2)
	if nearest == "" {
		p.report(file, use.line, subject, "The %s %s is new to this repository. Make sure that the workflow reads it.", use.kind, quote(use.name)).Severity = config.Notice
		return
	}
	finding := p.report(file, use.line, subject, "The %s %s is used nowhere else. Did you mean %s?", use.kind, quote(use.name), quote(nearest))
	// Short names are near each other by chance.
	if _, taken := use.in.Field(nearest); !taken && len(use.name) > 2*edits+1 && spell.IsOnly(use.name, nearest, known) {
		finding.fix = replacing(use.name, nearest)
	}
}

// walkConfig visits the names at a config's own levels, not those inside values such as router.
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
