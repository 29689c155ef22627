package setup

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func uploading(name string) string {
	return "jobs:\n  a:\n    steps:\n      - uses: actions/upload-artifact@v4\n        with:\n          name: " + name + "\n"
}

func settingsFor(t *testing.T, files map[string]string) config.Settings {
	t.Helper()
	text, err := Starter(t.Context(), example.Commit("", files))
	if err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(t.Context(), example.Commit("", map[string]string{config.Path: text}), nil)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestResultsAreOnWhereTheyAreUploaded(t *testing.T) {
	for workflow, want := range map[string]bool{
		uploading("results_bmk"):         true,
		uploading("bmk_${{ env.NAME }}"): true,
		uploading("results_${{ inputs.kind }}") + "  b: {uses: ./a.yml, with: {kind: bmk}}\n": true,
		uploading("results_${{ matrix.os }}"):                                                 false,
		uploading("${{ env.NAME }}"):                                                          false,
		strings.Replace(uploading("results_bmk"), "upload", "download", 1):                    false,
	} {
		files := map[string]string{".github/workflows/a.yml": workflow}
		if got := settingsFor(t, files).Results.Required(); got != want {
			t.Errorf("%s: enabled is %v", workflow, got)
		}
		d := doctor{settings: config.Default(), workflows: workflows{parseWorkflow("a.yml", []byte(workflow), config.Sweep{})}}
		d.settings.Results.Enabled = new(true)
		if d.results(); (d.remarks[0].Level == config.Off) != want {
			t.Errorf("%s: %+v", workflow, d.remarks)
		}
	}
}

func TestFloorsThatAreNotThere(t *testing.T) {
	for path, remarks := range map[string]int{"floors.yaml": 0, "gone.yaml": 1} {
		d := doctor{tip: example.Commit("", map[string]string{"floors.yaml": ""})}
		d.settings.Results.Floors = path
		if d.results(); len(d.remarks) != remarks {
			t.Errorf("%s: %+v", path, d.remarks)
		}
	}
}

func TestWhichReuseCommandsAreWritten(t *testing.T) {
	for workflow, want := range map[string]string{
		"if: startsWith(github.event.comment.body, '/use ')": "/use",
		"run: python tools/find_reusable.py":                 "/reuse-sweep-run",
		"run: ls /user a/use ./use # /reuse-sweep-run":       "/reuse-sweep-run",
		"run: echo /use /reuse-sweep-run":                    "/reuse-sweep-run /use",
		"on: push":                                           "/reuse-sweep-run /use",
	} {
		settings := settingsFor(t, map[string]string{".github/workflows/a.yml": workflow, "tools/find_reusable.py": `command = "/reuse-sweep-run"`})
		if got := strings.Join(settings.Sweep.ReuseCommands, " "); got != want {
			t.Errorf("%s: got %s, want %s", workflow, got, want)
		}
	}
}
