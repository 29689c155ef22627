package scenario

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func numbered(number int) func(*githubtest.PullSpec) {
	return func(spec *githubtest.PullSpec) { spec.Number = number }
}

func (r request) counts(want string) {
	r.w.t.Helper()
	if got := words(between(r.page(), `<p id="counts">`, "</p>")); got != want {
		r.w.t.Errorf("the page counts %q, want %q", got, want)
	}
}

// lookAt saves a page at both widths and in both schemes, and wants it to fit a phone.
func (b tab) lookAt(name, address string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(address))
	b.fitsItsWindow()
	b.save(name)
	b.becomePhone()
	b.darken()
	b.expect("document.documentElement.scrollWidth", "390")
	b.save(name + "-phone")
}

func TestARunningSweepIsShownByPoint(t *testing.T) {
	w := planWorld(t, nil)
	pr, run := w.labelled(goesOn, allJobs...)
	w.do(func() { pr.Retitle("Update Heron's vLLM image to v0.21.0") })
	pr.counts("Points: 7 waiting")
	jobs := run.jobs()
	w.do(func() {
		for _, one := range jobs[:2] {
			run.Upload("bmk_"+one.ID, files{"rows.json": one.rows("")})
			run.Report(one.named("success"))
		}
		run.Report(failedJob(jobs[2].named("").Name, outOfMemory))
	})
	w.Hub.Advance(40 * time.Minute)
	first, second := jobs[3].named(""), jobs[4].named("")
	first.Duration, second.Duration, second.Runner = 10*time.Minute, 5*time.Minute, "h200-01"
	if calls := w.callsDuring(func() { run.Report(first, second) }); len(calls) > 0 {
		t.Errorf("the start of two jobs cost %d calls", len(calls))
	}
	pr.counts("Points: 1 failed 2 running 2 waiting 2 passed")
	contains(t, words(pr.page()), "tp8 c4 h200-01 since 20", "Started 40 min ago", "Estimated end: in 5", "So far: 2 points measured")
	contains(t, w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK),
		`"state":"running"`, `"machine":"h200-01"`, `"estimated_end"`, `"results":null`)

	t.Run("in a browser", func(t *testing.T) {
		b := newTab(t)
		b.lookAt("by-point", pr.pageURL())
		for selector, count := range map[string]string{"a.is-passed": "2", "a.is-failed": "1", "a.is-running": "2", "a.is-waiting": "1", ".plot circle.head": "2"} {
			b.sees(selector, count)
		}
	})

	run.play(fates{"tp4 c16": isCancelled, "tp8 c8": outOfMemory})
	pr.editMaster(secondRow, fixedRow)
	pr.counts("Points: 2 waiting 5 kept")
}

func TestWithoutAPlanJobsAreCounted(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	setUp := job("setup", "success")
	setUp.Label = "ubuntu-latest"
	w.do(func() { run.Report(setUp, job("single-node / a", "success"), job("single-node / b", "")) })
	pr.counts("Jobs: 1 running 4 waiting 1 passed")
	contains(t, words(pr.page()), "single-node / b h200-00 since", "cannot be tied to points")
}

