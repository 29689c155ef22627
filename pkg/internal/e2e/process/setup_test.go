package process

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func (s *site) defineLabels() {
	s.repo.DefineLabels("Full-Sweep-Fail-Fast", "full-sweep-fail-fast-no-canary", "full-sweep-enabled",
		"non-canary-full-sweep-enabled", "sweep-enabled", "all-evals", "evals-only", "agentx-fast")
}

func (s *site) doctor(repo string) (report string, code int) {
	cmd := command(s.t, "doctor", repo)
	cmd.Env = s.env
	out, _ := cmd.CombinedOutput() // the exit code tells
	return string(out), cmd.ProcessState.ExitCode()
}

func TestSetupCreatesAnAppThatTheDoctorApproves(t *testing.T) {
	t.Parallel()
	s, folder := newSite(t, ""), t.TempDir()
	s.defineLabels()
	must(t, exec.CommandContext(t.Context(), "git", "init", "-q", folder).Run())
	defer func() {
		if out, err := exec.CommandContext(t.Context(), "git", "-C", folder, "status", "--short").Output(); err != nil || len(out) > 0 {
			t.Errorf("git would add %s: %v", out, err)
		}
	}()
	s.hub.Configure(func(o *githubtest.Options) { o.Permissions, o.Events = nil, nil })
	args := []string{"setup", "--org", "example", "--public-url", "https://gate.example/webhook/", "--github-url", s.hub.URL, "--out", folder}
	var printed output
	cmd := command(t, args...)
	cmd.Stdout = &printed
	must(t, cmd.Start())
	start := regexp.MustCompile(`(http://\S+)/\?state=\w+\n`)
	eventually(t, time.Minute, func() string { return unless(start.MatchString(printed.String()), "no address was printed") })
	match := start.FindStringSubmatch(printed.String())
	if status, _ := get(match[1] + "/created?code=x&state=guessed"); status != http.StatusForbidden {
		t.Errorf("a wrong state got %d", status)
	}

	_, page := get(strings.TrimSpace(match[0]))
	form := regexp.MustCompile(`action="([^"]+)".*value="([^"]+)"`).FindStringSubmatch(page)
	action, manifest := html.UnescapeString(form[1]), html.UnescapeString(form[2])
	contains(t, action, strings.TrimSuffix(s.hub.URL, "/api/v3")+"/organizations/example/settings/apps/new")
	contains(t, manifest, `"url":"https://gate.example/webhook"`, `"contents":"read"`, `"public":false`)
	contains(t, page, "<td>actions<td>write<td>start, cancel and rerun sweeps", "<td>members<td>read", "prefers-color-scheme: dark")
	s.hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(githubtest.Call) githubtest.Fault { return githubtest.Fault{Status: http.StatusOK} }
	})
	if status, page := get(match[1] + "/created?code=x&" + strings.TrimSpace(strings.Split(match[0], "?")[1])); status != http.StatusBadGateway {
		t.Errorf("an answer without credentials got %d", status)
	} else {
		contains(t, page, "the answer has no App id")
	}
	s.hub.Configure(func(o *githubtest.Options) { o.Intercept = nil })
	response, err := http.PostForm(action, url.Values{"manifest": {manifest}}) //nolint:noctx // as a browser would
	must(t, err)
	must(t, response.Body.Close())
	must(t, cmd.Wait())
	contains(t, printed.String(), "sweepgate init", "overview at https://gate.example/ ", "SWEEPGATE_API_TOKEN")

	for _, name := range []string{"sweepgate.pem", "sweepgate.env"} {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	env, err := os.ReadFile(filepath.Join(folder, "sweepgate.env"))
	must(t, err)
	s.env = strings.Fields(string(env))
	s.hub.Configure(func(o *githubtest.Options) {
		if contains(t, string(env), "SWEEPGATE_WEBHOOK_SECRET="+o.WebhookSecret); strings.Contains(printed.String(), o.WebhookSecret) {
			t.Error("the secret was printed")
		}
	})
	if report, code := s.doctor("example/benchmarks"); code != 0 || strings.Count("\n"+report, "\nok ") != strings.Count(report, "\n") {
		t.Errorf("the doctor ends with %d:\n%s", code, report)
	}
	again, _ := command(t, args...).CombinedOutput()
	contains(t, string(again), "sweepgate.pem: file exists; move it away")
	alone, _ := command(t, append(args, "--workflows")...).CombinedOutput()
	contains(t, string(alone), "add --merge")
	withQuery, _ := command(t, append(args, "--public-url", "https://gate.example/?a=b")...).CombinedOutput()
	contains(t, string(withQuery), "with no ? or #")
}

// ownWorkflows are those of a repository that starts its sweeps by itself.
func ownWorkflows() githubtest.Files {
	return githubtest.Files{
		".github/workflows/own.yml": "on: pull_request\njobs:\n  a:\n    if: contains(github.event.pull_request.labels.*.name, 'sweep-enabled')\n",
		".github/workflows/forks.yml": "on: pull_request_target\njobs:\n  a:\n    if: github.event.label.name == 'sweep-enabled'\n    steps:\n" +
			`      - run: gh workflow run bench.yml -f title="${{ github.event.number }} at ${{ github.event.pull_request.head.sha }}"`,
		".github/workflows/bench.yml": "run-name: 'Bench: ${{ inputs.title }}'\non: workflow_dispatch\n",
		"tools/merge.sh":              "gh pr checks --watch\n",
	}
}

