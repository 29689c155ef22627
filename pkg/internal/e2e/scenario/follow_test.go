package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const nodeFailure = "srun: error: Node failure on h200-00"

type jobs = []githubtest.Job

func (w *world) attempt(run *githubtest.Run, want int) {
	w.t.Helper()
	if got, _ := run.State(); got != want {
		w.t.Fatalf("the run is at attempt %d, want %d", got, want)
	}
}

func TestTheCheckShowsProgressAndTheFirstFailure(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.do(func() { run.Report(job("plan", "success"), job("canary / a", "success"), job("single-node / b", "")) })
	pr.shows(sweepCheck, "in_progress", "1 of 6 jobs done")
	w.do(func() {
		run.Report(failedJob("single-node / c", "torch.OutOfMemoryError: CUDA out of memory. @everyone"))
	})
	pr.shows(sweepCheck, "in_progress", "2 of 6 jobs done, 1 failed", "**workload**", ": `torch.OutOfMemoryError: CUDA out of memory. @everyone`")
}

func TestTheCheckShowsHowARunEnded(t *testing.T) {
	t.Parallel()
	lostContact := job("single-node / b", "failure")
	lostContact.Note = "The self-hosted runner: h200-00 lost communication with the server."
	for name, c := range map[string]struct {
		conclusion  string
		jobs        jobs
		check, says string
	}{
		"a kind skipped":    {"success", jobs{job("multi-node / a", "success"), job("single-node", "skipped")}, "failure", "only 1 of 6 planned jobs ran"},
		"own signature":     {"failure", jobs{failedJob("single-node / b", "link flap on mlx5_0")}, "in_progress", "Attempt 1 failed: **infrastructure**"},
		"lost contact":      {"failure", jobs{lostContact}, "in_progress", "lost communication"},
		"cancelled by hand": {"cancelled", jobs{job("single-node / b", "")}, "cancelled", "/sweep rerun"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sweepSettings(`failures: {infrastructure: ['link flap on \w+']}`))
			pr, run := w.sweeping()
			w.do(func() { run.Finish(c.conclusion, c.jobs...) })
			pr.shows(sweepCheck, c.check, c.says)
		})
	}
}

func TestARateLimitOnAJobsNotesOnlyDelaysItsRerun(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	lostContact := job("single-node / b", "failure")
	lostContact.Note = "The self-hosted runner: h200-00 lost communication with the server."
	// The adapter itself makes three tries.
	w.spoilNext(3, `GET .*/annotations`, githubtest.Fault{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "0"}})
	w.do(func() { run.Finish("failure", lostContact) })
	pr.shows(sweepCheck, "in_progress", "lost communication")
}

func TestInfrastructureFailuresAreRerunOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		w.spoilNext(1, postRerun, lostReply)
		w.fail(run, nodeFailure)
		w.fail(w.paidFor(2), nodeFailure)
		w.Hub.Advance(2 * time.Minute)
		pr.poke()
		w.paidFor(2)
		pr.shows(sweepCheck, "failure", nodeFailure)

		w.do(func() { w.Repo.Press(maintainer, pr.Check(sweepCheck), "rerun") })
		w.pass(w.paidFor(3))
		pr.shows(sweepCheck, "success")
		if comments := pr.posted(pull.Conversation); len(comments) != 1 {
			t.Errorf("%d comments", len(comments))
		}
	})
}

func TestARunThatFailFastCancelledIsRerunAndKeepsWhatPassed(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	run.Report(plannedJobs()...)
	w.do(func() {
		run.Finish("cancelled", failedJob("single-node / b", nodeFailure), job("single-node / c", "cancelled"), failedJob("collect", "no result file"))
	})
	w.attempt(run, 2)
	w.do(func() {
		run.Finish("success", job("single-node / b", "success"), job("single-node / c", "success"), job("collect", "success"))
	})
	pr.shows(sweepCheck, "success", "7 of 7", "attempt 2")
}

func TestAMissedEventIsMadeUpByPolling(t *testing.T) {
	w := newWorld(t, nil)
	w.Hub.Configure(func(o *githubtest.Options) { o.Enterprise, o.ListingDelay = true, 2*time.Second })
	pr, run := w.sweeping()
	w.unheard(workflowRun{run}.pass)
	w.eventually("the poll sees the end", func() bool { return pr.Check(sweepCheck).Conclusion == "success" })
}

