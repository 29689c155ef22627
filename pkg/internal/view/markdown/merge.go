package markdown

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const (
	mostNames   = 10
	orderStands = "The order stands and is tried again every few minutes, or at once on `/sweep merge`."
)

// MergeView is how a pull request's sync and merge stand.
type MergeView struct {
	merge.State
	Pull   pull.PullRequest
	Method config.MergeMethod
}

// waits include a refusal that is still being retried, so that the merge is not shown as ready.
func (v MergeView) waits() []merge.Wait {
	if refusal := v.Request.Refusal; len(v.Request.Waits) == 0 && refusal.Count > 0 {
		return []merge.Wait{{Reason: merge.MergeRefused, Detail: refusal.Message}}
	}
	return v.Request.Waits
}

// Order says how the order to merge stands.
func (v MergeView) Order() state.Merge {
	request := v.Request
	if !request.Exists() {
		return state.Merge{}
	}
	order := state.Merge{Branch: request.Branch, OrderedAt: request.At, Text: "Ordered by " + quote(request.Actor) + ". ", Waits: group.Map(v.waits(), awaited)}
	if request.Queued {
		order.Place = len(request.Ahead) + 1
	}
	switch {
	case len(order.Waits) > 0:
		order.Text += "It waits for:"
	case order.Place > 1: // a # before a number would leave a mention on that pull request
		order.Text += fmt.Sprintf("It is ready, and number %d in line for %s, after PR %s.",
			order.Place, quote(order.Branch), some(group.Map(request.Ahead, strconv.Itoa), mostNames))
	default:
		order.Text += "It is ready, and first in line for " + quote(order.Branch) + "."
	}
	return order
}

// Section is the summary's part on the sync and the merge, or "" if neither has been asked for.
func (v MergeView) Section() string {
	var parts []string
	if sync := v.Sync; sync.Wait.Reason != "" {
		parts = append(parts, fmt.Sprintf("**Sync:** ⏳ Asked for by %s. It waits for %s.", quote(sync.Actor), awaited(sync.Wait)))
	}
	if order := v.Order(); order.Text != "" {
		parts = append(parts, "**Merge:** "+order.Text, list(order.Waits))
	}
	if slices.ContainsFunc(v.Request.Waits, needsLocalSync) {
		parts = append(parts, v.localSync())
	}
	return paragraphs(parts...)
}

// Next is the step that a sync or an order calls for. It is zero where the review, the sweep or the sign-off decides.
func (v MergeView) Next() state.Step {
	first := v.Sync.Wait
	if waits := v.waits(); len(waits) > 0 && first.Reason == "" {
		first = waits[0]
	}
	switch reason := first.Reason; {
	case reason == merge.Reuse && first.Detail != "":
		return maintainer("Comment " + quote(first.Detail) + ". The repository's workflows take that only from a person.")
	case !v.Active(), reason == merge.Review, reason == merge.Sweep, reason == merge.SignOff, reason == merge.Reuse:
		return state.Step{}
	case reason == merge.FollowedRun:
		return wait("Wait for the sweep; the sync follows.")
	case reason == merge.Draft:
		return author("Mark it ready for review; the merge follows.")
	case reason == merge.WouldBreak:
		return author("Sync the branch, so that the review shows the error. Then fix it, or ask a maintainer to waive it.")
	case reason == merge.WrongLink:
		return author(fmt.Sprintf("Run `sweepgate fix --pr %d` and push. If the entry is meant to be so, a maintainer comments "+
			"`/sweep waive changelog-link REASON`.", v.Pull.Number))
	case needsLocalSync(first):
		return author("Sync the branch on your machine and push.")
	case reason == merge.ChecksRunning:
		return wait("The merge waits for " + awaited(first) + ".")
	case reason == merge.ChecksFailed:
		return author("The merge waits for " + awaited(first) + ".")
	case reason != "":
		return maintainer("The merge waits for " + awaited(first) + ".")
	case v.Request.Exists():
		return wait(fmt.Sprintf("Nothing: sweepgate merges it (%s). `/sweep merge cancel` withdraws the order.", v.Method))
	}
	return wait("Nothing: sweepgate is syncing the branch.")
}

func needsLocalSync(wait merge.Wait) bool {
	return slices.Contains([]merge.Reason{
		merge.Conflict, merge.ConflictAmong, merge.ChangelogUnsure, merge.NotOurBranch, merge.SyncRefused, merge.RebaseLosesLink,
	}, wait.Reason)
}

// localSync gives a rebase under `method: rebase`, which would drop a merge commit and a link that was filled in there.
func (v MergeView) localSync() string {
	target := phrase.BranchAt(v.Pull.RepoURL, v.Pull.BaseRef, v.Pull.Number)
	if v.Method == config.Rebase {
		return steps(target.RebaseSteps())
	}
	return steps(target.MergeSteps())
}

