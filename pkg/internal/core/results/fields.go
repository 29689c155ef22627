package results

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// object is a JSON object from a result file. Its methods take a field's name, or a path such as "dataset.name".
type object map[string]json.RawMessage

func (o *object) UnmarshalJSON(data []byte) error {
	if bytes.Count(data, []byte(":")) > maxFields {
		return tooMany(maxFields, "field")
	}
	return json.Unmarshal(data, (*map[string]json.RawMessage)(o))
}

// decodeOrZero leaves out whatever is invalid or of another type.
func decodeOrZero[T any](data json.RawMessage) (value T) {
	if data != nil {
		_ = json.Unmarshal(data, &value)
	}
	return value
}

// get returns nil for a field that is absent or null.
func (o object) get(path string) json.RawMessage {
	name, rest, isNested := strings.Cut(path, ".")
	if isNested {
		return decodeOrZero[object](o[name]).get(rest)
	}
	if string(o[name]) == "null" {
		return nil
	}
	return o[name]
}

func (o object) has(path string) bool { return o.get(path) != nil }

// text returns a string, or any other value as it is written.
func (o object) text(path string) string {
	value := o.get(path)
	if bytes.HasPrefix(value, []byte(`"`)) {
		return storable(decodeOrZero[string](value))
	}
	return storable(string(value))
}

// storable cuts a long text, and replaces the bytes that a database refuses.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxText)], "\x00", "\uFFFD"), "\uFFFD")
}

func (o object) number(path string) number { return parseNumber(o.text(path)) }

// number is 0 for a field that is left out, and NaN for a value that is no number.
type number float64

func parseNumber(text string) number {
	if text == "" {
		return 0
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return number(math.NaN())
	}
	return number(value)
}

// count returns 0 for a number that cannot be a count.
func (n number) count() int {
	if n >= 0 && n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

// rate returns 0 for a number that cannot be a measurement. The bounds keep the ratio of any two rates finite.
func (n number) rate() float64 {
	if n >= 1e-9 && n <= 1e12 {
		return float64(n)
	}
	return 0
}
