package chart

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// label is what stands beside a series. Rows with the same label share one.
type label struct{ layout, details string }

// usualLabel has the layout, the recipes, and the two settings that most often make a row another.
func usualLabel(row *matrix.Row) label {
	var parts []string
	for _, name := range []string{"spec-decoding", "kv-offloading"} {
		if value := row.Settings.Get(name); value != nil {
			parts = append(parts, name+" "+value.String())
		}
	}
	for _, recipe := range row.Recipes() {
		parts = append(parts, recipe.Name())
	}
	return label{cmp.Or(row.Layout(), "default layout"), strings.Join(parts, ", ")}
}

// labelRows adds to the usual labels whatever tells the rows of one curve apart. That is only
// ever a varying setting, so a new image does not part a row from the one that it replaces.
func labelRows(points []Point, varying map[string]bool) map[*matrix.Row]label {
	rows := group.Unique(group.Map(points, func(point Point) *matrix.Row { return point.row }), group.Self)
	labels := map[*matrix.Row]label{}
	for _, alike := range group.By(rows, usualLabel) {
		for i, own := range ownSettings(alike) {
			name := usualLabel(alike[i])
			for _, one := range own {
				if varying[one.name] {
					name.details += ", " + one.name + " " + phrase.Cut(one.value, maxValueBytes)
				}
			}
			labels[alike[i]] = label{name.layout, strings.TrimPrefix(name.details, ", ")}
		}
	}
	return labels
}

// varyingSettings names, by curve, the settings in which the rows of one commit differ. A config may be nil.
func varyingSettings(configs ...*matrix.Config) map[matrix.Curve]map[string]bool {
	varying := map[matrix.Curve]map[string]bool{}
	for _, config := range configs {
		if config == nil {
			continue
		}
		for _, rows := range group.By(config.Rows, func(row *matrix.Row) matrix.Curve { return row.Curve }) {
			names := group.Set(slices.Concat(ownSettings(rows)...), func(one setting) string { return one.name })
			maps.Copy(names, varying[rows[0].Curve])
			varying[rows[0].Curve] = names
		}
	}
	return varying
}

// setting is one value, or one item of a list, under a name such as "prefill.additional-settings".
type setting struct{ name, value string }

// ownSettings returns, for each row, the settings that not all of the rows have.
func ownSettings(rows []*matrix.Row) [][]setting {
	own, rowsWith := make([][]setting, len(rows)), map[setting]int{}
	for i, row := range rows {
		own[i] = flatten("", row.Settings)
		for _, one := range own[i] {
			rowsWith[one]++
		}
	}
	for i := range own {
		own[i] = slices.DeleteFunc(own[i], func(one setting) bool { return rowsWith[one] == len(rows) })
	}
	return own
}

func flatten(name string, value *yamlx.Node) []setting {
	var all []setting
	for _, field := range value.Fields() {
		all = append(all, flatten(strings.TrimPrefix(name+"."+field.Key, "."), field.Value)...)
	}
	for _, item := range value.Elements() {
		all = append(all, setting{name, item.String()})
	}
	if value.IsScalar() {
		all = append(all, setting{name, value.String()})
	}
	return all
}
