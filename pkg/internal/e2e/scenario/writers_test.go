package scenario

import (
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// twin opens another pull request with the same head.
func (r request) twin(spec githubtest.PullSpec) request {
	spec.Number, spec.Title, spec.Head = 9, "The same change", r.Head()
	other := request{r.w.Repo.Open(spec), r.w}
	r.w.settle()
	return other
}

func TestAStrangersTwinCannotCancelAFollowedSweep(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fork, twinFirst bool }{
		"of a branch":                       {},
		"of a branch, opened before it":     {twinFirst: true},
		"of another fork":                   {fork: true},
		"of another fork, opened before it": {fork: true, twinFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, following())
			pr := w.open(bump(), func(spec *githubtest.PullSpec) { spec.Branch, spec.Fork = "faster", c.fork })
			pr.label(maintainer, fullSweep)
			openTwin := func() request { return pr.twin(githubtest.PullSpec{Author: "stranger", Fork: true, Branch: "faster"}) }
			var twin request
			if c.twinFirst {
				twin = openTwin()
			}
			run := pr.startOwn()
			if !c.twinFirst {
				twin = openTwin()
			}
			twin.wait(1)
			lacks(t, twin.summary(), run.WebURL())
			w.do(func() { twin.Close("stranger") })
			twin.wait(1)
			w.runs("running")
			pr.shows(sweepCheck, "in_progress", run.WebURL())

			w.do(func() { pr.Close(author) })
			w.runs("cancelled")
		})
	}
}

func TestATriagersLabelStartsNothing(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound()
		pr.label(triager, fullSweep)
		w.runs()
		pr.says("Nothing ran", "`triager`, who has no write access")
	})
}

func TestATriagerBuysNoSweepByReopening(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, _ := w.sweeping()
		for range 2 {
			w.Hub.Advance(time.Minute)
			w.do(func() { pr.Close(triager) }, func() { pr.Reopen(triager) })
		}
		pr.wait(1)
		w.runs("cancelled")
		pr.unlabel(maintainer, fullSweep)
		pr.label(maintainer, fullSweep)
		w.runs("cancelled", "running")
	})
}

func TestALabelEndsWithItsWritersAccess(t *testing.T) {
	t.Parallel()
	t.Run("while it is held", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w anyWorld) {
			pr := w.openSound(draft)
			pr.label(maintainer, fullSweep)
			w.Repo.SetRole(maintainer, "read")
			w.do(pr.Ready)
			w.runs()
			pr.says("`maintainer`", "write access")
			pr.unlabel(admin, fullSweep)
			pr.label(admin, fullSweep)
			w.runs("running")
		})
	})
	t.Run("for the next push", func(t *testing.T) {
		onBoth(t, func(_ *testing.T, w anyWorld) {
			pr, run := w.sweeping()
			w.pass(run)
			w.Repo.SetRole(maintainer, "read")
			pr.push(w.bump("v0.22.0"))
			w.runs("success")
		})
	})
}

func TestARunThatAPersonCancelledIsNotRerun(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		w.do(func() { run.cancelAfter(nodeFailure) })
		pr.wait(2)
		w.paidFor(1)
		pr.say(maintainer, "/sweep rerun")
		w.paidFor(2)
	})
}

func TestACommitShowsTheWorstVerdictOfItsOpenPullRequests(t *testing.T) {
	t.Parallel()
	t.Run("a pass hides no failure", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.do(func() { run.Finish("failure", failedJob("single-node / a", "CUDA out of memory")) })
		twin := pr.twin(githubtest.PullSpec{Author: author})
		pr.shows(sweepCheck, "failure")
		twin.label(maintainer, fullSweep)
		w.pass(w.runs("failure", "running")[1])
		for _, one := range []request{pr, twin} {
			pr.shows(sweepCheck, "failure")
			one.poke()
		}
		pr.shows(sweepCheck, "failure")
		w.do(func() { pr.Close(author) })
		twin.shows(sweepCheck, "success")
	})
	t.Run("a closed duplicate has no say", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.pass(run)
		twin := pr.twin(githubtest.PullSpec{Author: "stranger", Fork: true})
		w.do(func() { twin.Close("stranger") })
		pr.shows(reviewCheck, "success")
		pr.shows(sweepCheck, "success")
	})
}
