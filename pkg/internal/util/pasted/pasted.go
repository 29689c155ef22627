// Package pasted explains the odd characters in text that was copied from a chat, a web page
// or a word processor. Most of them are invisible in an error message.
package pasted

import "strings"

// Hint returns a sentence, with a space before it, about a character that does not belong
// in a name or a number. It returns "" if there is none. Do not use it on prose.
func Hint(text string) string {
	switch {
	case strings.ContainsAny(text, "\u00a0\u2007\u202f"):
		return " It has a non-breaking space; use a plain one."
	case strings.Trim(text, "\u3000") != text:
		return " It has a full-width space; use a plain one."
	case strings.ContainsAny(text, "\u200b\u2060\ufeff"):
		return " It has an invisible character; type it again."
	case strings.IndexAny(text, "“”„‘’") == 0:
		return " It has curly quotes, which count as part of the text; use straight ones."
	case strings.IndexAny(text, "–—") == 0:
		return " It starts with a long dash; use hyphens."
	}
	return ""
}
