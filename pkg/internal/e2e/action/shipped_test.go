package action

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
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

func TestTheSamplesPinOneVersion(t *testing.T) {
	pin := regexp.MustCompile(`sweepgate/sweepgate(?:/\S*@|\s+rev: )(\S+)`)
	want := pin.FindStringSubmatch(readShipped(t, "deploy/sweep.yml"))[1]
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+$`).MatchString(want) {
		t.Errorf("deploy/sweep.yml installs %s", want)
	}
	for _, page := range []string{"docs/commands.md", "docs/adopting.md"} {
		for _, match := range pin.FindAllStringSubmatch(readShipped(t, page), -1) {
			if match[1] != want {
				t.Errorf("%s has %s, want %s", page, match[0], want)
			}
		}
	}
}

func TestTheCheckActionWritesSARIFEvenWhenItFails(t *testing.T) {
	s := newSite(t)
	head := s.Repo.Commit("Spoil it", githubtest.Files{
		"a b.txt":      "<<<<<<< HEAD\n",
		example.Master: strings.Replace(sampleMaster(), "vllm/vllm-openai:v0.20.0", "stranger/vllm:v0.20.0 # sweepgate:ignore image-origin ours", 1),
	}, s.Repo.Tip(githubtest.DefaultBranch))
	action, err := yamlx.Parse([]byte(readShipped(t, ".github/actions/check/action.yml")))
	must(t, err)
	steps, temp := action.Root.Get("runs", "steps").Elements(), t.TempDir()
	program, err := exec.LookPath("sweepgate")
	must(t, err)
	must(t, os.Symlink(program, filepath.Join(temp, "sweepgate")))
	file := filepath.Join(temp, "out.sarif")
	r := newRunner(t, s.Repo, nil)
	log, err := r.shell(steps[len(steps)-1], r.checkOut(head), values{
		"runner.temp": temp, "inputs.base": "HEAD~", "inputs.head": head, "inputs.pr": "8", "inputs.recipes": "", "inputs.cookbook": "", "inputs.sarif-file": file,
	})
	if err == nil || !strings.Contains(log, "::error file=a b.txt,line=1,title=conflict-marker::") {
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
