package scenario

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// publishingWorld follows its own sweeps, and its merges publish the run that `/use` names.
func publishingWorld(t *testing.T) *world {
	t.Helper()
	settings := mergeSettings("sweep: {follow: run-sweep.yml, reusable: run-sweep.yml, reuse-commands: /use}", "follow: merge-ingest.yml")
	return mergingWorld(t, with(settings, files{".github/workflows/merge-ingest.yml": "on: {push: {branches: [main]}}\n"}))
}

// sweptByOwn opens a pull request, and passes the repository's own sweep of it.
func (w *world) sweptByOwn(number int, tag string) (request, *githubtest.Run) {
	pr := w.open(example.Bump(number, tag), func(spec *githubtest.PullSpec) { spec.Number = number })
	pr.label(maintainer, fullSweep)
	run := pr.startOwn()
	pr.passWithRows(run)
	return pr, run
}

// mergeByHand lands the head as it is, and returns it.
func (r request) mergeByHand() string {
	head := r.Head()
	r.w.Repo.SetBranch(main, head)
	r.w.Hub.Change(func() { r.MergeCommit = head })
	r.Merge(maintainer)
	return head
}

func use(run *githubtest.Run) string { return fmt.Sprint("/use ", run.ID) }

func TestAnotherPullRequestsRunHoldsTheCheckAndTheMerge(t *testing.T) {
	w := publishingWorld(t)
	_, foreign := w.sweptByOwn(9, "v0.22.0")
	pr, own := w.sweptByOwn(8, "v0.21.0")
	cure := "Comment `" + use(own) + "`"
	pr.says("the merge would not publish this sweep", cure)
	for _, command := range []string{use(foreign), "/use 404404", "```\n" + use(foreign) + "\n```"} {
		pr.say(maintainer, use(own))
		pr.shows(sweepCheck, "success")
		pr.say(maintainer, command)
		pr.shows(sweepCheck, "action_required", "is not usable", cure)
	}
	pr.says("not a run of this pull request", "**Next:** "+cure)
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "failure", cure)
	pr.say(maintainer, "/sweep merge")
	pr.say(triager, use(own))
	pr.isMerged(false)

	refused := w.spoil(readComments, down)
	pr.Retitle("Another title")
	w.eventually("a reconcile has failed", func() bool { return refused.Load() > 1 })
	pr.shows(sweepCheck, "action_required")
	w.mend()
	pr.Comment(maintainer, use(own))
	pr.waitFor("it is merged", time.Minute, pr.Merged)
}

func TestARebasedRunWithTheRightNumbersOnlyWarns(t *testing.T) {
	pr, run := publishingWorld(t).sweptByOwn(8, "v0.21.0")
	pr.say(maintainer, use(run))
	pr.w.do(func() { pr.ForcePush(pr.w.Repo.Commit("Rebased", bump(), pr.w.Repo.Tip(main))) })
	pr.says("its commit is not in this pull request")
	pr.shows(sweepCheck, "success")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "failure", "apply it again")
	lacks(t, pr.Check(signOffCheck).Output.Summary, "rerun all")
}

func TestAChangeWithNothingToRunNeedsNoReuseCommand(t *testing.T) {
	t.Parallel()
	master := example.Files()[example.Master]
	retired := strings.Replace(example.Entry(8, "Retire it", example.MultiNode), "  description:", "  retired: true\n  description:", 1)
	for name, change := range map[string]files{
		"docs": {"README.md": "text"},
		"a retired config": {
			example.Master: strings.Split(master, example.MultiNode+":")[0], example.Changelog: example.Files()[example.Changelog] + retired,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := publishingWorld(t)
			pr := w.open(change)
			pr.say(maintainer, "/use 404404")
			pr.sign(pull.ReviewBody, maintainer, checklist())
			pr.sign(pull.ReviewBody, owner, checklist())
			pr.shows(sweepCheck, "success", "Nothing to run")
			pr.say(maintainer, "/sweep merge")
			pr.wait(3)
			pr.isMerged(true)
			w.Hub.Advance(2 * time.Hour)
			w.must(w.PollNow(t.Context()))
			lacks(t, fmt.Sprint(pr.posted(pull.Conversation)), "published")
		})
	}
}

