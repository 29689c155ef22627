package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

var waysToStop = map[string]func(request){
	"command":       func(pr request) { pr.Comment(maintainer, "/sweep cancel") },
	"label removed": func(pr request) { pr.Unlabel(maintainer, fullSweep) },
	"closed":        func(pr request) { pr.Close(author) },
}

func TestACancelGoesOutWhateverElseFails(t *testing.T) {
	t.Parallel()
	for call, pattern := range map[string]string{
		"job list": readJobs, "run": readRun, "comparison": compare, "pull request": readPull, "tip": readTip, "permission": readPermission, "comments": readComments,
	} {
		for how, fault := range map[string]githubtest.Fault{"fails": down, "hangs": hangs} {
			for way, stop := range waysToStop {
				t.Run(fmt.Sprintf("%s %s/%s", call, how, way), func(t *testing.T) {
					t.Parallel()
					play := func(_ *testing.T, w anyWorld) {
						pr, run := w.sweeping()
						w.spoil(pattern, fault)
						// Both make what is cached useless.
						w.Repo.Push(main, "Move on", files{"README.md": "text"})
						w.Hub.Advance(10 * time.Minute)
						stop(pr)
						w.untilCancelled(run)

						w.mend()
						pr.poke()
						w.runs("cancelled")
						pr.shows(sweepCheck, "cancelled")
					}
					on(t, "Actions", play)
					if pattern == readRun { // the only one of these that is Buildkite's to answer
						on(t, "Buildkite", play)
					}
				})
			}
		}
	}
}

func TestARerunIsCancelledBeforeItsAttemptCanBeRead(t *testing.T) {
	t.Parallel()
	for way, stop := range waysToStop {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			on(t, "Actions", func(_ *testing.T, w anyWorld) {
				pr, run := w.sweeping()
				w.fail(run, outOfMemory)
				w.hold(true)
				w.Hub.Advance(time.Minute)
				pr.Comment(maintainer, "/sweep rerun")
				w.send(w.Hub.TakeUnsent()...)
				w.paidFor(2)
				w.spoil(readRun, down)
				w.hold(false)
				w.Hub.Advance(time.Minute)
				stop(pr)
				w.untilCancelled(run)

				w.mend()
				pr.poke()
				pr.shows(sweepCheck, "cancelled")
			})
		})
	}
}

func TestAFailedPermissionLookupLetsNoStrangerCancel(t *testing.T) {
	w := newWorld(t, nil)
	pr, _ := w.sweeping()
	lookups := w.spoil(readPermission, down)
	pr.Comment("stranger", "/sweep cancel")
	pr.waitFor("the lookup has failed again and again", time.Second, func() bool { return lookups.Load() > 6 })
	w.mend()
	pr.poke()
	w.runs("running")
	contains(t, pr.lastComment(), "@stranger", "write access")
}

// nearlySpent leaves 4% of the quota, and has the server learn of it.
func (r request) nearlySpent() {
	r.w.Hub.Configure(func(o *githubtest.Options) { o.Quota = 5000 })
	r.w.Hub.LeaveQuota(200)
	r.w.untilAnswered(readPull, func() { r.Retitle("Another title") })
}

func TestTheReserveOfTheQuotaIsKeptForACancel(t *testing.T) {
	t.Parallel()
	for way, stop := range waysToStop {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			pr.nearlySpent()
			// To review these would take more than is left.
			for number := 10; number < 50; number++ {
				w.Repo.Open(githubtest.PullSpec{Number: number, Author: author, Head: w.Repo.Commit("A change", example.Bump(number, "v0.22.0"), w.Repo.Tip(main))})
			}
			stop(pr)
			w.untilCancelled(run)
			if reviews := w.Repo.Checks("", reviewCheck); slices.ContainsFunc(reviews, func(c githubtest.Check) bool { return c.Head != pr.Head() }) {
				t.Errorf("the reserve paid for reviews: %d checks", len(reviews))
			}
		})
	}
}

func (w *world) slowLogs() {
	w.Hub.Configure(func(o *githubtest.Options) { o.LogDelay = time.Hour })
	w.t.Cleanup(w.mend)
}

func (w *world) untilHeld() {
	w.t.Helper()
	w.eventually("a call is held", func() bool { return len(w.Hub.Held()) > 0 })
}

