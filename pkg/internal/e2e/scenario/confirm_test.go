package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

var (
	slowJobs    = fates{"tp4 c8": isSlow, "tp4 c16": isSlow, "tp8 c4": isSlow, "tp8 c8": isSlow}
	confirmJobs = []string{"tp4 c8", "tp4 c16", "tp8 c4", "tp4 c8", "tp4 c16", "tp8 c4"}
)

// afterBaseline merges one sweep, and returns a second pull request for the same points, whose run has started.
func (w *world) afterBaseline() (request, plannedRun) {
	w.t.Helper()
	first, run := w.labelled(goesOn, allJobs...)
	run.play(nil)
	w.do(func() { first.Merge(maintainer) }, func() { w.Repo.SetBranch(main, first.Head()) })
	tip := w.Repo.Tip(main)
	pr := w.open(files{
		example.Master:    strings.Replace(w.Repo.File(tip, example.Master), "v0.21.0", "v0.22.0", 1),
		example.Changelog: w.Repo.File(tip, example.Changelog) + example.Entry(9, "Another image", example.SingleNode),
	}, func(spec *githubtest.PullSpec) { spec.Number = 9 })
	pr.label(maintainer, goesOn)
	return pr, w.latest(2, allJobs...)
}

// playSides ends a confirmation, with one fate for the head's jobs and one for the merge base's.
func (r plannedRun) playSides(head, base string) {
	for _, one := range r.jobs() {
		fate := head
		if one.Ref != "" {
			fate = base
		}
		r.Upload("bmk_"+one.ID, files{"rows.json": one.rows(fate)})
		r.Report(one.named("success"))
	}
	r.w.do(func() { r.Finish("success") })
}

func TestConfirmMeasuresBothCommitsAndChangesNoVerdict(t *testing.T) {
	w := planWorld(t, mergeSettings("sweep: {workflow: sweep.yml, reusable: {workflow: sweep.yml, event: workflow_dispatch}}", ""))
	pr, swept := w.afterBaseline()
	pr.say(maintainer, "/sweep confirm")
	contains(t, pr.lastComment(), "A run is in progress")
	swept.play(slowJobs)
	pr.say(maintainer, "/sweep confirm "+example.MultiNode)
	contains(t, pr.lastComment(), "No curve of `"+example.MultiNode+"` is slower")

	w.failNext(1, "POST /dispatches", githubtest.Fault{Status: http.StatusBadGateway, AfterEffect: true})
	pr.say(maintainer, "/sweep confirm\n/sweep confirm")
	run := w.latest(3, confirmJobs...)
	head, base := run.jobs()[0], run.jobs()[3]
	if run.Collect || len(run.Carry)+len(run.Canary) > 0 || head.Ref != "" || base.Ref != w.Repo.Tip(main) || run.Inputs["ref"] != pr.Head() ||
		!strings.HasSuffix(head.Job.Settings.Image, "v0.22.0") || !strings.HasSuffix(base.Job.Settings.Image, "v0.21.0") {
		t.Errorf("the plan is %+v", run.sentPlan)
	}
	pr.push(files{"README.md": "text"})
	pr.says("**Confirming:**", "3 points")
	pr.shows(sweepCheck, "success", "7 of 7 points")

	run.playSides("", leavesNoRow)
	contains(t, pr.lastComment(), "@"+maintainer, "**Unclear:**", "not measured on both")
	pr.say(maintainer, "/sweep confirm")
	run = w.latest(4, confirmJobs...)
	run.playSides("", "")
	contains(t, pr.lastComment(), "**Not confirmed:**", "`/sweep merge`")
	pr.say(maintainer, "/sweep confirm")
	contains(t, pr.lastComment(), "was already measured again")
	pr.says("**Not confirmed:**", "1 curve slower", "−50%", fmt.Sprint("/reuse-sweep-run ", swept.ID))
	lacks(t, pr.summary(), "Unclear")
	pr.say(maintainer, "/reuse-sweep-run")
	pr.says("has rows of the merge base", fmt.Sprint("/reuse-sweep-run ", swept.ID))

	pr.editMaster("conc-list: [4, 8]", "conc-list: [4]")
	if collecting := w.latest(5); len(collecting.Carry) != 1 || collecting.Carry[0].RunID != swept.ID {
		t.Errorf("the plan is %+v", collecting.sentPlan)
	}
	pr.says("**Not confirmed:**")
}

