package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// eachRecord decodes a JSON list of objects, or a single one, an object at a time.
func eachRecord[T any](stream io.Reader, use func(*T) error) error {
	buffered := bufio.NewReader(transform.NewReader(stream, transform.Chain(unicode.BOMOverride(transform.Nop), &nonFinite{})))
	isList, err := opensList(buffered)
	if err != nil {
		return explain(err, 1)
	}
	decoder := json.NewDecoder(buffered)
	if isList {
		_, _ = decoder.Token() // the bracket, which is in the buffer
	}
	count := 0
	for decoder.More() {
		count++
		var record T
		if err := decoder.Decode(&record); err != nil {
			return explain(err, count)
		}
		if err := use(&record); err != nil {
			return err
		}
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return explain(err, count+1)
		}
	}
	switch _, err := decoder.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return explain(err, count+1)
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
func explain(err error, row int) error {
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		if wrong.Field == "" {
			return fmt.Errorf("row %d is no object", row)
		}
		return fmt.Errorf("in row %d, %s has the wrong type", row, quote(wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]))
	}
	if _, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("it is no valid JSON in row %d", row)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it breaks off in row %d", row)
	}
	return err
}

// nonFinite sets in quotes the bare NaN and Infinity that Python writes.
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

// number is a JSON number, in quotes or not. Any other value but null is NaN.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil && string(data) != "null" {
		value = math.NaN()
	}
	*n = number(value)
	return nil
}

// count gives 0 for what is no count.
func (n number) count() int {
	if n >= 0 && n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

// rate gives 0 for what is no measurement. The bounds keep every ratio of two finite.
func (n number) rate() float64 {
	if n >= 1e-9 && n <= 1e12 {
		return float64(n)
	}
	return 0
}

// flag is a JSON boolean, in quotes or not.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = flag(bytes.EqualFold(bytes.Trim(data, `"`), []byte("true")))
	return nil
}

// text is a JSON string of bounded length, without the NUL that databases refuse.
type text string

func (t *text) UnmarshalText(data []byte) error {
	if len(data) > maxText {
		return limitError(fmt.Sprintf("%d bytes in a text", maxText))
	}
	*t = text(strings.ReplaceAll(string(data), "\x00", "\uFFFD"))
	return nil
}

// named is a name, or an object that has one.
type named struct {
	Name text `json:"name"`
}

func (n *named) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &n.Name)
	}
	type plain named
	return json.Unmarshal(data, (*plain)(n))
}
