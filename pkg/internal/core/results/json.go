package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
)

// eachObject decodes a JSON list of objects, or objects that follow each other, as Python
// writes them. Its errors repeat nothing from the file.
func eachObject(data []byte, use func(object) error) error {
	data = quoteNonFinite(asUTF8(data))
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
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
	if isList || row == 1 { // a list must be closed, and a file must not start with a closing bracket
		if _, err := decoder.Token(); err != nil {
			return explain(err, row, data)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("it has text after its last row")
	}
	return nil
}

// asUTF8 drops a byte order mark, converts UTF-16 that has one, and replaces invalid bytes.
func asUTF8(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // these decoders never fail
	return data
}

func explain(err error, row int, data []byte) error {
	if _, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("row %d is not an object", row)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it is cut off in row %d", row)
	}
	if _, is := errors.AsType[*json.SyntaxError](err); !is {
		return err
	}
	if fault := pasted.JSONFault(data); fault != "" {
		return fmt.Errorf("it is not valid JSON in row %d, as %s", row, fault)
	}
	return fmt.Errorf("it is not valid JSON in row %d", row)
}

var nonFinite = lazy.Regexp(`^(NaN|-?Infinity)`)

// quoteNonFinite puts quotes around the bare NaN and Infinity that Python writes.
func quoteNonFinite(data []byte) []byte {
	out, inString := make([]byte, 0, len(data)), false
	for len(data) > 0 {
		next := data[:1]
		switch {
		case inString && data[0] == '\\':
			next = data[:min(2, len(data))]
		case data[0] == '"':
			inString = !inString
		case !inString && (data[0] == 'N' || data[0] == 'I' || data[0] == '-') && nonFinite().Match(data):
			out, data, next = append(out, `"NaN"`...), data[len(nonFinite().Find(data)):], nil
		}
		out, data = append(out, next...), data[len(next):]
	}
	return out
}
