package scenario

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const (
	goesOn = "full-sweep-enabled"
	// secondRow is in the example's master, and fixedRow is what an author makes of it.
	secondRow, fixedRow = "{ tp: 8, conc-list: [4, 8] }", "{ tp: 8, conc-list: [4] }\n      - { tp: 8, max-len: 9, conc-list: [8] }"
)

func TestFixingOnePointRunsOneJobAndTheLastRunHoldsAll(t *testing.T) {
	w := planWorld(t, mergeSettings("sweep: {workflow: sweep.yml, reusable: {workflow: sweep.yml, event: workflow_dispatch}}", ""))
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp8 c8": outOfMemory})
	pr.shows(sweepCheck, "failure", "6 of 7 points measured, 1 failed", outOfMemory)
	pr.push(files{"README.md": "text"})
	w.latest(1, allJobs...)

	pr.editMaster(secondRow, fixedRow)
	second := w.latest(2, "tp8 c8")
	pr.says("keeps the measurements of 6 points, and runs 1 job", "the settings in the matrix invalidated 1 measurement")
	if !second.Collect || second.carried() != 6 || second.Carry[0].RunID != first.ID || len(second.Canary) != 1 {
		t.Errorf("the plan is %+v", second.sentPlan)
	}
	second.play(nil)
	pr.shows(sweepCheck, "success", "Passed: 7 of 7 points")
	lacks(t, pr.summary(), outOfMemory)
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "success")
	pr.says(fmt.Sprint("/reuse-sweep-run ", second.ID))
	w.latest(2, "tp8 c8")
}

func TestDeletingAPointRunsNoJobAndCollectsTheRest(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(nil)
	pr.editMaster("conc-list: [4, 8]", "conc-list: [4]")
	pr.shows(sweepCheck, "success", "6 of 6 points")
	collecting := w.latest(2)
	if collecting.carried() != 6 {
		t.Errorf("the plan is %+v", collecting.sentPlan)
	}
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(false)

	w.do(func() { collecting.Finish("failure", failedJob("collect", "An artifact is missing")) })
	pr.say(maintainer, "/sweep merge cancel")
	pr.shows(sweepCheck, "success")
	w.latest(2)
}

func TestAnExpiredArtifactIsMeasuredAgainAndLeavesNoHole(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(nil)
	first.ExpireArtifacts()
	pr.say(maintainer, "/sweep recheck")
	pr.shows(sweepCheck, "success")
	w.latest(1, allJobs...)
	pr.editMaster(secondRow, fixedRow)
	w.latest(2, allJobs...).play(nil)
	pr.shows(sweepCheck, "success")
	w.latest(2, allJobs...)
}

func TestExpiredPointsThatTheLabelsLeaveOutWaitForAFullLabel(t *testing.T) {
	w := planWorld(t, mergeSettings("sweep: {workflow: sweep.yml, reusable: {workflow: sweep.yml, event: workflow_dispatch}}", ""))
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(nil)
	first.ExpireArtifacts()
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.says("No run of this sweep can be published")
	pr.unlabel(maintainer, goesOn)
	pr.label(maintainer, "sweep-enabled")
	pr.editMaster("conc-list: [4, 8]", "conc-list: [4, 64]") // the eval moves, and its old point is left out by any label
	w.latest(2, "tp4 c4", "tp8 c4", "tp8 c64 eval").play(nil)
	pr.unlabel(maintainer, "sweep-enabled")
	pr.label(maintainer, goesOn)
	if last := w.latest(3, "tp4 c8", "tp4 c16", "tp4 c32", "tp8 c64"); !last.Collect || last.carried() != 3 {
		t.Errorf("the plan is %+v", last.sentPlan)
	}
}

func TestATrimmedSweepAfterAFailedCanaryAsksForTheFullOne(t *testing.T) {
	w := planWorld(t, nil)
	pr, full := w.labelled(fullSweep, allJobs...)
	w.do(func() { full.Finish("failure", failedJob(full.jobs()[0].named("").Name, outOfMemory)) })
	pr.unlabel(maintainer, fullSweep)
	pr.label(maintainer, "sweep-enabled")
	w.latest(2, "tp4 c4", "tp8 c4", "tp4 c32 eval").play(nil)
	pr.shows(sweepCheck, "failure", "a smaller one cannot make up for that")
	pr.say(maintainer, "/sweep rerun")
	contains(t, pr.lastComment(), "labels leave out")
}

