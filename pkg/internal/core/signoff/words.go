package signoff

import (
	"errors"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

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
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			spaced.WriteRune(r)
		case r != '\'' && r != '’' && !unicode.Is(unicode.Cf, r):
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// folded returns a line's words, separated by single spaces.
func folded(text string) string { return strings.Join(words(text), " ") }

// unspaced returns a line's words without spaces, so that "code owner" equals "CODEOWNER".
func unspaced(text string) string { return strings.Join(words(text), "") }

// stems returns the set of a text's words, cut so that "passes" and "passed" agree.
func stems(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words(text) {
		set[stem(word)] = true
	}
	return set
}

func stem(word string) string {
	const length = 5
	runes := []rune(strings.TrimSuffix(word, "s"))
	return string(runes[:min(len(runes), length)])
}

func firstSentence(text string) string { return sentenceEnd().Split(prose(text), 2)[0] }

// addresses returns the web addresses in a line, less the punctuation after them.
func addresses(text string) []string {
	found := webAddress().FindAllString(htmlComment().ReplaceAllString(text, " "), -1)
	for i := range found {
		found[i] = strings.TrimRight(found[i], ".,;:!?*_/")
	}
	return found
}

func checkEncoding(file []byte) error {
	if !utf8.Valid(file) || slices.Contains(file, 0) {
		return errors.New("it is not UTF-8 text; it may be UTF-16. Save it as UTF-8")
	}
	return nil
}