func TestAFailFastSweepGivesOneInstruction(t *testing.T) {
	w := newWorld(t, withResults())
	pr, run := w.sweeping()
	jobs := []githubtest.Job{failedJob("single-node / first", outOfMemory)}
	for i := range 6 {
		jobs = append(jobs, job(fmt.Sprint("single-node / ", i), "cancelled"))
	}
	w.do(func() { run.Finish("failure", jobs...) })
	pr.shows(sweepCheck, "failure", "Failed: 0 of 7 jobs passed, 1 failed, 6 cancelled")
	pr.allSay("The sweep failed", state.Author, "a rerun will not help")
	lacks(t, pr.summary()+pr.page()+pr.Check(sweepCheck).Output.Summary+pr.Check(reviewCheck).Output.Summary, "Run the sweep again", "ready for its", "jobs done")
	pr.doesNotSay("✅", "0 of 6 points")
	contains(t, w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"problems":["The run has no result artifact`)

	pr.push(example.Bump(8, "v0.22.0"))
	pr.says("Earlier, run", " failed. The first failure: `"+outOfMemory)
}

func TestAWrongRowIsForTheAuthorToFix(t *testing.T) {
	w := planWorld(t, nil)
	pr, run := w.labelled(fullSweep, allJobs...)
	for _, one := range run.jobs() {
		run.Upload("bmk_"+one.ID, files{"rows.json": strings.Replace(one.rows(""), "{", `{"tp": 4, `, 1)})
		run.Report(one.named("success"))
	}
	w.do(func() { run.Finish("success") })
	pr.allSay("The sweep failed", state.Author, "fix its script and push")
}

func TestNoLineContradictsTheVerdictOnResults(t *testing.T) {
	w := newWorld(t, withResults())
	first, run := w.sweeping()
	w.measure(run, example.UsualSpeed, 0.95)
	first.allSay("The sweep passed", state.CodeOwner, "signs off")
	w.do(func() { first.Merge(maintainer) })
	contains(t, words(between(first.page(), `id="summary"`, "</section>")), "Merged into main")
	lacks(t, first.page(), "closed", "Closed")
	first.says("### sweepgate: Merged into `main`", "6 of 6 points")
	first.doesNotSay("Next:")

	pr := w.open(example.Bump(9, "v0.22.0"), numbered(9))
	pr.label(maintainer, fullSweep)
	w.measure(w.Repo.Runs()[1], func(matrix.Point) float64 { return 0.5 }, 0.95)
	pr.allSay("The sweep passed, with 1 slower curve", state.CodeOwner, "Check that the slower results are intended.")
	pr.says("### ⚠️")
	pr.shows(sweepCheck, "success", "Passed: 2 of 2 jobs, with 1 slower curve")

	pr.push(example.Bump(9, "v0.23.0"))
	const earlier = "Results: 1 curve slower, worst −50%"
	pr.says("Earlier, run", earlier)
	contains(t, pr.page(), earlier)

	w.measure(w.Repo.Runs()[2], example.UsualSpeed, 0.1)
	pr.allSay("The sweep failed", state.Author, "under its floor")
	pr.doesNotSay("✅", "Earlier")
	lacks(t, words(pr.page()), "success")
	contains(t, between(pr.page(), `id="sweeps"`, "</section>"), earlier)

	pr.push(example.Bump(9, "v0.24.0"))
	run = w.Repo.Runs()[3]
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(w.Repo.File(pr.Head(), example.Master), example.UsualSpeed, example.SingleNode)})
	w.do(func() { run.Finish("success", job("single-node / a", "success")) })
	pr.allSay("The sweep passed; accuracy was not judged", state.CodeOwner, "")
	pr.shows(sweepCheck, "success", "accuracy was not judged")
	pr.counts("Points: 6 passed")
}

func TestAPointsLinkOutlastsAnAddedPoint(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	link := func() string {
		return regexp.MustCompile(`href="#p\d+"[^>]*"tp8, concurrency 8,`).FindString(pr.page())
	}
	before := link()
	pr.editMaster("conc-start: 4", "conc-start: 2")
	if after := link(); before == "" || after != before {
		t.Errorf("the link was %q, and is %q", before, after)
	}
}

func TestAConflictInTheChangelogHidesNoRealWait(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.swept(bump())
	w.landOnMain(rivalEntry())
	pr.says(changelogConflict)
	pr.allSay("The sweep passed; accuracy was not judged", state.CodeOwner, "signs off")
	pr.says("**Who:** `@code-owner`\n")
	contains(t, w.overview(), "<code>@code-owner</code>")
	pr.say(maintainer, "/sweep merge")
	pr.says("sweepgate resolves it before the merge.")
	pr.say(maintainer, "/sweep merge cancel")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.allSay("", state.Maintainer, "`/sweep merge` merges it")
}

func TestAnOrderShowsItsPlaceAndWhatItWaitsFor(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.swept(bump())
	says := func(place int, texts ...string) {
		t.Helper()
		var list struct{ Pulls []state.Summary }
		w.must(json.Unmarshal([]byte(w.api("example/benchmarks/merges", w.Config.APIToken, http.StatusOK)), &list))
		if len(list.Pulls) != 1 || list.Pulls[0].Merge.Place != place {
			t.Fatalf("the merges are %+v, want one at place %d", list.Pulls, place)
		}
		for _, text := range []string{pr.summary(), between(pr.page(), `id="merge"`, "</div>"), between(w.overview(), `id="merges"`, "</table>"), fmt.Sprint(list)} {
			contains(t, words(text), texts...)
			lacks(t, text, "It is ready", "Nothing:")
		}
	}
	pr.say(maintainer, "/sweep merge")
	says(0, "Ordered by maintainer", "the sign-off")

	lint := pr.StartRun("lint.yml")
	pr.sign(pull.ReviewBody, owner, checklist())
	says(0, "other checks to end: lint.yml")
	pr.allSay("Waiting to be merged", state.Sweepgate, "other checks to end")

	w.Repo.SetRules(githubtest.Rules{Refusal: "At least 1 approving review is required"})
	w.do(func() { lint.Finish("success") })
	pr.poke()
	pr.poke()
	says(1, "At least 1 approving review is required")
	pr.allSay("The merge is blocked", state.Maintainer, "approving review")
	contains(t, pr.page(), "number 1 in line")
}

