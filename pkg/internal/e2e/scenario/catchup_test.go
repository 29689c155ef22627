package scenario

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// whileDown does something while the server is stopped, so that its deliveries fail.
func (w *world) whileDown(do func()) {
	w.t.Helper()
	w.must(w.Stop())
	do()
	w.start()
	w.settle()
}

func TestWhatIsDoneWhileTheServerIsDownTakesEffectOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fork, traceless bool
		runs            []string
	}{
		"resent":               {false, false, []string{"running"}},
		"resent, from a fork":  {true, false, []string{"running"}},
		"lost":                 {false, true, []string{"running"}},
		"lost, and on a fork:": {true, true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w anyWorld) {
				pr := w.openSound(func(spec *githubtest.PullSpec) { spec.Fork = c.fork })
				act := func() {
					pr.Label(maintainer, fullSweep)
					pr.Comment(maintainer, "/sweep help")
				}
				w.whileDown(func() {
					if c.traceless {
						w.unheard(act)
					} else {
						act()
					}
				})
				w.whileDown(func() {})
				if w.runs(c.runs...); c.runs == nil {
					pr.says("it is not known which that was")
				}
				if comments := pr.posted(pull.Conversation); len(comments) != 2 {
					t.Errorf("there are %d comments", len(comments))
				}
				if resent := w.count("POST /attempts"); resent != map[bool]int{false: 2}[c.traceless] {
					t.Errorf("%d deliveries were asked for", resent)
				}
			})
		})
	}
}

func TestCatchingUpFindsLostOpeningsPushesAndClosings(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.CatchUpInterval = 50 * time.Millisecond
	w.hold(true)
	w.start()
	pr := w.open(bump())
	w.eventually("it is reviewed", func() bool { return pr.Check(reviewCheck).ID != 0 })
	pr.Push("More", files{"tool.py": "print()\n"})
	pr.Label(maintainer, fullSweep)
	w.eventually("it is swept", func() bool { return pr.Check(sweepCheck).Status == "in_progress" })
	pr.Close(author)
	w.eventually("its run is cancelled", func() bool { return w.count("POST /cancel") == 1 })
}

func TestPullRequestsThatLayIdleAreLeftAlone(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Hub.Advance(-48 * time.Hour)
	pr := w.Repo.Open(githubtest.PullSpec{Author: author, Head: w.Repo.Commit("Old", bump(), w.Repo.Tip(main))})
	pr.Label(maintainer, fullSweep)
	pr.Comment(maintainer, "/sweep help")
	w.Hub.Advance(48 * time.Hour)
	w.start()
	w.settle()
	w.wroteNothing()

	request{pr, w}.poke()
	request{pr, w}.says("before sweepgate started sweeps here")
	if w.runs(); len(pr.Written(pull.Conversation, githubtest.BotLogin)) != 1 {
		t.Error("an old command was answered")
	}
}

func (w *world) wroteNothing() {
	w.t.Helper()
	if at := slices.IndexFunc(w.Hub.Calls(), githubtest.Call.Writes); at >= 0 {
		w.t.Fatalf("it wrote: %+v", w.Hub.Calls()[at])
	}
}

func TestOnlyAllowedRepositoriesAreServed(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.Allowed = pull.RepoList{"example/other", "elsewhere/*"}
	w.start()
	pr := w.open(bump())
	w.whileDown(func() {})
	if w.wroteNothing(); w.count("GET /pulls/8") > 0 {
		t.Error("the pull request was read")
	}
	w.whileDown(func() { w.Config.Allowed = pull.RepoList{"Example/*"} })
	pr.shows(reviewCheck, "success")
}

func TestADryRunWritesNothingAndOwesNothing(t *testing.T) {
	w := newIdleWorld(t, sweepSettings("follow: own.yml"))
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	w.must(err)
	w.Config.GitHub.DryRun = slog.New(slog.NewJSONHandler(logFile, nil))
	w.start()
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	run := pr.StartRun("own.yml")
	w.do(func() { run.Finish("failure", failedJob("single-node / a", "srun: Node failure")) })
	pr.say(maintainer, "/sweep help")
	pr.sign(pull.Conversation, owner, checklist())
	w.whileDown(func() { pr.Retitle("Missed") })
	w.wroteNothing()
	answer := w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK)
	if contains(t, answer, `"action":"dispatch"`, `"action":"rerun"`, `"verdict":"rejected"`); strings.Count(answer, "dry run: not carried out") != 2 {
		t.Errorf("the records are not one dispatch and one rerun: %s", answer)
	}

	w.whileDown(func() { w.Config.GitHub.DryRun = nil })
	log, err := os.ReadFile(logFile.Name())
	w.must(errors.Join(err, logFile.Close()))
	if contains(t, string(log), "POST repos/example/benchmarks/issues/8/comments", "No mistakes found"); strings.Contains(string(log), path.Base(pr.pageURL())) {
		t.Error("the log holds the page's signature")
	}
	pr.shows(reviewCheck, "success")
	pr.told("rejected")
	w.runs("failure")
	pr.push(example.Bump(8, "v0.22.0"))
	w.runs("failure", "running")
}

