package changelog

import (
	"bytes"
	"strings"
)

func linesOf(data []byte) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), "\n")
}

// span returns the index of an entry's first line and of the line after its last.
func span(lines []string, entry Entry) (start, end, indent int) {
	start = min(entry.Line, len(lines)) - 1
	for start > 0 && !strings.HasPrefix(strings.TrimSpace(lines[start]), "-") {
		start--
	}
	indent = indentOf(lines[start])
	for end = start + 1; end < len(lines); end++ {
		if content := strings.TrimSpace(lines[end]); content != "" && content[0] != '#' && indentOf(lines[end]) <= indent {
			break
		}
	}
	for end > start+1 && (strings.TrimSpace(lines[end-1]) == "" || indentOf(lines[end-1]) <= indent) {
		end--
	}
	return start, end, indent
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func textOf(lines []string, entry Entry) string {
	start, end, _ := span(lines, entry)
	return strings.Join(lines[start:end], "\n") + "\n"
}

func outdent(lines []string, by int) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line[min(by, indentOf(line)):] + "\n")
	}
	return text.String()
}

func lineEnd(data []byte) string {
	if bytes.Contains(data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func withFinalNewline(data []byte) []byte {
	if len(data) == 0 || bytes.HasSuffix(data, newline) {
		return data
	}
	return append(bytes.Clone(data), lineEnd(data)...)
}

// Append returns the changelog with an entry's text after it, separated by a blank line.
func Append(changelog []byte, entry string) []byte {
	out, end := bytes.Clone(withFinalNewline(changelog)), lineEnd(changelog)
	body := bytes.TrimSuffix(out, newline)
	if last := body[bytes.LastIndexByte(body, '\n')+1:]; len(bytes.TrimSpace(last)) > 0 {
		out = append(out, end...)
	}
	return append(out, strings.ReplaceAll(entry, "\n", end)...)
}

// endsWith reports whether data ends with text, ignoring line ends and white space at the end.
func endsWith(data []byte, text string) bool {
	return strings.HasSuffix(strings.TrimSpace(strings.Join(linesOf(data), "\n")), strings.TrimSpace(text))
}
