package review_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEvalFloor(t *testing.T) {
	const path, before = "utils/evals/thresholds.yaml", "default:\n  gsm8k: 0.9\nmodels:\n  heron:\n    gsm8k: 0.93\n"
	with := func(old, now string) files { return files{path: strings.Replace(before, old, now, 1)} }
	for name, test := range map[string]struct {
		head files
		want []string
	}{
		"raised":         {with("0.93", "0.95"), nil},
		"respelt":        {with("0.93", "0.930"), nil},
		"moved, as JSON": {files{path: deleted, "infx/evals/thresholds.yaml": `{"default": {"gsm8k": 0.9}, "models": {"heron": {"gsm8k": 0.93}}}`}, nil},
		"lowered":        {with("0.93", "0.5"), []string{"5: The floor of `gsm8k` for `heron` falls from 0.93 to 0.5"}},
		"the default":    {with("0.9\n", "0\n"), []string{"2: The default floor of `gsm8k` falls from 0.9 to 0"}},
		"a new model": {files{path: before + "  ibis: {gsm8k: 0.8}\n  tern: {gsm8k: 0.9}\n"},
			[]string{"6: The floor of `gsm8k` for `ibis` falls from 0.9 to 0.8"}},
		"removed": {with("    gsm8k: 0.93\n", ""), []string{"2: The floor of `gsm8k` for `heron` was 0.93 and is removed, which leaves 0.9"}},
		"deleted": {files{path: deleted}, []string{"1: The eval floors are removed, which leaves 0.85 for every task"}},
		"broken":  {with("0.93", "high"), []string{"5: No eval can pass, as the floors cannot be used"}},
		"hidden by a preferred file": {
			files{"infx/evals/thresholds.yaml": strings.Replace(before, "0.93", "0.1", 1)}, []string{"5: The floor of `gsm8k` for `heron` falls from 0.93 to 0.1"},
		},
	} {
		var got []string
		for _, finding := range run(t, files{path: before}, test.head).Findings {
			mistake, _, _ := strings.Cut(finding.Message, ". ")
			got = append(got, fmt.Sprintf("%d: %s", finding.Line, mistake))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
