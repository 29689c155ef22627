package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestEditingAScriptRunsItsConfigAndARevertRunsNothing(t *testing.T) {
	w := planWorld(t, nil)
	pr := w.open(with(bump(), files{example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Both", example.SingleNode, example.MultiNode)}))
	pr.label(maintainer, fullSweep)
	w.planned(w.Repo.Runs()[0]).play(nil)
	script := example.Files()[example.Script]
	pr.push(files{example.Script: script + "export EDITED=1\n"})
	w.latest(2, allJobs...).play(fates{"tp8 c8": keepsRunning})
	pr.says("keeps the measurements of 4 points", "A change to `"+example.Script+"` invalidated 7 measurements")

	pr.push(files{example.Script: script})
	w.runs("success", "cancelled")
	pr.shows(sweepCheck, "success", "11 of 11 points")
	pr.push(files{example.Script: script + "export EDITED=1\n"})
	w.latest(3, "tp8 c8").play(nil)
	pr.push(files{example.Script: githubtest.Executable + script + "export EDITED=1\n"})
	pr.says("A change to `" + example.Script + "` invalidated 7 measurements")
}

func TestACancelAlsoStopsTheRunThatWaitsForACancelledOne(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]string{"a new point": "conc-list: [4, 16]", "no new point": "conc-list: [4]"} {
		t.Run(name, func(t *testing.T) {
			w := planWorld(t, nil)
			pr, first := w.labelled(fullSweep, allJobs...)
			first.play(fates{"tp4 c16": keepsRunning, "tp8 c8": keepsRunning})
			first.IgnoreCancel()
			pr.editMaster("conc-list: [4, 8]", row)
			pr.say(maintainer, "/sweep cancel")
			w.do(func() { first.Finish("cancelled") })
			pr.push(files{"README.md": "text"})
			w.runs("cancelled")
			pr.shows(sweepCheck, "cancelled", "/sweep rerun")
			pr.say(maintainer, "/sweep rerun")
			w.planned(w.runs("cancelled", "running")[1]).play(nil)
			pr.shows(sweepCheck, "success")
		})
	}
}

func TestARerunForTheClusterUndoesNoCancel(t *testing.T) {
	w := planWorld(t, nil)
	pr := w.open(with(bump(), files{example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Both", example.SingleNode, example.MultiNode)}))
	pr.label(maintainer, goesOn)
	pr.say(maintainer, "/sweep cancel")
	pr.say(maintainer, "/sweep rerun "+example.SingleNode)
	w.latest(2, allJobs...).play(fates{"tp4 c8": nodeFailure})
	w.latest(3, "tp4 c8").play(nil)
	w.latest(3, "tp4 c8")
	pr.shows(sweepCheck, "cancelled", "/sweep rerun")
}

func TestACollectorThatAlwaysFailsBuysNoEndlessRuns(t *testing.T) {
	w := planWorld(t, nil)
	pr, run := w.labelled(goesOn, allJobs...)
	for count := 2; count <= 3; count++ {
		for _, one := range run.jobs() {
			run.Upload("bmk_"+one.ID, files{"rows.json": one.rows("")})
			w.do(func() { run.Report(one.named("success")) })
		}
		run.ExpireArtifacts()
		w.do(func() { run.Finish("failure", failedJob("collect", "An artifact is missing")) })
		run = w.latest(2, allJobs...)
	}
	pr.shows(sweepCheck, "success", "no run holds all their rows")
}

func TestARunThatWasLostForAWhileIsReadOnceMore(t *testing.T) {
	w := planWorld(t, nil)
	pr, run := w.labelled(goesOn, allJobs...)
	run.play(fates{"tp8 c8": keepsRunning})
	run.Vanish(20 * time.Minute)
	w.pollAfter(4 * time.Minute)
	w.pollAfter(15 * time.Minute)
	pr.shows(sweepCheck, "failure", "cannot be found")
	w.Hub.Advance(2 * time.Minute)
	pr.poke()
	pr.shows(sweepCheck, "in_progress")
	run.Upload("bmk_"+run.jobs()[5].ID, files{"rows.json": run.jobs()[5].rows("")})
	w.do(func() { run.Finish("success", run.jobs()[5].named("success")) })
	pr.shows(sweepCheck, "success", "7 of 7 points")
	w.latest(1, allJobs...)
}

func TestAFixThatComesBeforeTheFailedRunHasEndedIsRun(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(fullSweep, allJobs...)
	first.play(fates{"tp4 c16": keepsRunning, "tp8 c8": outOfMemory})
	pr.editMaster(secondRow, fixedRow)
	w.do(func() { first.Finish("failure") })
	w.latest(2, "tp8 c8", "tp4 c16")
}

func TestDeletingAConcurrencyOfAFailedJobRunsItsOthers(t *testing.T) {
	w := planWorld(t, nil)
	entry := example.Entry(8, "More", example.MultiNode)
	pr := w.open(files{example.Master: example.Edit(example.Master, "[24]", "[24, 48, 96]"), example.Changelog: example.Files()[example.Changelog] + entry})
	pr.label(maintainer, goesOn)
	const row = "prefill 1×tp4, decode 2×tp8 c24,48"
	w.planned(w.Repo.Runs()[0]).play(fates{row + ",96": outOfMemory})
	pr.editMaster(", 96]", "]")
	w.latest(2, row).play(fates{row: outOfMemory})
	w.latest(2, row)
}

// rerunByHand starts another attempt in Actions, a minute later.
func (r plannedRun) rerunByHand() plannedRun {
	r.w.Hub.Advance(time.Minute)
	r.w.do(func() { r.Rerun(true) })
	return r
}

func TestARerunByHandOfAnEarlierRunCountsAndIsCollected(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp4 c8": nodeFailure})
	w.latest(2, "tp4 c8").play(fates{"tp4 c8": outOfMemory})
	first.rerunByHand().play(nil)
	pr.shows(sweepCheck, "success")

	pr.editMaster(secondRow, fixedRow)
	w.latest(3, "tp8 c8").play(nil)
	first.rerunByHand().play(slowJobs)
	w.latest(4) // the third run holds rows that no longer count
}

func TestAConfigsRerunIsBoughtOnceAndBringsNoOldFailureBack(t *testing.T) {
	w := planWorld(t, nil)
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp8 c8": outOfMemory})
	pr.say(maintainer, "/sweep rerun")
	w.latest(2, "tp8 c8").play(nil)
	pr.say(maintainer, "/sweep rerun "+example.SingleNode)
	pr.say(admin, "/sweep rerun "+example.SingleNode)
	lacks(t, pr.summary(), outOfMemory)
	w.latest(3, allJobs...).play(nil)
	pr.shows(sweepCheck, "success")
}

func TestARerunWithoutAScoreKeepsTheLowOne(t *testing.T) {
	t.Parallel()
	const eval = "tp4 c32 eval"
	t.Run("by hand", func(t *testing.T) {
		w := planWorld(t, nil)
		pr, run := w.labelled(goesOn, allJobs...)
		run.play(fates{eval: scoresLow})
		for _, fate := range []string{leavesNoRow, outOfMemory} {
			run.rerunByHand().play(fates{eval: fate})
			pr.say(maintainer, "/sweep waive results-missing it left no score")
			pr.shows(sweepCheck, "failure", "under the floor")
		}
		run.rerunByHand().play(nil)
		pr.shows(sweepCheck, "success")
	})
	t.Run("without a plan", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.measure(run, example.UsualSpeed, 0.1)
		pr.say(maintainer, "/sweep rerun")
		run.Upload(example.EvalArtifact, files{"agg_eval_all.json": strings.Replace(example.Evals(0.95, 0.95), "1319", "1", 1)})
		w.do(func() {
			run.Finish("success", job("single-node / a", "success"), job("single-node eval / a", "success"))
		})
		pr.say(maintainer, "/sweep waive results-missing one sample will do")
		pr.shows(sweepCheck, "failure", "under the floor")
	})
}
