package recipe

import (
	"maps"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
)

// Choice says which variants could serve a point. The launcher needs exactly one, with no mismatch.
type Choice struct {
	// Nearest are the variants with the fewest mismatches.
	Nearest []*Variant
	// Mismatches are those of Nearest[0].
	Mismatches []serving.Difference
	// Unsure is set when a variant has no known engine or no flags, so that it could serve any point.
	Unsure bool
}

// ChosenBy lists the properties by which the launcher chooses the variant of a single-node point.
var ChosenBy = []serving.Property{
	serving.Engine, serving.TP, serving.EP, serving.ExpertParallel, serving.DPAttention, serving.DCP,
	serving.Speculation, serving.StatedOffloading, serving.StatedConc, serving.GPUsHeld,
}

// Choose compares variants with a single-node point. Like the launcher, it accepts only the usual way to write each value.
func Choose(variants []*Variant, row *matrix.Row, conc int) Choice {
	point := serving.OfRow(row)[0]
	point[serving.StatedConc], point[serving.GPUsHeld] = serving.Fact{Value: strconv.Itoa(conc)}, serving.Fact{Value: strconv.Itoa(row.GPUs())}
	var choice Choice
	for _, variant := range variants {
		var mismatches []serving.Difference
		server := maps.Clone(variant.Servers()[0])
		if fact := server[serving.DPAttention]; strings.HasSuffix(strings.ReplaceAll(fact.Source, "_", "-"), "attn-dp-size") {
			server[serving.DPAttention] = serving.Fact{Value: serving.Off, Source: fact.Source, Line: fact.Line} // the launcher reads only enable-dp-attention
		}
		for _, p := range ChosenBy {
			// Where expert parallelism is a switch, the launcher does not look at its size.
			isSwitch := p == serving.EP && server[serving.ExpertParallel].Value != ""
			if point[p].Value != "" && server[p].Value != "" && point[p].Value != server[p].Value && !isSwitch {
				mismatches = append(mismatches, serving.Difference{Property: p, Row: point[p], Run: server[p]})
			}
		}
		choice.Unsure = choice.Unsure || server[serving.DPAttention].Value == ""
		if choice.Nearest == nil || len(mismatches) < len(choice.Mismatches) {
			choice.Nearest, choice.Mismatches = []*Variant{variant}, mismatches
		} else if len(mismatches) == len(choice.Mismatches) {
			choice.Nearest = append(choice.Nearest, variant)
		}
	}
	return choice
}
