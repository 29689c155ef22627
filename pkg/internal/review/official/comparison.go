package official

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
)

// Comparison says how a launch differs from its model's official recipe. Its lists name flags and variables, and are never nil.
type Comparison struct {
	Kind Kind `json:"kind"`
	// Recipe is the recipe's path, or "" when the model has none.
	Recipe       string       `json:"recipe"`
	Variant      string       `json:"variant"`
	Strategy     string       `json:"strategy"`
	Verified     bool         `json:"verified"`
	VerifiedGPUs []string     `json:"verified_gpus"`
	Matching     []string     `json:"matching"`
	Missing      []string     `json:"missing"`
	Different    []Difference `json:"different"`
	// NotKnown is what depends on a shell variable whose value is not known.
	NotKnown []string `json:"not_known"`
	// Extra is what only the launch has.
	Extra []string `json:"extra"`
	// Notes are sentences about the limits of the comparison.
	Notes []string `json:"notes"`
}

// Kind says what a launch was compared with, or why it was not.
type Kind string

// The kinds of comparison.
const (
	// Recipe is a model's file in vLLM's recipes.
	Recipe Kind = "recipe"
	// Cell is one command of a page in SGLang's cookbook.
	Cell Kind = "cell"
	// Table is an entry of the cookbook's DeepSeek-R1 table, which does not say what is verified.
	Table Kind = "table"
	// NoCell is a page that has no command for the checkpoint on the GPU.
	NoCell Kind = "no-cell"
	// Code is a page that builds its commands with code, which sweepgate does not run.
	Code Kind = "code"
	// None is a model without a recipe.
	None Kind = "none"
)

// Difference is a flag or variable with another value than the recipe's.
type Difference struct {
	Name   string `json:"name"`
	Launch string `json:"launch"`
	Recipe string `json:"recipe"`
}

func newComparison(kind Kind, file string) Comparison {
	return Comparison{
		Kind: kind, Recipe: file, VerifiedGPUs: []string{}, Notes: []string{},
		Matching: []string{}, Missing: []string{}, Different: []Difference{}, NotKnown: []string{}, Extra: []string{},
	}
}

func compareFlags(c *Comparison, engine *shell.Engine, l shell.Launch, official shell.Flags) {
	own, wanted := engine.WithoutTuning(l.Flags), engine.WithoutTuning(official)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		if want.Variable {
			continue // the recipe gives no fixed value
		}
		switch have, given := own[name]; {
		case have.Variable, !given && l.MayHave(name):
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
		if _, known := wanted[name]; !known && !engine.IsFreeToAdd(name) && !engine.IsDefault(name, own[name]) {
			c.Extra = append(c.Extra, own[name].Name)
		}
	}
}

func compareEnv(c *Comparison, own, wanted map[string]shell.Word) {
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
		case shell.Canonical(have.Text) == shell.Canonical(want.Text):
			c.Matching = append(c.Matching, name)
		default:
			c.Different = append(c.Different, Difference{Name: name, Launch: have.Text, Recipe: want.Text})
		}
	}
}
