package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const lintWorkflow = ".github/workflows/lint.yml"

func (r request) submitReview(author, state, body string) (id int64) {
	r.w.do(func() { id = r.Review(author, state, body) })
	return id
}

func TestASignOffOutlastsTheDismissalThatASyncCauses(t *testing.T) {
	w := mergingWorld(t, nil)
	w.Repo.SetRules(githubtest.Rules{DismissStale: true})
	pr := w.swept(unlinked())
	pr.submitReview(owner, "APPROVED", checklist())
	w.moveMain(nil)
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}

func TestASignOffThatAPushDismissedStillGoesStale(t *testing.T) {
	w := newWorld(t, nil)
	w.Repo.SetRules(githubtest.Rules{DismissStale: true})
	pr := w.swept(bump())
	pr.submitReview(owner, "APPROVED", checklist())
	pr.shows(signOffCheck, "success")
	pr.push(example.Bump(8, "v0.22.0"))
	pr.shows(signOffCheck, "action_required", "has changed since")
}

func TestASignersLatestReviewCounts(t *testing.T) {
	t.Parallel()
	for _, kind := range []pull.CommentKind{pull.Conversation, pull.ReviewBody, pull.Inline} {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t, nil)
			pr := w.open(files{"tool.py": "print()\n"})
			pr.sign(kind, owner, checklist())
			pr.submitReview(maintainer, "CHANGES_REQUESTED", "Another's review withdraws nothing.")
			pr.shows(signOffCheck, "success")

			objection := pr.submitReview(owner, "CHANGES_REQUESTED", "Wait.")
			pr.shows(signOffCheck, "queued")
			pr.submitReview(owner, "COMMENTED", "Still looking.")
			pr.shows(signOffCheck, "queued")
			w.do(func() { pr.Delete(objection, maintainer) })
			pr.shows(signOffCheck, "queued")
			pr.submitReview(owner, "APPROVED", "")
			pr.shows(signOffCheck, "success")

			pr.submitReview(owner, "CHANGES_REQUESTED", checklist())
			pr.shows(signOffCheck, "queued")
			pr.sign(kind, owner, checklist())
			pr.shows(signOffCheck, "success")
		})
	}
}

// endedItsOrder checks that the order's giver was told why it ended, and that no call repeats it.
func (r request) endedItsOrder(call string, says ...string) {
	r.w.t.Helper()
	contains(r.w.t, r.lastComment(), append(says, "@maintainer", "withdrawn", "`/sweep merge` again")...)
	r.w.Hub.Advance(time.Hour)
	r.poke()
	if tries := r.w.count(call); tries != 1 || r.Merged() || strings.Contains(r.summary(), "Ordered by") {
		r.w.t.Errorf("it was tried %d times, and the summary is %s", tries, r.summary())
	}
}

func TestAnOrderWhoseSyncBringsAWorkflowNeedsThePermission(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.ready(unlinked())
	w.moveMain(files{lintWorkflow: "on: issues\n"})
	pr.say(maintainer, "/sweep merge")
	pr.endedItsOrder("POST /merges", "lacks the permission Workflows: write", "sweepgate fix --pr 8")

	w.Hub.Grant("workflows", "write")
	pr.say(maintainer, "/sweep merge")
	pr.isMerged(true)
}

func TestAnOrderOutlastsAnImpossibleSyncThatItDoesNotNeed(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.open(files{"tool.py": "print()\n"})
	w.moveMain(files{lintWorkflow: "on: issues\n"})
	pr.say(maintainer, "/sweep merge")
	pr.say(maintainer, "/sweep sync")
	contains(t, pr.lastComment(), "cannot make the sync")
	pr.sign(pull.Conversation, owner, checklist())
	pr.isMerged(true)
}

func TestAnOrderThatCanNeverSucceedEndsAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		file, stackBase string
		fault           githubtest.Fault
		says            string
	}{
		"a workflow":    {file: lintWorkflow, says: "lacks the permission Workflows: write"},
		"up in a stack": {file: "notes.md", stackBase: "release", says: "those below it must be merged first"},
		"a merge queue": {file: "notes.md", says: "through the merge queue`", fault: githubtest.Fault{
			Status: http.StatusMethodNotAllowed, Message: "Repository rule violations found\n\nChanges must be made through the merge queue",
		}},
		"no permission": {file: "notes.md", says: "`Forbidden`", fault: githubtest.Fault{Status: http.StatusForbidden}},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, files{example.Checklist: githubtest.Deleted})
			pr := w.open(files{test.file: "on: issues\n"}, func(spec *githubtest.PullSpec) { spec.StackBase = test.stackBase })
			w.failNext(1, "PUT /merge", test.fault)
			pr.say(maintainer, "/sweep merge")
			pr.endedItsOrder("PUT /merge", test.says)
		})
	}
}

func TestTheBottomOfAStackIsMergedOnceTheRulesAllowIt(t *testing.T) {
	w := mergingWorld(t, files{example.Checklist: githubtest.Deleted})
	w.Repo.SetRules(githubtest.Rules{Refusal: "At least 1 approving review is required"})
	pr := w.open(files{"notes.md": "Notes\n"}, func(spec *githubtest.PullSpec) { spec.StackBase = main })
	pr.say(maintainer, "/sweep merge")
	w.pollUntil("the refusal is told", func() bool { return strings.Contains(pr.lastComment(), "refuses the merge: `At least 1") })
	w.Repo.SetRules(githubtest.Rules{})
	w.pollUntil("it is merged", pr.Merged)
	contains(t, pr.summary(), w.Repo.Tip(main)[:7])
}

// warnings returns the doctor's, on merging and on required checks.
func (w *world) warnings() string {
	remarks, err := setup.Examine(w.t.Context(), w.answering(nil), nil, w.Repo.Owner, w.Repo.Name)
	w.must(err)
	var texts []string
	for _, remark := range remarks {
		if remark.Level == config.Warning && (remark.Topic == "merge" || remark.Topic == "required checks") {
			texts = append(texts, remark.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func TestTheDoctorWarnsOfWhatASyncCausesAndOfChecksFromAnySource(t *testing.T) {
	const onBranches = ".github/workflows/branches.yml"
	w := mergingWorld(t, files{onBranches: "on: [create, delete]\n"})
	w.Repo.SetRules(githubtest.Rules{DismissStale: true, RequiredChecks: []string{"lint", signOffCheck}, FromApp: true})
	pr := w.open(unlinked())
	w.moveMain(nil)
	pr.say(maintainer, "/sweep sync")
	w.runs("running", "running")
	contains(t, w.warnings(), "lacks `workflows: write`", "`branches.yml` runs on `create` or `delete`", "dismisses stale approvals",
		"accepts `"+signOffCheck+"` from any source", "`statuses: write`")

	w.Hub.Grant("workflows", "write")
	w.Hub.Grant("statuses", "write")
	w.Repo.SetRules(githubtest.Rules{RequiredChecks: []string{"lint", signOffCheck}, FromApp: true})
	guarded := "on: create\njobs:\n  greet:\n    if: ${{ !startsWith(github.event.ref, 'sweepgate-sync-') }}\n"
	w.do(func() { w.Repo.Push(main, "Skip the branches of syncs", files{onBranches: guarded}) })
	if left := w.warnings(); left != "" {
		t.Errorf("the doctor still warns: %s", left)
	}
}
