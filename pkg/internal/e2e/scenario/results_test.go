package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func withResults(lines ...string) files {
	return files{config.Path: sweepSettings(lines...)[config.Path] + "results: {enabled: true}\n"}
}

// measure ends a run with a row for each point that speed gives one, and a GSM8K score.
func (w *world) measure(run *githubtest.Run, speed func(matrix.Point) float64, score float64) {
	master := w.Repo.File(run.Inputs["ref"], example.Master)
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(master, speed, example.SingleNode)})
	run.Upload(example.EvalArtifact, files{"agg_eval_all.json": example.Evals(score, 0.96)})
	w.do(func() {
		run.Finish("success", job("single-node / a", "success"), job("single-node eval / a", "success"))
	})
}

// passWithRows ends a run of the head with all its rows, so that it can be published.
func (r request) passWithRows(run *githubtest.Run) {
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(r.w.Repo.File(r.Head(), example.Master), example.UsualSpeed, example.SingleNode)})
	run.Upload(example.EvalArtifact, files{"agg_eval_all.json": example.Evals(0.95, 0.95)})
	r.w.pass(run)
}

// sweptWithRows is swept, by a run that can be published.
func (w *world) sweptWithRows(change files) request {
	pr := w.open(change)
	pr.label(maintainer, fullSweep)
	runs := w.Repo.Runs()
	pr.passWithRows(runs[len(runs)-1])
	return pr
}

func without(conc int) func(matrix.Point) float64 {
	return func(point matrix.Point) float64 {
		if point.Conc == conc {
			return 0
		}
		return 1
	}
}

func TestAMergedSweepIsTheNextOnesBaseline(t *testing.T) {
	w := newWorld(t, withResults())
	first, run := w.sweeping()
	w.measure(run, example.UsualSpeed, 0.95)
	first.shows(sweepCheck, "success", "6 of 6 points", "GSM8K 0.95 ≥ 0.92", "No baseline")
	for _, check := range w.Repo.Checks("", sweepCheck) {
		if check.Conclusion == "success" && !strings.Contains(check.Output.Summary, "6 of 6 points") {
			t.Errorf("green before the results were read: %+v", check.Output)
		}
	}
	w.do(func() { first.Merge(maintainer) })

	second := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	second.label(maintainer, fullSweep)
	w.measure(w.Repo.Runs()[1], func(matrix.Point) float64 { return 0.7 }, 0.95)
	second.shows(sweepCheck, "success")
	second.says("1 curve slower", "−30%", "PR #8, merged")
	second.sign(pull.ReviewBody, owner, checklist())
	second.shows(signOffCheck, "success", "1 curve slower")
	contains(t, second.page(), "PR #8, merged")
	contains(t, w.api("example/benchmarks/pulls/9", w.Config.APIToken, http.StatusOK), `"verdict":"slower"`, `"missing":[]`)

	second.push(files{"README.md": "text"})
	second.says("1 curve slower")
	if downloads := w.count("GET /zip"); downloads != 4 {
		t.Errorf("%d downloads", downloads)
	}
}

func TestMissingPointsFailTheSweepUntilWaivedOrMeasured(t *testing.T) {
	w := newWorld(t, withResults("reusable: {workflow: sweep.yml, event: workflow_dispatch}"))
	pr, run := w.sweeping()
	w.measure(run, without(32), 0.95)
	pr.shows(sweepCheck, "failure", "no usable result for 1 of 6 points", "c32", "/sweep waive results-missing")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "failure", "5 of 6 points")
	pr.say(maintainer, fmt.Sprint("/use ", run.ID))
	pr.says("did not pass whole")
	contains(t, w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"state":"failed"`)

	pr.say(maintainer, "/sweep waive results-missing the runner cannot hold c32")
	pr.shows(sweepCheck, "success")
	pr.shows(signOffCheck, "success")
	pr.says("Waived by `maintainer`", "rows for only 5 of its 6 points")

	pr.say(maintainer, "/sweep rerun all")
	w.measure(run, without(16), 0.95)
	pr.shows(sweepCheck, "failure", "c16")
	pr.say(maintainer, "/sweep rerun")
	w.attempt(run, 3)
	w.measure(run, example.UsualSpeed, 0.95)
	pr.shows(sweepCheck, "success", "6 of 6 points")
}

func TestMissingEvalsFailTheSweepUntilWaived(t *testing.T) {
	w := newWorld(t, withResults())
	pr, run := w.sweeping()
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(bump()[example.Master], example.UsualSpeed, example.SingleNode)})
	run.Upload(example.EvalArtifact, files{"agg_eval_all.json": example.Evals(0.95, 0.96)})
	w.do(func() {
		run.Finish("success", job("single-node / a", "success"), job("single-node eval / a", "success"), job("single-node eval / b", "success"))
	})
	pr.shows(sweepCheck, "failure", "1 of 2 eval jobs left no score", "/sweep waive results-missing")
	contains(t, w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"missing_evals":1`)
	pr.say(maintainer, "/sweep waive results-missing its log has 0.95")
	pr.shows(sweepCheck, "success", "Missing evals, waived")
	pr.says("Waived by `maintainer`")
}

