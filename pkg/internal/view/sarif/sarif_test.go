package sarif

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

func TestAPathStaysARelativePath(t *testing.T) {
	for path, want := range map[string]string{
		"configs/a-master.yaml": "configs/a-master.yaml",
		"a b/#1?.sh":            "a%20b/%231%3F.sh",
		"https:/x/100%.yaml":    "https%3A/x/100%25.yaml",
		"é\x1b\n\\\xff":         "%C3%A9%1B%0A%5C%FF",
	} {
		got := uriOf(path)
		parsed, err := url.Parse(got)
		if got != want || err != nil || parsed.Path != path {
			t.Errorf("%q became %q, want %q: %v", path, got, want, err)
		}
	}
}

func TestAMessageStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"`[4, 8]` is repeated":     "`[4, 8]` is repeated",
		"`${0}` is unset":          "`${{0}}` is unset",
		`\[here](https://example)`: `\\\[here\](https://example)`,
	} {
		if got := messageOf(text).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func sample() Log {
	return New(&review.Report{
		Findings: []review.Finding{
			{Rule: review.LimitRule, Severity: config.Error, Line: 1, Message: "Too many files.", ID: "a1"},
			{Rule: "changelog-link", Severity: config.Notice, Path: "é x:/log.yaml", Line: 3, Message: "Fill it in.", ID: "b2"},
		},
		Ignored: []review.Finding{{Rule: "image-origin", Severity: config.Warning, Path: "a.yaml", Line: 7, Message: "Unknown.", ID: "c3"}},
	}, "v1.0.0", "\nIt conflicts.\n")
}

func TestWhatCodeScanningNeeds(t *testing.T) {
	run := sample().Runs[0]
	for _, rule := range run.Tool.Driver.Rules {
		for _, text := range []string{rule.ShortDescription.Text, rule.FullDescription.Text} {
			if length := utf8.RuneCountInString(text); length < 10 || length > maxDescription {
				t.Errorf("%s is described as %q", rule.ID, text)
			}
		}
	}
	for i, want := range []struct {
		level, uri   string
		suppressions int
	}{{"error", config.Path, 0}, {"note", "%C3%A9%20x%3A/log.yaml", 0}, {"warning", "a.yaml", 1}} {
		got := run.Results[i]
		if got.Level != want.level || got.Locations[0].Physical.Artifact["uri"] != want.uri || len(got.Suppressions) != want.suppressions {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if indexed := run.Tool.Driver.Rules[got.RuleIndex].ID; indexed != got.RuleID {
			t.Errorf("the index of %s is that of %s", got.RuleID, indexed)
		}
	}
}

func TestTheLogFitsTheSchema(t *testing.T) {
	file := filepath.Join(os.Getenv("SWEEPGATE_TEST_REFERENCE"), "sarif-schema-2.1.0.json")
	if _, err := os.Stat(file); err != nil {
		t.Skip("SWEEPGATE_TEST_REFERENCE names no folder with sarif-schema-2.1.0.json")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := compiler.MustCompile(file)
	for _, log := range []Log{sample(), New(&review.Report{}, "", "")} {
		data, err := json.Marshal(log)
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); err != nil {
			t.Error(err)
		}
	}
}