func TestASlowLogHoldsNothingUpAndIsReadOnce(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.slowLogs()
	run.Report(failedJob("single-node / a", "CUDA out of memory"), job("single-node / b", ""))
	w.untilHeld()
	pr.untilShown(sweepCheck, "1 failed")
	pr.Comment(maintainer, "/sweep cancel")
	if w.untilCancelled(run); len(w.Hub.Held()) != 1 {
		t.Errorf("the cancel did not overtake one read of the log: %v", w.Hub.Held())
	}
	w.mend()
	pr.untilShown(sweepCheck, "CUDA out of memory")
	pr.wait(2)
	w.whileDown(func() {})
	if pr.poke(); len(w.calls(readLog)) != 1 {
		t.Errorf("the log was fetched %d times", len(w.calls(readLog)))
	}
}

func TestAnUnreadableLogDoesNotMakeTheCheckFlap(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.spoil(readLog, down)
	run.Report(failedJob("single-node / a", "CUDA out of memory"), job("single-node / b", ""))
	pr.untilShown(sweepCheck, "1 failed")
	pr.wait(15)
	// It may say once that it gave up on the log.
	if writes := w.callsDuring(func() { pr.wait(10) }); len(slices.DeleteFunc(writes, func(c githubtest.Call) bool { return !c.Writes() })) > 1 {
		t.Errorf("the check keeps changing: %+v", writes)
	}
	pr.shows(sweepCheck, "in_progress", "single-node / a")
	if checks := w.Repo.Checks(pr.Head(), sweepCheck); len(checks) != 1 {
		t.Errorf("there are %d sweep checks", len(checks))
	}
}

func TestALargeRunIsReadInShortPages(t *testing.T) {
	w := newWorld(t, sweepSettings("reusable: [{workflow: sweep.yml, event: workflow_dispatch}]"))
	pr, run := w.sweeping()
	w.unheard(func() {
		for i := range 256 {
			run.Report(job(fmt.Sprint("single-node / ", i), "success"))
		}
	})
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(bump()[example.Master], example.UsualSpeed, example.SingleNode)})
	w.do(func() { run.Finish("success") })
	pr.shows(sweepCheck, "success", "256 of 256")
	pr.say(maintainer, "/reuse-sweep-run")
	pr.says("is usable")
}

func TestACancelThatFailedIsSentAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		w.spoil(postCancel, down)
		pr.Unlabel(maintainer, fullSweep)
		w.untilCalled(postCancel)
		w.mend()
		pr.waitFor("the run is cancelled", 2*time.Second, func() bool { return run.standing() == "cancelled" })
		if forced := w.calls(postForce); len(forced) > 0 {
			t.Errorf("it was forced: %v", forced)
		}
	})
}

func TestALostReplyToACancelEndsTheSweepAllTheSame(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, _ := w.sweeping()
		w.spoil(postCancel, lostReply)
		pr.say(maintainer, "/sweep cancel")
		pr.wait(1)
		w.runs("cancelled")
		pr.shows(sweepCheck, "cancelled", "/sweep cancel")
	})
}

func (r request) stuckNotices() []githubtest.Comment {
	return slices.DeleteFunc(r.posted(pull.Conversation), func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- sweepgate:stuck") })
}

func TestACancelThatKeepsFailingIsForced(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusInternalServerError, http.StatusConflict} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			w.spoil(postCancel, githubtest.Fault{Status: status})
			asked := w.Hub.Now()
			pr.Unlabel(maintainer, fullSweep)
			w.untilCalled(postCancel)
			pr.waitFor("the cancel is forced", time.Minute, func() bool { return ended(run) == "cancelled" })
			if waited := w.Hub.Now().Sub(asked); waited < 6*time.Minute {
				t.Errorf("it was forced after %s", waited)
			}
			if pr.wait(10); len(pr.stuckNotices()) > 0 {
				t.Error("a run that ended is called stuck")
			}
		})
	}
}

