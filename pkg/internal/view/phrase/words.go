// Package phrase holds the sentences that the comments, the terminal and the pages share.
//
// Like findings' messages, they keep all that comes from a pull request inside backticks
// (see yamlx.Quote). In Markdown that makes it code, which mentions nobody and holds no markup.
package phrase

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var (
	quote, quoteEach     = yamlx.Quote, yamlx.QuoteEach
	number, plural, some = wording.Number, wording.Plural, wording.Some
)

// Short returns the usual short form of a commit's SHA.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// Duration is like "45 min", "2 h 5 min" or "3 days".
func Duration(d time.Duration) string {
	switch minutes := max(int(d.Minutes()), 1); {
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes < 48*60:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", minutes/60, minutes%60), " 0 min")
	default:
		return plural(minutes/(24*60), "day")
	}
}

// Counted is like ", 2 failed". It is "" for none.
func Counted(count int, what string) string {
	if count == 0 {
		return ""
	}
	return ", " + number(count) + " " + what
}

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
	counts := group.Count(points, func(point matrix.Point) int { return point.Conc })
	values := slices.Sorted(maps.Keys(counts))
	if times := counts[values[0]]; times > 1 && !slices.ContainsFunc(values, func(value int) bool { return counts[value] != times }) {
		return "c" + some(group.Map(values, strconv.Itoa), 14) + ", each on " + plural(times, "row")
	}
	texts := group.Map(values, func(value int) string {
		if counts[value] == 1 {
			return strconv.Itoa(value)
		}
		return fmt.Sprintf("%d (×%d)", value, counts[value])
	})
	return "c" + some(texts, 14)
}

// Printable keeps a file's text from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
