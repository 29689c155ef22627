package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// booked checks the ledger's totals, to the nearest tenth, and returns its JSON.
func (w *world) booked(query string, want ledger.Hours) string {
	w.t.Helper()
	body := w.api("example/benchmarks/usage"+query, w.Config.APIToken, http.StatusOK)
	var got ledger.Hours
	w.must(json.Unmarshal([]byte(body), &got))
	for _, hours := range []*ledger.Amount{&got.Spent, &got.FailedOrCancelled, &got.Estimated, &got.Saved} {
		*hours = ledger.Amount(math.Round(float64(*hours)*10) / 10)
	}
	if got != want {
		w.t.Errorf("the ledger has %+v, want %+v", got, want)
	}
	return body
}

func (w *world) overviewPage() string {
	_, _, page := w.get(w.URL+"/", "Bearer "+w.Config.APIToken)
	return page
}

// Each job takes half an hour. So one of tp4 takes 2 GPU-hours, one of tp8 takes 4, and all seven take 18.
func TestTheLedgerCountsAKeptPointOnceForEachPush(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp4 c8": nodeFailure, "tp8 c8": outOfMemory})
	w.latest(2, "tp4 c8").play(nil)
	w.booked("", ledger.Hours{Spent: 20, FailedOrCancelled: 6})

	pr.editMaster(secondRow, fixedRow)
	w.latest(3, "tp8 c8").play(fates{"tp8 c8": outOfMemory})
	w.booked("", ledger.Hours{Spent: 24, FailedOrCancelled: 10, Saved: 14})
	pr.push(files{"README.md": "text"})
	pr.say(maintainer, "/sweep rerun")
	w.latest(4, "tp8 c8").play(fates{"tp8 c8": leavesNoRow})
	pr.say(maintainer, "/sweep waive results-missing it cannot run here")
	w.latest(5).play(nil)
	w.booked("", ledger.Hours{Spent: 28, FailedOrCancelled: 10, Saved: 14})

	pr.editMaster(fixedRow, "{ tp: 8, conc-list: [16] }")
	w.latest(6, "tp8 c16").play(nil)
	pr.editMaster("conc-start: 4", "conc-start: 8")
	w.latest(7).play(nil)
	want := ledger.Hours{Spent: 32, FailedOrCancelled: 10, Saved: 14 + 10 + 12}
	contains(t, w.booked("", want), `"name":"contributor","spent":32`, `"name":"example/benchmarks#8","spent":32`, `"name":"h200","spent":32`)
	contains(t, w.overviewPage(), "<b>32</b> spent", "<b>10</b> of them", "<b>36</b> saved")

	w.Hub.Advance(8 * 24 * time.Hour)
	contains(t, w.booked("", ledger.Hours{}), `"by_author":[]`)
	w.booked("?days=9", want)
}

func TestATrimmedSweepSavesItsPointsForTheFullOne(t *testing.T) {
	w := planWorld(t, nil)
	pr, trimmed := w.labelled("sweep-enabled", "tp4 c4", "tp8 c4", "tp4 c32 eval")
	trimmed.play(nil)
	pr.unlabel(maintainer, "sweep-enabled")
	pr.label(maintainer, fullSweep)
	w.booked("", ledger.Hours{Spent: 8, Saved: 8})
}

func TestWhatIsHeldIsApartFromWhatIsQueued(t *testing.T) {
	w := planWorld(t, nil)
	runners := func() string { return w.api("example/benchmarks/runners", w.Config.APIToken, http.StatusOK) }
	contains(t, runners(), `{"runners":[],"failing_machines":[]}`)
	_, run := w.labelled(fullSweep, allJobs...)
	contains(t, runners(), `"name":"h200","held":{"jobs":0,"gpus":0},"queued":{"jobs":7,"gpus":36},"estimated":false`)

	jobs := run.jobs()
	w.do(func() { run.Report(jobs[0].named("success")) }, func() { run.Report(jobs[4].named("")) })
	contains(t, runners(), `"held":{"jobs":1,"gpus":8},"queued":{"jobs":5,"gpus":24}`, `"name":"h200-00"`)
	contains(t, w.overviewPage(), "1 job, 8 GPUs", "5 jobs, 24 GPUs", "h200-00")
	w.Hub.Advance(time.Hour)
	w.booked("", ledger.Hours{Spent: 2 + 8*1.5})
}