func TestARunThatCannotBeCancelledIsToldOfOnce(t *testing.T) {
	t.Parallel()
	const anyCancel = postCancel + "|" + postForce
	for _, status := range []int{http.StatusInternalServerError, http.StatusConflict} {
		for _, way := range []string{"label removed", "closed"} {
			t.Run(fmt.Sprint(status, ", ", way), func(t *testing.T) {
				t.Parallel()
				play := func(t *testing.T, w anyWorld) {
					pr, run := w.sweeping()
					w.spoil(anyCancel, githubtest.Fault{Status: status})
					waysToStop[way](pr)
					pr.waitFor("a person is told", time.Minute, func() bool { return len(pr.stuckNotices()) > 0 })
					tries := len(w.calls(anyCancel))
					if contains(t, pr.stuckNotices()[0].Body, run.WebURL()); w.kite == nil && len(w.calls(postForce)) == 0 {
						t.Error("it was not forced first")
					}
					pr.waitFor("it has tried again", 5*time.Minute, func() bool { return len(w.calls(anyCancel)) > tries+1 })
					w.mend()
					pr.waitFor("the run is cancelled", 5*time.Minute, func() bool { return run.standing() == "cancelled" })
					if pr.poke(); len(pr.stuckNotices()) != 1 {
						t.Errorf("it was told %d times", len(pr.stuckNotices()))
					}
				}
				on(t, "Actions", play)
				if status != http.StatusConflict { // which Buildkite never answers
					on(t, "Buildkite", play)
				}
			})
		}
	}
}

func TestARerunThatCanBeNeitherReadNorCancelledIsToldOf(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.do(func() { run.Finish("failure", failedJob("single-node / b", outOfMemory)) })
	rerun, failing := regexp.MustCompile(postRerun), regexp.MustCompile(readRun+"|"+postCancel+"|"+postForce)
	var rerunSent atomic.Bool
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			call := c.Method + " " + c.Path
			if rerun.MatchString(call) {
				rerunSent.Store(true)
			}
			if rerunSent.Load() && failing.MatchString(call) {
				return down
			}
			return githubtest.Fault{}
		}
	})
	pr.Comment(maintainer, "/sweep rerun")
	w.untilCalled(postRerun)
	pr.Unlabel(maintainer, fullSweep)
	pr.waitFor("a person is told", time.Minute, func() bool { return len(pr.stuckNotices()) > 0 })
	w.mend()
	pr.waitFor("the run is cancelled", 5*time.Minute, func() bool { return ended(run) == "cancelled" })
}

func TestADeliveryWakesAPassThatWaitsToComment(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.whileDown(func() { w.Config.GitHub.CommentsPerMinute = 1 })
	pr.Comment(maintainer, "/sweep help")
	w.untilCalled(`POST .*/reactions$`) // the answer must now wait its turn
	pr.Unlabel(maintainer, fullSweep)
	w.untilCancelled(run)
	pr.Label(maintainer, fullSweep)
	w.eventually("a new sweep starts", func() bool { return len(w.Repo.Runs()) == 2 })
	if comments := pr.posted(pull.Conversation); len(comments) != 1 {
		t.Errorf("the deliveries waited for the answer: %d comments", len(comments))
	}
}

func TestAWorkerThatWasOvertakenPostsNothing(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.Database = storetest.Postgres(t) // SQLite lets no second replica in
	w.start()
	t.Cleanup(func() { w.must(w.Stop()) })
	pr := w.open(bump())
	w.spoil(postDispatch, hangs)
	w.hold(true)
	pr.Label(maintainer, fullSweep)
	w.Hub.Send(w.Hub.TakeUnsent()[0], w.URL+"/webhook")
	w.untilHeld()

	// A successor saves the pull request meanwhile.
	other, err := store.Open(t.Context(), w.Config.Database, w.Config.Log)
	w.must(err)
	stored, err := other.Load(t.Context(), w.Repo.ID, pr.Number)
	w.must(err)
	stored.Snapshot = "a successor's"
	w.must(other.Save(t.Context(), stored))
	w.must(other.Close())

	w.hold(false)
	calls := w.callsDuring(w.mend)
	nextPass := slices.IndexFunc(calls, func(c githubtest.Call) bool { return strings.HasSuffix(c.Path, "/pulls/8") })
	if nextPass < 0 || slices.ContainsFunc(calls[:nextPass], func(c githubtest.Call) bool { return c.Writes() && !strings.HasSuffix(c.Path, "/dispatches") }) {
		t.Errorf("it posted before it read again: %+v", calls)
	}
	pr.wait(2)
	pr.says(w.runs("running")[0].WebURL())
}
