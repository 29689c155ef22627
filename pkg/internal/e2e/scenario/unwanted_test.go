package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestAFollowedRunThatIsFirstSeenAfterTheClosingIsCancelled(t *testing.T) {
	t.Parallel()
	benchmark := job("canary / a", "")
	for name, c := range map[string]struct {
		do   func(*world, request)
		want string
	}{
		"started before it": {func(w *world, pr request) {
			w.unheard(func() { pr.StartRun(ownWorkflow) })
			w.Hub.Advance(time.Second)
			pr.Close(author)
		}, "cancelled"},
		"started after the merge": {func(w *world, pr request) {
			w.do(func() { pr.Merge(maintainer) })
			pr.StartRun(ownWorkflow).Report(benchmark)
		}, "cancelled"},
		"known by its name": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			w.Repo.Dispatch(maintainer, "e2e.yml", main, fmt.Sprintf("e2e External PR #8 @ %s", pr.Head())).Report(benchmark)
		}, "cancelled"},
		"without a delivery": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			w.unheard(func() { pr.StartRun(ownWorkflow).Report(benchmark) })
		}, "cancelled"},
		"with a benchmark job only much later": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			run := pr.StartRun(ownWorkflow)
			w.settle()
			w.Hub.Advance(20 * time.Minute)
			run.Report(benchmark)
		}, "cancelled"},
		"but not one for other work": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			pr.StartRun(ownWorkflow).Report(job("clean up", ""))
			pr.wait(1)
		}, "running"},
		"but not one that started much later": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			w.Hub.Advance(20 * time.Minute)
			pr.poke()
			pr.startOwn()
		}, "running"},
		"but not that of a new pull request from the branch": {func(w *world, pr request) {
			w.do(func() { pr.Close(author) })
			pr.twin(githubtest.PullSpec{Author: author, Branch: "faster"}).startOwn()
		}, "running"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, with(following(), files{".github/workflows/e2e.yml": "on: workflow_dispatch\n"}))
			pr := w.open(bump(), func(spec *githubtest.PullSpec) { spec.Branch = "faster" })
			pr.label(maintainer, fullSweep)
			w.do(func() { c.do(w, pr) })
			w.must(w.PollNow(t.Context()))
			w.runs(c.want)
		})
	}
}

func TestABlockedBuildThatWasGivenUpIsCancelledWhenItGoesOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		giveUp func(request)
		want   []string
	}{
		"rerun all": {func(pr request) { pr.say(maintainer, "/sweep rerun all") }, []string{"cancelled", "running"}},
		"a push":    {func(pr request) { pr.push(onBuildkite{}.bump("v0.30.0")) }, []string{"cancelled", "running"}},
		"no label":  {func(pr request) { pr.unlabel(maintainer, fullSweep) }, []string{"cancelled"}},
		"a closing": {func(pr request) { pr.Close(author) }, []string{"cancelled"}},
	} {
		for _, webhooks := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", webhooks ", webhooks), func(t *testing.T) {
				w := newKiteWorld(t, nil)
				look := w.settle
				if !webhooks {
					w.withoutWebhooks()
					look = w.poll
				}
				pr, b := w.building()
				b.Generate()
				b.Block()
				look()
				w.do(func() { c.giveUp(pr) }, look, look)
				b.Unblock()
				look()
				w.runs(c.want...)
			})
		}
	}
}

func TestARetryOfAReplacedBuildIsCancelled(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.fail(b, outOfMemory)
	pr.say(maintainer, "/sweep rerun all")
	w.do(func() { b.Job(heron).Retry() })
	w.runs("cancelled", "running")
}
