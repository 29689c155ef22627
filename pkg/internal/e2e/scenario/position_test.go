package scenario

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestAMisplacedEntryHoldsNoSweepAndIsMovedForTheMerge(t *testing.T) {
	t.Parallel()
	for name, mainMoves := range map[string]bool{"main stands still": false, "main gains an entry": true} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, nil)
			pr := w.open(misplaced())
			pr.shows(reviewCheck, "failure", "changelog-position")
			pr.says("Move the changelog entry with `/sweep sync`")
			pr.say(maintainer, "/sweep merge")
			pr.label(maintainer, fullSweep)
			pr.passWithRows(w.runs("running")[0])
			pr.isMerged(false)
			if mainMoves {
				w.moveMain(nil)
			}
			before := w.Repo.File(w.Repo.Tip(main), example.Changelog)
			pr.sign(pull.ReviewBody, owner, checklist())
			pr.isMerged(true)
			w.runs("success")
			if got := w.Repo.File(w.Repo.Tip(main), example.Changelog); got != before+example.Entry(8, "Update the image", example.SingleNode) {
				t.Errorf("main has:\n%s", got)
			}
		})
	}
}

func TestASyncMovesAMisplacedEntryAndKeepsTheSweepAndTheSignOff(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(misplaced())
	pr.say(maintainer, "/sweep sync")
	for _, check := range []string{reviewCheck, sweepCheck, signOffCheck} {
		pr.shows(check, "success")
	}
	w.runs("success")
	if got := w.Repo.File(pr.Head(), example.Changelog); got != bump()[example.Changelog] {
		t.Errorf("the branch has:\n%s", got)
	}
}

func TestAForksMisplacedEntryHoldsTheMergeUntilItsAuthorMovesIt(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.open(misplaced(), fork)
	pr.label(maintainer, fullSweep)
	pr.passWithRows(w.runs("running")[0])
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(false)
	pr.says("pushes to no fork")
	pr.push(bump())
	pr.shows(sweepCheck, "success")
	pr.isMerged(true)
}
