package floors_test

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

func TestRead(t *testing.T) {
	for _, test := range []struct {
		file  string
		score float64
		fault string
	}{
		{"", 0.85, ""},
		{"gsm8k: 0.7", 0.7, ""},
		{"default: {other: 0.7}", 0.85, ""},
		{"default: {gsm8k: 0.9}\nmodels: {ibis: {gsm8k: 0.1}, heron: {other: 0.1}}", 0.9, ""},
		{"default: {gsm8k: 0.9}\nmodels: {heron: {gsm8k: 0}}", 0, ""},
		{"{\n\t\"models\": {\"heron\": {\"gsm8k\": 9e-1}}\n}", 0.9, ""},
		{"models: {Heron: {GSM8K: 0.93}}", 0.93, ""},
		{"models: {Heron: {gsm8k: 0.93}, heron: {gsm8k: 0.5}}", 0.93, ""},
		{"gsm8k: 90", 0, "from 0 to 1"},
		{"gsm8k: nan", 0, "from 0 to 1"},
		{"gsm8k:", 0, "from 0 to 1"},
		{"version: 1\nnote: x\ndefault: {gsm8k: 0.9}", 0.9, ""},
		{"defaults: {gsm8k: 0.9}\nmodels: {}", 0, "Did you mean `default`?"},
		{"default: {}\nModel: {heron: {gsm8k: 0.9}}", 0, "Did you mean `models`?"},
		{"default:\ngsm8k: 0.9", 0, "Indent it"},
		{"default:\n\u00a0\u00a0gsm8k: 0.9", 0, "non-breaking space"},
		{"default:\n  gsm8k:\u00a00.9", 0, "non-breaking space"},
		{"gsm8k: 0.9\u00a0", 0, "non-breaking space"},
		{"default: {“gsm8k”: 0.9}", 0, "curly quotes"},
		{"models: {“heron”: {gsm8k: 0.9}}", 0, "curly quotes"},
		{"[0.9]", 0, "not a mapping"},
		{"models: [heron]", 0, "`models` is not a mapping"},
		{"models: {heron: 0.9}", 0, "not a mapping"},
	} {
		doc, err := yamlx.Parse([]byte(test.file))
		if err != nil {
			t.Fatal(err)
		}
		table, fault := floors.Read(doc.Root)
		if test.fault != "" {
			if fault == nil || !strings.Contains(fault.Message, test.fault) {
				t.Errorf("%q gives %v, want %q", test.file, fault, test.fault)
			}
		} else if got := table.Of(floors.Key{Model: "heron", Task: "gsm8k"}).Score; fault != nil || got != test.score {
			t.Errorf("%q gives %v and %v, want %v", test.file, got, fault, test.score)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("default: {gsm8k: 0.9}\nmodels: {heron: {gsm8k: .inf}}")
	f.Add(`{"gsm8k": 0.5}`)
	f.Add("version: 1\ndefault: &a\n  gsm8k: 9e-1\nmodels:\n  heron: {<<: *a, “gpqa”: 0}\n")
	f.Fuzz(func(t *testing.T, file string) {
		doc, err := yamlx.Parse([]byte(file))
		if err != nil {
			return
		}
		table, _ := floors.Read(doc.Root)
		for key, floor := range table {
			if inRange := floor.Score >= 0 && floor.Score <= 1; !inRange {
				t.Errorf("%v is %v", key, floor)
			}
		}
	})
}
