package scenario

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestOneLineOnSeveralMachinesIsNotRerun(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	first, second := failedJob("single-node / a", "port 8000 is in use"), failedJob("single-node / b", "port 8001 is in use")
	second.Runner = "h200-01"
	w.do(func() { run.Finish("failure", first, second) })
	w.attempt(run, 1)
	pr.shows(sweepCheck, "failure", "on 2 machines, which points at the change")
}

func TestALineThatComesAgainIsNotRerunAgain(t *testing.T) {
	w := newWorld(t, sweepSettings("reruns: 3"))
	pr, run := w.sweeping()
	for range 2 {
		w.do(func() { run.Finish("failure", failedJob("single-node / a", "Address already in use")) })
		w.attempt(run, 2)
	}
	pr.shows(sweepCheck, "failure", "again after a rerun, which points at the change")
}

func TestAMachineThatFailsAcrossPullRequestsIsNamed(t *testing.T) {
	w := newWorld(t, sweepSettings("reruns: 0"))
	_, run := w.sweeping()
	w.do(func() { run.Finish("failure", failedJob("single-node / a", nodeFailure)) })
	pr := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	pr.label(maintainer, fullSweep)
	run = w.Repo.Runs()[1]
	w.do(func() { run.Finish("failure", failedJob("single-node / a", "Stale file handle")) })
	pr.shows(sweepCheck, "failure", "`h200-00` also failed in 1 other pull request this week, which points at the machine")
}