func TestWhatGitHubDoesNotAnswerForIsMarked(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	address := pr.pageURL()
	w.spoil(`GET .*/pulls/8$`, githubtest.Fault{Status: http.StatusNotFound})
	pr.Retitle("Another title")
	w.eventually("its row is marked", func() bool { return strings.Contains(between(w.overview(), ` stale">`, "</li>"), "may be out of date") })
	_, _, page := w.get(address, "")
	contains(t, between(page, `id="warnings"`, "<main>"), "the last try to update it")
	contains(t, w.api("example/benchmarks/pulls", w.Config.APIToken, http.StatusOK), `"number":8`, `"stale":"This may be out of date`)
}

func TestAnOutageOfGitHubIsMarkedWithoutAnyEvent(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	const warning = "could not read GitHub"
	lacks(t, w.overview(), warning)
	w.whileDown(func() { w.spoil(`GET .*/app/installations(\?|$)`, githubtest.Fault{Status: http.StatusNotFound}) })
	contains(t, between(w.overview(), `id="warnings"`, "<main>"), warning)
	_, _, page := w.get(w.URL+"/pulls/"+between(pr.pageURL()+"\n", "/pulls/", "\n"), "")
	contains(t, page, warning)
}

func TestWithoutATokenTheOverviewSaysHowToTurnItOn(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.APIToken = ""
	w.start()
	_, _, page := w.get(w.URL+"/", "Basic Og==")
	contains(t, page, "SWEEPGATE_API_TOKEN")
}

// Three pull requests are real. The rest are copies of their stored rows.
func TestTheOverviewOfThreeHundredInABrowser(t *testing.T) {
	w := newWorld(t, nil)
	w.swept(bump())
	w.open(example.Bump(9, "v0.22.0"), numbered(9), func(spec *githubtest.PullSpec) { spec.Title = "Edit " + strings.Repeat("benchmarks/single_node_", 9) })
	w.open(example.Bump(10, "v0.23.0"), numbered(10), draft)
	b := newTab(t) // it skips the test on PostgreSQL
	w.copyPulls(297)
	var list struct{ Pulls []struct{ Number int } }
	w.must(json.Unmarshal([]byte(w.api("example/benchmarks/pulls", w.Config.APIToken, http.StatusOK)), &list))
	if len(list.Pulls) != 300 {
		t.Errorf("the API lists %d", len(list.Pulls))
	}

	b.allowScripts()
	b.lookAt("overview-300", strings.Replace(w.URL, "//", "//me:"+w.Config.APIToken+"@", 1))
	b.do(chromedp.EmulateViewport(1200, 800))
	contains(t, b.text(), "Waiting for a maintainer: 100", "Waiting for a code owner: 100", "Waiting for the author: 100", "Draft", "1 min")
	b.sees(".pulls > li", "24")
	b.expect("document.querySelector('#held').offsetTop < 3000", "true")
	b.expect("document.querySelector('.pulls small a').href.replace(/[0-9]+$/, '')", w.Repo.WebURL()+"/pull/")
	b.do(chromedp.Focus(chromedp.CSS("#find")), chromedp.KeyEvent("draft #10"))
	b.sees(".pulls > li", "4")
	b.sees(".group", "1")
	b.do(chromedp.Reload(), chromedp.Focus(chromedp.CSS("#find")), chromedp.KeyEvent("x"))
	b.sees("#none-found", "1")
}

// copyPulls adds copies of the stored pull requests 8, 9 and 10, from the number 100 on.
func (w *world) copyPulls(count int) {
	db, err := sql.Open("sqlite", w.Config.Database+"?_pragma=busy_timeout(5000)")
	w.must(err)
	defer func() { w.must(db.Close()) }()
	_, err = db.ExecContext(w.t.Context(), `
		WITH RECURSIVE copies (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM copies WHERE i + 1 < $1)
		INSERT INTO pulls (repo_id, number, wanted, head, is_open, memory, updated_at)
		SELECT repo_id, 100 + i, 0, head, is_open, memory, updated_at FROM copies JOIN pulls ON number = 8 + i % 3`, count)
	w.must(err)
}
