package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"
)

func TestTheWriterEscapesHoweverTheTextIsCut(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\nc\n":              "a\tb\r\nc\n",
		"中文 ⚠️ é 🚀":                "中文 ⚠️ é 🚀",
		"\x1b[2J\x00\a\x7f\u009b":  `\u001b[2J\u0000\u0007\u007f\u009b`,
		"over\rwritten":            `over\u000dwritten`,
		"\u202e\u2066\u200f\u061c": `\u202e\u2066\u200f\u061c`,
		"a\u2028b\x9b\xe2.":        `a\u2028b` + "\ufffd\ufffd.",
	} {
		for cut := range len(text) {
			if strings.HasSuffix(text[:cut], "\r") {
				continue // alone, it is escaped
			}
			var out strings.Builder
			w := &safeWriter{to: &out}
			if err := errors.Join(writeText(w, text[:cut]), writeText(w, text[cut:])); err != nil || out.String() != want {
				t.Errorf("%q cut at %d gives %q, want %q: %v", text, cut, &out, want, err)
			}
		}
	}
}

func TestJSONStaysTheSameText(t *testing.T) {
	text := `\`
	for r := range rune(0x3000) {
		text += string(r)
	}
	var out strings.Builder
	var back string
	if err := errors.Join(writeJSON(&safeWriter{to: &out}, text), json.Unmarshal([]byte(out.String()), &back)); err != nil || back != text {
		t.Errorf("the text is changed: %v", err)
	}
	steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), steers) {
		t.Error("a control character is left")
	}
}
