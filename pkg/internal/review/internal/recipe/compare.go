package recipe

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
)

func newComparison(kind Kind, file string) Comparison {
	return Comparison{
		Kind: kind, Recipe: file, VerifiedGPUs: []string{}, Notes: []string{},
		Matching: []string{}, Missing: []string{}, Different: []Difference{}, NotKnown: []string{}, Extra: []string{},
	}
}

func compareFlags(c *Comparison, engine *launch.Engine, l launch.Launch, official launch.Flags) {
	own, wanted := engine.Major(l.Flags), engine.Major(official)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		if want.Variable {
			continue // the recipe leaves it open
		}
		switch have, given := own[name]; {
		case have.Variable, !given && l.MayHide(name):
			c.NotKnown = append(c.NotKnown, want.Name)
		case !given && engine.IsDefault(name, want), maps.Equal(have.Values, want.Values):
			c.Matching = append(c.Matching, want.Name)
		case !given:
			c.Missing = append(c.Missing, want.Name)
		default:
			c.Different = append(c.Different, Difference{Name: "--" + name, Launch: have.String(), Recipe: want.String()})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if _, known := wanted[name]; !known && !engine.IsOwnChoice(name) && !engine.IsDefault(name, own[name]) {
			c.Extra = append(c.Extra, own[name].Name)
		}
	}
}

func compareEnv(c *Comparison, own, wanted map[string]launch.Word) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		if want.Variable {
			continue
		}
		switch have, given := own[name]; {
		case !given:
			c.Missing = append(c.Missing, name)
		case have.Variable:
			c.NotKnown = append(c.NotKnown, name)
		case launch.Meaning(have.Text) == launch.Meaning(want.Text):
			c.Matching = append(c.Matching, name)
		default:
			c.Different = append(c.Different, Difference{Name: name, Launch: have.Text, Recipe: want.Text})
		}
	}
}
