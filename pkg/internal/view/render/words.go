// Package render turns results into text and Markdown.
//
// Sentences here, like findings' messages, keep all that comes from a pull
// request inside backticks (see yamlx.Quote). In Markdown that makes it code,
// which mentions nobody and holds no markup.
package render

import (
	"fmt"
	"maps"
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

// Cut ends a text after at most so many bytes.
func Cut(text string, most int) string {
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// IsWebAddress reports whether text from outside may be the target of a link.
func IsWebAddress(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// concurrencies writes "c1, 2, 4". A value that several points have shows as "8 (×2)".
func concurrencies(points []matrix.Point) string {
	counts := map[int]int{}
	for _, point := range points {
		counts[point.Conc]++
	}
	values := slices.Sorted(maps.Keys(counts))
	times := counts[values[0]]
	allAlike := !slices.ContainsFunc(values, func(value int) bool { return counts[value] != times })
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
		if counts[value] > 1 && !allAlike {
			texts[i] += " (×" + strconv.Itoa(counts[value]) + ")"
		}
	}
	text := "c" + some(texts, 14)
	if allAlike && times > 1 {
		text += ", each on " + plural(times, "row")
	}
	return text
}

// paragraphs leaves out the texts that are empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Link writes a Markdown link, or just the text when there is no address.
func Link(text, address string) string {
	if address == "" {
		return text
	}
	return fmt.Sprintf("[%s](%s)", text, strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", "\n", "").Replace(address))
}
