package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

var ruleIDs = []string{"changelog-link", "duplicate-point"}

func TestMistakesNameTheirLineAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"sweep:\n  workflw: a.yml\n":     ":2: There is no setting `workflw`. Did you mean `workflow`?",
		"rules:\n  changelog-lnk: off\n": ":2: There is no rule `changelog-lnk`. Did you mean `changelog-link`?",
		"rules:\n\n  changelog-link: loud\n": ":3: `changelog-link` is `loud`. Make it one of " +
			"`off`, `notice`, `warning`, `error`.",
		"sweep:\n\tworkflow: a.yml\n":                                                  ":2: `workflow: a.yml` is not valid YAML. It is indented with a tab",
		"sweep:\n  workflow: ../a.yml\n":                                               ":2: `workflow` is `../a.yml`",
		"sweep: {follow: [a.yml，b.yml]}":                                               "full-width comma",
		"sweep: {buildkite: 'https://buildkite.com/a/b'}":                              "Make it `ORG/PIPELINE`",
		"sweep:\n  buildkite: a/b\n  workflow: a.yml":                                  ":3: `workflow` is for GitHub Actions",
		"sweep: {env: {A: b}}":                                                         "Set `sweep.buildkite`",
		"sweep: {buildkite: a/b, env: {WORKLOADS: ''}}":                                "`WORKLOADS` cannot be set",
		"sweep: {buildkite: a/b, env: {NIGHTLY: 1}}":                                   "`NIGHTLY` cannot be set",
		"sweep: {buildkite: a/b, env: {'A B': 1}}":                                     "no variable's name",
		"sweep: {buildkite: a/b, env: {A: [1]}}":                                       "a piece of text",
		"sweep: {max-jobs: -1}":                                                        "a whole number",
		"sweep: {dispatch: forks}":                                                     "Set `sweep.workflow`",
		"sweep: {inputs: {sha: head}}":                                                 "no input value `head`",
		"sweep: {failures: {workload: ['(']}}":                                         "regular expression",
		"sweep: {failures: {infrastructure: ['.*']}}":                                  "does not match every line",
		"sweep: {links: {A: 'https://x/{run}'}}":                                       "Did you mean `{run_id}`?",
		"sweep: {labels: {all-evals: {}}}":                                             "both a sweep label and a modifier",
		"sweep: {reusable: [{event: push}]}":                                           "no `workflow`",
		"sweep: {follow: [{workflow: a.yml}]}":                                         "no `run-name`",
		"sweep: {follow: [{run-name: '{pr} {sha}'}]}":                                  "no `workflow`",
		"sweep:\n  follow:\n    - workflow: a.yml\n      run-name: PR #{pr} @ {sha}\n": ":4: `run-name` is `PR`. Make it a name in quotes",
		"sweep: {cancel-redundant: often}":                                             "`true` or `false`",
		"\npending-checks: later":                                                      ":2: `pending-checks` is `later`",
		"paths: {root: /etc}":                                                          "from the repository's top",
		"branches: [a，b]":                                                              "full-width comma",
		"branches: [主干，发布]":                                                            "full-width comma",
		"rules: {}\nrules: {}":                                                         ":2: `rules` is also set on line 1",
		"- a":                                                                          "a mapping",
	} {
		if _, err := config.Parse([]byte(text), ruleIDs); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), config.Path) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPastedCharactersAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"branches:\n  - “release”":                        ":2: `“release”` cannot be meant as it stands. It has curly quotes",
		"retired: [{model-prefix: heron\u00a0}]":          "non-breaking space",
		"sweep: {labels: {“go”: {}}}":                     "curly quotes",
		"sweep: {failures: {workload: [‘out of disk’]}}":  "curly quotes",
		"sweep: {buildkite: a/b, env: {BENCH_ONLY: “1”}}": "curly quotes",
		"results: {workload-floors: {“*”: {scores: {}}}}": "curly quotes",
		"rules:\n  changelog-link:\u00a0off":              "non-breaking space",
		"sweep:\n\u00a0\u00a0drafts: true":                ":2: There is no setting `\u00a0\u00a0drafts`. It has a non-breaking space",
	} {
		if _, err := config.Parse([]byte(text), ruleIDs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := config.Parse([]byte("guidance: “Read\u00a0this”\nsweep: {links: {“A”: 'https://a.example'}}"), ruleIDs); err != nil {
		t.Errorf("prose is refused: %v", err)
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	s, err := config.Parse([]byte("\ufeff---\r\nrules: {changelog-link: false, duplicate-point: 'off',}\r\nsweep:\r\n  workflow: .github/workflows/a.yml\r\n"+
		"  drafts: yes\r\n  follow: b.yml\r\n  labels: {Go: {trim: True}}\r\npaths:\r\n"), ruleIDs)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(s.Rules, s.Sweep.Workflow, s.Sweep.Drafts, s.Sweep.Follow, s.Sweep.Labels, s.Sweep.Dispatches(true), s.Sweep.Starts("GO"))
	if want := "map[changelog-link:off duplicate-point:off]a.ymltrue [b.yml] map[go:{true false false}] true true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		files string
		paths config.Paths
		want  string
	}{
		{files: "perf-changelog.yaml .github/configs/a-master.yaml .github/configs/runners.yaml",
			want: "{ perf-changelog.yaml [.github/configs/a-master.yaml] .github/configs/runners.yaml  }"},
		{files: "perf-changelog.yaml configs/a-master.yaml configs/deprecated/b-master.yaml .github/configs/c-master.yaml",
			want: "{ perf-changelog.yaml [configs/a-master.yaml]   }"},
		{files: "e/perf-changelog.yaml e/configs/a-master.yaml e/docs/PR_REVIEW_CHECKLIST.md",
			want: "{e e/perf-changelog.yaml [e/configs/a-master.yaml]  e/docs/PR_REVIEW_CHECKLIST.md }"},
		{files: "copy/perf-changelog.yaml perf-changelog.yaml configs/a-master.yaml", want: "{ perf-changelog.yaml [configs/a-master.yaml]   }"},
		{files: "a/b/log.yaml m/x.yml m/runners.yaml", paths: config.Paths{Changelog: "a/b/log.yaml", Masters: []string{"m/*.yml"}},
			want: "{a/b a/b/log.yaml [m/x.yml] m/runners.yaml  }"},
		{files: "e/perf-changelog/5.yaml e/configs/a-master.yaml", want: "{e  [e/configs/a-master.yaml]   e/perf-changelog}"},
		{files: "README.md", want: "{  []   }"},
	} {
		files := map[string]string{}
		for file := range strings.FieldsSeq(c.files) {
			files[file] = ""
		}
		if got := fmt.Sprint(c.paths.Locate(example.Commit("", files))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.files, got, c.want)
		}
	}
}

