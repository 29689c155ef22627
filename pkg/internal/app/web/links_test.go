package web

import "testing"

func TestOnlyAnAddressAtTheEndIsALink(t *testing.T) {
	for text, want := range map[string]string{
		"See https://a.example/b\"c": `See <a href="https://a.example/b&#34;c">https://a.example/b&#34;c</a>`,
		"For `a https://a.example`":  "For <code>a https://a.example</code>",
		"See javascript:a":           "See javascript:a",
	} {
		if got := string(linkedProse(text)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
