package scenario

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const smallRecipe = "benchmarks/multi_node/srt-slurm-recipes/heron/small.yaml"

// unguardedWorld asks for neither a sweep nor a sign-off, so that only what would land holds an order.
func unguardedWorld(t *testing.T, method string, more files) *world {
	return mergingWorld(t, with(files{config.Path: "merge: {sync: true, method: " + method + "}\n", example.Checklist: githubtest.Deleted}, more))
}

func useRecipe() files {
	return files{example.Master: example.Edit(example.Master, "- conc-list: [24]\n", "- conc-list: [24]\n        srt-recipe: heron/small.yaml\n")}
}

func TestAMergeThatWouldBreakTheTargetIsHeld(t *testing.T) {
	t.Parallel()
	deleteRecipe := files{smallRecipe: githubtest.Deleted}
	alsoEditMaster := with(deleteRecipe, files{example.Master: masterHeading + example.Files()[example.Master]})
	for name, test := range map[string]struct {
		first, second files
		fork          bool
	}{
		"the use first":                {useRecipe(), deleteRecipe, false},
		"the deletion first":           {deleteRecipe, useRecipe(), false},
		"a fork":                       {useRecipe(), deleteRecipe, true},
		"a fork that shares one file":  {useRecipe(), alsoEditMaster, true},
		"the same, the deletion first": {alsoEditMaster, useRecipe(), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := unguardedWorld(t, "squash", files{smallRecipe: "base: { name: small }\n"})
			first := w.open(test.first)
			second := w.open(test.second, func(spec *githubtest.PullSpec) { spec.Number, spec.Fork = 9, test.fork })
			first.say(maintainer, "/sweep merge")
			first.isMerged(true)
			second.say(maintainer, "/sweep merge")
			second.isMerged(false)
			second.says("would have after the merge, **recipe-missing** in `"+example.Master+"`", "The recipe `small.yaml` is not in")
		})
	}
}

func TestAnErrorThatIsWaivedOrThatTheTargetHasHoldsNoMerge(t *testing.T) {
	t.Parallel()
	t.Run("waived", func(t *testing.T) {
		w := unguardedWorld(t, "squash", nil)
		pr := w.open(useRecipe(), fork)
		w.moveMain(nil)
		pr.say(maintainer, "/sweep merge")
		pr.isMerged(false)
		pr.say(maintainer, "/sweep waive recipe-missing It comes with the next change")
		pr.isMerged(true)
	})
	t.Run("the target's", func(t *testing.T) {
		w := unguardedWorld(t, "squash", nil)
		pr := w.open(bump(), fork)
		w.do(func() { w.Repo.Push(main, "Use a recipe", useRecipe()) })
		pr.say(maintainer, "/sweep merge")
		pr.isMerged(true)
	})
}

func TestAForkIsSyncedByHandWhereOnlyGitKnowsWhatWouldLand(t *testing.T) {
	w := unguardedWorld(t, "squash", files{smallRecipe: "base: { name: small }\n"})
	pr := w.open(files{smallRecipe: "base: { name: tiny }\n"}, fork)
	w.do(func() {
		w.Repo.Push(main, "Rename it", files{smallRecipe: githubtest.Deleted, "small.yaml": "base: { name: small }\n"})
	})
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(false)
	pr.says("a sync by hand")
}

func TestAnEntryThatNamesAnotherPullRequestIsHeld(t *testing.T) {
	t.Parallel()
	const ignore = "# sweepgate:ignore changelog-link It is meant so\n"
	for name, test := range map[string]struct {
		before, change files
		says           string
	}{
		"a link":             {nil, example.Bump(11, "v0.21.0"), "names PR 11, not this one"},
		"a file":             {entryFolder(), bumpWithFile("11.yaml"), "Name it `8.yaml`"},
		"an ignored file":    {entryFolder(), with(bumpWithFile("7.yaml"), files{"perf-changelog/7.yaml": ignore + ownEntry}), "Name it `8.yaml`"},
		"a second, nameless": {entryFolder(), with(bumpWithFile("8.yaml"), bumpWithFile("XXX.yaml")), "is a placeholder"},
	} {
		t.Run(name, func(t *testing.T) {
			w := unguardedWorld(t, "squash", test.before)
			pr := w.open(test.change)
			pr.say(maintainer, "/sweep merge")
			pr.isMerged(false)
			pr.says("an entry that names this pull request", test.says, "`/sweep waive changelog-link REASON`")
			pr.say(maintainer, "/sweep waive changelog-link It is meant so")
			pr.isMerged(true)
		})
	}
}

func TestAnEntryFileThatHasLandedMeanwhileHoldsNoMerge(t *testing.T) {
	w := unguardedWorld(t, "squash", entryFolder())
	below := files{"perf-changelog/7.yaml": strings.Replace(ownEntry, example.SingleNode, example.MultiNode, 1)}
	pr := w.open(with(bumpWithFile("8.yaml"), below))
	w.do(func() { w.Repo.Push(main, "The one below", below) })
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}

func TestARebaseThatWouldDropTheLinkIsHeld(t *testing.T) {
	t.Parallel()
	named := with(bumpWithFile("8.yaml"), files{"perf-changelog/XXX.yaml": githubtest.Deleted})
	for name, test := range map[string]struct{ before, change, inMerge, rebased files }{
		"in the list":      {nil, unlinked(), bump(), bump()},
		"as a file's name": {entryFolder(), bumpWithFile("XXX.yaml"), named, bumpWithFile("8.yaml")},
	} {
		t.Run(name, func(t *testing.T) {
			w, notes := unguardedWorld(t, "rebase", test.before), files{"notes.md": "text\n"}
			pr := w.open(test.change)
			w.do(func() {
				tip := w.Repo.Push(main, "Another change", notes)
				pr.ForcePush(w.Repo.Commit("Merge main", with(test.inMerge, notes), pr.Head(), tip))
			})
			pr.say(maintainer, "/sweep merge")
			pr.isMerged(false)
			pr.says("a rebase by hand", pr.Head()[:7], "git rebase FETCH_HEAD")
			w.do(func() { pr.ForcePush(w.Repo.Commit("A change", test.rebased, w.Repo.Tip(main))) })
			pr.say(maintainer, "/sweep merge")
			pr.isMerged(true)
		})
	}
}
