package yamlx

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func checkEncoding(data []byte) *Error {
	hasMark := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	if hasMark || len(data) > 3 && (data[0] == 0 && data[2] == 0 || data[1] == 0 && data[3] == 0) {
		return &Error{Line: 1, Message: "The file is saved as UTF-16. Save it as UTF-8."}
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		if line > 1 && bytes.HasPrefix(text, []byte("\ufeff")) {
			return &Error{Line: line, Message: "This line starts with an invisible byte order mark, as where two files were joined. Remove it."}
		}
		if bytes.Count(text, []byte{0}) > len(text)/3 {
			return &Error{Line: line, Message: "From here on the file is UTF-16, as PowerShell's `>>` writes it. Save all of it as UTF-8."}
		}
		if !utf8.Valid(text) {
			return &Error{Line: line, Message: "This line is not valid UTF-8. Save the file as UTF-8."}
		}
		for _, c := range text {
			if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
				return &Error{Line: line, Message: fmt.Sprintf("This line holds the control character U+%04X. Remove it.", c)}
			}
		}
	}
	return nil
}

// explain turns the parser's error into one with the right line and a hint.
func explain(data []byte, err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	parts := parserMessage.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	problem := parts[2]
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(max(reported, 1))
	}
	lines := bytes.SplitAfter(data, []byte("\n"))
	line := failingLine(lines, reported, err)
	if line > 1 && hasOddIndent(lines[line-2]) {
		line-- // such a line parses as a top-level key, so the error shows one line later
	}
	return &Error{Line: line, Message: fmt.Sprintf("%s is not valid YAML. %s",
		Quote(strings.TrimSpace(string(lines[line-1]))), hintFor(lines[:line], problem))}
}

// failingLine returns the last line of the shortest prefix that fails with the same error as the whole
// file. The parser reports the start of the enclosing block, which is often far above the mistake.
func failingLine(lines [][]byte, reported int, whole error) int {
	fails := func(count int) bool {
		_, err := decode(bytes.Join(lines[:count], nil))
		return err != nil && err.Error() == whole.Error()
	}
	low := min(max(reported-1, 1), len(lines))
	high := low
	for step := 1; high < len(lines) && !fails(high); step *= 4 {
		low, high = high+1, min(high+step, len(lines))
	}
	line := low + sort.Search(high-low, func(i int) bool { return fails(low + i) })
	for line > 1 && len(bytes.TrimSpace(lines[line-1])) == 0 {
		line--
	}
	return line
}

// unquoted matches a line up to its first quote, comment or Chinese character.
var unquoted = regexp.MustCompile(`^[^"'#\p{Han}]*`)

func hasOddIndent(line []byte) bool {
	body := bytes.TrimLeft(line, " ")
	return bytes.HasPrefix(body, []byte("\u00a0")) || bytes.HasPrefix(body, []byte("\u3000"))
}

// hintFor names the likeliest cause of a problem on the last of lines.
func hintFor(lines [][]byte, problem string) string {
	text := string(lines[len(lines)-1])
	body := strings.TrimLeft(text, " \t")
	indent := text[:len(text)-len(body)]
	switch {
	case strings.Contains(indent, "\t") || strings.Contains(problem, "tab character"):
		return "It is indented with a tab; use spaces."
	case hasOddIndent([]byte(text)):
		return "It is indented with a non-breaking or full-width space; use plain spaces."
	case strings.HasPrefix(body, "```"):
		return "It is a Markdown fence; remove it, and the one that closes it."
	case strings.Contains(strings.TrimRight(text, "\r\n"), "\r"):
		return "Its lines end in a lone carriage return; save the file with LF or CRLF."
	case strings.Contains(text, ":\u00a0") || len(lines) > 1 && bytes.Contains(lines[len(lines)-2], []byte(":\u00a0")):
		return "Here or on the line above, a non-breaking space follows the colon; use a plain space."
	case FullWidth(unquoted.FindString(text)) != "":
		return strings.TrimSpace(FullWidth(unquoted.FindString(text)))
	case strings.HasSuffix(strings.TrimRight(text, " \r\n"), "\u00a0"):
		return "It ends in a non-breaking space; remove that."
	case isIndentedEntry(lines, indent, body):
		return fmt.Sprintf("The entry is indented by %d, unlike those above; start its `-` in the first column, and move its other lines to match.", len(indent))
	case strings.Contains(problem, "unknown anchor"), strings.Contains(problem, "expected alphabetic") && strings.Contains(text, "*"):
		return "A value that starts with `*` is an alias, and this one names no anchor. Put a pattern in quotes."
	case strings.Contains(problem, "end of stream"):
		return "A quote opens here and never closes; close it."
	case strings.Contains(problem, "escape"):
		return "A backslash in double quotes starts an escape; double it, or use single quotes."
	case strings.Contains(problem, "expected ','"):
		return "Inside the brackets a comma or the closing bracket is missing, or a field name is doubled; mend that."
	case strings.Contains(problem, "mapping values"):
		return "It has a `: ` where no key can stand; line it up with its neighbours, or quote the text."
	}
	return fmt.Sprintf("The parser says %s; check the line's indentation and quotes.", Quote(problem))
}

// isIndentedEntry reports whether an indented list item opens with the same
// key as an item in the first column above it.
func isIndentedEntry(lines [][]byte, indent, body string) bool {
	opening, _, isField := strings.Cut(body, ":")
	if indent == "" || !isField || !strings.HasPrefix(opening, "- ") {
		return false
	}
	return slices.ContainsFunc(lines, func(line []byte) bool { return bytes.HasPrefix(line, []byte(opening+":")) })
}

// FullWidth returns a sentence, with a space before it, about the full-width comma or colon
// in a text. It returns "" if there is none, or if the text is in a language that uses them.
func FullWidth(text string) string {
	switch {
	case !strings.ContainsAny(text, "，："), strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 && unicode.IsLetter(r) }):
		return ""
	case strings.Contains(text, "，"):
		return " It has a full-width comma (，); use `,`."
	}
	return " It has a full-width colon (：); use `:` and a space."
}