func TestCommands(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		reaction := func(actor, body, want string) {
			t.Helper()
			pr.say(actor, body)
			own := pr.Written(pull.Conversation, actor)
			if got := strings.Join(own[len(own)-1].Reactions, ""); got != want {
				t.Errorf("%q got the reaction %q, want %q", body, got, want)
			}
		}
		reaction(triager, "/sweep cancel", "confused")
		contains(t, pr.lastComment(), "@triager", "write access")
		reaction("other[bot]", "/sweep cancel", "")
		reaction(maintainer, "> /sweep cancel\n\n```\n/sweep cancel\n```\nPlease /sweep cancel", "")
		w.do(func() { pr.Edit(pr.Comment(maintainer, "Hello"), maintainer, "/sweep cancel") })
		reaction(maintainer, "/sweep restart", "confused")
		reaction(maintainer, "/sweep help", "+1")
		contains(t, pr.lastComment(), "`/sweep waive RULE REASON`")
		w.runs("running")

		reaction(maintainer, "It looks stuck.\r\n/sweep rerun\r\n", "+1")
		rerun := w.unheard(func() { pr.Comment(maintainer, "/sweep rerun") })[0]
		w.send(rerun)
		pr.says("Wait for the run to end")
		w.fail(run, outOfMemory)
		w.fail(w.paidFor(2), outOfMemory)
		w.send(&githubtest.Delivery{GUID: "again", Event: rerun.Event, Body: rerun.Body})
		w.paidFor(2)

		w.do(func() { w.Repo.Press(triager, pr.Check(sweepCheck), "") })
		w.paidFor(2)
		w.do(func() { w.Repo.RerunAllChecks(maintainer, pr.Head()) })
		w.pass(w.paidFor(3))
		reaction(maintainer, "/sweep rerun", "confused")
		reaction(maintainer, "/sweep rerun all", "+1")
		w.paidFor(4)
		if _, onActions := w.system.(onActions); onActions && len(w.calls(`POST .*/rerun$`)) != 1 {
			t.Errorf("the reruns of all jobs are %v", w.calls(`POST .*/rerun$`))
		}
	})
}

func TestWaivers(t *testing.T) {
	w := newWorld(t, sweepSettings("max-jobs: 5"))
	w.Repo.SetRole(author, "write")
	pr := w.open(misplaced())
	pr.label(maintainer, fullSweep)
	for _, refused := range [][3]string{
		{author, "/sweep waive changelog-position mine", "author"},
		{maintainer, "/sweep waive changelog-position", "needs a rule and a reason"},
		{maintainer, "/sweep waive changelog-key why not", "no `changelog-key` finding"},
	} {
		pr.say(refused[0], refused[1])
		contains(t, pr.lastComment(), refused[2])
	}
	pr.say(maintainer, "/sweep waive changelog-position sorted by hand, @everyone")
	pr.shows(reviewCheck, "success", "1 waived", "Waived by `maintainer`: `sorted by hand, @everyone`")
	w.runs()
	pr.say(maintainer, "/sweep waive max-jobs needed for the release")
	w.runs("running")

	pr.push(files{example.Changelog: example.Entry(8, "More", example.MultiNode) + misplaced()[example.Changelog]})
	pr.shows(reviewCheck, "failure", "1 error", "1 waived")
	w.runs("cancelled")
}

func TestFollowingTheRepositorysOwnWorkflow(t *testing.T) {
	w := newWorld(t, sweepSettings("dispatch: forks", "follow: [run-sweep.yml]", "reusable: [run-sweep.yml]"))
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	pr.shows(sweepCheck, "queued", "own workflow")
	run := pr.StartRun("run-sweep.yml")
	unrelated := pr.StartRun("lint.yml")
	w.do(func() { unrelated.Finish("failure", failedJob("single-node / x", nodeFailure)) })
	w.do(func() { run.Finish("failure", failedJob("single-node / b", nodeFailure)) })
	w.attempt(run, 2)
	w.attempt(unrelated, 1)
	pr.passWithRows(run)
	w.do(func() { pr.StartRun("run-sweep.yml").Finish("success", job("single-node", "skipped")) }) // for some other label
	pr.shows(sweepCheck, "success", run.WebURL())
	w.runs("success", "failure", "success")

	pr.say(triager, "/reuse-sweep-run")
	pr.says("No reuse command from a writer")
	pr.say(maintainer, "/reuse-sweep-run")
	pr.says(fmt.Sprintf("[run %d](%s) is usable", run.ID, run.WebURL()))
	pr.say(maintainer, fmt.Sprint("/use ", unrelated.ID))
	pr.says("not among those that `sweep.reusable` names")
	run.ExpireArtifacts()
	pr.say(maintainer, fmt.Sprint("/use ", run.ID))
	pr.says("expired")
	pr.shows(sweepCheck, "action_required", "expired")
	pr.label(maintainer, "agentx-fast")
	pr.says("cuts it down")
}