func TestAFollowedFailureUnderUnknownLabelsIsNotHiddenByATrimmedRun(t *testing.T) {
	w := newWorld(t, following())
	pr := w.open(bump())
	w.whileDown(func() {
		pr.Label(maintainer, fullSweep)
		workflowRun{pr.StartRun(ownWorkflow)}.fail(outOfMemory)
		w.Hub.Advance(time.Minute)
		pr.Unlabel(maintainer, fullSweep)
		pr.Label(maintainer, "sweep-enabled")
	})
	pr.poke()
	w.pass(pr.startOwn())
	pr.shows(sweepCheck, "failure", "a smaller one cannot make up for that")
}

func TestAForksPushAfterAGreenSweepCollectsOnlyAfterANewLabel(t *testing.T) {
	w := planWorld(t, nil)
	pr := w.open(bump(), fork)
	pr.label(maintainer, goesOn)
	w.latest(1, allJobs...).play(nil)
	pr.editMaster("conc-list: [4, 8]", "conc-list: [4]")
	pr.says("there was a push since", "remove the label and apply it again")
	w.runs("success")
	pr.unlabel(maintainer, goesOn)
	pr.label(maintainer, goesOn)
	w.latest(2)
}

func TestAPushKeepsTheRunOrItsFinishedPoints(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(fates{"tp4 c16": keepsRunning, "tp8 c8": keepsRunning})
	pr.shows(sweepCheck, "in_progress", "5 of 7 jobs done")
	pr.editMaster("conc-list: [4, 8]", "conc-list: [8, 16]")
	w.runs("running")

	pr.editMaster("conc-list: [8, 16]", "conc-list: [16]")
	w.runs("cancelled", "running")
	w.latest(2, "tp4 c16", "tp8 c16").play(nil)
	pr.shows(sweepCheck, "success", "6 of 6 points")
}

func TestATrimmedSweepCountsTowardsTheFullOne(t *testing.T) {
	w := planWorld(t, nil)
	pr, trimmed := w.labelled("sweep-enabled", "tp4 c4", "tp8 c4", "tp4 c32 eval")
	trimmed.play(nil)
	pr.shows(sweepCheck, "success", "not a full sweep")
	pr.unlabel(maintainer, "sweep-enabled")
	pr.label(maintainer, fullSweep)
	w.latest(2, "tp4 c8", "tp4 c16", "tp4 c32", "tp8 c8")
	pr.shows(sweepCheck, "in_progress")
}

func TestAFailedPointGoesFirstAndOnlyWhenAskedFor(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(fates{"tp4 c16": isCancelled, "tp8 c8": outOfMemory})
	pr.editMaster("conc-start: 4", "conc-start: 2")
	w.latest(2, "tp4 c2").play(nil)
	pr.shows(sweepCheck, "failure", outOfMemory)

	pr.say(maintainer, "/sweep rerun")
	w.latest(3, "tp8 c8", "tp4 c16").play(nil)
	pr.shows(sweepCheck, "success")
	pr.say(maintainer, "/sweep rerun")
	contains(t, pr.lastComment(), "no job needs a rerun")
}

func TestOnlyWhatTheClusterBrokeIsRerunAndOnlyOnce(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp4 c8": nodeFailure, "tp8 c8": outOfMemory})
	w.latest(2, "tp4 c8").play(fates{"tp4 c8": "No space left on device"})
	w.latest(2, "tp4 c8")
	pr.shows(sweepCheck, "failure", "2 failed", outOfMemory, "No space left")
}

func TestACancelHoldsUntilSomeoneAsks(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(fates{"tp8 c8": keepsRunning})
	pr.say(maintainer, "/sweep cancel")
	pr.push(files{"README.md": "text"})
	w.runs("cancelled")
	pr.shows(sweepCheck, "cancelled")
	pr.say(maintainer, "/sweep rerun")
	w.latest(2, "tp8 c8")
}

