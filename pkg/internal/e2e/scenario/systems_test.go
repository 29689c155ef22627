package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// system is a CI system, with the example repository that sweeps on it.
type system interface {
	// settings adds lines under `sweep`, beside what names the pipeline.
	settings(lines ...string) files
	// bump is a sound change, and mistaken one with an error finding.
	bump(tag string) files
	mistaken() files
	// script is a file that every job runs.
	script() string
	allRuns() []anyRun
	// lag keeps each new run out of lists and deliveries for a while.
	lag(time.Duration)
}

// anyRun is a run or a build. What is done to it does not wait for the server.
type anyRun interface {
	WebURL() string
	// standing is "running", or a conclusion in GitHub's words.
	standing() string
	attempts() int
	head() string
	correlationID() string
	pass()
	// fail ends it after one benchmark job failed with a line in its log.
	fail(line string)
	// cancelAfter is a person's cancel, while one job runs and another has failed with a line.
	cancelAfter(line string)
}

const outOfMemory = "CUDA out of memory"

// anyWorld is a world for the scenarios that hold on either system.
type anyWorld struct {
	*world
	system
}

var systems = map[string]func(*testing.T) anyWorld{
	"Actions": func(t *testing.T) anyWorld {
		w := newIdleWorld(t, nil)
		return anyWorld{w, onActions{w}}
	},
	"Buildkite": func(t *testing.T) anyWorld { return newIdleKiteWorld(t).anyWorld },
}

// onBoth plays a scenario on each system, with lines added to the sweep's settings.
func onBoth(t *testing.T, play func(*testing.T, anyWorld), settings ...string) {
	t.Helper()
	t.Parallel()
	for name := range systems {
		on(t, name, play, settings...)
	}
}

func on(t *testing.T, name string, play func(*testing.T, anyWorld), settings ...string) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		w := systems[name](t)
		if len(settings) > 0 {
			w.unheard(func() { w.Repo.Push(main, "Configure", w.settings(settings...)) })
		}
		w.start()
		play(t, w)
	})
}

func (w anyWorld) openSound(options ...func(*githubtest.PullSpec)) request {
	w.t.Helper()
	return w.open(w.bump("v0.21.0"), options...)
}

// sweeping opens a sound pull request and starts its sweep.
func (w anyWorld) sweeping() (request, anyRun) {
	w.t.Helper()
	pr := w.openSound()
	pr.label(maintainer, fullSweep)
	return pr, w.runs("running")[0]
}

// runs checks how the runs so far stand.
func (w anyWorld) runs(want ...string) []anyRun {
	w.t.Helper()
	runs := w.allRuns()
	var got []string
	for _, run := range runs {
		got = append(got, run.standing())
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the runs are %v, want %v", got, want)
	}
	return runs
}

// paidFor checks the attempts of all runs together, as one system reruns where the
// other starts anew. It returns the latest run.
func (w anyWorld) paidFor(want int) anyRun {
	w.t.Helper()
	runs, got := w.allRuns(), 0
	for _, run := range runs {
		got += run.attempts()
	}
	if got != want {
		w.t.Fatalf("there were %d attempts in %d runs, want %d", got, len(runs), want)
	}
	return runs[len(runs)-1]
}

func (w anyWorld) pass(run anyRun)              { w.do(run.pass) }
func (w anyWorld) fail(run anyRun, line string) { w.do(func() { run.fail(line) }) }

func (w anyWorld) untilCancelled(run anyRun) {
	w.t.Helper()
	w.eventually("the run is cancelled", func() bool { return run.standing() == "cancelled" })
}
