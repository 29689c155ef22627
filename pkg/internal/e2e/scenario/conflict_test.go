package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const changelogConflict = "Merge conflict in `perf-changelog.yaml`"

func rivalEntry() files {
	return files{example.Changelog: example.Files()[example.Changelog] + example.Entry(9, "Measure again", example.MultiNode)}
}

func (w *world) landOnMain(change files) {
	w.do(func() { w.Repo.Push(main, "Another change", change) })
}

func (r request) doesNotSay(parts ...string) {
	r.w.t.Helper()
	for _, part := range parts {
		if summary := r.summary(); strings.Contains(summary, part) {
			r.w.t.Errorf("%q is in:\n%s", part, summary)
		}
	}
}

func TestAConflictIsNamedUntilItIsResolved(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.landOnMain(rivalEntry())
	pr.poke()
	pr.shows(reviewCheck, "success", changelogConflict)
	pr.says("**Review:** "+changelogConflict, "can wait until the merge", "git fetch origin main\n",
		"sweepgate fix --pr 8", "**Next:** Someone with write access applies")
	pr.doesNotSay("/sweep sync`.", "starts no workflow")
	contains(t, pr.page(), "Merge conflict in <code>perf-changelog.yaml</code>", "<code>git fetch origin main</code>")
	contains(t, w.api("Example/Benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"conflicts":["perf-changelog.yaml"]`)

	merged := with(bump(), files{example.Changelog: rivalEntry()[example.Changelog] + example.Entry(8, "Update the image", example.SingleNode)})
	w.do(func() { pr.ForcePush(w.Repo.Commit("Merge main", merged, pr.Head(), w.Repo.Tip(main))) })
	pr.says("### ✅ sweepgate: No mistakes found")
	pr.doesNotSay("conflict")
}

func TestAConflictHoldsNoSweepUpButIsNeverReadyToMerge(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.landOnMain(rivalEntry())
	pr.label(maintainer, fullSweep)
	run := w.runs("running")[0]
	pr.says(changelogConflict, "**Next:** Wait for the sweep.")
	lacks(t, pr.Check(reviewCheck).Output.Summary, "**Next:**")
	contains(t, pr.page(), "<code>git push</code>")

	pr.sign(pull.Conversation, owner, checklist())
	w.pass(run)
	pr.shows(signOffCheck, "success")
	pr.allSay(changelogConflict, state.Author, "Resolve the merge conflict.")
	pr.doesNotSay("ready to merge")
}

func TestNobodyIsToldToWaitForAWorkflowThatAConflictStops(t *testing.T) {
	w := newWorld(t, following())
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	w.landOnMain(rivalEntry())
	pr.says("**Next:** Resolve the merge conflict.", "GitHub starts no workflow")
	pr.doesNotSay("own workflow starts this sweep")
	pr.shows(sweepCheck, "queued", "Waiting for the merge conflict")
}

func TestSyncIsOfferedOnlyWhereItWouldResolveTheConflict(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fork    bool
		onMain  files
		says    string
		offered bool
	}{
		"the changelog": {false, rivalEntry(), "comments `/sweep sync`", true},
		"a fork":        {true, rivalEntry(), "git fetch https://github.example/", false},
		"a master too":  {false, example.Bump(9, "v0.22.0"), "Resolve the other conflicts by hand", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{config.Path: "merge: {sync: true}\n"})
			pr := w.open(bump(), func(spec *githubtest.PullSpec) { spec.Fork = c.fork })
			w.landOnMain(c.onMain)
			pr.poke()
			pr.says(c.says)
			buttons := pr.Check(reviewCheck).Actions
			if offered := len(buttons) == 1 && buttons[0].Label == pull.Sync.Button().Label; offered != c.offered {
				t.Errorf("the buttons are %v", buttons)
			}
		})
	}
}

func TestAPushToMainWakesOnlyThoseItMayPutInConflict(t *testing.T) {
	w := newWorld(t, nil)
	w.swept(bump())
	wakes := func(change files) bool {
		before := w.count("GET /pulls/8")
		w.landOnMain(change)
		return w.count("GET /pulls/8") > before
	}
	if wakes(files{"notes.txt": "a\n"}) {
		t.Error("an unrelated push woke it")
	}
	if !wakes(rivalEntry()) {
		t.Error("a push to the changelog did not wake it")
	}
	if wakes(example.Bump(10, "v0.22.0")) {
		t.Error("it was woken with a conflict already shown")
	}
}

// The budget is 400 calls for 300 pull requests, of which one in ten has a sweep.
func TestAPushToTheChangelogSpendsNoCallOnIdlePullRequests(t *testing.T) {
	w := mergingWorld(t, nil)
	var idle, busy []request
	for number := 100; number < 106; number++ {
		pr := w.open(example.Bump(number, fmt.Sprintf("v0.21.%d", number)), func(spec *githubtest.PullSpec) { spec.Number = number })
		if number%10 == 0 {
			pr.label(maintainer, fullSweep)
			busy = append(busy, pr)
		} else {
			idle = append(idle, pr)
		}
	}
	calls := w.callsDuring(func() { w.Repo.Push(main, "Another change", rivalEntry()) })
	t.Log(len(calls), "calls")
	if most := 6 + 13*len(busy); len(calls) > most {
		t.Errorf("the push cost %d calls, want at most %d", len(calls), most)
	}
	busy[0].says(changelogConflict)

	// Whatever touches an idle one reviews it afresh.
	idle[0].doesNotSay("conflict")
	idle[0].label(maintainer, fullSweep)
	idle[0].says(changelogConflict)
	idle[1].say(maintainer, "/sweep merge")
	idle[1].says(changelogConflict)
	idle[1].isMerged(false)
	w.landOnMain(files{config.Path: "sweep: {workflow: sweep.yml, nonsense: true}\n"})
	idle[2].shows(reviewCheck, "failure")
}

func TestAConflictWithAnotherTargetIsNamed(t *testing.T) {
	w := newWorld(t, files{config.Path: "branches: ['next;up']\n"})
	w.Repo.SetBranch("next;up", w.Repo.Commit("Another change", rivalEntry(), w.Repo.Tip(main)))
	pr := w.open(bump(), func(spec *githubtest.PullSpec) { spec.Target = "next;up" })
	pr.says("conflicts with `next;up`", "git fetch origin 'next;up'\n")
}

func TestAConflictThatOnlyGitHubSeesIsOneOfTheSharedFiles(t *testing.T) {
	w := newWorld(t, files{"notes.txt": "a\nb\nc\n"})
	pr := w.open(with(bump(), files{"notes.txt": "a\nb\nC\n", "place": "a file\n"}))
	w.landOnMain(files{"notes.txt": "A\nb\nc\n", "place/inner": "in a folder\n"})
	pr.poke()
	pr.poke() // GitHub works its answer out once it has been asked
	pr.says("GitHub says that the change conflicts with `main` in one of these: `notes.txt`, `place`.")
	contains(t, w.api("Example/Benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"conflicts_unsure":true`)
}