func TestVariablesKeepTheirSpelling(t *testing.T) {
	s, err := config.Parse([]byte("sweep:\n  buildkite: Example/Perf\n  env: {VLLM_COMMIT: 0123456, VERSION: 1.10, BENCH_ONLY: yes}\n"), ruleIDs)
	got := fmt.Sprint(s.Sweep.Pipeline(), " ", s.Sweep.Env, s.Sweep.BenchOnly(), s.Sweep.Dispatches(true), err)
	if want := "example/perf map[BENCH_ONLY:yes VERSION:1.10 VLLM_COMMIT:0123456] true true <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("sweep:\n  follow: [a.yml, {workflow: b.yml, run-name: '* #{pr} @ {sha}*'}]\n  cancel-redundant: yes\n" +
		"  reuse-commands: /use\nmerge: {sync: true, method: squash, role: admin, follow: c.yml}\n")
	f.Add("sweep: {buildkite: a/b, env: {A: 1}}\ncookbook: a/b\nschemas: {config: a.json}\nsign-off: {core-team: ['@a/b']}\n" +
		"results: {enabled: true, thresholds: {curve: 3}, workload-floors: {'*': {scores: {“a”: 0.5}, throughput-per-gpu: {b: 1e3}}}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := config.Parse([]byte(text), ruleIDs)
		mistakes, _ := errors.AsType[config.Mistakes](err)
		for _, mistake := range mistakes {
			if mistake.Line < 1 || strings.Count(mistake.Message, "`")%2 != 0 || strings.ContainsAny(mistake.Message, "\n\r") {
				t.Errorf("a mistake is misshapen: %+v", mistake)
			}
		}
		for _, run := range settings.Sweep.FollowNamed {
			if run.Matches("no commit", 8, strings.Repeat("a", 40)) {
				t.Errorf("%q fits a name without a commit", run.Name)
			}
		}
	})
}
