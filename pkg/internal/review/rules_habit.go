package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// lapse is a habit that a row breaks.
type lapse struct {
	row *matrix.Row
	// about is the trait that the row lacks, or its new value.
	about   trait
	line    int
	message string
}

func (l lapse) subject() string { return l.row.Config + " " + l.about.name() + " " + l.about.value }

var configHabit = Rule{
	ID: "config-habit", Level: config.Warning,
	Doc: "A new row breaks a habit of the base. Ten or more configs have some scenario, field or value, all of them also have another field or a runner prefix such as `cluster:`, and this row lacks it. " +
		"Or a text field with at most four values over ten or more configs gets a new one. The image, model, prefix, runner, precision, framework and lengths are neither conditions nor values.",
	run: func(p *ruleRun) {
		rows := slices.DeleteFunc(slices.Clone(p.newRows), p.isLikeAnOldRow)
		if len(rows) == 0 {
			return
		}
		learnt := learnHabits(p.base.matrix)
		var found []lapse
		for _, row := range rows {
			if traits := appendTraits(nil, row); len(traits) <= maxTraits {
				found = append(append(found, learnt.lacking(row, traits)...), learnt.newChoices(row, traits)...)
			}
		}
		if len(found) == 0 {
			return
		}
		// A change that drops a field everywhere ends the habit.
		inUse := traitsInUse(p.head.matrix)
		found = slices.DeleteFunc(found, func(l lapse) bool { return !inUse[l.about] })
		for _, same := range group.By(found, lapse.subject) {
			l := same[0]
			p.report(l.row.Path, l.line, l.subject(), "%s %s", quote(l.row.Config), l.message)
		}
	},
}

// excusedFromHabit reports whether a row has good reason to lack a field.
func excusedFromHabit(row *matrix.Row, wanted trait) bool {
	has := func(keys ...string) bool { return row.Settings.Get(keys...) != nil }
	switch {
	case wanted.parent != "":
		return !has(wanted.parent) // that is the finding, if anything is
	case wanted.field == "prefill" || wanted.field == "decode":
		return has("worker")
	}
	// A multi-node row has in its workers what a single-node row has itself.
	return has("prefill", wanted.field) || has("worker", wanted.field)
}

// lacking returns each trait that the row should have by some habit, with the habit that most configs share.
func (h habits) lacking(row *matrix.Row, traits []trait) []lapse {
	settled := map[trait]bool{}
	var conditions []trait
	for _, t := range traits {
		settled[t] = true
		if known := h.of[t]; known != nil && known.configs >= habitConfigs && t.isCondition() {
			conditions = append(conditions, t)
		}
	}
	slices.SortStableFunc(conditions, func(a, b trait) int {
		return cmp.Or(cmp.Compare(h.of[b].configs, h.of[a].configs), cmp.Compare(a.kind, b.kind))
	})
	var found []lapse
	for _, condition := range conditions {
		for _, wanted := range h.of[condition].always {
			if settled[wanted] || excusedFromHabit(row, wanted) {
				continue
			}
			settled[wanted] = true
			line, verb := row.Settings.Line, "set"
			if runner := row.Settings.Get("runner"); wanted.kind == runnerPrefixTrait && runner != nil {
				line, verb = runner.Line, "have"
			}
			found = append(found, lapse{row, wanted, line, fmt.Sprintf("breaks a habit: all %d configs with %s %s %s, and this row does not. Do the same, unless it is meant to differ.",
				h.of[condition].configs, condition, verb, wanted)})
		}
	}
	return found
}

// newChoices returns the row's values that are new to a field with few of them.
func (h habits) newChoices(row *matrix.Row, traits []trait) []lapse {
	var found []lapse
	for _, t := range traits {
		field := trait{fieldTrait, t.parent, t.field, ""}
		values := h.values[field]
		isNewValue := t.kind == valueTrait && t.parent == "" && h.of[t] == nil
		isChoice := len(values) > 0 && len(values) <= habitValues && h.of[field].configs >= habitConfigs
		if !isNewValue || !isChoice {
			continue
		}
		found = append(found, lapse{row, t, row.Settings.Get(t.field).Line, fmt.Sprintf("has %s, but all %d configs with that field use %s. Check the spelling, and that the launcher knows the new value.",
			t, h.of[field].configs, strings.Join(yamlx.QuoteEach(slices.Sorted(slices.Values(values))), " or "))})
	}
	return found
}

// isLikeAnOldRow reports whether a row has the traits of one that its config had, as after
// a new image. The habits are learnt from that one too, so it breaks none.
func (c *change) isLikeAnOldRow(row *matrix.Row) bool {
	const mostCompared = 100 // past that, learning the habits is the cheaper way
	old := c.base.matrix.Config(row.Config)
	if old == nil || len(old.Rows) > mostCompared {
		return false
	}
	traits := appendTraits(nil, row)
	return slices.ContainsFunc(old.Rows, func(was *matrix.Row) bool { return slices.Equal(traits, appendTraits(nil, was)) })
}
