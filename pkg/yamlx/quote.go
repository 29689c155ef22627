package yamlx

import (
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const maxQuoted = 200

// Quote puts a value from a file in backticks, for a message. The result is one short line with no backtick
// or control character inside, so that a renderer can tell the file's text from the message's own.
func Quote(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case unicode.IsControl(r), unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			return ' '
		}
		return r
	}, text))
	if len(runes) > maxQuoted {
		runes = append(runes[:maxQuoted], '…')
	}
	if strings.TrimSpace(string(runes)) == "" {
		return "`\"\"`"
	}
	return "`" + string(runes) + "`"
}

// QuoteEach is Quote for a list.
func QuoteEach(texts []string) []string { return group.Map(texts, Quote) }