func TestRerunningOneConfigOrAll(t *testing.T) {
	w := planWorld(t, nil)
	pr := w.open(with(bump(), files{example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Both", example.SingleNode, example.MultiNode)}))
	pr.label(maintainer, fullSweep)
	w.planned(w.Repo.Runs()[0]).play(nil)
	pr.say(maintainer, "/sweep rerun heron")
	contains(t, pr.lastComment(), "`heron` is not a config of this sweep")

	pr.say(maintainer, "/sweep rerun "+example.SingleNode)
	pr.shows(sweepCheck, "in_progress")
	w.latest(2, allJobs...).play(fates{"tp4 c32 eval": scoresLow})
	pr.shows(sweepCheck, "failure", "under the floor")
	pr.say(maintainer, "/sweep rerun all")
	if jobs := len(w.planned(w.Repo.Runs()[2]).jobs()); jobs != 11 {
		t.Errorf("%d jobs", jobs)
	}
}

func TestAJobWithoutARowCanBeWaived(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(fates{"tp4 c8": leavesNoRow})
	pr.shows(sweepCheck, "failure", "no usable result for 1 of 7 points")
	pr.say(maintainer, "/sweep waive results-missing it cannot run here")
	pr.shows(sweepCheck, "success", "Passed: 6 of 7 points, 1 waived")
	if collecting := w.latest(2); collecting.carried() != 6 {
		t.Errorf("the plan is %+v", collecting.sentPlan)
	}
}

func TestALargePlanGoesInSeveralRuns(t *testing.T) {
	var rows strings.Builder
	for i := range 120 { // settings that do not compress
		fmt.Fprintf(&rows, "      - { tp: 8, conc-list: [%d], seed: s", 100+i)
		for part := range 12 {
			fmt.Fprintf(&rows, "%x", sha256.Sum256(fmt.Append(nil, i, part)))
		}
		rows.WriteString(" }\n")
	}
	w := planWorld(t, nil)
	pr := w.open(with(bump(), files{example.Master: strings.Replace(bump()[example.Master], secondRow+"\n", secondRow+"\n"+rows.String(), 1)}))
	pr.label(maintainer, fullSweep)
	first := w.planned(w.runs("running")[0])
	pr.says("The next run will measure")
	first.play(nil)
	last := w.planned(w.runs("success", "running")[1])
	if len(first.Inputs["plan"]) > 65_000 || first.Collect || !last.Collect || len(last.jobs())+last.carried() != 127 {
		t.Errorf("%d characters, %d jobs, then %d with %d carried", len(first.Inputs["plan"]), len(first.jobs()), len(last.jobs()), last.carried())
	}
	last.play(nil)
	pr.shows(sweepCheck, "success", "127 of 127 points")
	w.booked("", ledger.Hours{Spent: 500}) // the second run saves nothing by keeping the first one's points
}

func TestASmallerSweepHidesNoFailureOfTheFullOne(t *testing.T) {
	t.Parallel()
	ends := map[string]func(*world, *githubtest.Run){
		"fails":      func(w *world, run *githubtest.Run) { w.do(func() { workflowRun{run}.fail(outOfMemory) }) },
		"scores low": func(w *world, run *githubtest.Run) { w.measure(run, example.UsualSpeed, 0.1) },
	}
	for name, end := range ends {
		for _, smaller := range [][]string{{"sweep-enabled"}, {"evals-only", goesOn}} {
			t.Run(name+", then "+smaller[0], func(t *testing.T) {
				w := newWorld(t, nil)
				pr, full := w.sweeping()
				end(w, full)
				pr.unlabel(maintainer, fullSweep)
				for _, label := range smaller {
					pr.label(maintainer, label)
				}
				for _, run := range w.Repo.Runs()[1:] {
					w.measure(run, example.UsualSpeed, 0.95)
				}
				pr.shows(sweepCheck, "failure", "a smaller one cannot make up for that")
			})
		}
	}
}

func TestWithDefaultSettingsWhatARunHasIsJudged(t *testing.T) {
	t.Parallel()
	t.Run("no artifacts", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.do(func() { run.Finish("success", plannedJobs()...) })
		pr.shows(sweepCheck, "success", "Only job status was judged")
	})
	t.Run("one job of six", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.do(func() { run.Finish("success", job("single-node / a", "success")) })
		pr.shows(sweepCheck, "failure", "only 1 of 6 planned jobs ran")
		w.runs("success")
	})
	t.Run("one row and a low score", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.measure(run, func(point matrix.Point) float64 { return 1 - without(32)(point) }, 0.02)
		pr.shows(sweepCheck, "failure", "under the floor", "1 of 6 points")
	})
	t.Run("no artifacts, where there is a baseline", func(t *testing.T) {
		w := newWorld(t, nil)
		first, run := w.sweeping()
		w.measure(run, example.UsualSpeed, 0.95)
		w.do(func() { first.Merge(maintainer) })
		pr := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
		pr.label(maintainer, fullSweep)
		w.do(func() { w.Repo.Runs()[1].Finish("success", plannedJobs()...) })
		pr.shows(sweepCheck, "failure", "no result artifact")
	})
}

func TestWithoutAPlanTheSummarySaysWhatOneWouldHaveSaved(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.swept(bump())
	pr.editMaster(secondRow, fixedRow)
	w.runs("success", "running")
	pr.says("already measured 5 points of this one, on 24 GPUs")
	pr.say(maintainer, "/sweep rerun "+example.SingleNode)
	contains(t, pr.lastComment(), "no `plan` input")
}
