package setup

import (
	"path"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/deploy"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Whatever the workflows say, the settings that init writes for them are valid.
func FuzzStarter(f *testing.F) {
	sample, err := deploy.Samples.ReadFile("sweep.yml")
	if err != nil {
		f.Fatal(err)
	}
	const relay = `on: pull_request_target
jobs:
  a:
    if: github.event.label.name == 'full-sweep-fail-fast'
    steps:
      - run: gh workflow run b.yml -f title="PR ${{ github.event.number }} ${{ github.event.pull_request.head.sha }}"
      - run: gh pr checks --watch # after /use
`
	f.Add(relay, "run-name: Run ${{ inputs.title }}\non: workflow_dispatch\n")
	f.Add("on: pull_request\njobs: {a: {if: \"contains(labels, 'sweep-enabled')\"}}\n", string(sample))
	f.Fuzz(func(t *testing.T, first, second string) {
		commit := example.Commit("", map[string]string{".github/workflows/a.yml": first, ".github/workflows/b.yml": second})
		settings, err := Starter(t.Context(), commit)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := config.Parse([]byte(settings), review.RuleIDs()); err != nil {
			t.Errorf("%v in:\n%s", err, settings)
		}
	})
}

func TestWhichFilesAreMissing(t *testing.T) {
	type files = map[string]string
	const (
		workflows = "sweep.yml sweep-jobs.yml launch.sh "
		own       = "on: {workflow_dispatch: {inputs: {ref: {}, test-name: {}, trim-conc: {}}}}"
		labelled  = "on: pull_request\njobs: {a: {if: \"contains(labels, 'sweep-enabled')\"}}"
	)
	for name, c := range map[string]struct {
		has  files
		want string
	}{
		"nothing":              {nil, workflows + "gpu-master.yaml perf-changelog.yaml sweepgate.yaml"},
		"only a linter":        {files{".github/workflows/lint.yml": "on: push", "configs/a-master.yaml": ""}, workflows + "perf-changelog.yaml sweepgate.yaml"},
		"files elsewhere":      {files{"a/b/perf-changelog.yaml": "", "c/a-master.yaml": ""}, workflows + "sweepgate.yaml"},
		"entry files":          {files{"a/perf-changelog/1.yaml": "", "a/configs/a-master.yaml": ""}, workflows + "sweepgate.yaml"},
		"a sweep to dispatch":  {files{".github/workflows/own.yml": own}, "sweepgate.yaml"},
		"a sweep on labels":    {files{".github/workflows/own.yml": labelled}, "sweepgate.yaml"},
		"another sweep-jobs":   {files{".github/workflows/sweep-jobs.yml": "on: workflow_call"}, "sweepgate.yaml"},
		"workloads":            {files{"workloads/a.yaml": ""}, "sweepgate.yaml"},
		"settings of no sweep": {files{config.Path: "rules: {}"}, ""},
	} {
		missing, err := MissingFiles(t.Context(), example.Commit("", c.has))
		if got := strings.Join(group.Map(missing, func(f File) string { return path.Base(f.Path) }), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
