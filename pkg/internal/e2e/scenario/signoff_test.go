package scenario

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const owner, signOffCheck = demo.CodeOwner, "sweepgate / sign-off"

func checklist(details ...string) string {
	return example.SignOff(append(details, "Recipe: "+example.RecipePage)...)
}

func (r request) sign(kind pull.CommentKind, signer, body string) (id int64) {
	r.w.do(func() { id = r.Say(kind, signer, body) })
	return id
}

func (r request) edit(id int64, editor, body string) { r.w.do(func() { r.Edit(id, editor, body) }) }

// told checks the comments about sign-offs so far: one for each text, which it must hold.
func (r request) told(texts ...string) {
	r.w.t.Helper()
	comments := slices.DeleteFunc(r.posted(pull.Conversation), func(c githubtest.Comment) bool {
		return !strings.HasPrefix(c.Body, "<!-- sweepgate:sign-off") && !strings.HasPrefix(c.Body, "<!-- sweepgate:hint")
	})
	if len(comments) != len(texts) {
		r.w.t.Fatalf("there are %d comments about sign-offs, want %d: %+v", len(comments), len(texts), comments)
	}
	for i, comment := range comments {
		contains(r.w.t, comment.Body, texts[i])
	}
}

func TestASignOffGivenDuringTheSweepPassesWhenItDoes(t *testing.T) {
	t.Parallel()
	for _, kind := range []pull.CommentKind{pull.Conversation, pull.ReviewBody, pull.Inline} {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			pr.shows(signOffCheck, "queued", "Waiting for a code owner")
			id := pr.sign(kind, owner, "Looks right.\r\n\r\n"+checklist())
			pr.shows(signOffCheck, "in_progress", "waiting for the sweep")
			pr.told()

			w.pass(run)
			pr.shows(signOffCheck, "success", "Signed off by code-owner", "1 of 1 passed", "Attested by the signer", "with nothing patched")
			pr.says("ready to merge")
			pr.poke()
			pr.told("@code-owner Your")

			w.do(func() { pr.Delete(id, admin) })
			pr.shows(signOffCheck, "queued")
		})
	}
}

func TestWithoutAChecklistFileThereIsNoSignOffCheck(t *testing.T) {
	w := newWorld(t, files{example.Checklist: githubtest.Deleted})
	pr := w.swept(with(bump(), files{example.Checklist: example.Files()[example.Checklist]}))
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "")
	pr.told()
}

func TestTheChecksNameAndThePhraseAreSettings(t *testing.T) {
	w := newWorld(t, files{config.Path: "sign-off:\n  check: Owner approval\n  phrase: 我已审核\n"})
	pr := w.open(files{"notes.txt": "Nothing to run.\n"})
	pr.sign(pull.Conversation, owner, "我已审核：\n"+checklist())
	pr.shows("Owner approval", "success", "needs no sweep")
}

func TestAPullRequestsOwnCodeOwnersHaveNoSay(t *testing.T) {
	const says = "`configs/example-master.yaml` needs `@code-owner`"
	pr := newWorld(t, nil).swept(with(bump(), files{example.Owners: "* @" + maintainer + "\n"}))
	pr.sign(pull.Conversation, maintainer, checklist())
	pr.shows(signOffCheck, "failure", says)
	pr.told(says)

	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "success")
}

func TestSignersShareThePathsOfARename(t *testing.T) {
	w := newWorld(t, files{example.Owners: "* @admin\n/old/ @code-owner\n/new/ @example/maintainers\n", "old/tool.py": "print()\n"})
	pr := w.open(files{"old/tool.py": githubtest.Deleted, "new/tool.py": "print()\n"})
	pr.sign(pull.ReviewBody, maintainer, checklist())
	pr.shows(signOffCheck, "failure", "`old/tool.py` needs `@code-owner`")

	// A sign-off that is itself unsound helps nobody.
	id := pr.sign(pull.ReviewBody, owner, strings.Replace(checklist(), "- [x] Read the matrix diff", "Read", 1))
	pr.shows(signOffCheck, "failure", "Missing: `Read the matrix diff")
	pr.edit(id, owner, checklist())
	pr.shows(signOffCheck, "success", "Signed off by code-owner, maintainer")

	pr.sign(pull.Conversation, owner, "As a PR reviewer and CODEOWNER, I have reviewed this and have: changed my mind")
	pr.shows(signOffCheck, "failure", "lacks 6 of the template's 6 items")
}

