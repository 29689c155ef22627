package scenario

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// queueable opens bump with all three checks passed, and makes the group that would be first in the queue.
func (w *world) queueable() (request, githubtest.MergeGroup) {
	w.t.Helper()
	pr := w.swept(bump())
	pr.sign(pull.Conversation, owner, checklist())
	pr.shows(signOffCheck, "success")
	return pr, pr.Group(w.Repo.Tip(main), bump())
}

func (w *world) enqueue(group githubtest.MergeGroup) {
	w.t.Helper()
	w.do(func() { w.Repo.Enqueue(maintainer, group) })
}

// groupShows checks that the group has one run of each check, with these conclusions. It returns their text.
func (w *world) groupShows(group githubtest.MergeGroup, want ...string) string {
	w.t.Helper()
	var got []string
	var text strings.Builder
	for _, name := range []string{reviewCheck, sweepCheck, signOffCheck} {
		for _, check := range w.Repo.Checks(group.Head, name) {
			got = append(got, check.Conclusion)
			text.WriteString(check.Output.Title + "\n" + check.Output.Summary + "\n")
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the group's checks are %v, want %v:\n%s", got, want, text.String())
	}
	return text.String()
}

func TestAMergeGroupGetsThePullRequestsVerdictsOnce(t *testing.T) {
	w := newWorld(t, nil)
	pr, group := w.queueable()
	own := len(w.Repo.Checks(pr.Head(), ""))
	asked := w.unheard(func() { w.Repo.Enqueue(maintainer, group) })[0]
	w.send(asked, w.Hub.Repeat(asked))
	w.send(w.Hub.Repeat(asked))
	contains(t, w.groupShows(group, "success", "success", "success"), "1 new entry, appended", "Signed off by code-owner", "#8 at")

	if calls := w.callsDuring(func() {
		w.Repo.Press(maintainer, w.Repo.Checks(group.Head, sweepCheck)[0], "")
		w.Repo.RerunAllChecks(maintainer, group.Head)
	}); len(calls) > 0 {
		t.Errorf("the group's buttons caused %+v", calls)
	}

	w.do(func() { w.Repo.SetBranch(main, group.Head); pr.Merge(maintainer); w.Repo.Dequeue(group) })
	w.send(w.Hub.Repeat(asked))
	w.groupShows(group, "success", "success", "success")
	if w.runs("success"); len(w.Repo.Checks(pr.Head(), "")) != own {
		t.Error("the pull request's own checks were posted again")
	}
}

func TestASignOffThatIsWithdrawnStopsAWaitingMergeGroup(t *testing.T) {
	w := newWorld(t, nil)
	pr, group := w.queueable()
	w.enqueue(group)
	pr.submitReview(owner, "CHANGES_REQUESTED", "Wait.")
	w.must(w.PollNow(t.Context()))
	w.groupShows(group, "success", "success", "action_required")

	w.Repo.Dequeue(group)
	w.Hub.Advance(time.Minute)
	w.must(w.PollNow(t.Context()))
	if calls := w.callsDuring(func() { w.must(w.PollNow(t.Context())) }); len(calls) > 0 {
		t.Errorf("a group that has left the queue caused %+v", calls)
	}
}

func TestAMergeGroupIsNotBlamedForTheEntriesAhead(t *testing.T) {
	w := newWorld(t, files{config.Path: example.Files()[config.Path] + "rules: {changelog-link: error}\n"})
	pr, _ := w.queueable()
	log, mine := example.Files()[example.Changelog]+example.Entry(7, "Ahead", example.MultiNode), example.Entry(8, "Update the image", example.SingleNode)
	ahead := w.Repo.Commit("Ahead", files{example.Changelog: log, "notes.md": "Ahead\n"}, w.Repo.Tip(main))
	for _, base := range []string{ahead, w.Repo.Tip(main)} {
		group := pr.Group(ahead, with(bump(), files{example.Changelog: log + mine}))
		group.Base = base
		w.enqueue(group)
		contains(t, w.groupShows(group, "success", "success", "success"), "1 new entry")
	}

	misordered := pr.Group(ahead, with(bump(), files{example.Changelog: bump()[example.Changelog] + example.Entry(7, "Ahead", example.MultiNode)}))
	w.enqueue(misordered)
	contains(t, w.groupShows(misordered, "failure", "success", "success"), "1 error after merging", "changelog-position", "perf-changelog.yaml:")
	pr.shows(reviewCheck, "success")
}

func TestAMergeGroupHonoursWaiversAndEndsWhatIsPending(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(misplaced())
	group := pr.Group(w.Repo.Tip(main), misplaced())
	w.enqueue(group)
	contains(t, w.groupShows(group, "failure", "action_required", "action_required"), "Not passed yet: Waiting for a code owner")

	pr.say(maintainer, "/sweep waive changelog-position agreed")
	w.must(w.PollNow(t.Context()))
	contains(t, w.groupShows(group, "success", "action_required", "action_required"), "1 waived")
	w.runs()
}

func TestAMergeGroupDoesNotRestOnStoredVerdicts(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.swept(bump())
	id := pr.sign(pull.Conversation, owner, checklist())
	w.unheard(func() { pr.Delete(id, admin) })
	group := pr.Group(w.Repo.Tip(main), bump())
	w.enqueue(group)
	w.groupShows(group, "success", "success", "action_required")

	newer := example.Bump(8, "v0.22.0")
	w.unheard(func() { pr.Push("More", newer) })
	group = pr.Group(w.Repo.Tip(main), newer)
	w.enqueue(group)
	w.groupShows(group, "success", "action_required", "action_required")
}

func TestAMergeGroupWaitsForTheReviewOfAnUnseenPullRequest(t *testing.T) {
	w := newWorld(t, files{config.Path: githubtest.Deleted, example.Checklist: githubtest.Deleted})
	var pr request
	w.unheard(func() { pr = w.open(bump()) })
	group := pr.Group(w.Repo.Tip(main), bump())
	w.enqueue(group)
	w.groupShows(group, "success")
	pr.shows(reviewCheck, "success")
}

func TestAMergeGroupWithoutItsPullRequestDoesNotPass(t *testing.T) {
	w := newWorld(t, nil)
	pr, outdated := w.queueable()
	for branch, says := range map[string]string{"gh-readonly-queue/main/pr-99-0a1b": "no such pull request", "queue/next": "is not named"} {
		group := pr.Group(w.Repo.Tip(main), bump())
		group.Branch = branch
		w.enqueue(group)
		contains(t, w.groupShows(group, "failure", "failure", "failure"), says)
	}

	unserved := pr.Group(w.Repo.Tip(main), bump())
	unserved.Target = "other"
	w.enqueue(unserved)
	w.groupShows(unserved)

	pr.push(files{"notes.md": "More\n"})
	pr.shows(sweepCheck, "success")
	w.enqueue(outdated)
	contains(t, w.groupShows(outdated, "failure", "failure", "failure"), "The head has moved", "notes.md")

	dropped := pr.Group(w.Repo.Tip(main), with(bump(), files{"notes.md": "More\n"}))
	late := w.unheard(func() { w.Repo.Enqueue(maintainer, dropped); w.Repo.Dequeue(dropped) })
	w.Hub.Advance(time.Minute)
	w.send(late...)
	w.groupShows(dropped, "cancelled", "cancelled", "cancelled")
}

func TestAMergeGroupsChecksOutlastLostRepliesAndRestarts(t *testing.T) {
	w := newWorld(t, nil)
	pr, group := w.queueable()
	lists := func(group githubtest.MergeGroup) int {
		return len(slices.DeleteFunc(w.Hub.Calls(), func(c githubtest.Call) bool { return !strings.Contains(c.Path, group.Head+"/check-runs") }))
	}
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			if strings.Contains(c.Path, group.Head+"/check-runs") {
				return githubtest.Fault{Age: time.Hour}
			}
			return githubtest.Fault{Drop: strings.Contains(c.Body, group.Head), AfterEffect: true}
		}
	})
	w.Repo.Enqueue(maintainer, group)
	w.eventually("a stale list has been read again", func() bool { return lists(group) > 2 })
	w.must(w.Stop())
	w.failNext(0, "", githubtest.Fault{})
	w.start()
	w.settle()
	w.groupShows(group, "success", "success", "success")

	pr.poke() // the restart has moved its page, so its own checks are posted again
	second := pr.Group(w.Repo.Tip(main), bump())
	w.failNext(1, "POST /check-runs", githubtest.Fault{Status: http.StatusBadGateway})
	w.Repo.Enqueue(maintainer, second)
	w.eventually("the failed call is doubted", func() bool { return lists(second) > 1 })
	w.do(func() { w.Hub.Advance(time.Minute) })
	w.groupShows(second, "success", "success", "success")

	third := pr.Group(w.Repo.Tip(main), bump())
	w.whileDown(func() { w.Repo.Enqueue(maintainer, third) })
	w.groupShows(third, "success", "success", "success")
}

