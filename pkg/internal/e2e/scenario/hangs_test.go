package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// pollAfter lets time go by without a delivery, and then lets the server poll.
func (w *world) pollAfter(d time.Duration) {
	w.t.Helper()
	w.Hub.Advance(d)
	w.must(w.PollNow(w.t.Context()))
}

// bumpAs opens another pull request for the same points, and labels it.
func (w *world) bumpAs(number int, tag string) request {
	w.t.Helper()
	pr := w.open(example.Bump(number, tag), func(spec *githubtest.PullSpec) { spec.Number = number })
	pr.label(maintainer, goesOn)
	return pr
}

// commentsWith counts sweepgate's comments with a text, the summary among them.
func (r request) commentsWith(text string) (count int) {
	for _, comment := range r.posted(pull.Conversation) {
		if strings.Contains(comment.Body, text) {
			count++
		}
	}
	return count
}

func TestAHangingJobIsNamedOnceWithoutAnyDelivery(t *testing.T) {
	w := planWorld(t, nil)
	earlier, first := w.labelled(goesOn, allJobs...)
	first.play(fates{"tp8 c8": keepsRunning})
	w.pollAfter(9 * time.Hour)
	lacks(t, earlier.summary(), "hanging")
	first.play(fates{"tp4 c8": leavesNoRow}) // each takes half an hour

	pr := w.bumpAs(9, "v0.22.0")
	run := w.latest(2, allJobs...)
	run.play(fates{"tp4 c16": keepsRunning, "tp8 c4": keepsRunning, "tp8 c8": keepsRunning})
	w.unheard(func() { run.Report(run.jobs()[2].named("success")) })
	w.pollAfter(59 * time.Minute)
	lacks(t, pr.summary(), "hanging")
	w.pollAfter(11 * time.Minute)
	pr.says("2 jobs may be hanging", "tp8 c8` has run for over 1 h 30 min, and usually takes 30 min", "keep the measurements of 5 of 7 points")
	contains(t, pr.lastComment(), "@"+maintainer, "2 jobs may be hanging")
	if calls := w.callsDuring(func() { w.pollAfter(11 * time.Minute) }); len(calls) > 2 {
		t.Errorf("a poll made the calls %v", calls)
	}

	w.do(func() { run.Report(run.jobs()[4].named("cancelled")) })
	pr.says("1 job may be hanging")
	pr.say(maintainer, "/sweep cancel")
	lacks(t, pr.summary(), "hanging")
	if count := pr.commentsWith("hanging"); count != 1 {
		t.Errorf("%d comments tell of the hang", count)
	}
}

func TestAJobWhoseEndWasNotDeliveredDoesNotHang(t *testing.T) {
	w := planWorld(t, nil)
	_, first := w.labelled(goesOn, allJobs...)
	first.play(nil)
	pr := w.bumpAs(9, "v0.22.0")
	run := w.latest(2, allJobs...)
	run.play(fates{"tp8 c4": keepsRunning, "tp8 c8": keepsRunning})
	w.unheard(func() { run.Report(run.jobs()[4].named("success")) })
	w.Hub.Advance(2 * time.Hour)
	w.do(func() { run.Report(run.jobs()[5].named("success")) })
	if count := pr.commentsWith("hanging"); count != 0 {
		t.Errorf("%d comments tell of a hang", count)
	}
}

func TestAWorkloadHangsOnBuildkite(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, first := w.building()
	first.Generate()
	first.Job(heron).Start()
	w.Hub.Advance(10 * time.Minute)
	w.end(first, nil)
	pr.say(maintainer, "/sweep rerun all")
	w.withoutWebhooks()
	second := w.builds("success", "running")[1]
	second.Generate()
	second.Job(heron).Start()
	second.Job(wren).Pass(nil)
	w.pollAfter(time.Minute)
	w.pollAfter(40 * time.Minute)
	contains(t, pr.lastComment(), "has run for over 40 min, and usually takes 10 min", "1 of 2 points")
}