func TestConfirmReplacesNoFailedEvalAndEndsWithItsPoints(t *testing.T) {
	w := planWorld(t, nil)
	pr, swept := w.afterBaseline()
	swept.play(fates(with(files(slowJobs), files{"tp4 c32 eval": scoresLow})))
	pr.say(maintainer, "/sweep confirm")
	pr.say(maintainer, "/sweep cancel")
	w.runs("success", "success", "cancelled")
	pr.says("**Unclear:**", "Cancelled: asked for")

	pr.say(maintainer, "/sweep confirm")
	w.latest(4, confirmJobs...).playSides(isSlow, "")
	contains(t, pr.lastComment(), "**Confirmed:**", "| `tp4 c8` | 800 | 400 | −50% | 0% |")
	pr.shows(sweepCheck, "failure", "under the floor")

	pr.editMaster("v0.22.0", "v0.23.0")
	lacks(t, pr.summary(), "Confirmed")
	w.latest(5, allJobs...).play(slowJobs)
	pr.say(maintainer, "/sweep confirm")
	pr.editMaster("{ tp: 8, conc-list", "{ tp: 8, max-len: 9, conc-list")
	w.runs("success", "success", "cancelled", "success", "success", "cancelled", "running")
	w.latest(7, "tp8 c4", "tp8 c8")
}

func TestConfirmSaysWhyItCannotWork(t *testing.T) {
	t.Parallel()
	t.Run("nothing slower, or only new points", func(t *testing.T) {
		w := planWorld(t, nil)
		pr, swept := w.afterBaseline()
		swept.play(nil)
		pr.say(maintainer, "/sweep confirm")
		contains(t, pr.lastComment(), "No curve is slower")
		newLayouts := strings.NewReplacer("{ tp: 4,", "{ tp: 4, ep: 4,", "{ tp: 8, conc", "{ tp: 8, ep: 8, conc")
		pr.push(files{example.Master: newLayouts.Replace(w.Repo.File(pr.Head(), example.Master))})
		run, slow := w.planned(w.Repo.Runs()[2]), fates{}
		for _, one := range run.jobs() {
			slow[one.short()] = isSlow
		}
		run.play(slow)
		pr.say(maintainer, "/sweep confirm")
		contains(t, pr.lastComment(), "The merge base has none of the points")
	})
	t.Run("no plan", func(t *testing.T) {
		pr := newWorld(t, nil).swept(bump())
		pr.say(maintainer, "/sweep confirm")
		contains(t, pr.lastComment(), "no `plan` input")
	})
	t.Run("Buildkite", func(t *testing.T) {
		pr, _ := newKiteWorld(t, nil).building()
		pr.say(maintainer, "/sweep confirm")
		contains(t, pr.lastComment(), "A Buildkite build runs one commit")
	})
}

func TestAPointThatIsPushedDuringAConfirmationWaitsForIt(t *testing.T) {
	w := planWorld(t, nil)
	pr, swept := w.afterBaseline()
	swept.play(slowJobs)
	pr.say(maintainer, "/sweep confirm")
	run := w.latest(3, confirmJobs...)
	pr.editMaster("conc-list: [4, 8]", "conc-list: [4, 8, 16]")
	pr.says("**Next:** Wait for the run of `/sweep confirm` to end.")
	pr.shows(sweepCheck, "queued", "Waiting for the confirmation to end")
	run.playSides("", "")
	w.latest(4, "tp8 c16")
}
