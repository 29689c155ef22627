package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
)

// fromPython lets a decoder read what Python writes, with or without a byte order mark.
func fromPython() transform.Transformer {
	return transform.Chain(unicode.BOMOverride(transform.Nop), &nonFinite{})
}

// A syntax error is given its line if it lies within so many bytes. The rest is only streamed.
const explainedBytes = 1 << 20

// eachObject decodes a JSON list of objects, or objects that follow each other, one at a time.
func eachObject(stream io.Reader, use func(object) error) error {
	rest := transform.NewReader(stream, fromPython())
	start, _ := io.ReadAll(io.LimitReader(rest, explainedBytes)) // the next read repeats an error
	buffered := bufio.NewReader(io.MultiReader(bytes.NewReader(start), rest))
	isList, err := opensList(buffered)
	if err != nil {
		return explain(err, 1, start)
	}
	decoder := json.NewDecoder(buffered)
	if isList {
		_, _ = decoder.Token() // the bracket, which is in the buffer
	}
	count := 0
	for decoder.More() {
		count++
		var row object
		if err := decoder.Decode(&row); err != nil {
			return explain(err, count, start)
		}
		if err := use(row); err != nil {
			return err
		}
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return explain(err, count+1, start)
		}
	}
	switch _, err := decoder.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return explain(err, count+1, start)
	}
	return errors.New("it goes on after its list")
}

func opensList(stream *bufio.Reader) (bool, error) {
	for {
		first, err := stream.ReadByte()
		if err != nil {
			return false, err
		}
		if !strings.ContainsRune(" \t\r\n", rune(first)) {
			return first == '[', stream.UnreadByte()
		}
	}
}

// explain puts a decoder's error into words that repeat nothing from the file.
func explain(err error, row int, start []byte) error {
	if _, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("row %d is no object", row)
	}
	if _, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("it is no valid JSON in row %d%s", row, syntaxCause(start))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it breaks off in row %d", row)
	}
	return err
}

// syntaxCause returns a clause that ends a sentence about invalid JSON, or "".
func syntaxCause(data []byte) string {
	if fault := pasted.JSONFault(data); fault != "" {
		return ", as " + fault
	}
	return ""
}

// nonFinite puts quotes around the bare NaN and Infinity that Python writes.
type nonFinite struct{ inString, escaped bool }

func (t *nonFinite) Reset() { *t = nonFinite{} }

func (t *nonFinite) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const quoted, longest = `"NaN"`, len("-Infinity")
	for read < len(src) {
		if len(dst)-written < len(quoted) {
			return written, read, transform.ErrShortDst
		}
		next := src[read]
		switch {
		case t.escaped:
			t.escaped = false
		case next == '"':
			t.inString = !t.inString
		case t.inString:
			t.escaped = next == '\\'
		case next == 'N' || next == 'I' || next == '-':
			if len(src)-read < longest && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			if length := nonFiniteAt(src[read:]); length > 0 {
				written, read = written+copy(dst[written:], quoted), read+length
				continue
			}
		}
		dst[written] = next
		written, read = written+1, read+1
	}
	return written, read, nil
}

func nonFiniteAt(data []byte) (length int) {
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(data, []byte(word)) {
			return len(word)
		}
	}
	return 0
}
