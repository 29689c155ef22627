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

	"github.com/dustin/go-humanize"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote, quoteEach = yamlx.Quote, yamlx.QuoteEach

func number(n int) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its noun.
func Plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return number(count) + " " + noun + "s"
}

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

// some joins at most limit items, and counts the rest.
func some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:limit], ", ") + " and " + number(len(items)-limit) + " more"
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
		each, counts = ", each on "+Plural(times, "row"), nil
	}
	for i, value := range values {
		if texts[i] = strconv.Itoa(value); counts[value] > 1 {
			texts[i] += " (×" + strconv.Itoa(counts[value]) + ")"
		}
	}
	return "c" + some(texts, 14) + each
}