func TestARunThatAStaleCommandSkippedIsNotToBeRerun(t *testing.T) {
	pr, run := publishingWorld(t).sweptByOwn(8, "v0.21.0")
	pr.say(maintainer, use(run))
	pr.push(example.Bump(8, "v0.22.0"))
	pr.w.do(func() { pr.StartRun(ownWorkflow).Finish("success", job("single-node", "skipped")) })
	pr.says("a later push changed what it measures", "**Next:** The workflow skips its jobs while a reuse command is on record")
	lacks(t, pr.summary()+pr.Check(sweepCheck).Output.Summary, "rerun all")
}

func TestAWaivedRunSaysHowManyPublishedPointsItRemoves(t *testing.T) {
	w := publishingWorld(t)
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	run, rows := pr.startOwn(), 0
	onlyFirst := func(matrix.Point) float64 {
		rows++
		return float64(max(2-rows, 0))
	}
	run.Upload(example.BenchmarkArtifact, files{"agg_bmk.json": example.Rows(bump()[example.Master], onlyFirst, example.SingleNode)})
	run.Upload(example.EvalArtifact, files{"agg_eval_all.json": example.Evals(0.95, 0.95)})
	w.pass(run)
	pr.say(maintainer, "/sweep waive results-missing the other runners are down")
	const loss = "rows for only 1 of its 6 points. Publishing the sweep would remove 5 of the 6 published points"
	pr.says(loss, use(run))
	pr.say(maintainer, use(run))
	pr.says(loss)
	pr.doesNotSay("is usable")
	pr.sign(pull.ReviewBody, owner, checklist())
	pr.shows(signOffCheck, "success", loss)
}

func TestAPublicationThatNeverRanIsToldOnce(t *testing.T) {
	w := publishingWorld(t)
	pr, run := w.sweptByOwn(8, "v0.21.0")
	pr.say(maintainer, use(run))
	w.do(func() { pr.mergeByHand() })
	before := len(pr.posted(pull.Conversation))
	for i, want := range []int{0, 1, 1} {
		w.Hub.Advance(40 * time.Minute)
		w.must(w.PollNow(t.Context()))
		if pr.poke(); len(pr.posted(pull.Conversation)) != before+want {
			t.Fatalf("at look %d, the comments are %v", i, pr.posted(pull.Conversation))
		}
	}
	contains(t, pr.lastComment(), "@"+author, "No run of `merge-ingest.yml` has passed", "have not been published")
}

func TestAFailedPublicationIsToldAfterAnOutage(t *testing.T) {
	w := publishingWorld(t)
	pr, _ := w.sweptByOwn(8, "v0.21.0")
	missed := w.unheard(func() {
		w.Repo.StartPushRun("merge-ingest.yml", pr.mergeByHand()).Finish("failure", job("ingest", "failure"))
	})
	w.Hub.Advance(5 * time.Hour)
	w.send(missed...)
	contains(t, pr.lastComment(), "`merge-ingest.yml` on the merge commit", "`failure`")
}

func TestAnActionsPolicyIsNamedAsACause(t *testing.T) {
	t.Parallel()
	t.Run("of a run that did not start", func(t *testing.T) {
		w := newWorld(t, nil)
		pr, run := w.sweeping()
		w.do(func() { run.Finish("startup_failure") })
		pr.shows(sweepCheck, "failure", "Actions, Policies")
	})
	t.Run("of a fork without a run", func(t *testing.T) {
		pr := newWorld(t, following()).open(bump(), fork)
		pr.label(maintainer, fullSweep)
		pr.shows(sweepCheck, "queued", "allow `pull_request_target`")
	})
}
