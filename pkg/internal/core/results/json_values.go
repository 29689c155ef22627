package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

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