func TestWithoutAPlanTheLedgerMarksItsEstimates(t *testing.T) {
	w := newWorld(t, nil)
	_, run := w.sweeping()
	setUp := githubtest.Job{Name: "setup", Conclusion: "success", Runner: "hosted", Label: "ubuntu-latest", Duration: time.Hour}
	w.do(func() {
		run.Report(setUp, job("single-node / a", "success"), job("single-node / b", "success"), job("single-node / c", ""))
	})
	w.booked("", ledger.Hours{Spent: 8, Estimated: 8}) // six jobs have 32 GPUs
	contains(t, w.overviewPage(), "<b>≈ 8</b> spent", "3 jobs, ≈ 16 GPUs", "≈ marks an estimate")

	for _, query := range []string{"days=0", "days=366", "days=many", "since=2026-01-01", "days=3&days=4"} {
		contains(t, w.api("example/benchmarks/usage?"+query, w.Config.APIToken, http.StatusBadRequest), "`?days=30`")
	}
	for _, list := range []string{"usage", "runners"} {
		w.api("example/benchmarks/"+list, "wrong", http.StatusUnauthorized)
		w.api("example/other/"+list, w.Config.APIToken, http.StatusNotFound)
	}
}

func TestAMachineThatFailsThreePullRequestsWithNoKnownCauseIsListed(t *testing.T) {
	w := newWorld(t, nil)
	for i, lines := range [][]string{{"Error: red", "Error: green"}, {"Error: blue", "Error: pink"}, {"Error: grey"}} {
		lacks(t, w.overviewPage(), "<code>h200-00</code>")
		w.open(example.Bump(8+i, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 8 + i }).label(maintainer, fullSweep)
		run := w.Repo.Runs()[i]
		for _, line := range lines {
			run.Report(failedJob(fmt.Sprint("single-node / ", line), line))
		}
		w.do(func() { run.Finish("failure") })
		w.Hub.Advance(time.Minute)
	}
	contains(t, w.overviewPage(), "<code>h200-00</code>", "5 failures", "Error: grey")
	contains(t, w.api("example/benchmarks/runners", w.Config.APIToken, http.StatusOK), `"failures":5`, `"cause":"unknown"`, `"pulls":[10,9,8]`)
}

func TestTheDemosSweepMovesAndItsLedgerFitsAPhone(t *testing.T) {
	w := newWorld(t, nil)
	w.must(w.PlayExample(t.Context(), io.Discard))
	move, err := w.PlayOthers(t.Context())
	w.must(err)
	runs := len(w.Repo.Runs())
	for len(w.Repo.Runs()) == runs {
		w.must(move())
	}
	w.must(move())
	b := newTab(t)
	b.do(chromedp.Navigate(strings.Replace(w.URL, "//", "//me:"+w.Config.APIToken+"@", 1)))
	// Each push of the demo keeps the four jobs on gb200, which take 50 GPU-hours.
	contains(t, b.text(), "2 jobs, 8 GPUs", "h200-01", "benchmarks#9\t82\t0\t50", "saved by keeping measurements")
	b.expect("[...document.querySelectorAll('.days rect.busy')].filter(bar => bar.getBoundingClientRect().height > 20).length >= 3", "true")
	b.save("ledger")
	b.becomePhone()
	b.darken()
	b.fitsItsWindow()
	b.save("ledger-phone")
}

func TestARebaseSavesThePointsThatItsRunCollects(t *testing.T) {
	w := planWorld(t, mergeSettings("sweep: {workflow: sweep.yml, reusable: {workflow: sweep.yml, event: workflow_dispatch}}", ""))
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(nil)
	w.do(func() { pr.ForcePush(w.Repo.Commit("The same, reworded", bump(), w.Repo.Tip(main))) })
	w.latest(2).play(nil)
	w.booked("", ledger.Hours{Spent: 18, Saved: 18})
}

func TestTheLedgerCountsEachTryOfABuildkiteJob(t *testing.T) {
	w := newKiteWorld(t, nil)
	_, build := w.building()
	w.do(func() { build.Generate() }, func() { build.Job(heron).Start() })
	w.Hub.Advance(time.Hour)
	w.do(func() { build.Job(heron).Fail(buildkitetest.AgentLost) }, func() { build.Job(heron).Retry() }, func() { build.Job(heron).Start() })
	w.Hub.Advance(time.Hour)
	w.must(w.PollNow(t.Context()))
	w.booked("", ledger.Hours{Spent: 16, FailedOrCancelled: 8})
	runners := w.api("example/benchmarks/runners", w.Config.APIToken, http.StatusOK)
	contains(t, runners, `"held":{"jobs":1,"gpus":8}`, `"held":{"jobs":0,"gpus":0},"queued":{"jobs":1`)
}
