package signoff

import (
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

var (
	markdownLink = lazy.Regexp(`\[([^\]]*)\]\([^)]*\)`)
	webAddress   = lazy.Regexp("(?i)https?://[!#-&*-;=?-Z^_a-z~]+")
	htmlMarkup   = lazy.Regexp(`(?i)<!--.*?-->|</?(details|summary|b|i|em|strong|p|br|div|h\d|sub|sup|a|img)\b[^>]*>`)
	htmlComment  = lazy.Regexp(`<!--.*?-->`)
	sentenceEnd  = lazy.Regexp(`[.!?]\s|。`)
)

// prose returns what a line of Markdown says, without its markup and addresses.
func prose(text string) string {
	text = webAddress().ReplaceAllString(markdownLink().ReplaceAllString(htmlMarkup().ReplaceAllString(text, " "), "$1"), " ")
	return strings.Join(strings.Fields(html.UnescapeString(text)), " ")
}

// words splits a line's prose, ignoring case, punctuation and width. In scripts
// that use no spaces, each character is a word.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(norm.NFKC.String(prose(text))) {
		switch {
		case isUnspaced(r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			spaced.WriteRune(r)
		case r != '\'' && r != '’' && !unicode.Is(unicode.Cf, r):
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// isUnspaced reports whether a character is of a script that puts no spaces between words.
func isUnspaced(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

// folded returns a line's words, separated by single spaces.
func folded(text string) string { return strings.Join(words(text), " ") }

// unspaced returns a line's words without spaces, so that "code owner" equals "CODEOWNER".
func unspaced(text string) string { return strings.Join(words(text), "") }

// stems returns the set of a text's words, cut so that "passes" and "passed" agree.
func stems(text string) map[string]bool { return group.Set(words(text), stem) }

func stem(word string) string {
	const length = 5
	runes := []rune(strings.TrimSuffix(word, "s"))
	return string(runes[:min(len(runes), length)])
}

func firstSentence(text string) string { return sentenceEnd().Split(prose(text), 2)[0] }

// addresses returns the web addresses in a line, less the punctuation after them.
func addresses(text string) []string {
	found := webAddress().FindAllString(htmlComment().ReplaceAllString(text, " "), -1)
	return group.Map(found, func(address string) string { return strings.TrimRight(address, ".,;:!?*_/") })
}

// encodingProblem says why a file is not text that can be read, or is "".
func encodingProblem(file []byte) string {
	if !utf8.Valid(file) || slices.Contains(file, 0) {
		return "it is not UTF-8 text; it may be UTF-16. Save it as UTF-8"
	}
	return ""
}
