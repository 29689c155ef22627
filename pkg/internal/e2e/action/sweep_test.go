package action

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sweepgate/sweepgate/pkg/cli"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sweepgate": func() { os.Exit(cli.Main()) }})
}

const master = "configs/gpu-master.yaml"

// initFiles returns what `sweepgate init` writes in an empty repository.
func initFiles(t *testing.T) githubtest.Files {
	dir := t.TempDir()
	command(t, dir, "git", "init")
	command(t, dir, "sweepgate", "init")
	return readFolder(t, dir)
}

// site is the real server, on a repository that `sweepgate init` has filled.
type site struct {
	*demo.Stage
	t    *testing.T
	pull *githubtest.Pull
}

// newSite lays more over the files of init.
func newSite(t *testing.T, more githubtest.Files) *site {
	files := initFiles(t)
	maps.Copy(files, more)
	stage, err := demo.NewStage(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	must(t, err)
	t.Cleanup(func() { must(t, stage.Close()) })
	stage.Repo.SetBranch(githubtest.DefaultBranch, stage.Repo.Commit("Start", files))
	must(t, stage.Start(t.Context()))
	return &site{Stage: stage, t: t}
}

func (s *site) tip() string { return s.Repo.Tip(githubtest.DefaultBranch) }

func (s *site) settle() { must(s.t, s.Settle(s.t.Context())) }

// open takes the steps that init prints: it names the runners, runs `sweepgate entry`, opens a pull request and labels it.
func (s *site) open(fork bool, labels ...string) {
	clone := checkOut(s.t, s.Repo.Dir(), s.tip())
	writeFolder(s.t, clone, githubtest.Files{master: strings.Replace(s.Repo.File(s.tip(), master), "runner: gpu", "runner: h200", 1)})
	command(s.t, clone, "sweepgate", "entry", "--base", s.tip())
	head := s.Repo.Commit("Sweep on H200", readFolder(s.t, clone), s.tip())
	s.pull = s.Repo.Open(githubtest.PullSpec{Number: 1, Title: "Sweep on H200", Author: demo.Author, Head: head, Fork: fork})
	for _, label := range labels {
		s.pull.Label(demo.Maintainer, label)
	}
	s.settle()
}

func (s *site) pushConcs(old, replacement string) {
	head := s.pull.Head()
	s.pull.Push("Retune", githubtest.Files{master: strings.Replace(s.Repo.File(head, master), old, replacement, 1)})
	s.settle()
}

// play checks that there are so many runs, and has act play the last.
func (s *site) play(r *runner, count int) (*githubtest.Run, []githubtest.Job) {
	s.t.Helper()
	runs := s.Repo.Runs()
	if len(runs) != count {
		s.t.Fatalf("there are %d runs, want %d:\n%s", len(runs), count, s.comments())
	}
	run := runs[count-1]
	r.origin = s.Repo.Dir()
	jobs := r.act(s.tip(), run.ID, run.Inputs)
	artifacts, err := os.ReadDir(r.folderOf(run.ID))
	must(s.t, err)
	for _, artifact := range artifacts {
		run.Upload(artifact.Name(), readFolder(s.t, filepath.Join(r.folderOf(run.ID), artifact.Name())))
	}
	run.Finish(conclusionOf(jobs), jobs...)
	s.settle()
	return run, jobs
}

func (s *site) comments() string {
	var bodies []string
	for _, comment := range s.pull.Written(pull.Conversation, githubtest.BotLogin) {
		bodies = append(bodies, comment.Body)
	}
	return strings.Join(bodies, "\n")
}

func (s *site) says(text string) {
	s.t.Helper()
	if !strings.Contains(s.comments(), text) {
		s.t.Errorf("no comment has %q:\n%s", text, s.comments())
	}
}

// ends checks the sweep's check, and that there are still so many runs.
func (s *site) ends(runs int, conclusion, says string) {
	s.t.Helper()
	check := s.pull.Check(pull.SweepCheck)
	if check.Conclusion != conclusion || !strings.Contains(check.Output.Summary, says) || len(s.Repo.Runs()) != runs {
		s.t.Fatalf("after %d runs the check is %q, want %q with %q: %+v", len(s.Repo.Runs()), check.Conclusion, conclusion, says, check.Output)
	}
}

// wantCollected checks that a run's results_bmk alone has every point of the head, and nothing else.
func (s *site) wantCollected(r *runner, run *githubtest.Run, points int) {
	s.t.Helper()
	collected := filepath.Join(r.folderOf(run.ID), "results_bmk")
	folders, err := os.ReadDir(collected)
	must(s.t, err)
	out := command(s.t, s.Repo.Dir(), "sweepgate", "results", "--base", s.tip(), "--head", s.pull.Head(), "--artifacts", collected)
	if len(folders) != points || !strings.Contains(out, fmt.Sprintf("%d of %[1]d points", points)) {
		s.t.Errorf("results_bmk has %d folders:\n%s", len(folders), out)
	}
}

func TestFromLabelToGreenAndThroughPushes(t *testing.T) {
	r, s := newRunner(t), newSite(t, nil)
	s.open(false, "full-sweep-fail-fast")
	s.says("3 points in 3 jobs, including 1 eval")
	s.says("| `h200` | 3 | 3 | 1 |")
	run, jobs := s.play(r, 1)
	wantJobs(t, jobs, "canary, collect, plan, single-node, single-node eval")
	wantLogs(t, jobs, "fast: false, token: ***")
	s.ends(1, "success", "3 of 3 points; GSM8K 0.95")
	s.wantCollected(r, run, 3)

	// A new point is the only job, and its run carries the rows of the others.
	s.pushConcs("[4, 32]", "[4, 8, 32]")
	run, jobs = s.play(r, 2)
	wantJobs(t, jobs, "canary, collect, plan")
	s.ends(2, "success", "4 of 4 points")
	s.wantCollected(r, run, 4)

	// After a point is deleted, a run only collects, from both runs before.
	s.pushConcs("[4, 8, 32]", "[8, 32]")
	run, jobs = s.play(r, 3)
	wantJobs(t, jobs, "collect, plan")
	s.ends(3, "success", "3 of 3 points")
	s.wantCollected(r, run, 3)
}

func TestAFailedCanaryHoldsTheRestBack(t *testing.T) {
	r, s := newRunner(t), newSite(t, nil)
	r.env = []string{"BROKEN=4", "BROKEN_LINE=torch.OutOfMemoryError: CUDA out of memory."}
	s.open(false, "full-sweep-enabled")
	run, jobs := s.play(r, 1)
	wantJobs(t, jobs, "canary!, plan")
	s.ends(1, "failure", "CUDA out of memory")
	if files := readFolder(t, r.folderOf(run.ID)); len(files) > 0 {
		t.Errorf("the run uploaded %v", files)
	}
}

func TestAForksSweepWithoutACanaryGetsNoToken(t *testing.T) {
	r, s := newRunner(t), newSite(t, nil)
	s.open(true, "evals-only", "agentx-fast", "full-sweep-enabled")
	_, jobs := s.play(r, 1)
	wantJobs(t, jobs, "collect, plan, single-node eval")
	wantLogs(t, jobs, "fast: true, token: none")
	s.ends(1, "success", "GSM8K 0.95")
}

// The workflow of the last release makes its own plan, and its rows state their settings.
func TestACopyOfTheReleasedWorkflowStillWorks(t *testing.T) {
	r, files := newRunner(t), githubtest.Files{"benchmarks/launch.sh": `
		jq '{hw: .runner, model_prefix: .settings["model-prefix"], isl, osl, conc: .concs[0]} + (.settings | {framework, precision, tp})
			+ if env.EVAL == "true" then {task: "gsm8k", score: 0.95} else {tput_per_gpu: 900, median_intvty: 40} end' <<<"$1" >"$RESULTS/row.json"`}
	for name, content := range readFolder(t, "testdata/released") {
		files[".github/workflows/"+name] = content
	}
	s := newSite(t, files)
	s.open(true, "full-sweep-fail-fast")
	s.says("2 points in 2 jobs.")
	_, jobs := s.play(r, 1)
	wantJobs(t, jobs, "canary, collect, plan, single-node, single-node eval")
	s.ends(1, "success", "2 of 2 points; GSM8K 0.95")
}

func (s *site) doctor() (faults []string) {
	app, err := github.NewApp(s.Config.GitHub)
	must(s.t, err)
	remarks, err := setup.Examine(s.t.Context(), app, nil, "example", "benchmarks")
	must(s.t, err)
	for _, remark := range remarks {
		if remark.Level != config.Off {
			faults = append(faults, remark.Text)
		}
	}
	return faults
}

const cachingWorkflow = "on: push\njobs:\n  a:\n    steps:\n      - uses: actions/cache@v5\n"

func TestTheDoctorAsksOnlyForLabelsAndItsCommandMakesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, githubtest.Files{".github/workflows/release.yml": cachingWorkflow})
	faults := s.doctor()
	if len(faults) != 1 {
		t.Fatal(faults)
	}
	_, script, _ := strings.Cut(faults[0], "run: ")
	out, err := exec.CommandContext(t.Context(), "bash", "-c", `gh() { echo "$@"; }; `+script).Output()
	must(t, err)
	for _, call := range regexp.MustCompile(`(?m)^label create (\S+) --repo example/benchmarks$`).FindAllSubmatch(out, -1) {
		s.Repo.DefineLabels(string(call[1]))
	}
	if faults := s.doctor(); len(faults) > 0 {
		t.Error(faults)
	}
}

func TestTheDoctorWarnsOfASweepThatCanWriteTheCache(t *testing.T) {
	t.Parallel()
	s := newSite(t, githubtest.Files{".github/workflows/release.yml": cachingWorkflow, workflowFile: readFolder(t, "testdata/released")["sweep.yml"]})
	if faults := strings.Join(s.doctor(), "\n"); !strings.Contains(faults, "`cache-mode: none` at the top of `sweep.yml`") {
		t.Error(faults)
	}
}