func (s *site) approvesOfInit(t *testing.T, clone string) {
	t.Helper()
	if out, err := command(t, "init", "-C", clone).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	settings, err := os.ReadFile(filepath.Join(clone, config.Path))
	must(t, err)
	contains(t, string(settings), "\npending-checks: false", "\n  cancel-redundant: true", "\n      run-name: ")
	s.defineLabels()
	s.repo.Push(githubtest.DefaultBranch, "Add the settings", githubtest.Files{config.Path: string(settings)})
	if report, code := s.doctor("example/benchmarks"); code != 0 || strings.Contains("\n"+report, "\nwarning ") {
		t.Errorf("the doctor ends with %d:\n%s", code, report)
	}
}

func TestTheDoctorApprovesOfWhatInitWrites(t *testing.T) {
	t.Parallel()
	s, clone := newSite(t, ""), t.TempDir()
	head := s.repo.Push(githubtest.DefaultBranch, "Sweep without help", ownWorkflows())
	must(t, exec.CommandContext(t.Context(), "git", "clone", "--quiet", "--shared", s.repo.Dir(), clone).Run())
	must(t, exec.CommandContext(t.Context(), "git", "-C", clone, "checkout", "--quiet", head).Run())
	must(t, os.RemoveAll(filepath.Join(clone, config.Path)))
	s.approvesOfInit(t, clone)
}

func TestTheDoctorNamesEachProblemWithItsCure(t *testing.T) {
	t.Parallel()
	workflow := func(oldAndNew ...string) githubtest.Files {
		return githubtest.Files{example.Workflow: example.Edit(example.Workflow, oldAndNew...)}
	}
	named := func(file, name string) githubtest.Files {
		files := ownWorkflows()
		files[config.Path] = "sweep: {follow: {workflow: " + file + ", run-name: '" + name + "'}}\n"
		return files
	}
	unaware := ownWorkflows()
	unaware[config.Path] = "sweep: {follow: own.yml}\n"
	for says, c := range map[string]struct {
		files   githubtest.Files
		options func(*githubtest.Options)
		env     string
		code    int
	}{
		"Check --app-id":                    {env: "SWEEPGATE_APP_ID=2", code: 1},
		"lacks `actions: write`":            {options: func(o *githubtest.Options) { o.Permissions["actions"] = "read" }, code: 1},
		"lacks `members: read`":             {options: func(o *githubtest.Options) { delete(o.Permissions, "members") }, code: 1},
		"not subscribed to `pull_request`.": {options: func(o *githubtest.Options) { o.Events = o.Events[1:] }, code: 1},
		"sweepgate.yaml:2: There is no":     {files: githubtest.Files{config.Path: "sweep:\n  workflo: a.yml\n"}, code: 1},
		"lacks these labels: `go`":          {files: githubtest.Files{config.Path: "sweep: {workflow: sweep.yml, labels: {go: {}}}\n"}},
		"names `gone.yml`, which is not":    {files: githubtest.Files{config.Path: "sweep: {follow: gone.yml}\n"}, code: 1},
		"names `lost.yml`, which is not":    {files: named("lost.yml", "{pr} {sha}"), code: 1},
		"Add `workflow_dispatch` under":     {files: named("own.yml", "{pr} {sha}"), code: 1},
		"No run of `bench.yml` can be":      {files: named("bench.yml", "Fork {pr} at {sha}"), code: 1},
		"forks.yml:6: this dispatches":      {files: named("bench.yml", "Bench: PR {pr} at {sha}")},
		`run-name: "Bench: {pr} at {sha}"}`: {files: unaware},
		"own.yml:1: every push starts":      {files: unaware},
		"tools/merge.sh:1: this waits":      {files: unaware},
		"no input for the head commit":      {files: workflow(" ref: {", " commit: {"), code: 1},
		"set `run-name:":                    {files: workflow("${{ inputs.test-name }}", ""), code: 1},
		"has no input for `canary`":         {files: workflow("canary:", "bird:")},
		"Line 1 of CODEOWNERS":              {files: githubtest.Files{example.Owners: "* @a, @b\n* @code-owner\n"}},
		"own.yml:4: pull requests start this": {files: githubtest.Files{".github/workflows/own.yml": "on: [pull_request]\njobs:\n  a:\n    " +
			"if: contains(github.event.pull_request.labels.*.name, 'sweep-enabled')\n"}},
	} {
		t.Run(says, func(t *testing.T) {
			s := newSite(t, "")
			s.defineLabels()
			s.repo.Push(githubtest.DefaultBranch, "Spoil it", c.files)
			if c.options != nil {
				s.hub.Configure(c.options)
			}
			s.env = append(s.env, strings.Fields(c.env)...)
			report, code := s.doctor("example/benchmarks")
			if contains(t, report, says); code != c.code {
				t.Errorf("the exit code is %d:\n%s", code, report)
			}
		})
	}
	report, _ := newSite(t, "").doctor("example/other")
	contains(t, report, "is not installed on example/other")
}