func TestTheFloorIsTheDefaultBranchs(t *testing.T) {
	w := newWorld(t, withResults())
	lowered := files{example.Floors: example.Edit(example.Floors, "0.92", "0.40")}
	pr := w.open(with(bump(), lowered))
	pr.says("eval-floor")
	pr.label(maintainer, fullSweep)
	w.measure(w.runs("running")[0], example.UsualSpeed, 0.41)
	pr.shows(sweepCheck, "failure", "under the floor", "0.41", "0.96")
	pr.say(maintainer, "/sweep waive results-missing please")
	pr.shows(sweepCheck, "failure")
	w.do(func() { w.Repo.Push(main, "Lower it", lowered) })
	pr.shows(sweepCheck, "success")
}

func TestOnlyALowScoreOfARepeatTakesAPassAway(t *testing.T) {
	w := newWorld(t, withResults("dispatch: none", "follow: own.yml"))
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	repeat := func(conclusion, evals, want string, says ...string) {
		t.Helper()
		run := pr.StartRun("own.yml")
		w.settle()
		run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(bump()[example.Master], example.UsualSpeed, example.SingleNode)})
		run.Upload(example.EvalArtifact, files{"agg_eval_all.json": evals})
		w.do(func() {
			run.Finish(conclusion, job("single-node / a", "success"), job("single-node eval / a", conclusion))
		})
		pr.shows(sweepCheck, want, says...)
		pr.shows(signOffCheck, want, says...)
	}
	good, low := example.Evals(0.95, 0.95), example.Evals(0.1, 0.1)
	pr.sign(pull.ReviewBody, owner, checklist())
	repeat("success", good, "success")
	repeat("cancelled", "[]", "success")
	repeat("failure", strings.Replace(low, "{", `{"infrastructure_success":false,`, 1), "success")
	repeat("success", low, "failure", "GSM8K 0.10")
	repeat("success", good, "success")
	repeat("failure", low, "failure", "GSM8K 0.10")
}

func TestALowScoreOutlastsItsLabelAndDispatchesNothing(t *testing.T) {
	w := newWorld(t, withResults())
	pr, first := w.sweeping()
	w.measure(first, example.UsualSpeed, 0.95)
	pr.label(maintainer, "all-evals")
	second := w.Repo.Runs()[1]
	w.measure(second, example.UsualSpeed, 0.1)
	pr.unlabel(maintainer, "all-evals")
	pr.shows(sweepCheck, "failure", "under the floor", second.WebURL())
	w.runs("success", "success")

	w.Hub.Advance(time.Minute)
	pr.label(maintainer, "all-evals")
	w.runs("success", "success")
	pr.say(maintainer, "/sweep rerun")
	w.measure(w.runs("success", "success", "running")[2], example.UsualSpeed, 0.95)
	pr.shows(sweepCheck, "success")
}

func TestResultsThatCannotBeReadAreNoPass(t *testing.T) {
	t.Parallel()
	for says, spoil := range map[string]func(*world, *githubtest.Run){
		"expired": func(_ *world, run *githubtest.Run) { run.ExpireArtifacts() },
		"could not be downloaded": func(w *world, _ *githubtest.Run) {
			w.failNext(999, "GET /zip", githubtest.Fault{Status: http.StatusBadGateway})
		},
	} {
		t.Run(says, func(t *testing.T) {
			w := newWorld(t, withResults())
			pr, run := w.sweeping()
			spoil(w, run)
			w.measure(run, example.UsualSpeed, 0.95)
			pr.shows(sweepCheck, "failure", "cannot be read", says)
			pr.doesNotSay("no score was found")
			w.failNext(0, "", githubtest.Fault{})
			pr.say(maintainer, "/sweep recheck")
			if passed := pr.Check(sweepCheck).Conclusion == "success"; passed == (says == "expired") {
				t.Errorf("after a recheck: %+v", pr.Check(sweepCheck).Output)
			}
		})
	}
}

