package matrixrules

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	// minConfigs is how many configs must follow a convention.
	minConfigs = 10
	// A text field with at most maxValues values is treated as an enumeration.
	maxValues = 4
	// A row with more than maxTraits is skipped, to limit the work. Real rows have about 40.
	maxTraits = 100
)

var (
	// identityFields say what is measured. New values are normal there.
	identityFields = []string{"image", "model", "model-prefix", "runner", "precision", "framework", "isl", "osl"}
	// No convention requires these fields. Either config-schema checks them, or leaving them out selects a valid default.
	neverRequired = []string{"image", "model", "runner", "isl", "osl", "ep", "pp", "dcp-size", "pcp-size", "dp-attn", "spec-decoding", "additional-settings"}
)

type traitKind uint8

// If several traits imply the same thing, a message cites the one that comes first here.
const (
	scenarioTrait traitKind = iota
	valueTrait
	fieldTrait
	runnerPrefixTrait
)

// trait is one property of a row: its scenario, a field, a field's value, or its runner's prefix.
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
	}
	return quote(t.name())
}

// canBeCondition reports whether the trait can be the X in "every row with X has Y".
func (t trait) canBeCondition() bool {
	return t.kind != runnerPrefixTrait && t.parent == "" && !slices.Contains(identityFields, t.field)
}

// canBeRequired reports whether the trait can be the Y in "every row with X has Y".
func (t trait) canBeRequired() bool {
	return t.kind == runnerPrefixTrait || t.kind == fieldTrait && !slices.Contains(neverRequired, t.field)
}

// appendTraits lists a row's traits, including the fields one level down. Only text values of the row itself are traits, as numbers are tuning.
func appendTraits(traits []trait, row *matrix.Row) []trait {
	traits = append(traits, trait{kind: scenarioTrait, value: row.Scenario})
	if prefix, _, has := strings.Cut(row.Runner(), ":"); has {
		traits = append(traits, trait{kind: runnerPrefixTrait, value: prefix + ":"})
	}
	for _, pair := range row.Settings.Fields() {
		traits = append(traits, trait{fieldTrait, "", pair.Key, ""})
		if pair.Value.Is(yamlx.String) && !pair.Value.True() && !slices.Contains(identityFields, pair.Key) {
			traits = append(traits, trait{valueTrait, "", pair.Key, pair.Value.Text})
		}
		for _, inner := range pair.Value.Fields() {
			traits = append(traits, trait{fieldTrait, pair.Key, inner.Key, ""})
		}
	}
	return traits
}

// convention is what all base rows with one trait have in common.
type convention struct {
	configs    int
	lastConfig string
	always     []trait
}

// conventions are those of a whole matrix.
type conventions struct {
	of map[trait]*convention
	// values holds each text field's values, by the field's trait. It keeps at most maxValues+1 of them.
	values map[trait][]string
}

func learnConventions(base *matrix.Matrix) conventions {
	c := conventions{map[trait]*convention{}, map[trait][]string{}}
	var traits, previous []trait
	for _, cfg := range base.Configs {
		for i, row := range cfg.Rows {
			traits, previous = appendTraits(previous[:0], row), traits
			// Most rows differ from the row above only in numbers, so they add nothing.
			if len(traits) > maxTraits || i > 0 && slices.Equal(traits, previous) {
				continue
			}
			for _, t := range traits {
				if t.canBeCondition() {
					c.learn(t, cfg.Key, traits)
				}
			}
		}
	}
	return c
}

// learn updates the convention of t with a row that has it.
func (c conventions) learn(t trait, configKey string, ofRow []trait) {
	known := c.of[t]
	if known == nil {
		known = &convention{always: group.Filter(ofRow, trait.canBeRequired)}
		c.of[t] = known
		if field := (trait{fieldTrait, "", t.field, ""}); t.kind == valueTrait && len(c.values[field]) <= maxValues {
			c.values[field] = append(c.values[field], t.value)
		}
	}
	if known.configs == 0 || known.lastConfig != configKey {
		known.configs, known.lastConfig = known.configs+1, configKey
	}
	known.always = slices.DeleteFunc(known.always, func(other trait) bool { return !slices.Contains(ofRow, other) })
}
