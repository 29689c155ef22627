package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestChangedPointsNeedAnEntryOrAWaiver(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(files{example.Master: bump()[example.Master]})
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(sweepCheck, "action_required", "no changelog entry", "/sweep waive changelog-missing")
	pr.shows(signOffCheck, "failure", "no changelog entry selects")
	pr.say(maintainer, "/sweep waive changelog-missing the tag was only renamed")
	pr.shows(sweepCheck, "success", "Nothing to run")
	pr.shows(signOffCheck, "success")
}

func TestASweepOfOneConfigDoesNotSpeakForAnother(t *testing.T) {
	pr := newWorld(t, nil).swept(with(bump(), files{example.Master: example.Edit(example.Master, "v0.20.0", "v0.21.0", "runtime:1.2.0", "runtime:1.3.0")}))
	pr.shows(sweepCheck, "action_required", "no changelog entry")
}

func TestAReuseCommandForAnEarlierImageIsNotUsable(t *testing.T) {
	w := newWorld(t, sweepSettings("reusable: {workflow: sweep.yml, event: workflow_dispatch}", "reuse-commands: /use"))
	pr := w.sweptWithRows(bump())
	pr.say(maintainer, "/reuse-sweep-run")
	pr.says("No reuse command", fmt.Sprintf("Comment `/use %d`", w.Repo.Runs()[0].ID))
	pr.say(maintainer, fmt.Sprint("/use ", w.Repo.Runs()[0].ID))
	pr.says("is usable")

	pr.push(example.Bump(8, "v0.22.0"))
	second := w.runs("success", "running")[1]
	pr.passWithRows(second)
	pr.sign(pull.ReviewBody, owner, checklist())
	cure := fmt.Sprintf("Comment `/use %d`", second.ID)
	pr.shows(signOffCheck, "failure", "a later push changed what it measures", cure)
	if pr.says("**Next:** " + cure); strings.Contains(pr.summary(), "ready to merge") {
		t.Error(pr.summary())
	}
	pr.say(maintainer, fmt.Sprint("/use ", second.ID))
	pr.says("is usable", "ready to merge")
}

func TestASweepWithoutEvalsNeedsAReasonAboutThem(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.do(func() { run.Finish("success", slices.Delete(plannedJobs(), 1, 2)...) })
	id := pr.sign(pull.ReviewBody, owner, checklist("Nice speedup on H200"))
	pr.shows(signOffCheck, "failure", "no eval job ran")
	pr.edit(id, owner, checklist("The workflow runs no evals at 1k1k."))
	pr.shows(signOffCheck, "success", "the sign-off says why")
}

func TestAKeptSweepNamesTheSharedFilesThatMainChanged(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.swept(bump())
	changes := files{"runners/launch_h200.sh": "srun\n", "benchmarks/lib.sh": "true\n", "benchmarks/single_node/wren_fp4_b200.sh": "true\n"}
	tip := w.Repo.Push(main, "Change the launcher", changes)
	w.do(func() { pr.ForcePush(w.Repo.Commit("Merge main", changes, pr.Head(), tip)) })
	pr.shows(sweepCheck, "success")
	pr.says("may run: `benchmarks/lib.sh`, `runners/launch_h200.sh`. The sweep is kept")
	w.runs("success")
}
