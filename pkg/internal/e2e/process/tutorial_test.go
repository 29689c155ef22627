package process

import (
	"bufio"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// tutorialPrelude defines ask, which prints a request and waits until the test has dealt with it. gh is such a request.
const tutorialPrelude = `set -euo pipefail
trap 'for job in $(jobs -p); do kill "$job"; done; wait' EXIT
ask() { echo "ask: $*"; read -r; }
gh() {
  if [ "$1 $2" = "repo create" ]; then git init -q --bare ~/origin && git remote add origin ~/origin; fi
  ask gh "$@"
}
`

// tutorial is the world around the tutorial's reader: GitHub, the browser and the runner.
type tutorial struct {
	*site
	home   string
	server *replica
	pull   *githubtest.Pull
	// printed is the standard output so far.
	printed string
}

// One shell runs the tutorial's sh blocks. Each text block must be in what the shell has printed by then.
func TestTheTutorialEndsWithAGreenSweep(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("the sample launch script needs jq")
	}
	t.Parallel()
	w, address := &tutorial{site: newSite(t, ""), home: t.TempDir()}, freeAddress(t)
	w.server = &replica{site: w.site, url: "http://" + address}
	page, err := os.ReadFile("../../../../docs/tutorial.md")
	must(t, err)
	script, outputs := tutorialPrelude, []string(nil)
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script += strings.ReplaceAll(block[2], "https://sweepgate.example.com", w.server.url)
		} else {
			script, outputs = script+"ask compare\n", append(outputs, block[2])
		}
	}

	shell := w.shell(script, address)
	answers, err := shell.StdinPipe()
	must(t, err)
	stdout, err := shell.StdoutPipe()
	must(t, err)
	must(t, shell.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		w.printed += lines.Text() + "\n"
		request, isRequest := strings.CutPrefix(lines.Text(), "ask: ")
		switch {
		case strings.Contains(lines.Text(), "/?state="):
			w.createApp(strings.TrimSpace(lines.Text()))
		case request == "compare":
			contains(t, w.printed, outputs[0])
			outputs = outputs[1:]
		case isRequest:
			w.gh(strings.Fields(request)[1:])
		}
		if isRequest {
			fmt.Fprintln(answers)
		}
	}
	if err := shell.Wait(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, w.printed, w.server.log.String())
	}
	check := w.pull.Check(pull.SweepCheck)
	if contains(t, check.Output.Summary, "3 of 3 points"); check.Conclusion != "success" || len(w.repo.Runs()) != 1 {
		t.Errorf("after %d runs, the check is %q", len(w.repo.Runs()), check.Conclusion)
	}
}

// shell has the real binary and the stand-in for Docker on its PATH.
func (w *tutorial) shell(script, address string) *exec.Cmd {
	binary, err := build()
	must(w.t, err)
	standIns, err := filepath.Abs("../action/testdata/bin")
	must(w.t, err)
	shell := exec.CommandContext(w.t.Context(), "bash", "-c", script)
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGTERM) } // so that it stops the server
	shell.Dir, shell.Stderr, shell.Env = w.home, &w.server.log, []string{
		"PATH=" + filepath.Dir(binary) + ":" + standIns + ":" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + w.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Example", "GIT_AUTHOR_EMAIL=example@example.com", "GIT_COMMITTER_NAME=Example", "GIT_COMMITTER_EMAIL=example@example.com",
		"SWEEPGATE_GITHUB_URL=" + w.hub.URL, "SWEEPGATE_LISTEN=" + address,
	}
	return shell
}

// createApp submits the form on the page of `sweepgate setup`, as a browser would.
func (w *tutorial) createApp(address string) {
	_, page := get(address)
	form := regexp.MustCompile(`action="([^"]+)".*value="([^"]+)"`).FindStringSubmatch(page)
	response, err := http.PostForm(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}}) //nolint:noctx // as a browser would
	must(w.t, err)
	must(w.t, response.Body.Close())
}

func (w *tutorial) pushed(branch string) string {
	sha, err := exec.CommandContext(w.t.Context(), "git", "-C", w.home+"/origin", "rev-parse", branch).Output()
	must(w.t, err)
	return strings.TrimSpace(string(sha))
}

func (w *tutorial) gh(args []string) {
	switch last := args[len(args)-1]; strings.Join(args[:2], " ") {
	case "repo create":
		must(w.t, w.repo.Borrow(w.home+"/origin"))
	case "label create": // it follows the push
		w.repo.SetBranch(githubtest.DefaultBranch, w.pushed("main"))
		w.repo.DefineLabels(last)
	case "pr create":
		w.server.ready()
		w.pull = w.repo.Open(githubtest.PullSpec{Title: "Sweep on H200", Author: maintainer, Head: w.pushed("first-sweep")})
		w.pull.Label(maintainer, last)
	case "pr checks":
		w.deliverUntil("no run was dispatched", func() bool { return len(w.repo.Runs()) > 0 })
		w.finish(w.repo.Runs()[0])
		w.deliverUntil("the sweep's check did not end", func() bool { return w.pull.Check(pull.SweepCheck).Conclusion != "" })
	default:
		w.t.Fatalf("the test does not know gh %s", args)
	}
}

func (w *tutorial) deliverUntil(problem string, done func() bool) {
	eventually(w.t, time.Minute, func() string {
		w.server.deliver()
		return unless(done(), problem+":\n"+w.server.log.String())
	})
}

// finish passes each job of a run's plan, with the files that `sweepgate try` left for it. Package action runs the real workflow.
func (w *tutorial) finish(run *githubtest.Run) {
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(run.Inputs["plan"])))
	must(w.t, err)
	type batch struct {
		Name string
		Jobs []struct{ ID string }
	}
	var plan struct {
		Canary  []struct{ ID string }
		Batches []batch
	}
	must(w.t, json.NewDecoder(zipped).Decode(&plan))
	tried := regexp.MustCompile(`The results go to (.+)`).FindStringSubmatch(w.printed)[1]
	var jobs []githubtest.Job
	for _, batch := range append(plan.Batches, batch{"canary", plan.Canary}) {
		for _, job := range batch.Jobs {
			folder, files := os.DirFS(filepath.Join(tried, "bmk_"+job.ID)), githubtest.Files{}
			must(w.t, fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
				if content, readErr := fs.ReadFile(folder, name); readErr == nil {
					files[name] = string(content)
				}
				return err
			}))
			run.Upload("bmk_"+job.ID, files)
			jobs = append(jobs, githubtest.Job{Name: batch.Name + " / " + job.ID + " job", Conclusion: "success"})
		}
	}
	run.Finish("success", jobs...)
}
