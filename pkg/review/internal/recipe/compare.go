package recipe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	released "github.com/sweepgate/sweepgate/pkg/internal/recipe"
	"github.com/sweepgate/sweepgate/pkg/review/internal/launch"
)

type (
	// Comparison is part of review.Alignment.
	Comparison = released.Comparison
	// Difference is part of a Comparison.
	Difference = released.Difference
)

// Ports, batch sizes, memory fractions and lengths are tuning, not differences.
var tuning = regexp.MustCompile(`(^|-)(port|host|len|length)$|^max-num-|memory-utilization|memory-bytes|capture-sizes?$|^served-model-name$|^model$`)

// The launch chooses its own parallel sizes, unless the recipe states one.
var parallelSize = regexp.MustCompile(`-parallel-size`)

// Compare compares a launch of model on gpu with the official recipe.
func (b Book) Compare(l launch.Launch, model, gpu string) Comparison {
	c := Comparison{VerifiedGPUs: []string{}, Matching: []string{}, Missing: []string{}, Different: []Difference{}, NotKnown: []string{}, Extra: []string{}}
	o, found := b.find(model)
	if !found {
		return c
	}
	c.Recipe, c.Variant, c.Strategy = o.file, o.variantName, strategyOf(l)
	for _, hardware := range o.root.Get("meta", "hardware").Fields() {
		if hardware.Value.Str() == "verified" {
			c.VerifiedGPUs = append(c.VerifiedGPUs, hardware.Key)
		}
	}
	c.Verified = slices.Contains(c.VerifiedGPUs, gpu)
	wanted := b.synthesize(o, gpu, c.Strategy, l.Role)
	compareFlags(&c, l, withoutTuning(l.Flags), withoutTuning(launch.ParseFlags(wanted.words)))
	compareEnv(&c, l.Env, wanted.env)
	return c
}

func withoutTuning(flags launch.Flags) launch.Flags {
	kept := launch.Flags{}
	for name, flag := range flags {
		flag.Values = maps.Clone(flag.Values)
		maps.DeleteFunc(flag.Values, func(path, _ string) bool {
			return tuning.MatchString(strings.ReplaceAll(path, "_", "-")) && path != "model"
		})
		if !tuning.MatchString(name) && len(flag.Values) > 0 {
			kept[name] = flag
		}
	}
	return kept
}

func compareFlags(c *Comparison, l launch.Launch, own, wanted launch.Flags) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		switch have, given := own[name]; {
		case want.Variable:
		case have.Variable, !given && l.MayHide(name):
			c.NotKnown = append(c.NotKnown, want.Name)
		case !given:
			c.Missing = append(c.Missing, want.Name)
		case maps.Equal(have.Values, want.Values):
			c.Matching = append(c.Matching, want.Name)
		default:
			c.Different = append(c.Different, Difference{Name: "--" + name, Launch: have.String(), Recipe: want.String()})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if _, known := wanted[name]; !known && !parallelSize.MatchString(name) {
			c.Extra = append(c.Extra, own[name].Name)
		}
	}
}

func compareEnv(c *Comparison, own, wanted map[string]launch.Word) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		want := wanted[name]
		switch have, given := own[name]; {
		case want.Variable:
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