func TestARecheckDestroysNoResults(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*world, *githubtest.Run){
		"expired": func(_ *world, run *githubtest.Run) { run.ExpireArtifacts() },
		"no download": func(w *world, _ *githubtest.Run) {
			w.failNext(999, "GET /zip", githubtest.Fault{Status: http.StatusBadGateway})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withResults())
			pr, run := w.sweeping()
			w.measure(run, without(32), 0.95)
			spoil(w, run)
			pr.say(maintainer, "/sweep recheck")
			pr.shows(sweepCheck, "failure", "no usable result for 1 of 6 points")
			if downloads := w.count("GET /zip"); downloads != 2 {
				t.Errorf("%d downloads of 2 artifacts", downloads)
			}

			pr.say(maintainer, "/sweep waive results-missing the runner cannot hold c32")
			downloads := w.count("GET /zip")
			pr.say(maintainer, "/sweep recheck")
			pr.shows(sweepCheck, "success")
			if w.count("GET /zip") != downloads {
				t.Error("results that pass by a waiver were downloaded again")
			}
		})
	}
}

func TestATrimmedSweepIsHeldToItsOwnPlanAndIsNoBaseline(t *testing.T) {
	w := newWorld(t, withResults())
	pr := w.open(bump())
	pr.label(maintainer, "sweep-enabled")
	w.measure(w.runs("running")[0], func(point matrix.Point) float64 { return 1 - without(4)(point) }, 0.95)
	pr.shows(sweepCheck, "success", "2 of 2 points")
	w.do(func() { pr.Merge(maintainer) })
	next := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	next.label(maintainer, fullSweep)
	w.measure(w.Repo.Runs()[1], example.UsualSpeed, 0.95)
	next.says("No baseline")
}

func TestTheDashboardFillsInForAMissingBaseline(t *testing.T) {
	w := newIdleWorld(t, files{config.Path: "sweep: {workflow: sweep.yml}\nresults: {enabled: true, models: {heron: Heron 70B}}\n"})
	dashboard := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/benchmarks" || r.URL.Query().Get("model") != "Heron 70B" || r.Header.Get("Authorization") != "" {
			t.Errorf("asked for %s", r.URL)
		}
		fmt.Fprint(out, `[{"hardware":"h200","model":"heron","framework":"vllm","precision":"fp8","spec_method":"none",
			"isl":1024,"osl":1024,"conc":4,"date":"2026-01-02",
			"prefill_tp":4,"prefill_ep":1,"decode_tp":4,"decode_ep":1,"metrics":{"tput_per_gpu":400,"median_intvty":100}}]`)
	}))
	defer dashboard.Close()
	w.Config.BaselineAPI = dashboard.URL
	w.start()
	pr, run := w.sweeping()
	w.measure(run, example.UsualSpeed, 0.95)
	pr.says("1 curve slower", "2026-01-02")
}

func TestAMergedWorkloadIsTheNextOnesBaseline(t *testing.T) {
	w := newKiteWorld(t, nil)
	const path = "workloads/kite_b200.yaml"
	first := w.open(files{path: example.Workload("kite-b200", "B200", 8)})
	first.label(maintainer, fullSweep)
	b := w.builds("running")[0]
	w.do(func() { b.Generate()[0].Pass(measured("kite-b200", 16000, 0.94)) })
	first.shows(sweepCheck, "success", "0.94 ≥ 0.85")
	w.do(func() { first.Merge(maintainer) })

	second := w.open(files{path: example.Workload("kite-b200", "B200", 8, "--max-model-len 4096", "--max-model-len 8192")},
		func(spec *githubtest.PullSpec) { spec.Number = 9 })
	second.label(maintainer, fullSweep)
	w.pass(w.builds("success", "running")[1])
	second.shows(sweepCheck, "failure", "no workload's results")
	second.say(maintainer, "/sweep rerun")
	b = w.builds("success", "success", "running")[2]
	w.do(func() { b.Generate()[0].Pass(measured("kite-b200", 11200, 0.94)) })
	second.shows(sweepCheck, "success", "1 curve slower", "−30%", "PR #8, merged")
}
