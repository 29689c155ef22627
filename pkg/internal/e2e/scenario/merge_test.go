package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const dispatching = "sweep: {workflow: sweep.yml}"

func (r request) isMerged(want bool) {
	r.w.t.Helper()
	if r.Merged() != want {
		r.w.t.Fatalf("pull request %d is merged: %t\n%s\n\n%s", r.Number, r.Merged(), r.summary(), r.lastComment())
	}
}

// notesChange is a pull request with nothing to sweep.
func (w *world) notesChange(number int) request {
	pr := w.open(files{fmt.Sprintf("notes-%d.md", number): "text\n"}, func(spec *githubtest.PullSpec) { spec.Number = number })
	pr.sign(pull.ReviewBody, maintainer, checklist())
	return pr
}

func TestAnOrderWaitsForAllThatIsMissing(t *testing.T) {
	w := mergingWorld(t, mergeSettings("sweep: {workflow: sweep.yml, reusable: [{workflow: sweep.yml, event: workflow_dispatch}]}", ""))
	w.Repo.SetRules(githubtest.Rules{RequiredChecks: []string{reviewCheck, sweepCheck, signOffCheck}})
	pr := w.open(unlinked())
	w.Repo.ReportCheck(pr.Head(), "lint", "failure")
	w.Repo.ReportStatus(pr.Head(), "licence", "pending")
	pr.say(maintainer, "/sweep merge")
	pr.says("Ordered by `maintainer`", "- a passed sweep", "- the sign-off", "reuse command", "did not pass: `lint`", "to end: `licence`")
	pr.label(maintainer, fullSweep)
	run := w.runs("running")[0]
	pr.passWithRows(run)
	pr.sign(pull.ReviewBody, owner, checklist())
	w.Repo.ReportCheck(pr.Head(), "lint", "success")
	w.Repo.ReportStatus(pr.Head(), "licence", "success")
	before, tip := pr.Head(), w.moveMain(nil)
	pr.poke()
	pr.says(fmt.Sprintf("Comment `/reuse-sweep-run %d`", run.ID))
	if pr.Head() != before {
		t.Error("it was synced before it was ready")
	}

	pr.say(maintainer, fmt.Sprint("/use ", run.ID))
	pr.says("to end: `licence`, `lint`")
	pr.isMerged(false)
	w.Repo.ReportCheck(pr.Head(), "lint", "success")
	w.Repo.ReportStatus(pr.Head(), "licence", "success")
	w.must(w.PollNow(t.Context()))
	pr.isMerged(true)
	w.runs("success")
	if landed := w.Repo.Tip(main); !slices.Equal(w.Repo.Parents(landed), []string{tip}) ||
		w.Repo.File(landed, example.Changelog) != w.Repo.File(tip, example.Changelog)+example.Entry(8, "Update the image", example.SingleNode) {
		t.Errorf("main has %v", w.Repo.Log(main))
	}
	contains(t, w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"action":"sync"`, `"action":"merge","actor":"maintainer"`)
}

func TestPullRequestsLandOneAtATimeAndOneThatIsNotReadyHoldsNobodyUp(t *testing.T) {
	w := mergingWorld(t, nil)
	unready := w.open(example.Bump(7, "v0.25.0"), func(spec *githubtest.PullSpec) { spec.Number = 7 })
	first, second, third := w.ready(unlinked()), w.notesChange(9), w.notesChange(10)
	w.Repo.ReportCheck(first.Head(), "lint", "success")
	for _, pr := range []request{unready, first, second, third} {
		pr.say(maintainer, "/sweep merge")
	}
	third.says("number 3 in line for `main`, after PR 8, 9")
	second.isMerged(false)
	_, _, overview := w.get(w.URL+"/", "Bearer "+w.Config.APIToken)
	_, line, _ := strings.Cut(overview, "Merges, in order")
	places := []int{strings.Index(line, "#8<"), strings.Index(line, "#9<"), strings.Index(line, "#10<"), strings.Index(line, "#7<")}
	if !slices.IsSorted(places) || places[0] < 0 {
		t.Errorf("the overview has %s", line)
	}

	w.Repo.ReportCheck(first.Head(), "lint", "failure")
	first.poke()
	first.isMerged(false)
	second.isMerged(true)
	third.isMerged(true)
	unready.isMerged(false)
}

func TestAWorkflowCountsByItsNewestRun(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.notesChange(9)
	w.do(func() { pr.StartRun("lint.yml").Finish("action_required") })
	pr.say(maintainer, "/sweep merge")
	pr.says("did not pass: `lint.yml`")
	for _, conclusion := range []string{"failure", "cancelled"} {
		w.do(func() { pr.StartRun("lint.yml").Finish(conclusion) })
		pr.says("did not pass: `lint.yml`")
	}
	w.do(func() { pr.StartRun("lint.yml").Finish("cancelled", job("lint (${{ matrix.os }})", "cancelled")) })
	w.do(func() { pr.StartRun("lint.yml").Finish("skipped") })
	pr.isMerged(false)
	w.do(func() { pr.StartRun("lint.yml").Finish("success", job("lint (linux)", "success")) })
	pr.isMerged(true)
}

func TestACancelledRunOfTheFollowedWorkflowBlocksNoMerge(t *testing.T) {
	w := mergingWorld(t, mergeSettings("sweep: {follow: "+ownWorkflow+"}", ""))
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	w.pass(pr.startOwn())
	pr.sign(pull.ReviewBody, owner, checklist())
	w.do(func() { pr.StartRun(ownWorkflow).Finish("cancelled") })
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}

func TestAMergeWaitsForTheWorkflowsThatItsSyncMayStart(t *testing.T) {
	w := mergingWorld(t, files{".github/workflows/lint.yml": "on: pull_request\n", ".github/workflows/docs.yml": "on: {pull_request: {paths: [docs]}}\n"})
	pr := w.ready(bump())
	w.moveMain(nil)
	pr.say(maintainer, "/sweep merge")
	pr.says("to end: `docs.yml`, `lint.yml`")
	run := pr.StartRun("lint.yml")
	w.Hub.Advance(5 * time.Minute)
	pr.poke()
	pr.says("to end: `lint.yml`")
	w.do(func() { run.Finish("success", job("lint", "success")) })
	pr.isMerged(true)
}

func TestTheFollowedRunThatASyncStartsEndsWithTheMerge(t *testing.T) {
	t.Parallel()
	for name, more := range map[string]string{"at the closing": "", "as redundant": ", cancel-redundant: true"} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, mergeSettings("sweep: {follow: "+ownWorkflow+more+"}", ""))
			pr := w.open(unlinked())
			pr.label(maintainer, fullSweep)
			w.pass(pr.startOwn())
			pr.sign(pull.ReviewBody, owner, checklist())
			pr.say(maintainer, "/sweep merge")
			pr.isMerged(false)
			pr.startOwn()
			pr.isMerged(true)
			w.runs("success", "cancelled")
		})
	}
}

func TestWhatWithdrawsAnOrder(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		do   func(request)
		says string
	}{
		"a docs push":   {func(pr request) { pr.push(files{"README.md": "text"}) }, "withdrawn, as a push changed `README.md`"},
		"a stranger":    {do: func(pr request) { pr.say(triager, "/sweep merge cancel") }},
		"the command":   {func(pr request) { pr.say(admin, "/sweep merge cancel") }, "`/sweep merge` merges it"},
		"another image": {func(pr request) { pr.push(example.Bump(8, "v0.22.0")) }, "withdrawn, as a push changed `" + example.Master},
		"a lost role":   {func(pr request) { pr.w.Repo.SetRole(admin, "write") }, "no longer has the required role"},
		"a closing": {func(pr request) {
			pr.w.Hub.Advance(time.Minute)
			pr.w.send(pr.w.unheard(func() { pr.Close(author); pr.Reopen(maintainer) })...)
		}, "was closed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, mergeSettings(dispatching, "role: maintain"))
			pr := w.swept(bump())
			pr.say(owner, "/sweep merge")
			contains(t, pr.lastComment(), "needs the role `maintain`")
			pr.say(admin, "/sweep merge")
			test.do(pr)
			pr.sign(pull.ReviewBody, owner, checklist())
			pr.isMerged(test.says == "")
			contains(t, fmt.Sprint(pr.posted(pull.Conversation)), test.says)
		})
	}
}

