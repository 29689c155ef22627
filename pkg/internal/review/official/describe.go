package official

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote = yamlx.Quote

// Describe returns the alignment as a finding's message.
func (a Alignment) Describe() string {
	switch {
	case a.Recipe == "":
		return fmt.Sprintf("There is no official recipe for %s.", quote(a.Model))
	case a.Kind == Code && len(a.Notes) > 0:
		return fmt.Sprintf("The cookbook's page for %s is not compared.%s Compare by hand with %s", quote(a.Model), a.notes(), a.URL)
	case a.Kind == Code:
		return fmt.Sprintf("The cookbook's page for %s is code, so it cannot be compared. Compare by hand with %s", quote(a.Model), a.URL)
	case a.Kind == NoCell:
		return fmt.Sprintf("The cookbook's %s has no single-node command for %s on %s.", quote(path.Base(a.Recipe)), quote(a.Model), quote(a.GPU)) +
			listed("It is verified on", yamlx.QuoteEach(a.VerifiedGPUs))
	}
	return a.heading() + a.lists() + a.verification() + a.notes()
}

func (a Alignment) lists() string {
	different := group.Map(a.Different, func(d Difference) string {
		return quote(d.Name) + " is " + quote(d.Launch) + ", not " + quote(d.Recipe)
	})
	return listed("Missing:", yamlx.QuoteEach(a.Missing)) + listed("Different:", different) +
		listed("Depends on a shell variable, so not known:", yamlx.QuoteEach(a.NotKnown)) +
		listed("Matching:", yamlx.QuoteEach(a.Matching)) + listed("Only in the launch:", yamlx.QuoteEach(a.Extra))
}

func (a Alignment) notes() string { return strings.Join(append([]string{""}, a.Notes...), " ") }

// DescribeLaunch describes several alignments of one launch: first what they share, and then what is special to each.
// ofSomePoints says that the launch has other points too.
func DescribeLaunch(outcomes []Alignment, ofSomePoints bool) string {
	const most = 4
	if len(outcomes) == 1 {
		return outcomes[0].Describe()
	}
	var texts []string
	byCommand := group.By(outcomes[:min(len(outcomes), most)], func(a Alignment) [2]string { return [2]string{a.Variant, a.Strategy} })
	for _, same := range byCommand {
		shared := same[0]
		shared.Points, shared.Matching = pointsOf(same), nil
		shared.ofSomePoints = ofSomePoints || len(byCommand) > 1 || len(outcomes) > most
		for _, a := range same {
			shared = shared.keep(a, true)
		}
		texts = append(texts, shared.Describe())
		for _, a := range same {
			own := a.keep(shared, false)
			own.Matching = nil
			if more := own.lists() + own.notes(); more != "" {
				texts = append(texts, "For "+describePoints(a.Points)+" alone:"+more)
			}
		}
	}
	if rest := len(outcomes) - most; rest > 0 {
		texts = append(texts, fmt.Sprintf("`check --format json` has %s.", wording.Plural(rest, "more outcome")))
	}
	return strings.Join(texts, " ")
}

// keep filters the lists of a. If shared is true it keeps the items that other has too, and otherwise the rest.
func (a Alignment) keep(other Alignment, shared bool) Alignment {
	a.Missing, a.Different = keepItems(a.Missing, other.Missing, shared), keepItems(a.Different, other.Different, shared)
	a.NotKnown, a.Extra = keepItems(a.NotKnown, other.NotKnown, shared), keepItems(a.Extra, other.Extra, shared)
	a.Notes = keepItems(a.Notes, other.Notes, shared)
	return a
}

func keepItems[T comparable](items, others []T, shared bool) []T {
	has := group.Set(others, group.Self)
	return group.Filter(items, func(item T) bool { return has[item] == shared })
}

func listed(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s %s.", title, wording.Some(items, 20))
}

func (a Alignment) heading() string {
	name := strings.TrimSuffix(strings.TrimPrefix(a.Recipe, "models/"), ".yaml")
	subject := fmt.Sprintf("the recipe %s, variant %s:", quote(name), quote(a.Variant))
	if a.Kind == Cell || a.Kind == Table {
		subject = fmt.Sprintf("the cookbook's %s, cell %s:", quote(path.Base(a.Recipe)), quote(strings.TrimSpace(a.GPU+" "+a.Variant+" "+a.Strategy)))
	}
	if a.ofSomePoints {
		return "For " + describePoints(a.Points) + ", against " + subject
	}
	return "Against " + subject
}

func (a Alignment) verification() string {
	switch {
	case a.Kind == Table, a.Verified && a.ofSomePoints:
		return ""
	case a.Verified:
		return fmt.Sprintf(" %s is verified.", quote(a.GPU))
	case a.Kind == Cell:
		return " The cell is not verified."
	}
	return cmp.Or(listed(quote(a.GPU)+" is not verified; the recipe lists", yamlx.QuoteEach(a.VerifiedGPUs)), " The recipe lists no GPU as verified.")
}

// describePoints writes "`tp4` at concurrency 4 to 16 and `tp8` at concurrency 4".
func describePoints(points []matrix.Point) string {
	const most = 3
	var parts []string
	for _, same := range group.By(points, func(point matrix.Point) string { return point.Row.Layout() }) {
		byConc := func(a, b matrix.Point) int { return cmp.Compare(a.Conc, b.Conc) }
		low, high := slices.MinFunc(same, byConc).Conc, slices.MaxFunc(same, byConc).Conc
		text := fmt.Sprintf("%s at concurrency %d", quote(same[0].Row.Layout()), low)
		if high > low {
			text += fmt.Sprintf(" to %d", high)
		}
		parts = append(parts, text)
	}
	if len(parts) > most {
		parts = append(parts[:most-1], wording.Plural(len(parts)-most+1, "more layout"))
	}
	return strings.Join(parts, " and ")
}