func TestARateLimitIsObeyed(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(until time.Time) githubtest.Fault{
		"primary": func(until time.Time) githubtest.Fault {
			return githubtest.Fault{Status: http.StatusForbidden, Header: map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(until.Unix())}}
		},
		"secondary": func(time.Time) githubtest.Fault {
			return githubtest.Fault{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "3"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			until := sync.OnceValue(func() time.Time { return time.Now().Add(3 * time.Second) })
			var refused atomic.Int64
			w.Hub.Configure(func(o *githubtest.Options) {
				o.Intercept = func(githubtest.Call) githubtest.Fault {
					if time.Now().After(until()) {
						return githubtest.Fault{}
					}
					refused.Add(1)
					return fault(until())
				}
			})
			pr := w.open(bump())
			if pr.shows(reviewCheck, "success"); refused.Load() != 1 || len(w.Repo.Checks("", reviewCheck)) != 1 {
				t.Errorf("%d calls were made against the limit", refused.Load())
			}
		})
	}
}

func TestCommandsThatComeLateOrOutOfOrder(t *testing.T) {
	t.Parallel()
	failed := func(t *testing.T) (*world, request, *githubtest.Run) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.do(func() { run.Finish("failure", failedJob("single-node / a", "CUDA out of memory")) })
		return w, pr, run
	}
	t.Run("a label and then a cancel", func(t *testing.T) {
		w := newWorld(t, nil)
		pr := w.open(bump())
		w.whileDown(func() {
			w.unheard(func() {
				pr.Label(maintainer, fullSweep)
				pr.Comment(maintainer, "/sweep cancel")
			})
		})
		w.runs()
		pr.say(maintainer, "/sweep rerun")
		w.runs("running")
	})
	t.Run("a missed rerun and then a cancel", func(t *testing.T) {
		w, pr, run := failed(t)
		w.unheard(func() { pr.Comment(maintainer, "/sweep rerun all") })
		w.Hub.Advance(10 * time.Second)
		pr.say(maintainer, "/sweep cancel")
		w.attempt(run, 1)
	})
	t.Run("a button and a comment for one rerun", func(t *testing.T) {
		w, pr, run := failed(t)
		late := w.unheard(func() { w.Repo.Press(maintainer, pr.Check(sweepCheck), "rerun all") })
		pr.say(maintainer, "/sweep rerun all")
		w.send(late...)
		w.pass(run)
		w.attempt(run, 2)
	})
	t.Run("a button of the sweep before", func(t *testing.T) {
		w, pr, _ := failed(t)
		late := w.unheard(func() { w.Repo.Press(maintainer, pr.Check(sweepCheck), "rerun all") })
		pr.unlabel(maintainer, fullSweep)
		pr.label(maintainer, fullSweep)
		w.send(late...)
		w.pass(w.Repo.Runs()[1])
		w.runs("failure", "success")
	})
	t.Run("a waiver after a missed push", func(t *testing.T) {
		w := newWorld(t, nil)
		pr := w.open(bump())
		w.whileDown(func() {
			w.unheard(func() {
				pr.Push("More", misplaced())
				w.Hub.Advance(time.Minute)
				pr.Comment(maintainer, "/sweep waive changelog-position agreed")
			})
		})
		pr.shows(reviewCheck, "success", "1 waived")
	})
}

func TestAForkThatWasClosedMeanwhileNeedsANewLabel(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump(), fork)
	deliveries := w.unheard(func() {
		pr.Label(maintainer, fullSweep)
		w.Hub.Advance(time.Second)
		pr.Close(maintainer)
		pr.Reopen(author)
	})
	slices.Reverse(deliveries)
	w.send(deliveries...)
	w.runs()
	pr.says("no longer counts once")
}

func TestANewDatabaseBuysNoSweepAgain(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, _ := w.sweeping()
		w.whileDown(func() { w.Config.Database = storetest.SQLite(t) })
		pr.poke()
		w.runs("running")
		pr.says("no longer on record")
		pr.unlabel(maintainer, fullSweep)
		pr.label(maintainer, fullSweep)
		w.runs("running", "running")
	})
}