func TestARefusalIsToldOnceAndNotWorkedRound(t *testing.T) {
	w := mergingWorld(t, nil)
	w.Repo.SetRules(githubtest.Rules{Refusal: "At least 1 approving review is required"})
	pr := w.ready(bump())
	pr.say(maintainer, "/sweep merge")
	w.pollUntil("it has been tried five times", func() bool { return w.count("PUT /merge") >= 5 })
	pr.says("GitHub, which refuses it: `At least 1 approving review is required`")
	if told := strings.Count(fmt.Sprint(pr.posted(pull.Conversation)), "GitHub refuses the merge"); told != 1 {
		t.Errorf("it was told %d times", told)
	}
	w.Repo.SetRules(githubtest.Rules{})
	w.pollUntil("it is merged", pr.Merged)
}

func TestAMergeThatKeepsFailingIsToldOnceAndPassesTheTurnOn(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadGateway, http.StatusConflict} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := mergingWorld(t, nil)
			first, second := w.notesChange(9), w.notesChange(10)
			w.failNext(7, "PUT /pulls/9/merge", githubtest.Fault{Status: status})
			first.say(maintainer, "/sweep merge")
			second.say(maintainer, "/sweep merge")
			w.pollUntil("the second is merged", second.Merged)
			first.isMerged(false)
			w.pollUntil("the first is tried again", func() bool { return w.count("PUT /pulls/9/merge") >= 7 })
			w.pollUntil("it is merged", first.Merged)
			if told := strings.Count(fmt.Sprint(first.posted(pull.Conversation)), fmt.Sprint("keeps failing at GitHub: `", status)); told != 1 {
				t.Errorf("it was told %d times", told)
			}
		})
	}
}

