package scenario

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestAnEditedScriptNeedsAnEntryOrAWaiver(t *testing.T) {
	pr := newWorld(t, nil).open(files{example.Script: example.Edit(example.Script, "dtype fp8", "dtype auto")})
	pr.shows(sweepCheck, "action_required", "no changelog entry")
	pr.says("runs changed files on 6 points")
	pr.say(maintainer, "/sweep waive changelog-missing auto is fp8 here")
	pr.shows(sweepCheck, "success", "Nothing to run")
}

func TestAnEditedLibraryIsNamedAndHoldsNothing(t *testing.T) {
	pr := newWorld(t, files{"benchmarks/lib.sh": "true\n"}).open(files{"benchmarks/lib.sh": "false\n"})
	pr.shows(sweepCheck, "success", "Nothing to run")
	pr.says("`benchmarks/lib.sh` may reach 9 points")
}

func TestALauncherThatMainChangedIsNamedToTheSignerAndTheMergerWithoutASync(t *testing.T) {
	const named = "may run: `runners/launch_h200.sh`. The sweep is kept"
	w := mergingWorld(t, nil)
	pr := w.swept(bump())
	w.do(func() {
		w.Repo.Push(main, "Change two launchers", files{"runners/launch_h200.sh": "srun\n", "runners/launch_gb200.sh": "srun\n"})
	})
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "success", named)
	pr.says(named)
	pr.say(maintainer, "/sweep merge")
	var comments string
	for _, comment := range pr.Comments {
		comments += comment.Body
	}
	contains(t, comments, "@"+maintainer+" Your order to merge is taken. Since the sweep started, the target branch has changed what its points "+named)
	w.runs("success")
}

func TestVariablesThatMainChangedAreNamed(t *testing.T) {
	w := newKiteWorld(t, kiteSettings("env: {VLLM_IMAGE: 'vllm/vllm-openai:v1'}"))
	pr, run := w.building()
	w.end(run, nil)
	w.do(func() {
		w.Repo.Push(main, "Change the image", kiteSettings("env: {VLLM_IMAGE: 'vllm/vllm-openai:v2'}"))
	})
	pr.shows(sweepCheck, "success")
	pr.says("may run: `sweep.env`. The sweep is kept")
	w.builds("success")
}
