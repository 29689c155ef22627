// Package render turns results into text and Markdown.
//
// Sentences here, like findings' messages, keep all that comes from a pull
// request inside backticks (see yamlx.Quote). In Markdown that makes it code,
// which mentions nobody and holds no markup.
package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var (
	quote, quoteEach     = yamlx.Quote, yamlx.QuoteEach
	number, plural, some = wording.Number, wording.Plural, wording.Some
)

// Short returns the usual short form of a commit's SHA.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// Shortened cuts a value that is too long to be read.
func Shortened(text string) string {
	const most = 2000
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// concurrencies writes "c1, 2, 4". A value that several points have shows as "8 (×2)".
func concurrencies(points []matrix.Point) string {
	counts := map[int]int{}
	var values []int
	for _, point := range points {
		if counts[point.Conc]++; counts[point.Conc] == 1 {
			values = append(values, point.Conc)
		}
	}
	slices.Sort(values)
	texts := make([]string, len(values))
	each := ""
	if times := len(points) / len(values); times > 1 && !slices.ContainsFunc(values, func(value int) bool { return counts[value] != times }) {
		each, counts = ", each on "+plural(times, "row"), nil
	}
	for i, value := range values {
		if texts[i] = strconv.Itoa(value); counts[value] > 1 {
			texts[i] += " (×" + strconv.Itoa(counts[value]) + ")"
		}
	}
	return "c" + some(texts, 14) + each
}
