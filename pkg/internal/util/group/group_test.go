package group

import (
	"strings"
	"testing"
)

func TestIntroduced(t *testing.T) {
	for _, c := range []struct{ base, head, want string }{
		{"", "a b", "a b"},
		{"a b", "B A", ""},
		{"a", "a b A", "b A"},
		{"a a c", "a", ""},
	} {
		if got := strings.Join(Introduced(strings.Fields(c.base), strings.Fields(c.head), strings.ToLower), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
