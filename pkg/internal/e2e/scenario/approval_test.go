package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// orderedButHeld is a signed change with an order that waits only for the check "lint".
func (w *world) orderedButHeld(change files, options ...func(*githubtest.PullSpec)) request {
	pr := w.ready(change, options...)
	w.Repo.ReportCheck(pr.Head(), "lint", "failure")
	pr.say(maintainer, "/sweep merge")
	return pr
}

// release lets the check pass, and the time go by in which a new head's checks may appear.
func (r request) release() {
	r.w.Repo.ReportCheck(r.Head(), "lint", "success")
	r.w.Hub.Advance(5 * time.Minute)
	r.poke()
}

func TestAStrangersPushEndsTheOrderAndTheSignOff(t *testing.T) {
	t.Parallel()
	log := bump()[example.Changelog]
	for name, push := range map[string]files{
		"the checklist deleted": {example.Checklist: githubtest.Deleted},
		"the entry reworded":    {example.Changelog: strings.Replace(log, "Update the image", "Halve the latency", 1)},
		"an old entry's link":   {example.Changelog: strings.Replace(log, "/pull/", "/pull/99", 1)},
		"a document":            {"README.md": "Other words.\n"},
		"a submodule":           {"x.md": githubtest.Submodule + strings.Repeat("a", 40)},
	} {
		t.Run(name, func(t *testing.T) {
			pr := mergingWorld(t, nil).orderedButHeld(bump(), fork)
			pr.push(push)
			pr.release()
			pr.isMerged(false)
			pr.shows(signOffCheck, "action_required")
			contains(t, fmt.Sprint(pr.posted(pull.Conversation)), "withdrawn, as a push changed")
		})
	}
}

func TestAWritersPushKeepsTheSignOffUnlessItChangesThePolicy(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(bump())
	pr.push(files{"README.md": "Other words.\n"})
	pr.shows(signOffCheck, "success")
	signed := pr.Head()
	for _, path := range []string{example.Checklist, example.Owners, config.Path} {
		edited := w.Repo.Commit("More", files{path: w.Repo.File(signed, path) + "\n# One more line.\n"}, signed)
		w.do(func() { pr.ForcePush(edited) })
		pr.shows(signOffCheck, "action_required", path)
	}
}

func TestTheRepairOfAChangelogWithItsOwnOwnersKeepsTheSignOff(t *testing.T) {
	pr := mergingWorld(t, files{example.Owners: example.Files()[example.Owners] + example.Changelog + " @" + owner + "\n"}).ready(unlinked())
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}

func TestAResetOfTheTargetVoidsTheSweepTheSignOffAndTheOrder(t *testing.T) {
	w := mergingWorld(t, nil)
	start := w.Repo.Tip(main)
	otherImage := strings.NewReplacer("runtime:1.2.0", "runtime:1.3.0").Replace
	w.do(func() {
		w.Repo.Push(main, "Soon dropped", files{example.Master: otherImage(example.Files()[example.Master])})
	})
	pr := w.orderedButHeld(with(bump(), files{example.Master: otherImage(bump()[example.Master])}))

	w.Hub.Advance(time.Hour)
	w.do(func() { w.Repo.Reset(main, start) })
	pr.shows(signOffCheck, "action_required", "reset")
	contains(t, fmt.Sprint(pr.posted(pull.Conversation)), "withdrawn, as the target branch was reset")
	if pr.Check(sweepCheck).Conclusion == "success" {
		t.Error("the sweep still counts")
	}
	pr.release()
	pr.isMerged(false)
}

func TestAResetOfAnotherServedBranchVoidsTheSignOff(t *testing.T) {
	w := newWorld(t, files{config.Path: "branches: [release]\n"})
	dropped := w.Repo.Commit("Soon dropped", files{"tool.py": "print()\n"}, w.Repo.Tip(main))
	w.Repo.SetBranch("release", dropped)
	pr := w.open(nil, func(spec *githubtest.PullSpec) {
		spec.Target, spec.Head = "release", w.Repo.Commit("Docs", files{"notes.md": "text\n"}, dropped)
	})
	pr.sign(pull.ReviewBody, owner, checklist())
	w.Hub.Advance(time.Hour)
	w.do(func() { w.Repo.Reset("release", w.Repo.Tip(main)) })
	pr.shows(signOffCheck, "action_required", "reset")
}

func TestAnOrderFromBeforeASlowerResultWaitsToBeGivenAgain(t *testing.T) {
	w := mergingWorld(t, files{config.Path: mergeSettings(dispatching, "")[config.Path] + "results: {enabled: true}\n"})
	first, run := w.sweeping()
	w.measure(run, example.UsualSpeed, 0.95)
	w.do(func() { first.Merge(maintainer) })

	pr := w.open(example.Bump(9, "v0.22.0"), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	pr.label(maintainer, fullSweep)
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.say(maintainer, "/sweep merge")
	w.Hub.Advance(time.Hour)
	w.measure(w.Repo.Runs()[1], func(matrix.Point) float64 { return 0.7 }, 0.95)
	pr.isMerged(false)
	pr.says("look at the slower results of `"+example.SingleNode, "`/sweep merge` again")
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}
