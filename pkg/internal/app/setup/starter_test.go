package setup

import (
	"os"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// Whatever the workflows say, the settings that init writes for them are valid.
func FuzzStarter(f *testing.F) {
	sample, err := os.ReadFile("../../../../deploy/sweep.yml")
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