func TestAMergeGroupIsToldOfALastingFault(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"GET /pulls/8", "GET /git/ref/heads/gh-readonly-queue"} {
		t.Run(call, func(t *testing.T) {
			w := newWorld(t, nil)
			_, group := w.queueable()
			w.failNext(1000, call, githubtest.Fault{Status: http.StatusForbidden, Message: "Out of order"})
			w.Repo.Enqueue(maintainer, group)
			w.eventually("a call has failed", func() bool {
				return slices.ContainsFunc(w.Hub.Calls(), func(c githubtest.Call) bool { return c.Status == http.StatusForbidden })
			})
			w.groupShows(group)
			w.Hub.Advance(6 * time.Minute)
			w.eventually("the group is answered", func() bool { return len(w.Repo.Checks(group.Head, "")) == 3 })
			contains(t, w.groupShows(group, "action_required", "action_required", "action_required"), "Out of order", "/sweep recheck")
		})
	}
}

func TestADryRunPostsNothingOnAMergeGroup(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.GitHub.DryRun = slog.New(slog.DiscardHandler)
	w.start()
	group := w.open(bump()).Group(w.Repo.Tip(main), bump())
	w.enqueue(group)
	w.wroteNothing()

	w.whileDown(func() { w.Config.GitHub.DryRun = nil })
	w.groupShows(group)
	w.enqueue(group)
	w.groupShows(group, "success", "action_required", "action_required")
}