func TestGuidanceAppearsOnceInEachLanguage(t *testing.T) {
	w := newWorld(t, files{config.Path: "sweep: {workflow: sweep.yml}\nguidance:\n  English: Read the **guide**.\n  中文: 请阅读指南。\n"})
	pr, run := w.sweeping()
	w.pass(run)
	for _, text := range []string{"Read the **guide**.", "请阅读指南。", run.WebURL()} {
		if count := strings.Count(pr.summary(), text); count != 1 {
			t.Errorf("%q appears %d times", text, count)
		}
	}
}

func TestAFollowedRunThatBenchmarksNothingSpeaksForNothing(t *testing.T) {
	w := newWorld(t, sweepSettings("dispatch: forks", "follow: [run-sweep.yml]"))
	idle := func(pr request, conclusion string) {
		w.do(func() { pr.StartRun("run-sweep.yml").Finish(conclusion, job("single-node", "skipped")) })
	}
	pr, run := w.sweeping(fork)
	w.pass(run)
	idle(pr, "action_required")
	pr.shows(sweepCheck, "success")

	docs := w.open(files{"README.md": "text"}, func(spec *githubtest.PullSpec) { spec.Number = 9 })
	idle(docs, "success")
	docs.shows(sweepCheck, "success", "Nothing to run")
	docs.push(example.Bump(9, "v0.22.0"))
	idle(docs, "success")
	docs.shows(sweepCheck, "queued", "Waiting for a sweep label")
}

func TestAGreenRunOfEvalsDoesNotHideAFailedFullOne(t *testing.T) {
	w := newWorld(t, sweepSettings("dispatch: none", "follow: [run-sweep.yml]"))
	pr := w.open(bump())
	pr.label(maintainer, "evals-only")
	pr.label(maintainer, fullSweep)
	w.do(func() { pr.StartRun("run-sweep.yml").Finish("success", job("single-node eval / a", "success")) })
	pr.shows(sweepCheck, "success")
	pr.unlabel(maintainer, "evals-only")
	old, replacement := pr.StartRun("run-sweep.yml"), pr.StartRun("run-sweep.yml")
	w.do(func() { old.Finish("cancelled", failedJob("single-node / a", nodeFailure)) })
	w.attempt(old, 1)
	w.do(func() { replacement.Finish("failure", failedJob("single-node / a", "CUDA out of memory")) })
	pr.shows(sweepCheck, "failure", "workload")
}

func TestALateCommandLeavesANewerSweepAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr, _ := w.sweeping()
		late := w.unheard(func() { pr.Comment(maintainer, "/sweep cancel") })
		w.Hub.Advance(5 * time.Second)
		pr.push(w.bump("v0.22.0"))
		w.send(late...)
		w.runs("cancelled", "running")
		contains(t, pr.lastComment(), "was not changed")
	})
}

func TestALogThatComesLateIsStillRead(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		w.spoil(readLog, githubtest.Fault{Status: http.StatusNotFound})
		w.fail(run, nodeFailure)
		pr.shows(sweepCheck, "failure", "unknown cause")
		w.mend()
		pr.poke()
		w.paidFor(2)
	})
}

func TestDefaultsDoNotJudgeASweepWhileTheSettingsAreBroken(t *testing.T) {
	own := sweepSettings("jobs: [bench, canary]")
	w := newWorld(t, own)
	pr, run := w.sweeping()
	w.do(func() { w.Repo.Push(main, "A typo", sweepSettings("jbos: [bench]")) })
	for _, name := range "abcde" {
		run.Report(job("bench / "+string(name), "success"))
	}
	w.do(func() { run.Finish("success", job("canary / a", "success")) })
	w.do(func() { w.Repo.Push(main, "Repair", own) })
	pr.shows(sweepCheck, "success")
}

func TestAHeldLabelIsExplainedBesideAnOlderSweep(t *testing.T) {
	w := newWorld(t, sweepSettings("max-jobs: 3"))
	pr := w.open(bump())
	pr.label(maintainer, "sweep-enabled")
	w.pass(w.runs("running")[0])
	pr.unlabel(maintainer, "sweep-enabled")
	pr.label(maintainer, fullSweep)
	pr.says("`sweep.max-jobs` is 3", "/sweep waive max-jobs")
}
