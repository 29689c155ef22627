// Package markdown writes the comments and the bodies of the checks.
package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var (
	quote, quoteEach     = yamlx.Quote, yamlx.QuoteEach
	number, plural, some = wording.Number, wording.Plural, wording.Some
)

// paragraphs leaves out the texts that are empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Body joins paragraphs into the text of a comment or a check, within GitHub's size limit.
func Body(texts ...string) string { return clip(escapeMarkers(paragraphs(texts...))) }

func list(items []string) string {
	return strings.Join(group.Map(items, func(item string) string { return "- " + item }), "\n")
}

// Link writes a Markdown link, or just the text when there is no address.
func Link(text, address string) string {
	if address == "" {
		return text
	}
	return fmt.Sprintf("[%s](%s)", text, strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", "\n", "").Replace(address))
}
