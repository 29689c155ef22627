package scenario

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestATwinTurnsNoCommitGreenThatCannotBeReviewed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoilt string
		// retargeted has the pull request aimed at a branch that is not served, until the fault begins.
		retargeted bool
	}{
		"its first read fails":       {spoilt: readPull},
		"its first review fails":     {spoilt: `GET .*/compare/(main|MAIN)`},
		"its comments cannot be had": {spoilt: readComments},
		"it was aimed elsewhere":     {spoilt: readPull, retargeted: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{config.Path: "branches: [release]\nsweep: {workflow: sweep.yml}\n"})
			bumped := w.Repo.Commit("A change", bump(), w.Repo.Tip(main))
			w.Repo.SetBranch("release", bumped)
			w.Repo.SetBranch("elsewhere", w.Repo.Tip(main))
			spec := githubtest.PullSpec{Number: 8, Title: "A change", Author: author, Head: w.Repo.Commit("Docs", files{"README.md": "text"}, bumped)}
			pr := request{w: w}
			if c.retargeted {
				spec.Target = "elsewhere"
				w.do(func() { pr.Pull = w.Repo.Open(spec) })
			}
			failures := w.spoil(strings.Replace(c.spoilt, "MAIN", w.Repo.Tip(main), 1), down)
			if c.retargeted {
				pr.Retarget(main)
			} else {
				pr.Pull = w.Repo.Open(spec)
			}
			waitForFailures := func() {
				before := failures.Load()
				pr.waitFor("it has failed again", 0, func() bool { return failures.Load() > before+3 })
			}
			waitForFailures()
			spec.Number, spec.Target = 9, "release"
			twin := request{w.Repo.Open(spec), w}
			// A second read of its comments shows that a reconcile of it has ended.
			twin.waitFor("the twin is reviewed", 0, func() bool { return len(w.calls(`GET .*/issues/9/comments`)) > 1 })
			for _, check := range w.Repo.Checks(pr.Head(), sweepCheck) {
				if check.Conclusion == "success" {
					t.Errorf("the sweep check passed: %+v", check.Output)
				}
			}
			w.mend()
			pr.poke()
			pr.shows(reviewCheck, "success")
			pr.shows(sweepCheck, "queued")
			w.do(func() { pr.Close(author) })
			twin.shows(sweepCheck, "success")
		})
	}
}