func TestATeamThatCannotBeReadIsNeitherPassNorRejection(t *testing.T) {
	w := newWorld(t, files{example.Owners: "* @example/hidden\n"})
	pr := w.swept(bump())
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "action_required", "`@example/hidden` cannot be read")

	w.Hub.SetTeam("example/hidden", map[string]string{owner: "pending"})
	pr.poke()
	pr.shows(signOffCheck, "failure")
	w.Hub.SetTeam("example/hidden", map[string]string{owner: "active"})
	pr.poke()
	pr.told("could not be verified", "rejected", "passes")

	w.failNext(12, "GET /teams/", githubtest.Fault{Status: http.StatusBadGateway})
	pr.poke()
	if checks := w.Repo.Checks(pr.Head(), signOffCheck); checks[len(checks)-2].Conclusion != "failure" {
		t.Errorf("a passing fault replaced the pass: %+v", checks)
	}
	pr.told("could not be verified", "rejected", "passes")
}

func TestPushesAfterASignOff(t *testing.T) {
	t.Parallel()
	t.Run("docs, then a script", func(t *testing.T) {
		pr := newWorld(t, nil).swept(bump())
		id := pr.sign(pull.Conversation, owner, checklist())
		pr.push(files{"README.md": "Better.\n"})
		pr.shows(signOffCheck, "success")
		pr.told("passes")

		pr.push(files{example.Script: example.Edit(example.Script, "fp8", "auto")})
		pr.edit(id, owner, checklist("Still fine by me."))
		pr.push(files{"README.md": "More.\n"})
		pr.shows(signOffCheck, "action_required", example.Script)
		pr.told("passes", "is stale")
	})

	t.Run("a merge from main", func(t *testing.T) {
		unrelated := func(master string) string { return strings.Replace(master, "runtime:1.2.0", "runtime:1.4.0", 1) }
		w := newWorld(t, nil)
		pr := w.swept(bump())
		pr.sign(pull.ReviewBody, owner, checklist())
		history := example.Files()[example.Changelog] + example.Entry(9, "Update", example.MultiNode)
		tip := w.Repo.Push(main, "Another change",
			files{example.Master: unrelated(example.Files()[example.Master]), example.Changelog: history, "tool.py": "print()\n"})
		merged := files{example.Master: unrelated(bump()[example.Master]),
			example.Changelog: history + example.Entry(8, "Update the image", example.SingleNode), "tool.py": "print()\n"}
		w.do(func() { pr.ForcePush(w.Repo.Commit("Merge main", merged, pr.Head(), tip)) })
		pr.shows(signOffCheck, "success")
		pr.told("passes")

		w.do(func() { pr.ForcePush(w.Repo.Commit("Rebased", merged, tip)) })
		pr.shows(signOffCheck, "failure", "no longer in the pull request")
	})
}

func TestEdits(t *testing.T) {
	t.Parallel()
	for _, kind := range []pull.CommentKind{pull.Conversation, pull.ReviewBody} {
		t.Run("by another, of a "+string(kind), func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.swept(bump())
			id := pr.sign(kind, owner, checklist())
			pr.edit(id, "helper[bot]", checklist("All is well."))
			pr.edit(id, owner, checklist())
			pr.shows(signOffCheck, "action_required", "`helper[bot]` edited it")
		})
		t.Run("unheard, of a "+string(kind), func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.swept(bump())
			id := pr.sign(kind, owner, checklist())
			late := w.unheard(func() { pr.Edit(id, owner, checklist("One more thing.")) })
			pr.poke()
			pr.shows(signOffCheck, "in_progress")
			w.Hub.Advance(2 * time.Minute)
			pr.poke()
			pr.shows(signOffCheck, "action_required", "not known by whom")
			w.send(late...)
			pr.shows(signOffCheck, "success")
		})
	}
	t.Run("of an older comment into a sign-off", func(t *testing.T) {
		w := newWorld(t, nil)
		pr := w.open(files{"tool.py": "print(1)\n"})
		id := pr.sign(pull.Conversation, owner, "I will look at this.")
		pr.push(files{"tool.py": "print(2)\n"})
		pr.edit(id, owner, checklist())
		pr.shows(signOffCheck, "action_required", "tool.py")
	})
}

func TestASignOffOfAnUnknownCommitIsAskedForAgain(t *testing.T) {
	w := newWorld(t, nil)
	var pr request
	w.unheard(func() {
		pr = w.open(files{"tool.py": "print(1)\n"})
		pr.Comment(owner, checklist())
		w.Hub.Advance(time.Minute)
		pr.Push("More", files{"tool.py": "print(2)\n"})
	})
	pr.poke()
	pr.told("not known which commit")
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "success")
}

func TestRetargetingVoidsASignOff(t *testing.T) {
	w := newWorld(t, nil)
	w.Repo.SetBranch("release", w.Repo.Tip(main))
	pr := w.open(files{"tool.py": "print()\n"}, func(spec *githubtest.PullSpec) { spec.Target = "release" })
	pr.sign(pull.ReviewBody, owner, checklist())
	w.do(func() { pr.Retarget(main) })
	pr.shows(signOffCheck, "action_required", "target branch was changed")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "success")
}

