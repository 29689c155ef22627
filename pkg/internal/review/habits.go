package review

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	// habitConfigs is how many configs it takes to make a habit.
	habitConfigs = 10
	// habitValues is the most values that a field may have to count as a choice among them.
	habitValues = 4
	// maxTraits bounds the work for one row. Real rows have about 40.
	maxTraits = 100
)

// identityFields say what is measured, where anything new is to be expected.
var identityFields = []string{"image", "model", "model-prefix", "runner", "precision", "framework", "isl", "osl"}

// unhabitualFields are never asked for: config-schema requires them where they
// are due, or they are choices, in which the default is as good as any value.
var unhabitualFields = []string{"image", "model", "runner", "isl", "osl", "ep", "pp", "dcp-size", "pcp-size", "dp-attn", "spec-decoding", "disagg"}

type traitKind uint8

// In the order in which they best explain a habit.
const (
	scenarioTrait traitKind = iota
	valueTrait
	fieldTrait
	runnerPrefixTrait
)

// trait is one thing that a row has.
type trait struct {
	kind traitKind
	// parent is the mapping that holds the field, or "" for the row itself.
	parent, field, value string
}

func (t trait) name() string { return strings.TrimPrefix(t.parent+"."+t.field, ".") }

func (t trait) String() string {
	switch t.kind {
	case scenarioTrait:
		return "the scenario " + quote(t.value)
	case valueTrait:
		return quote(t.name() + ": " + t.value)
	case runnerPrefixTrait:
		return "a runner that starts with " + quote(t.value)
	default:
		return quote(t.name())
	}
}

// isCondition reports whether a habit may hang on the trait.
func (t trait) isCondition() bool {
	return t.kind != runnerPrefixTrait && t.parent == "" && !slices.Contains(identityFields, t.field)
}

// isExpectable reports whether a habit may ask for the trait.
func (t trait) isExpectable() bool {
	return t.kind == runnerPrefixTrait || t.kind == fieldTrait && !slices.Contains(unhabitualFields, t.field)
}

// appendTraits lists a row's traits, down to the fields of its mappings. Numbers are
// tuning, and give no value trait.
func appendTraits(traits []trait, row *matrix.Row) []trait {
	traits = append(traits, trait{kind: scenarioTrait, value: row.Scenario})
	if prefix, _, has := strings.Cut(row.Runner(), ":"); has {
		traits = append(traits, trait{kind: runnerPrefixTrait, value: prefix + ":"})
	}
	add := func(parent string, pair yamlx.Pair) {
		traits = append(traits, trait{fieldTrait, parent, pair.Key, ""})
		isIdentity := parent == "" && slices.Contains(identityFields, pair.Key)
		if pair.Value.Is(yamlx.String) && !isIdentity && !pair.Value.True() {
			traits = append(traits, trait{valueTrait, parent, pair.Key, pair.Value.Text})
		}
	}
	for _, pair := range row.Settings.Fields() {
		add("", pair)
		for _, inner := range pair.Value.Fields() {
			add(pair.Key, inner)
		}
	}
	return traits
}

// habit is what the base's rows with one trait have in common.
type habit struct {
	configs    int
	lastConfig string
	always     []trait
}

// habits are those of a whole matrix.
type habits struct {
	of map[trait]*habit
	// values holds each text field's values, by the field's trait. It stops at one past habitValues.
	values map[trait][]string
}

func learnHabits(base *matrix.Matrix) habits {
	learnt := habits{map[trait]*habit{}, map[trait][]string{}}
	var traits, previous []trait
	for _, cfg := range base.Configs {
		for i, row := range cfg.Rows {
			traits, previous = appendTraits(previous[:0], row), traits
			// Most rows differ from the one above only in numbers, and so teach nothing new.
			if len(traits) > maxTraits || i > 0 && slices.Equal(traits, previous) {
				continue
			}
			for _, t := range traits {
				if t.isCondition() {
					learnt.note(t, cfg.Key, traits)
				}
			}
		}
	}
	return learnt
}

// note counts one trait of a row. all are that row's traits.
func (h habits) note(t trait, configKey string, all []trait) {
	known := h.of[t]
	if known == nil {
		known = &habit{}
		h.of[t] = known
		if field := (trait{fieldTrait, t.parent, t.field, ""}); t.kind == valueTrait && len(h.values[field]) <= habitValues {
			h.values[field] = append(h.values[field], t.value)
		}
		known.always = slices.DeleteFunc(slices.Clone(all), func(other trait) bool { return !other.isExpectable() })
	}
	if known.configs == 0 || known.lastConfig != configKey {
		known.configs, known.lastConfig = known.configs+1, configKey
	}
	known.always = slices.DeleteFunc(known.always, func(other trait) bool { return !slices.Contains(all, other) })
}

func traitsInUse(m *matrix.Matrix) map[trait]bool {
	inUse := map[trait]bool{}
	for _, cfg := range m.Configs {
		for _, row := range cfg.Rows {
			for _, t := range appendTraits(nil, row) {
				inUse[t] = true
			}
		}
	}
	return inUse
}
