package scenario

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

var lostReply = githubtest.Fault{Drop: true, AfterEffect: true}

func TestOne404DoesNotLoseARun(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		misses := w.spoil(readRun, githubtest.Fault{Status: http.StatusNotFound})
		pr.waitFor("the run was asked for", time.Minute, func() bool { return misses.Load() > 0 })
		w.mend()
		pr.say(maintainer, "/sweep rerun")
		pr.wait(1)
		w.runs("running")
		pr.shows(sweepCheck, "in_progress")
		pr.unlabel(maintainer, fullSweep)
		w.untilCancelled(run)
	})
}

func TestAnyEventTakesALostRunUpAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		event func(*githubtest.Run)
		check string
	}{
		"of a job":   {func(run *githubtest.Run) { run.Report(job("canary / a", "success")) }, "in_progress"},
		"of the run": {func(run *githubtest.Run) { run.Finish("cancelled") }, "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			// In a large sweep, not every job's end is worth a look.
			for i := range 100 {
				run.Report(job(fmt.Sprint("single-node / ", i), ""))
			}
			w.unheard(func() { run.Report(job("single-node / a", "success")) })
			pr.poke()
			run.Vanish(3 * time.Hour)
			pr.waitFor("the run is lost", 5*time.Minute, func() bool { return pr.Check(sweepCheck).Status == "completed" })
			w.settle()
			pr.says("cannot be found")
			run.Vanish(0)
			w.do(func() { c.event(run) })
			pr.shows(sweepCheck, c.check, run.WebURL())
			if pr.say(maintainer, "/sweep rerun"); len(w.Repo.Runs()) != 1 {
				t.Error("a second run started beside it")
			}
		})
	}
}

func TestARunThatAppearsLateIsTakenUp(t *testing.T) {
	t.Parallel()
	for name, unlabel := range map[string]bool{"and followed": false, "and cancelled if it is no longer wanted": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(bump())
			w.Hub.Configure(func(o *githubtest.Options) { o.Enterprise, o.ListingDelay = true, 20*time.Minute })
			pr.label(maintainer, fullSweep)
			pr.wait(19)
			if unlabel {
				pr.unlabel(maintainer, fullSweep)
			}
			w.Hub.Advance(2 * time.Minute)
			run := w.Repo.Runs()[0]
			w.do(func() { run.Report(job("canary / a", "success")) })
			if unlabel {
				w.runs("cancelled")
				return
			}
			pr.shows(sweepCheck, "in_progress", run.WebURL())
			pr.say(maintainer, "/sweep rerun")
			w.runs("running")
		})
	}
}

func TestOtherRunsJobsCostALostSweepOneSearch(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.Hub.Configure(func(o *githubtest.Options) { o.Enterprise, o.ListingDelay = true, 24*time.Hour })
	pr.label(maintainer, fullSweep)
	pr.wait(19)
	pr.says("cannot be found")
	other := w.Repo.Dispatch(maintainer, "lint.yml", main, "Lint")
	w.do(func() { other.Report(job("first", "success")) })
	if calls := w.callsDuring(func() { other.Report(job("second", "success")) }); len(calls) > 0 {
		t.Errorf("another job cost calls: %+v", calls)
	}
}

func TestALostReplyAndALaggingListStartOneRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		events bool
		spoil  string
	}{
		"found by its event":           {true, postDispatch + "|" + listRuns},
		"found in the unfiltered list": {false, postDispatch},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(bump())
			w.Hub.Configure(func(o *githubtest.Options) { o.IndexDelay = 24 * time.Hour })
			w.spoil(c.spoil, lostReply)
			labeled := w.unheard(func() { pr.Label(maintainer, fullSweep) })[0]
			w.hold(!c.events)
			w.Hub.Send(labeled, w.URL+"/webhook")
			w.untilCalled(postDispatch)
			w.Hub.TakeUnsent()
			w.hold(false)
			run := w.Repo.Runs()[0]
			pr.waitFor("the run is found", 30*time.Second, func() bool {
				return pr.Check(sweepCheck).Output.Title != "Starting" && pr.Check(sweepCheck).Status == "in_progress"
			})
			w.mend()
			pr.wait(10)
			w.runs("running")
			pr.says(run.WebURL())
		})
	}
}

func TestARunNameThatOnlyMentionsTheInputShowsNoToken(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Sweep test-name", "Sweep ${{ inputs.test-name-short }}"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{example.Workflow: example.Edit(example.Workflow, "Sweep ${{ inputs.test-name }}", name)})
			pr := w.open(bump())
			w.spoil(postDispatch, lostReply)
			pr.label(maintainer, fullSweep)
			pr.wait(6)
			w.runs("running")
		})
	}
}

func TestASweepOutlivesDispatchesThatFailForMinutes(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound()
		w.spoil(postDispatch, down)
		pr.label(maintainer, fullSweep)
		pr.wait(7)
		w.mend()
		pr.say(maintainer, "/sweep rerun")
		pr.wait(2)
		pr.shows(sweepCheck, "in_progress", w.runs("running")[0].WebURL())
	})
}

// giveItTime lets a server that believes a stale read act on it. One that does not may never settle.
func (w *world) giveItTime() {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
	defer cancel()
	_ = w.Settle(ctx)
}

