package scenario

import (
	"fmt"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// blames wants the first failure's cause, and a conclusion, in the check, the summary and the page.
func (r request) blames(cause, conclusion string) {
	r.w.t.Helper()
	r.shows(sweepCheck, "failure", "\n\n- **"+cause+"** in", conclusion)
	r.says("\n\n- **"+cause+"** in", conclusion)
	contains(r.w.t, words(between(r.page(), `id="failures"`, "</ul>")), `"findings bad"> `+cause+" in", words(conclusion))
}

func TestTheWorkloadsFailureComesBeforeManyOfNodes(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	var jobs []githubtest.Job
	for i := range 29 {
		jobs = append(jobs, failedJob(fmt.Sprint("single-node / ", i), nodeFailure))
	}
	w.do(func() { run.Finish("failure", append(jobs, failedJob("single-node / last", outOfMemory))...) })
	pr.blames("workload", "And 20 more.")
}

func TestOneLineOnSeveralMachinesIsNotRerun(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	first, second := failedJob("single-node / a", "port 8000 is in use"), failedJob("single-node / b", "port 8001 is in use")
	second.Runner = "h200-01"
	w.do(func() { run.Finish("failure", first, second) })
	w.attempt(run, 1)
	pr.blames("probably the change", "on 2 machines, which points at the change")
	pr.allSay("The sweep failed", state.Author, "point at the change")
	lacks(t, pr.page(), "infrastructure")
}

func TestALineThatComesAgainIsNotRerunAgain(t *testing.T) {
	w := newWorld(t, sweepSettings("reruns: 3"))
	pr, run := w.sweeping()
	for range 2 {
		w.do(func() { run.Finish("failure", failedJob("single-node / a", "No space left on device")) })
		w.attempt(run, 2)
	}
	pr.blames("infrastructure", "again on `h200-00` after a rerun, which points at the machine")
	pr.allSay("The sweep failed", state.Maintainer, "the runner's owner")
	pr.doesNotSay("points at the change")
}

func TestAMachineThatFailsAcrossPullRequestsIsNamed(t *testing.T) {
	w := newWorld(t, sweepSettings("reruns: 0"))
	_, run := w.sweeping()
	w.do(func() { run.Finish("failure", failedJob("single-node / a", nodeFailure)) })
	pr := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	pr.label(maintainer, fullSweep)
	run = w.Repo.Runs()[1]
	w.do(func() { run.Finish("failure", failedJob("single-node / a", "ERROR: the widget is bent")) })
	pr.blames("probably the machine", "`h200-00` also failed in 1 other pull request this week, which points at the machine")
}

func TestALaterFailureOnTheSameMachineChangesTheEarlierConclusion(t *testing.T) {
	const bent = "ERROR: the widget is bent"
	w := newWorld(t, nil)
	first, run := w.sweeping()
	w.do(func() { run.Finish("failure", failedJob("single-node / a", bent)) })
	first.allSay("The sweep failed", state.Author, "Read the run's log")
	second := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	second.label(maintainer, fullSweep)
	w.do(func() { w.Repo.Runs()[1].Finish("failure", failedJob("single-node / a", bent)) })
	for _, pr := range []request{first, second} {
		pr.blames("probably the machine", "`h200-00` also failed in 1 other pull request this week")
		pr.allSay("The sweep failed", state.Maintainer, "the runner's owner")
	}
	contains(t, between(w.overviewPage(), `id="machines"`, "<h2"), "<code>h200-00</code>", "probably the machine")
	lacks(t, w.overviewPage(), "unknown cause")
}
