package matrixrules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ConfigHabit reports the new rows that break a convention of the base.
func ConfigHabit(p *rules.Pass) {
	rows := group.Filter(p.NewRows, func(row *matrix.Row) bool { return !hasTraitsOfAny(row, p.Base.Matrix.Rows(row.Config)) })
	if len(rows) == 0 {
		return
	}
	known := learnConventions(p.Base.Matrix)
	var found []violation
	for _, row := range rows {
		if traits := appendTraits(nil, row); len(traits) <= maxTraits {
			found = append(append(found, known.missingTraits(row, traits)...), known.newValues(row, traits)...)
		}
	}
	if len(found) == 0 {
		return
	}
	// If the change drops a field from every row, the convention has ended.
	inUse := map[trait]bool{}
	for _, row := range p.Head.Matrix.AllRows() {
		maps.Copy(inUse, group.Set(appendTraits(nil, row), group.Self))
	}
	for _, v := range group.Unique(group.Filter(found, func(v violation) bool { return inUse[v.trait] }), violation.subject) {
		if v.trait.kind != valueTrait || !p.AddsToCode(v.trait.value) {
			p.Report(v.row.Path, v.line, v.subject(), "%s %s", quote(v.row.Config), v.message)
		}
	}
}

// hasTraitsOfAny is a shortcut for a row that only has, say, a new image. A row with the traits of a base row breaks no convention.
func hasTraitsOfAny(row *matrix.Row, old []*matrix.Row) bool {
	const maxCompared = 100 // with more rows, learning the conventions is faster
	traits := appendTraits(nil, row)
	return len(old) <= maxCompared && slices.ContainsFunc(old, func(was *matrix.Row) bool { return slices.Equal(traits, appendTraits(nil, was)) })
}

// violation is a convention that a row breaks.
type violation struct {
	row *matrix.Row
	// trait is what the row lacks, or its new value.
	trait   trait
	line    int
	message string
}

func (v violation) subject() string { return v.row.Config + " " + v.trait.name() + " " + v.trait.value }

// mayLack reports whether a row has a good reason to lack a field.
func mayLack(row *matrix.Row, wanted trait) bool {
	has := func(keys ...string) bool { return row.Settings.Get(keys...) != nil }
	switch {
	case wanted.parent != "":
		return !has(wanted.parent) // report the missing parent, and not each of its fields
	case wanted.field == "prefill" || wanted.field == "decode":
		return has("worker")
	}
	// A multi-node row keeps in its worker blocks the fields that a single-node row has at its top.
	return has("prefill", wanted.field) || has("worker", wanted.field)
}

// missingTraits returns the traits that the row lacks. For each, the message cites the convention that most configs follow.
func (c conventions) missingTraits(row *matrix.Row, traits []trait) []violation {
	conditions := group.Filter(traits, func(t trait) bool { return c.of[t] != nil && c.of[t].configs >= minConfigs })
	slices.SortStableFunc(conditions, func(a, b trait) int { return cmp.Or(c.of[b].configs-c.of[a].configs, cmp.Compare(a.kind, b.kind)) })
	var found []violation
	handled := group.Set(traits, group.Self)
	for _, condition := range conditions {
		// What only disaggregated rows have in common says nothing of an aggregated row.
		if disagg := (trait{fieldTrait, "", "disagg", ""}); !handled[disagg] && slices.Contains(c.of[condition].always, disagg) {
			continue
		}
		for _, wanted := range c.of[condition].always {
			if handled[wanted] || mayLack(row, wanted) {
				continue
			}
			handled[wanted] = true
			line, verb := row.Settings.Line, "set"
			if runner := row.Settings.Get("runner"); wanted.kind == runnerPrefixTrait && runner != nil {
				line, verb = runner.Line, "have"
			}
			const format = "breaks a habit: all %d configs with %s %s %s, and this row does not. Do the same, unless it is meant to differ."
			found = append(found, violation{row, wanted, line, fmt.Sprintf(format, c.of[condition].configs, condition, verb, wanted)})
		}
	}
	return found
}

// newValues returns the row's values that are new to a field which has only a few values at base.
func (c conventions) newValues(row *matrix.Row, traits []trait) []violation {
	var found []violation
	for _, t := range traits {
		field := trait{fieldTrait, t.parent, t.field, ""}
		values := c.values[field]
		if t.kind == valueTrait && c.of[t] == nil && len(values) > 0 && len(values) <= maxValues && c.of[field].configs >= minConfigs {
			const format = "has %s, but all %d configs with that field use %s. Check the spelling, and that the launcher knows the new value."
			usual := strings.Join(yamlx.QuoteEach(slices.Sorted(slices.Values(values))), " or ")
			found = append(found, violation{row, t, row.Settings.Get(t.field).Line, fmt.Sprintf(format, t, c.of[field].configs, usual)})
		}
	}
	return found
}