func TestAnOlderReadOfThePullRequestChangesNothing(t *testing.T) {
	t.Parallel()
	for name, age := range map[string]time.Duration{"from before the label": 150 * time.Second, "from before the push": 90 * time.Second} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(bump())
			w.Hub.Advance(time.Minute)
			pr.label(maintainer, fullSweep)
			w.Hub.Advance(time.Minute)
			pr.push(example.Bump(8, "v0.22.0"))
			w.Hub.Advance(time.Minute)
			w.spoil(readChange, githubtest.Fault{Age: age})
			w.untilAnswered(readPull, func() { pr.Retitle("Another title") })
			w.giveItTime()
			w.mend()
			pr.wait(2)
			w.runs("cancelled", "running")
			pr.shows(sweepCheck, "in_progress")
		})
	}
}

func TestALaggingReadKeepsAForksApproval(t *testing.T) {
	t.Parallel()
	for name, push := range map[string]bool{"of the old head": false, "of a new head": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(bump(), fork)
			w.Hub.Advance(time.Minute)
			w.spoil(readChange, githubtest.Fault{Age: 5 * time.Second})
			if push {
				pr.Push("More", example.Bump(8, "v0.22.0"))
			}
			pr.Label(maintainer, fullSweep) // the lag passes in real time, as the server's patience may
			w.eventually("the sweep starts", func() bool { return len(w.Repo.Runs()) > 0 })
			w.mend()
			pr.wait(1)
			if run := w.runs("running")[0]; run.Inputs["ref"] != pr.Head() {
				t.Errorf("it sweeps %s", run.Inputs["ref"])
			}
		})
	}
}

func TestAStaleListLeavesNothingRunningForEver(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]string{"of comments": readComments, "of checks": readChecks} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(bump())
			w.spoil(list, githubtest.Fault{Age: time.Hour})
			pr.label(maintainer, fullSweep)
			w.mend()
			w.pass(w.runs("running")[0])
			pr.says("Passed")
			if checks := w.Repo.Checks(pr.Head(), sweepCheck); slices.ContainsFunc(checks, func(c githubtest.Check) bool { return c.Status != "completed" }) {
				t.Errorf("a check hangs: %+v", checks)
			}
		})
	}
}

func TestALostReplyAndAStaleListLeaveOneSummary(t *testing.T) {
	w := newWorld(t, nil)
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			if c.Method == http.MethodPost && c.Path == "/repos/example/benchmarks/issues/8/comments" {
				return lostReply
			}
			if strings.Contains(c.Path, "/pulls/8/comments") && w.count("POST /comments") > 0 {
				return hangs // so the list is old by the time it is used
			}
			return githubtest.Fault{Age: 5 * time.Second}
		}
	})
	pr := request{w.Repo.Open(githubtest.PullSpec{Number: 8, Author: author, Head: w.Repo.Commit("A change", bump(), w.Repo.Tip(main))}), w}
	t.Cleanup(w.mend)
	w.eventually("it has the stale list", func() bool { return len(w.Hub.Held()) > 0 && len(w.calls(readComments)) > 1 })
	w.Hub.Advance(time.Minute)
	w.do(w.mend)
	if pr.says("No mistakes found"); w.count("POST /comments") != 1 {
		t.Errorf("the summary was posted %d times", w.count("POST /comments"))
	}
}

func TestAJobPastItsTimeLimitIsNamedAndNotRerun(t *testing.T) {
	t.Parallel()
	slow := job("single-node / slow", "").TimedOut()
	for name, c := range map[string]struct {
		conclusion string
		jobs       jobs
	}{
		"alone":          {"cancelled", jobs{job("canary / a", "success"), slow}},
		"beside a flake": {"failure", jobs{failedJob("single-node / b", nodeFailure), slow}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			w.do(func() { run.Finish(c.conclusion, c.jobs...) })
			pr.wait(2)
			w.attempt(run, 1)
			pr.shows(sweepCheck, "failure", slow.Name)
		})
	}
}

func TestAJobThatNoRunnerTookIsNamedAndNotRerun(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.do(func() {
		run.Finish("cancelled", githubtest.Job{
			Name: "single-node / a", Conclusion: "cancelled", Label: "h2000", Duration: 24 * time.Hour,
			Note: "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s",
		})
	})
	pr.wait(2)
	w.attempt(run, 1)
	pr.shows(sweepCheck, "failure", "single-node / a")
	pr.says("No runner took the job in 24 hours. It asked for: h2000")
}

func TestPostingTooQuicklyLosesNothing(t *testing.T) {
	t.Parallel()
	tooQuickly := githubtest.TooQuickly
	tooQuickly.Header = map[string]string{"Retry-After": "1"} // or the wait is a real minute
	t.Run("an inline comment", func(t *testing.T) {
		w := newWorld(t, nil)
		w.failNext(4, "POST /reviews", tooQuickly)
		pr := w.open(pastedLabel())
		if pr.wait(1); len(pr.posted(pull.Inline)) != 1 {
			t.Errorf("inline comments: %+v", pr.posted(pull.Inline))
		}
	})
	t.Run("a reply", func(t *testing.T) {
		w := newWorld(t, nil)
		pr := w.open(bump())
		w.failNext(4, "POST /issues/8/comments", tooQuickly)
		pr.say(maintainer, "/sweep help")
		pr.wait(1)
		contains(t, pr.lastComment(), "`/sweep waive RULE REASON`")
	})
}
