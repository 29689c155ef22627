package scenario

import (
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
