package scenario

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestAFollowedSweepCountsUnlessTheChangeEditsAWorkflow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		more        files
		state, says string
	}{
		"no workflow":    {nil, "success", "1 of 1 passed"},
		"a new workflow": {files{".github/workflows/own.yml": "on: push\n"}, "failure", "own version of"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sweepSettings("dispatch: none", "follow: own.yml"))
			pr := w.open(with(bump(), c.more))
			pr.label(maintainer, fullSweep)
			w.pass(pr.StartRun("own.yml"))
			pr.sign(pull.Conversation, owner, checklist())
			pr.shows(signOffCheck, c.state, c.says)
		})
	}
}

func TestALabelThatComesAfterAFollowedRunDoesNotMakeItCount(t *testing.T) {
	w := newWorld(t, sweepSettings("dispatch: none", "follow: own.yml"))
	pr := w.open(bump())
	w.pass(pr.StartRun("own.yml"))
	pr.label(maintainer, fullSweep)
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "failure", "were not recorded")
}

func TestSomeFindingsNeedAReasonOrAWaiver(t *testing.T) {
	change := with(bump(), files{example.Master: example.Edit(example.Master, "vllm/vllm-openai:v0.20.0",
		"example/vllm-fork:v1 # sweepgate:ignore image-origin trust me")})
	w := newWorld(t, nil)
	pr := w.swept(change)
	id := pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "failure", "`image-origin`", "does not count as a waiver")
	pr.edit(id, owner, checklist("Upstream has no build for this GPU yet."))
	pr.shows(signOffCheck, "success", "Upstream has no build")
	pr.edit(id, owner, checklist())
	pr.say(maintainer, "/sweep waive image-origin agreed with the vendor")
	pr.shows(signOffCheck, "success", "waived by `maintainer`")
	pr.told("rejected", "passes", "rejected", "passes")
}

func TestTheAppendOnlyProofIsQuoted(t *testing.T) {
	w := newWorld(t, sweepSettings("reusable: {workflow: sweep.yml, event: workflow_dispatch}"))
	pr := w.sweptWithRows(files{
		example.Master:    example.Edit(example.Master, "[4, 8]", "[2, 4, 8]"),
		example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Add c2", example.SingleNode) + "  append-only: true\n",
	})
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "success", "All 9 points of the base are kept, and only the 1 added point will run", "⚠️ No reuse command")
	pr.say(maintainer, "/reuse-sweep-run")
	pr.shows(signOffCheck, "success", "A usable reuse command")
	pr.told("passes")
}

func TestARecipePullRequestMustBeMerged(t *testing.T) {
	w := newWorld(t, nil)
	recipes, err := w.Hub.NewRepo("vllm-project", "recipes")
	w.must(err)
	var recipe *githubtest.Pull
	w.unheard(func() { recipe = recipes.Open(githubtest.PullSpec{Number: 41}) })
	pr := w.swept(bump())

	// The template's own link, and links to other places, are no recipe.
	id := pr.sign(pull.Conversation, owner, example.SignOff("https://github.com/other/recipes/pull/41",
		"https://github.example.org/vllm-project/recipes/pull/41", "https://recipes.vllm.ai.example/a",
		"https://docs.sglang.io/cookbook/heron <!-- "+example.RecipePage+" -->"))
	pr.shows(signOffCheck, "failure", "needs a link")
	if count := w.count("GET /pulls/41"); count != 0 {
		t.Errorf("%d calls followed a link", count)
	}
	pr.edit(id, owner, checklist("[The recipe](https://github.com/vllm-project/recipes/pull/41/files)."))
	pr.shows(signOffCheck, "failure", "`vllm-project/recipes#41` is still open")
	w.unheard(func() { recipe.Merge(admin) })
	pr.poke()
	pr.shows(signOffCheck, "success", "is merged")
}
