package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestARunOverTheGPUHoursWaitsForAWaiverOrAHigherLimit(t *testing.T) {
	w := planWorld(t, sweepSettings("max-gpu-hours: 20"))
	pr, first := w.labelled(goesOn, allJobs...)
	first.play(nil) // 36 GPUs for half an hour
	pr.editMaster(secondRow, fixedRow)
	w.runs("success")
	pr.shows(sweepCheck, "queued", "Waiting at a limit", "spent 18.0 GPU-hours", "take 4.0 more", "`sweep.max-gpu-hours` is 20", "/sweep waive max-gpu-hours")
	pr.say(author, "/sweep waive max-gpu-hours mine")
	pr.say(maintainer, "/sweep waive max-per-author the other")
	contains(t, pr.lastComment(), "no `max-per-author` finding")
	pr.push(files{"README.md": "text"})
	w.runs("success")
	pr.says("spent 18.0 GPU-hours", "/sweep waive max-gpu-hours")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "in_progress", "waits at the limit `sweep.max-gpu-hours`")

	pr.say(maintainer, "/sweep waive max-gpu-hours for the release")
	second := w.latest(2, "tp8 c8")
	if second.Inputs["ref"] != pr.Head() {
		t.Errorf("it runs %s, which is not the head", second.Inputs["ref"])
	}
	second.play(fates{"tp8 c8": nodeFailure})
	pr.shows(sweepCheck, "queued", "spent 22.0 GPU-hours")
	w.do(func() { w.Repo.Push(main, "Raise the limit", sweepSettings("max-gpu-hours: 26")) })
	w.latest(3, "tp8 c8").play(nil)

	pr.editMaster("conc-start: 4", "conc-start: 8")
	w.latest(4) // collecting takes no GPU
}

func TestARerunInPlaceWaitsAtTheLimitToo(t *testing.T) {
	w := newWorld(t, sweepSettings("max-gpu-hours: 1"))
	pr, run := w.sweeping()
	w.do(func() { workflowRun{run}.fail(outOfMemory) })
	pr.say(maintainer, "/sweep rerun")
	w.runs("failure")
	pr.shows(sweepCheck, "queued", "`sweep.max-gpu-hours` is 1")
	pr.say(maintainer, "/sweep cancel")
	pr.shows(sweepCheck, "failure")
	pr.say(maintainer, "/sweep rerun")
	pr.say(maintainer, "/sweep waive max-gpu-hours once more")
	w.runs("running")
}

func TestAnAuthorsSweepsTakeTurns(t *testing.T) {
	w := planWorld(t, sweepSettings("max-per-author: 1"))
	_, first := w.labelled(goesOn, allJobs...)
	var waiting []request
	for number := 12; number > 8; number-- {
		w.Hub.Advance(time.Minute)
		waiting = append(waiting, w.bumpAs(number, fmt.Sprintf("v0.%d.1", number+20)))
	}
	w.runs("running")
	waiting[0].shows(sweepCheck, "queued", "The author has 1 sweep running", "/sweep waive max-per-author")
	other := w.open(example.Bump(20, "v0.50.0"), func(spec *githubtest.PullSpec) { spec.Number, spec.Author = 20, maintainer })
	other.label(maintainer, goesOn)
	w.runs("running", "running")

	waiting[0].unlabel(maintainer, goesOn)
	first.play(nil)
	w.runs("success", "running", "running")
	waiting[1].shows(sweepCheck, "in_progress")
	waiting[1].say(maintainer, "/sweep cancel")
	waiting[2].shows(sweepCheck, "in_progress")
	waiting[3].shows(sweepCheck, "queued")
	waiting[3].say(maintainer, "/sweep waive max-per-author urgent")
	w.runs("success", "running", "cancelled", "running", "running")
}

func TestOfPullRequestsLabelledAtOnceOnlyOneStarts(t *testing.T) {
	w := planWorld(t, sweepSettings("max-per-author: 1"))
	var prs []request
	for number := 8; number < 12; number++ {
		prs = append(prs, w.open(example.Bump(number, fmt.Sprintf("v0.%d.1", number+20)), func(spec *githubtest.PullSpec) { spec.Number = number }))
	}
	// The last read before a dispatch is slow, so that all have counted before any has stored its intent.
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			for _, pr := range prs {
				if strings.HasSuffix(c.Path, fmt.Sprint("/pulls/", pr.Number)) {
					return githubtest.Fault{Delay: 200 * time.Millisecond}
				}
			}
			return githubtest.Fault{}
		}
	})
	w.do(func() {
		for _, pr := range prs {
			pr.Label(maintainer, goesOn)
		}
	})
	w.planned(w.runs("running")[0]).play(nil)
	w.runs("success", "running")
}
