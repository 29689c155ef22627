package review_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

var officialRecipes = example.Commit("recipes", files{
	"taxonomy.yaml": "hardware_profiles: {h200: {generation: hopper, brand: NVIDIA}}\n",
	"models/example/Heron-70B-FP8.yaml": "meta: {hardware: {h200: verified}}\n" +
		"model: {base_args: [--kv-cache-dtype, fp8, --speculative-config, '{\"method\": \"mtp\"}'], base_env: {A: 1}}\n",
})

// reviewAnything holds that whatever a file has gives a report that every format can show.
func reviewAnything(t *testing.T, changes files) *review.Report {
	t.Helper()
	head := example.Files()
	maps.Copy(head, changes)
	report, err := review.Run(t.Context(), review.Input{
		Base: example.Commit("base", example.Files()), Head: example.Commit("head", head), Settings: config.Default(), PR: 8,
		Recipes: func(context.Context) (*repo.Commit, error) { return officialRecipes, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if f.Line < 1 || f.Line > strings.Count(head[f.Path], "\n")+1 || strings.Count(f.Message, "`")%2 != 0 || strings.ContainsAny(f.Message, "\n\r") {
			t.Errorf("a finding is misshapen: %+v", f)
		}
	}
	if _, err := json.Marshal(report); err != nil {
		t.Error(err)
	}
	if summary := markdown.Summary(phrase.Review{Report: report}); strings.Contains(summary, "<!--") || terminal.Text(report, false) == "" {
		t.Errorf("the summary can pass for a marker:\n%s", summary)
	}
	if err := web.WriteChange(io.Discard, phrase.Review{Report: report}); err != nil {
		t.Error(err)
	}
	return report
}

func FuzzMaster(f *testing.F) {
	f.Add(example.Files()[example.Master])
	f.Add("a: &a {image: 'b:1', model: m, runner: h200, x: [.inf, 0o7, 1_0, 1:2, 1e3], seq-len-configs: [{isl: 1, search-space: [{conc-start: 1, " +
		"conc-end: 9, srt-recipe: 'r.yaml:zip_a[1]'}]}]}\nb: {<<: *a, tp: 2}\n")
	f.Fuzz(func(t *testing.T, text string) {
		reviewAnything(t, files{example.Master: text, example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "All", `"*"`)})
	})
}

func FuzzChangelog(f *testing.F) {
	history, entry := example.Files()[example.Changelog], example.Entry(8, "New", example.SingleNode)
	for _, text := range []string{history + entry + "  append-only: yes\n", entry + history,
		history + "<<<<<<< a\n" + entry + "=======\n" + entry + ">>>>>>> b\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report := reviewAnything(t, files{example.Changelog: text})
		if report.Changelog.Appended && !strings.HasPrefix(text, strings.Split(history, "pr-link")[0]) {
			t.Error("the proof holds for other bytes")
		}
		fixed, _, err := repair([]byte(history), []byte(text))
		if err != nil {
			return
		}
		if again, losses, err := repair([]byte(history), fixed); err != nil || len(losses) > 0 || string(again) != string(fixed) {
			t.Errorf("a second fix gives %v, %v and\n%s\nafter\n%s", err, losses, again, fixed)
		}
	})
}

func FuzzSettings(f *testing.F) {
	f.Add("paths: {masters: ['c/*.yaml'], root: a}\nrules: {image-origin: off}\nretired: [{model-prefix: a, since: 2026-01-01}]\nguidance: {a: b}\n" +
		"sweep: {workflow: a.yml, labels: {a: {trim: yes}}, failures: {workload: ['a+']}, links: {a: 'https://a/{pr}'}, reusable: [a.yml]}\n" +
		"sign-off: {phrase: a b}\n")
	f.Fuzz(func(t *testing.T, text string) {
		reviewAnything(t, files{config.Path: text})
		settings, _ := config.Parse([]byte(text), review.RuleIDs()) // the defaults, for a mistake
		if _, err := review.Run(t.Context(),
			review.Input{Base: example.Commit("base", nil), Head: example.Commit("head", example.Files()), Settings: settings}); err != nil {
			t.Error(err)
		}
	})
}

func FuzzLaunch(f *testing.F) {
	f.Add("export A=1\nARGS=(-tp 4 --kv-cache-dtype=fp8)\nbash -c 'vllm serve m' | tee log\n" +
		"vllm serve \"$M\" \"${ARGS[@]}\" --speculative-config '{\"method\": \"mtp\"}' --speculative-config.k 1 <<E\npatch -p1\nE\n")
	f.Add("A=(--b)\nf() { [[ $TP -gt 1 && ! $1 == a* ]] || return; A+=(\"$@\"); }\nfor i in 1; do f --c ${D:-1}; done\n" +
		"case $((CONC * 2)) in 8) exit;; esac\nvllm serve m ${A[@]+\"${A[@]}\"}\n")
	f.Add("--speculative-config {\"a\":[1,{\"b\":null}]} --no-x -O3 --y=$Z")
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text) // a string always encodes, and JSON's is YAML's
		reviewAnything(t, files{example.Script: text, "workloads/a.yaml": "gpu: h200\nvllm:\n  model: example/Heron-70B-FP8\n  serve_args: " + string(quoted) + "\n"})
	})
}
