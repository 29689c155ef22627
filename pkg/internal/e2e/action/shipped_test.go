package action

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// The matcher is Docker's own.
func TestTheBuildContextHasTheSourceAndNoSecret(t *testing.T) {
	patterns, err := ignorefile.ReadAll(strings.NewReader(readShipped(t, ".dockerignore")))
	must(t, err)
	check := func(file string, wantIgnored bool) {
		ignored, err := patternmatcher.MatchesOrParentMatches(file, patterns)
		if err != nil || ignored != wantIgnored {
			t.Errorf("%s: ignored is %v: %v", file, ignored, err)
		}
	}
	for _, folder := range []string{"", "deploy/", "deploy/kubernetes/", "keys/", "cmd/sweepgate/"} {
		for _, name := range []string{"sweepgate.pem", "app.private-key.pem", "sweepgate.env", ".env", "sweepgate.db", "sweepgate.db-wal"} {
			check(folder+name, true)
		}
	}
	for _, file := range []string{".git/config", "deploy/any-other-name", ".env.local"} {
		check(file, true)
	}
	if testing.Short() {
		return
	}
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	const module = "github.com/sweepgate/sweepgate/"
	sources, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", ownFiles, module+"cmd/sweepgate").Output()
	must(t, err)
	for _, file := range append(strings.Fields(string(sources)), "go.mod", "go.sum") {
		check(strings.TrimPrefix(file, module), false)
	}
}

func readShipped(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../../..", file))
	must(t, err)
	return string(content)
}

// A version that is named must have been released. Until one is, that leaves the branch.
func TestNothingNamesATagThatDoesNotExist(t *testing.T) {
	known := []string{"main"}
	if tags, err := exec.CommandContext(t.Context(), "git", "tag").Output(); err == nil {
		known = append(known, strings.Fields(string(tags))...)
	}
	pin, pins := regexp.MustCompile(`sweepgate/sweepgate(?:/\S*@|\s+rev: )([\w.-]+)`), 0
	for _, folder := range []string{"docs", "deploy", ".github"} {
		for name, content := range readFolder(t, filepath.Join("../../../..", folder)) {
			for _, match := range pin.FindAllStringSubmatch(content, -1) {
				if pins++; !slices.Contains(known, match[1]) {
					t.Errorf("%s/%s has %s", folder, name, match[0])
				}
			}
		}
	}
	if pins == 0 {
		t.Error("the pattern finds no version at all")
	}
}

func TestTheHookAsksForTheGoOfTheModule(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\S+)$`).FindStringSubmatch(readShipped(t, "go.mod"))[1]
	if !strings.Contains(readShipped(t, ".pre-commit-hooks.yaml"), "language_version: "+version+"\n") {
		t.Errorf(".pre-commit-hooks.yaml does not ask for Go %s", version)
	}
}

func TestTheCheckActionWritesSARIFEvenWhenItFails(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil || testing.Short() {
		t.Skip("the action needs jq, and is left out under -short")
	}
	t.Parallel()
	r := &runner{t: t}
	r.commit(nil)
	head := r.commit(githubtest.Files{
		"a b.txt": "<<<<<<< HEAD\n",
		master:    regexp.MustCompile(`image: .*`).ReplaceAllString(initFiles(t)[master], "image: stranger/vllm:v0.20.0 # sweepgate:ignore image-origin ours"),
	})
	action, err := yamlx.Parse([]byte(readShipped(t, ".github/actions/check/action.yml")))
	must(t, err)
	steps, temp := action.Root.Get("runs", "steps").Elements(), t.TempDir()
	program, err := exec.LookPath("sweepgate")
	must(t, err)
	must(t, os.Symlink(program, filepath.Join(temp, "sweepgate")))
	file := filepath.Join(temp, "out.sarif")
	last := steps[len(steps)-1]
	inputs := map[string]string{"${{ inputs.base }}": "HEAD~", "${{ inputs.head }}": head, "${{ inputs.pr }}": "8", "${{ inputs.sarif-file }}": file}
	step := exec.CommandContext(t.Context(), "bash", "-e", "-c", last.Get("run").Str())
	step.Dir, step.Env = r.origin, []string{"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp}
	for _, variable := range last.Get("env").Fields() {
		step.Env = append(step.Env, variable.Key+"="+inputs[variable.Value.Str()])
	}
	log, err := step.CombinedOutput()
	if err == nil || !strings.Contains(string(log), "::error file=a b.txt,line=1,title=conflict-marker::") {
		t.Errorf("%v: %s", err, log)
	}
	for name, hasIgnored := range map[string]bool{file: false, filepath.Join(temp, "all.sarif"): true} {
		written, err := os.ReadFile(name)
		must(t, err)
		if text := string(written); !json.Valid(written) || !strings.Contains(text, "a%20b.txt") || strings.Contains(text, "inSource") != hasIgnored {
			t.Errorf("%s: %s", name, text)
		}
	}
}
