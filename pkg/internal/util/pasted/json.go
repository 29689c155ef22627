package pasted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// JSONFault says where and why a text is not JSON, in a clause that quotes none
// of the text. It returns "" if the text is valid, or is only cut off at the end.
func JSONFault(data []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(data))
	var err error
	for err == nil {
		err = decoder.Decode(new(json.RawMessage))
	}
	syntax, invalid := errors.AsType[*json.SyntaxError](err)
	if !invalid {
		return ""
	}
	if bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 {
		return "it is saved as UTF-16, not UTF-8"
	}
	at := min(max(int(syntax.Offset)-1, 0), len(data))
	return fmt.Sprintf("line %d has %s", 1+bytes.Count(data[:at], []byte("\n")), describeChar(data[:at], data[at:]))
}

// describeChar names the character at which the decoder stopped, which is the first of rest.
func describeChar(before, rest []byte) string {
	char, _ := utf8.DecodeRune(rest)
	switch {
	case strings.ContainsRune("“”„‘’'", char):
		return "a quote that is not a straight double one"
	case char > unicode.MaxASCII && unicode.IsSpace(char):
		return "a non-breaking or full-width space"
	case char == '/' || char == '#':
		return "a comment"
	case char == '`':
		return "a Markdown fence"
	case (char == ']' || char == '}') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return "a closing bracket after a comma"
	}
	return "a stray character, or lacks a comma or a quote"
}
