package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const ownWorkflow, forksWorkflow, actionsBot = "run-sweep.yml", "e2e.yml", "github-actions[bot]"

// following leaves every sweep to the repository's own workflows.
func following(lines ...string) files {
	return sweepSettings(append(lines, "dispatch: none", `follow: [run-sweep.yml, {workflow: e2e.yml, run-name: "* External PR #{pr} @ {sha}"}]`)...)
}

// startOwn starts the repository's own workflow, with a benchmark under way.
func (r request) startOwn() *githubtest.Run {
	run := r.StartRun(ownWorkflow)
	r.w.do(func() { run.Report(job("plan", "success"), job("canary / a", "")) })
	return run
}

func TestNoPromiseIsMadeToKeepAFollowedRun(t *testing.T) {
	w := newWorld(t, following())
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	first := pr.startOwn()
	lacks(t, pr.summary(), "keeps", "is kept")
	pr.push(files{"README.md": "text"})
	lacks(t, pr.summary()+pr.Check(sweepCheck).Output.Summary, "keeps", "is kept")

	second := pr.startOwn()
	w.do(func() { first.Finish("cancelled") }) // by its concurrency group
	w.runs("cancelled", "running")
	pr.shows(sweepCheck, "in_progress", second.WebURL())
	lacks(t, pr.summary(), "repeats")
}

func TestARunThatRepeatsAGreenOne(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cancel  bool
		push    files
		repeats bool
		becomes string
	}{
		"is told of":                     {false, files{"README.md": "text"}, true, "running"},
		"is cancelled if that is wanted": {true, files{"README.md": "text"}, true, "cancelled"},
		"is not one after a real change": {true, example.Bump(8, "v0.22.0"), false, "running"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, following(fmt.Sprint("cancel-redundant: ", c.cancel)))
			pr := w.open(bump())
			pr.label(maintainer, fullSweep)
			green := pr.startOwn()
			w.pass(green)
			w.Hub.Advance(time.Minute)
			pr.push(c.push)
			pr.startOwn()
			pr.wait(1)
			w.runs("success", c.becomes)
			if !c.repeats {
				lacks(t, pr.summary(), "repeats")
				return
			}
			if pr.says("repeats", green.WebURL()); c.cancel {
				pr.shows(sweepCheck, "success")
			}
		})
	}
}

func externalName(pr int, head string) string {
	return fmt.Sprintf("e2e Test - External PR #%d @ %.12s", pr, head)
}

// labelledFork has had the run of the own workflow, which skips forks.
func (w *world) labelledFork() request {
	pr := w.open(bump(), fork)
	pr.label(maintainer, fullSweep)
	w.do(func() { pr.StartRun(ownWorkflow).Finish("success", job("single-node", "skipped")) })
	return pr
}

func TestAForksSweepIsFollowedByItsName(t *testing.T) {
	t.Parallel()
	for name, heard := range map[string]bool{"from its event": true, "from the list": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, following())
			pr := w.labelledFork()
			w.hold(!heard)
			run := w.Repo.Dispatch(actionsBot, forksWorkflow, main, externalName(8, pr.Head()))
			w.do(func() { run.Report(job("canary / a", "")) })
			if !heard {
				w.unheard(func() {})
				pr.wait(5)
			}
			pr.shows(sweepCheck, "in_progress", run.WebURL())
			w.pass(run)
			pr.shows(sweepCheck, "success", run.WebURL())
		})
	}
}

func TestANameAloneMakesNoRunAForksSweep(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(request) *githubtest.Run{
		"another branch": func(pr request) *githubtest.Run {
			pr.w.Repo.SetBranch("mine", pr.Head())
			return pr.w.Repo.Dispatch(maintainer, forksWorkflow, "mine", externalName(8, pr.Head()))
		},
		"another workflow": func(pr request) *githubtest.Run {
			return pr.w.Repo.Dispatch(actionsBot, "lint.yml", main, externalName(8, pr.Head()))
		},
		"another pull request": func(pr request) *githubtest.Run {
			return pr.w.Repo.Dispatch(actionsBot, forksWorkflow, main, externalName(88, pr.Head()))
		},
		"another commit": func(pr request) *githubtest.Run {
			return pr.w.Repo.Dispatch(actionsBot, forksWorkflow, main, externalName(8, pr.w.Repo.Tip(main)))
		},
		"a title, on a fork's branch called main": func(pr request) *githubtest.Run {
			head := pr.w.Repo.Commit("Other", files{"README.md": "text"}, pr.w.Repo.Tip(main))
			return pr.w.Repo.Open(githubtest.PullSpec{Number: 9, Title: externalName(8, pr.Head()),
				Author: author, Head: head, Fork: true, Branch: main}).StartRun(forksWorkflow)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, following())
			pr := w.labelledFork()
			run := start(pr)
			w.pass(run)
			pr.wait(5)
			if lacks(t, pr.summary(), run.WebURL()); pr.Check(sweepCheck).Conclusion == "success" {
				t.Error("the sweep's check is green")
			}
		})
	}
}

func TestPendingChecksCanBeLeftUnposted(t *testing.T) {
	w := newWorld(t, files{config.Path: "pending-checks: false\nsweep: {workflow: sweep.yml}\n"})
	pr := w.open(bump())
	nothingHangs := func() {
		t.Helper()
		for _, check := range w.Repo.Checks(pr.Head(), "") {
			if check.Status != "completed" {
				t.Errorf("%s is %s: %s", check.Name, check.Status, check.Output.Title)
			}
		}
	}
	nothingHangs()
	pr.shows(reviewCheck, "success")
	pr.shows(sweepCheck, "")
	pr.label(maintainer, fullSweep)
	w.pass(w.runs("running")[0])
	pr.shows(sweepCheck, "success")
	nothingHangs()
	pr.unlabel(maintainer, fullSweep)
	pr.push(example.Bump(8, "v0.22.0"))
	pr.shows(sweepCheck, "")
	nothingHangs()
}
