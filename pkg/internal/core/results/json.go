package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
)

// eachObject decodes a JSON list of objects, or objects that follow each other, as Python
// writes them. Its errors repeat nothing from the file.
func eachObject(data []byte, use func(object) error) error {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // invalid text is replaced
	data = quoteNonFinite(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	isList := bytes.HasPrefix(bytes.TrimSpace(data), []byte("["))
	if isList {
		_, _ = decoder.Token() // the bracket
	}
	row := 1
	for ; decoder.More(); row++ {
		var o object
		if err := decoder.Decode(&o); err != nil {
			return explain(err, row, data)
		}
		if err := use(o); err != nil {
			return err
		}
	}
	if isList || row == 1 { // a list must be closed, and a file must not be empty
		if _, err := decoder.Token(); err != nil {
			return explain(err, row, data)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("it goes on after its last row")
	}
	return nil
}

func explain(err error, row int, data []byte) error {
	if _, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("row %d is no object", row)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it breaks off in row %d", row)
	}
	if _, is := errors.AsType[*json.SyntaxError](err); !is {
		return err
	}
	if fault := pasted.JSONFault(data); fault != "" {
		return fmt.Errorf("it is no valid JSON in row %d, as %s", row, fault)
	}
	return fmt.Errorf("it is no valid JSON in row %d", row)
}

// quoteNonFinite puts quotes around the bare NaN and Infinity that Python writes.
func quoteNonFinite(data []byte) []byte {
	out, inString := make([]byte, 0, len(data)), false
	for len(data) > 0 {
		length := 1
		switch {
		case inString && data[0] == '\\':
			length = min(2, len(data))
		case data[0] == '"':
			inString = !inString
		case !inString && data[0] > ' ':
			if word := nonFiniteAt(data); word != "" {
				out, data = append(out, `"NaN"`...), data[len(word):]
				continue
			}
		}
		out, data = append(out, data[:length]...), data[length:]
	}
	return out
}

func nonFiniteAt(data []byte) string {
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if data[0] == word[0] && bytes.HasPrefix(data, []byte(word)) {
			return word
		}
	}
	return ""
}