// awaited ends the sentence "It waits for".
func awaited(wait merge.Wait) string {
	names, detail := some(quoteEach(wait.Names), mostNames), quote(wait.Detail)
	switch {
	case wait.Reason == merge.RebaseLosesLink:
		return "a rebase by hand, as the entry got its link or name in the merge commit " + phrase.Short(wait.Detail) + ", which `method: rebase` drops"
	case needsLocalSync(wait):
		return "a sync by hand, as " + whyNoSync(wait)
	case wait.Reason == merge.Reuse && wait.Detail == "":
		return "a person's reuse command that names a usable run"
	case wait.Reason == merge.WouldBreak:
		return fmt.Sprintf("a fix of the error that the target branch would have after the merge, **%s** in %s: %s", wait.Names[0], quote(wait.Names[1]), wait.Detail)
	}
	return map[merge.Reason]string{
		merge.Draft:         "the end of the draft",
		merge.Review:        "a review without errors",
		merge.Sweep:         "a passed sweep",
		merge.SignOff:       "the sign-off",
		merge.Reuse:         "a person to comment " + detail + ", so that this sweep is the one that is published",
		merge.Slower:        "a writer to look at the slower results of " + names + " and comment `/sweep merge` again, as the order was given before them",
		merge.ChecksRunning: "other checks to end: " + names,
		merge.ChecksFailed:  "other checks that did not pass: " + names,
		merge.ChecksUnread:  "the permission to read the other checks (" + detail + "), which `sweepgate doctor` names",
		merge.FollowedRun:   "the end of the sweep, which a push would start again",
		merge.WrongLink:     "an entry that names this pull request, in " + names + ": " + wait.Detail,
		merge.MergeRefused:  "GitHub, which refuses it: " + detail,
		merge.MergeFails:    "GitHub, where the merge keeps failing: " + detail,
	}[wait.Reason]
}

func whyNoSync(wait merge.Wait) string {
	names := some(quoteEach(wait.Names), mostNames)
	switch {
	case wait.Reason == merge.Conflict, wait.Reason == merge.ConflictAmong && len(wait.Names) == 1:
		return "there is a conflict in " + names
	case wait.Reason == merge.ConflictAmong && len(wait.Names) > 1:
		return "there is a conflict in at least one of " + names
	case wait.Reason == merge.ConflictAmong:
		return "there is a conflict over a file or folder that one side has moved"
	case wait.Reason == merge.ChangelogUnsure:
		return "the changelog cannot be merged safely: " + strings.TrimSuffix(wait.Detail, ".")
	case wait.Reason == merge.NotOurBranch:
		return "sweepgate pushes to no fork, nor to a branch that it serves"
	}
	return "GitHub refuses it: " + quote(wait.Detail) + ". It does that where a workflow has changed, or the App lacks Contents: write"
}

// Notice writes the comment on the latest news.
func (v MergeView) Notice() string {
	news := v.State.Notice
	var text string
	switch news.Reason {
	case merge.UpToDate:
		text = "There is nothing to sync: the branch has all of " + quote(v.Pull.BaseRef) + ", and no link is missing."
	case merge.PushedBetween:
		text = "Nothing was changed, as a push came in between. `/sweep sync` starts over from it."
	case merge.SweepRestarts:
		text = "The branch is synced, and the sweep that passed still counts. The repository's own workflow may run all of it again for this push: " +
			"`/sweep cancel` gives those GPUs back, and `sweep.cancel-redundant` does that by itself."
	case merge.Withdrawn:
		text = "Your order to merge is withdrawn, as " + news.Detail + ". `/sweep merge` gives it again."
	case merge.SyncImpossible:
		text = paragraphs("Nothing was changed. sweepgate cannot make the sync, as "+news.Detail+". Sync the branch on your machine:", v.localSync())
	case merge.RequestSyncImpossible:
		text = paragraphs("Your order to merge is withdrawn. It needs a sync that sweepgate cannot make, as "+news.Detail+
			". Sync the branch on your machine, then comment `/sweep merge` again:", v.localSync())
	case merge.MergeImpossible:
		text = "Your order to merge is withdrawn. sweepgate cannot make the merge, as " + news.Detail +
			". Merge it on GitHub, or remove that cause and comment `/sweep merge` again."
	case merge.MergeRefused:
		text = "GitHub refuses the merge: " + quote(news.Detail) + ". " + orderStands
	case merge.MergeFails:
		text = "The merge keeps failing at GitHub: " + quote(news.Detail) + ". " + orderStands
	case merge.RunFailed:
		text = fmt.Sprintf("%s of %s on the merge commit %s ended as %s. The results may not have been published. Fix what its log names, and rerun it.",
			Link("The run", news.Detail), quote(news.Names[0]), phrase.Short(v.Merged.Commit), quote(news.Names[1]))
	case merge.NotPublished:
		text = fmt.Sprintf("No run of %s has passed on the merge commit %s, so the sweep's results have not been published. "+
			"Check that the workflow is enabled, and that neither its filters nor a `[skip ci]` left the commit out. Then publish them by hand.",
			some(quoteEach(news.Names), mostNames), phrase.Short(v.Merged.Commit))
	default:
		text = paragraphs("Nothing was changed, as "+whyNoSync(news.Wait)+". Sync the branch on your machine:", v.localSync())
	}
	return escapeMarkers("@" + cmp.Or(news.Actor, v.Pull.Author) + " " + text)
}
