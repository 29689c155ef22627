package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// safeWriter keeps a repository's text from steering a terminal or a log. All that
// a command prints goes through one, so that no format has to remember to escape.
type safeWriter struct {
	to io.Writer
	// partial is the start of a character that the next write completes.
	partial string
}

func (w *safeWriter) Write(data []byte) (int, error) {
	text := w.partial + string(data)
	end := endOfWholeRunes(text)
	w.partial = text[end:]
	if _, err := io.WriteString(w.to, escapeControls(text[:end])); err != nil {
		return 0, err
	}
	return len(data), nil
}

func endOfWholeRunes(text string) int {
	for i := max(len(text)-utf8.UTFMax+1, 0); i < len(text); i++ {
		if !utf8.FullRuneInString(text[i:]) {
			return i
		}
	}
	return len(text)
}

// escapeControls writes control and bidirectional characters as \uXXXX, which in
// JSON is still the same text. Tabs and line ends stay, and invalid bytes become U+FFFD.
func escapeControls(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for i, r := range text {
		isLayout := r == '\t' || r == '\n' || strings.HasPrefix(text[i:], "\r\n")
		if isControl(r) && !isLayout {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// say prints one line. A newline in a file's name must not start another, which
// could pass for a line of sweepgate's, or for a command to GitHub's runner.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, oneLine(fmt.Sprintf(format, args...)))
}

var oneLine = strings.NewReplacer("\n", `\u000a`, "\r", `\u000d`).Replace

// printError marks each line, as the error may hold a name with a newline.
func printError(w io.Writer, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		say(w, "sweepgate: %s", line)
	}
}

// writeColoured prints what draw gives, in colour for a terminal. Colours have to
// bypass the safeWriter, so a text with anything to escape gets none.
func writeColoured(w io.Writer, draw func(coloured bool) string) error {
	text := draw(false)
	safe, isSafe := w.(*safeWriter)
	if isSafe && wantsColour(safe.to) && escapeControls(text) == text {
		w, text = safe.to, draw(true)
	}
	return writeText(w, text)
}

func wantsColour(w io.Writer) bool {
	file, isFile := w.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	return isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func writeText(w io.Writer, text string) error {
	_, err := io.WriteString(w, text)
	return err
}

func writeJSON(w io.Writer, value any) error { return json.NewEncoder(w).Encode(value) }