func TestALostReplyAndAStaleReadGiveNoSecondMergeNorASync(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(bump())
	head := pr.Head()
	w.Hub.Advance(time.Minute)
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			if c.Method == http.MethodPut {
				return githubtest.Fault{Drop: true, AfterEffect: true}
			}
			if strings.HasSuffix(c.Path, "/pulls/8") {
				return githubtest.Fault{Age: 10 * time.Second}
			}
			return githubtest.Fault{}
		}
	})
	pr.say(maintainer, "/sweep merge")
	w.pollUntil("it is on record", func() bool {
		return strings.Contains(w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"action":"merge"`)
	})
	if calls := w.count("PUT /merge"); calls != 1 || w.count("POST /git/commits") > 0 || pr.Head() != head {
		t.Errorf("%d calls to merge, and the head is %s", calls, pr.Head())
	}
}

func TestAForkIsMergedButNotSynced(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(unlinked(), fork)
	pr.say(maintainer, "/sweep merge")
	pr.says("a sync by hand", "sweepgate fix --pr 8")
	pr.isMerged(false)
	pr.push(bump())
	pr.isMerged(true)
}

func TestAFailedRunOnTheMergeCommitIsToldOnce(t *testing.T) {
	w := mergingWorld(t, with(mergeSettings(dispatching, "follow: [publish.yml]"), files{".github/workflows/publish.yml": "on: {push: {branches: [main]}}\n"}))
	pr := w.ready(bump())
	pr.say(maintainer, "/sweep merge")
	before := len(pr.posted(pull.Conversation))
	run := w.Repo.StartPushRun("publish.yml", w.Repo.Tip(main))
	w.do(func() { run.Finish("failure", job("ingest", "failure")) })
	contains(t, pr.lastComment(), "@maintainer", "`publish.yml` on the merge commit", "`failure`")
	w.must(w.PollNow(t.Context()))
	if pr.poke(); len(pr.posted(pull.Conversation)) != before+1 {
		t.Errorf("the comments are %v", pr.posted(pull.Conversation))
	}
}

// Against the older tip, what the sync brought in would seem to be the pull request's own.
func TestAStaleTipAfterASyncCostsNeitherTheSweepNorTheOrder(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(unlinked())
	w.Repo.ReportCheck(pr.Head(), "lint", "success")
	w.moveMain(files{example.Master: example.Edit(example.Master, "runtime:1.2.0", "runtime:1.3.0")})
	pr.say(maintainer, "/sweep merge")
	pr.says("to end: `lint`")

	w.failNext(1, "GET /git/ref/heads/main", githubtest.Fault{Age: time.Hour})
	pr.poke()
	w.runs("success")
	pr.shows(reviewCheck, "success")
	pr.shows(signOffCheck, "success")
	w.Repo.ReportCheck(pr.Head(), "lint", "success")
	w.pollUntil("it is merged", pr.Merged)
}

func TestASignOffThatAStaleListLacksIsLookedForAgain(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(unlinked())
	w.failNext(100, "GET /reviews", githubtest.Fault{Age: time.Hour})
	pr.poke()
	pr.shows(signOffCheck, "queued")
	w.failNext(0, "GET /reviews", githubtest.Fault{})
	w.pollUntil("the sign-off is back", func() bool { return pr.Check(signOffCheck).Conclusion == "success" })
}

func TestNothingLandsOnASweepOfAScriptThatMainHasChanged(t *testing.T) {
	w := mergingWorld(t, entryFolder())
	pr := w.ready(bumpWithFile("8.yaml"))
	w.do(func() {
		w.Repo.Push(main, "Another flag", files{example.Script: example.Files()[example.Script] + "export FOO=1\n"})
	})
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(false)
	pr.says("- a passed sweep")
}

func TestAStaleTipAfterAMergeSkipsNoSync(t *testing.T) {
	w := mergingWorld(t, entryFolder())
	first := w.ready(bumpWithFile("8.yaml"))
	second := w.open(files{example.Master: masterHeading + example.Files()[example.Master]}, func(spec *githubtest.PullSpec) { spec.Number = 9 })
	second.sign(pull.ReviewBody, owner, checklist())
	head := second.Head()
	w.Hub.Advance(time.Hour)
	first.say(maintainer, "/sweep merge")
	first.isMerged(true)
	w.failNext(1, "GET /git/ref/heads/main", githubtest.Fault{Age: 30 * time.Minute})
	second.say(maintainer, "/sweep merge")
	if w.pollUntil("it is merged", second.Merged); second.Head() == head {
		t.Error("it was merged without a sync")
	}
}

func TestARebaseKeepsTheLinkOfASync(t *testing.T) {
	t.Parallel()
	history, docs := example.Files()[example.Changelog], files{"notes.md": "text\n"}
	named := files{"perf-changelog/8.yaml": ownEntry, "perf-changelog/XXX.yaml": "", example.Changelog: history}
	for name, test := range map[string]struct{ before, change, main, want files }{
		"in the list": {nil, unlinked(), docs, bump()},
		"which main has edited": {nil, unlinked(), files{example.Changelog: masterHeading + history},
			files{example.Changelog: masterHeading + bump()[example.Changelog]}},
		"which main has frozen": {nil, unlinked(), entryFolder(), named},
		"as a file's name":      {entryFolder(), bumpWithFile("XXX.yaml"), docs, named},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, with(files{config.Path: dispatching + "\nmerge: {method: rebase}\n"}, test.before))
			pr := w.ready(test.change)
			w.do(func() { w.Repo.Push(main, "Another change", test.main) })
			pr.say(maintainer, "/sweep merge")
			pr.isMerged(true)
			for path, want := range test.want {
				if got := w.Repo.File(w.Repo.Tip(main), path); got != want {
					t.Errorf("%s is %q, want %q", path, got, want)
				}
			}
		})
	}
}

func TestTheSummaryTellsOfTheMergeOnce(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(bump())
	pr.say(maintainer, "/sweep merge")
	pr.says("sweepgate: Merged into `main` as", w.Repo.Tip(main)[:7])
	lacks(t, pr.summary(), "in line", "withdraws the order")
	if calls := w.callsDuring(pr.poke); slices.ContainsFunc(calls, githubtest.Call.Writes) {
		t.Errorf("the calls after that are %v", calls)
	}
}

func TestASyncThatKeepsFailingPassesTheTurnOn(t *testing.T) {
	w := mergingWorld(t, nil)
	first, second := w.ready(bump()), w.notesChange(9)
	w.moveMain(nil)
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			if !strings.HasSuffix(c.Path, "/merges") {
				return githubtest.Fault{}
			}
			w.Hub.Advance(time.Minute)
			return githubtest.Fault{Status: http.StatusNotFound}
		}
	})
	first.say(maintainer, "/sweep merge")
	second.say(maintainer, "/sweep merge")
	w.pollUntil("the second is merged", second.Merged)
	contains(t, first.lastComment(), "keeps failing at GitHub")
	w.failNext(0, "POST /merges", githubtest.Fault{})
	w.pollUntil("the first is merged", first.Merged)
	w.hasNoScratchBranch()
}
