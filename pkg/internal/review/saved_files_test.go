package review_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// messagesOf reviews a change, and holds that each finding can be shown.
func messagesOf(t *testing.T, base, head files, settings config.Settings) (messages []string) {
	t.Helper()
	base = over(example.Files(), base)
	report, err := review.Run(t.Context(),
		review.Input{Base: example.Commit("base", base), Head: example.Commit("head", over(base, head)), Settings: settings, PR: 8})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if f.Line < 1 || strings.Count(f.Message, "`")%2 != 0 || strings.ContainsAny(f.Message, "\n\r") {
			t.Errorf("a finding is misshapen: %+v", f)
		}
		messages = append(messages, f.Message)
	}
	return messages
}

func messagesUnderSchema(t *testing.T, schema string) []string {
	t.Helper()
	settings := config.Default()
	settings.Schemas = config.Schemas{Config: "schema.json", Entry: "schema.json"}
	return messagesOf(t, files{"schema.json": schema}, example.Bump(8, "v0.21.0"), settings)
}

func TestASchemaThatIsNoJSONNamesItsLine(t *testing.T) {
	got := messagesUnderSchema(t, "\ufeff{\r\n  \"required\": [\"image\"],\r\n}\r\n")
	if !slices.ContainsFunc(got, func(message string) bool {
		return strings.Contains(message, "line 3 has a closing bracket after a comma")
	}) {
		t.Errorf("got %q", got)
	}
}

func TestACookbookPageThatDoesNotParseNamesItsLine(t *testing.T) {
	pages := files{"configs/example/crane-2.jsx": strings.Replace(cranePage, `"h200"`, "“h200”", 1)}
	a := reviewSGLang(t, pages, "example/Crane-2-FP8", "h200", "{tp: 8, conc-list: [4]}", files{sglangScript: "sglang serve"}).Alignments
	if len(a) != 1 || !strings.Contains(a[0].Describe(), "`crane-2.jsx` cannot be read at line 4. The value of `config` does not end. It has curly quotes") {
		t.Errorf("got %+v", a)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"type": "object", "additionalProperties": false, "required": ["x"], "properties": {"image": {"pattern": "^a", "maxLength": 3}, "runner": ` +
		`{"enum": [1]}}}`)
	f.Add(`{"$defs": {"n": {"anyOf": [{"type": "string"}, {"items": {"$ref": "#/$defs/n"}, "additionalProperties": {"$ref": "#/$defs/n"}, "multipleOf": ` +
		`3}]}}, "$ref": "#/$defs/n"}`)
	f.Add(`{"$schema": "http://json-schema.org/draft-07/schema#", "oneOf": [true, {"$ref": "#"}], "propertyNames": {"format": "date"}, "not": {}}`)
	f.Fuzz(func(t *testing.T, schema string) { messagesUnderSchema(t, schema) })
}

func FuzzEntryFile(f *testing.F) {
	const entry = "config-keys:\n  - " + example.SingleNode + "\ndescription:\n  - New\n"
	f.Add(entry + "append-only: yes\npr-link: XXX\n")
	f.Add("- {config-keys: ['*'], description: a, evals-only: true}\n- ~\n")
	f.Fuzz(func(t *testing.T, text string) {
		messagesOf(t, files{"perf-changelog/7.yaml": entry}, files{"perf-changelog/8.yaml": text}, config.Default())
	})
}