func TestDismissingAReviewWithdrawsItsInlineSignOff(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(files{"tool.py": "print()\n"})
	var review int64
	w.do(func() { review = pr.ReviewInline(owner, checklist()) })
	pr.shows(signOffCheck, "success")
	w.do(func() { pr.Delete(review, maintainer) })
	pr.shows(signOffCheck, "queued")
}

func TestAMangledPhraseGetsOneHint(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.swept(bump())
	pr.sign(pull.Conversation, maintainer, "> "+strings.ReplaceAll(checklist(), "\n", "\n> ")+"\n\nIs this the right form?")
	id := pr.sign(pull.Conversation, owner, strings.Replace(checklist(), "PR reviewer and CODEOWNER", "reviewer", 1))
	pr.poke()
	pr.shows(signOffCheck, "queued")
	pr.edit(id, owner, checklist())
	pr.told("is not taken as a sign-off", "passes")
}

func TestWhatDoesNotBringAPassBackOrTakeItAway(t *testing.T) {
	t.Parallel()
	t.Run("another's edit of the newest sign-off", func(t *testing.T) {
		pr := newWorld(t, nil).swept(bump())
		pr.sign(pull.Conversation, owner, checklist())
		id := pr.sign(pull.Conversation, owner, strings.Replace(checklist(), "[x]", "[ ]", 1))
		pr.edit(id, maintainer, "(outdated)")
		pr.shows(signOffCheck, "action_required", "`maintainer` edited it")
	})
	t.Run("a duplicate, a stranger and a passing refusal", func(t *testing.T) {
		w := newWorld(t, files{example.Owners: "* @example/maintainers\n"})
		pr := w.swept(bump())
		pr.sign(pull.Conversation, maintainer, checklist())
		again := pr.sign(pull.Conversation, maintainer, checklist())
		w.do(func() { pr.Delete(again, maintainer) })
		w.failNext(1, "GET /teams/", githubtest.Fault{Status: http.StatusForbidden})
		pr.poke()
		pr.shows(signOffCheck, "success")
		pr.push(files{"tool.py": "print()\n"})
		pr.sign(pull.Conversation, triager, checklist())
		pr.shows(signOffCheck, "action_required", "by maintainer is stale")
		pr.told("passes", "is stale", "no write access")
	})
	t.Run("a late word of the retargeting", func(t *testing.T) {
		w := newWorld(t, nil)
		w.Repo.SetBranch("release", w.Repo.Tip(main))
		pr := w.open(files{"tool.py": "print()\n"}, func(spec *githubtest.PullSpec) { spec.Target = "release" })
		late := w.unheard(func() { pr.Retarget(main) })
		w.Hub.Advance(time.Minute)
		pr.sign(pull.ReviewBody, owner, checklist())
		w.send(late...)
		pr.shows(signOffCheck, "success")
	})
	t.Run("a late word of a modifier", func(t *testing.T) {
		w := newWorld(t, sweepSettings("dispatch: none", "follow: own.yml"))
		pr := w.open(bump())
		pr.label(maintainer, fullSweep)
		late := w.unheard(func() {
			pr.Label(maintainer, "agentx-fast")
			pr.StartRun("own.yml")
			pr.Unlabel(maintainer, "agentx-fast")
		})
		w.pass(w.Repo.Runs()[0])
		w.send(late...)
		pr.sign(pull.ReviewBody, owner, checklist())
		pr.shows(signOffCheck, "failure", "were not recorded")
	})
	t.Run("broken settings", func(t *testing.T) {
		w := newWorld(t, nil)
		pr := w.swept(bump())
		pr.sign(pull.ReviewBody, owner, checklist())
		w.do(func() { w.Repo.Push(main, "Break", files{config.Path: "swep: {}\n"}) })
		pr.shows(signOffCheck, "action_required", "settings")
		w.do(func() { w.Repo.Push(main, "Mend", files{config.Path: example.Files()[config.Path]}) })
		pr.shows(signOffCheck, "success")
		pr.told("passes")
	})
	t.Run("a line that moves under another heading", func(t *testing.T) {
		w := newWorld(t, files{example.Owners: "* @admin\nMODELS.md @code-owner\n", "MODELS.md": "# Active\n- a\n# Retired\n- b\n"})
		pr := w.open(files{"MODELS.md": "# Active\n- a\n- heron\n# Retired\n- b\n"})
		pr.sign(pull.ReviewBody, owner, checklist())
		pr.push(files{"MODELS.md": "# Active\n- a\n# Retired\n- b\n- heron\n"})
		pr.shows(signOffCheck, "action_required", "MODELS.md")
	})
}
