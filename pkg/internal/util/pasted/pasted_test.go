package pasted

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for text, want := range map[string]string{
		"canary /": "", "it’s": "", "a–b": "", "主干\u3000发布": "", "": "",
		"0.9\u00a0": "non-breaking", "\u3000gsm8k": "full-width", "a\u200bb": "invisible", "“main”": "curly", "‘main’": "curly", "—tp": "long dash",
	} {
		if got := Hint(text); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestJSONFault(t *testing.T) {
	for text, want := range map[string]string{
		"{}\n[1]\n": "", `{"a": [1,`: "", "": "",
		"{\n“a”: 1}":          "line 2 has a quote that is not a straight double one",
		"{}\n{}\n{'a': 1}":    "line 3 has a quote that is not a straight double one",
		"{\r\n\"a\":\u00a01}": "line 2 has a non-breaking or full-width space",
		"// rows\n[]":         "line 1 has a comment",
		"```json\n[]\n```":    "line 1 has a Markdown fence",
		"[\n1,\n]":            "line 3 has a closing bracket after a comma",
		"[\n1\n2]":            "line 3 has a stray character, or lacks a comma or a quote",
		"[\x00]\x00":          "it is saved as UTF-16, not UTF-8",
		"\xff\xfe[\x00]\x00":  "it is saved as UTF-16, not UTF-8",
	} {
		if got := JSONFault([]byte(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzJSONFault(f *testing.F) {
	f.Add("{\"a\": [1, 2,],\n“b”: null} // c")
	f.Fuzz(func(t *testing.T, text string) {
		if got := JSONFault([]byte(text)); got != "" && json.Valid([]byte(text)) {
			t.Errorf("valid JSON gives %q", got)
		}
	})
}
