package merge

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Facts are what was read for one decision on an open pull request. No read has failed.
type Facts struct {
	Now      time.Time
	Pull     pull.PullRequest
	Settings config.Merge
	// Access is the present access of the people who asked for the sync and the merge.
	Access map[string]pull.Access
	// Edited names the files that pushes have changed since the request's head, or is "". It ignores syncs and the changelog's repair.
	Edited string
	// TipMayLag is set when the target branch lacks a commit that it had a moment ago. It may also have been reset.
	TipMayLag bool
	// Unmet lists sweepgate's own verdicts that have not passed: Review, Sweep, SignOff or Reuse.
	Unmet []Wait
	// Checks are the head's other checks. ChecksRefusal is GitHub's message if it would not show them.
	Checks        []Check
	ChecksRefusal string
	// Expected are the workflows that the head's push may yet start. Only a new head has any.
	Expected []string
	Target   Target
	// Sync is the commit that a sync would make.
	Sync SyncSpec
	// SharedBranch is set if the head branch is also a target of pull requests.
	SharedBranch bool
	// FollowedRunIsLive is set while the repository's own workflow runs the head's sweep.
	FollowedRunIsLive bool
	// PushRestartsSweep is set when that workflow would run a finished sweep again. ReuseCommand, unless "", prevents that.
	PushRestartsSweep bool
	ReuseCommand      string
}

// HeadIsNew reports whether the workflows that a push starts may have yet to show.
func HeadIsNew(pushedAt, now time.Time) bool { return now.Sub(pushedAt) < checksAppearWithin }

// Check is a check run, commit status or workflow run that is not sweepgate's.
type Check struct {
	Name         string
	Done, Passed bool
	// RunID is the workflow run that the check belongs to, or 0.
	RunID int64
	// IsRun is set if the check stands for the run itself. Name is then the workflow's file.
	IsRun bool
}

// Target is how the pull request relates to its target branch.
type Target struct {
	// Moved is set when the branch has commits that the pull request lacks.
	Moved bool
	// ChangesPlan is set when those commits change what the pull request's sweep measures.
	ChangesPlan bool
	// ResultUnknown is set if only git can compute the merge. The result can then be reviewed only after a sync.
	ResultUnknown bool
	// Overlap holds the files that both sides changed, and Conflicts those that surely conflict. Both leave out the changelog.
	Overlap, Conflicts []string
	// ChangelogOverlaps is set when both have changed the changelog, and LinkMissing when a sync would fill in a link or move an entry.
	ChangelogOverlaps, LinkMissing bool
	// ChangelogProblem says why the changelog cannot be merged for sure, or is "".
	ChangelogProblem string
	// Holds are the faults that the target branch would have after the merge. A request waits until they are gone.
	Holds []Wait
}

// AlwaysNeedsSync reports whether the head must be synced before a merge, whoever owns its branch and whatever GitHub asks for.
func (t Target) AlwaysNeedsSync() bool {
	return t.LinkMissing || t.ChangesPlan || t.ResultUnknown || t.ChangelogOverlaps || len(t.Conflicts) > 0
}

// syncObstacle is zero unless it is known beforehand that a sync cannot be made.
func (f Facts) syncObstacle() Wait {
	switch {
	case len(f.Target.Conflicts) > 0:
		return Wait{Reason: Conflict, Names: f.Target.Conflicts}
	case f.Target.ChangelogProblem != "":
		return Wait{Reason: ChangelogUnsure, Detail: f.Target.ChangelogProblem}
	case !f.mayPush():
		return Wait{Reason: NotOurBranch}
	}
	return Wait{}
}

func (f Facts) mayPush() bool { return !f.Pull.Fork && !f.SharedBranch }

// needsSync is also true in cases that git could merge without a sync. The merge must land what was measured and reviewed.
func (f Facts) needsSync() bool {
	target := f.Target
	gitHubWantsOne := target.Moved && (f.Pull.MustUpdate || f.Pull.Conflicts)
	return target.AlwaysNeedsSync() || len(target.Overlap) > 0 && f.mayPush() || gitHubWantsOne
}

// SyncFacts are what PlanSync works from.
type SyncFacts struct {
	Pull pull.PullRequest
	// Input and Report are those of the head's review.
	Input  review.Input
	Report *review.Report
	// Tip is the target branch's.
	Tip *repo.Commit
	// SkipsSweep is set if the head's message holds pull.SkipSweep.
	SkipsSweep bool
	Waivers    waiver.List

	// WantsMerge asks for Target.Holds too. Only they need the fields below.
	WantsMerge bool
	// Merges are the pull request's own merge commits.
	Merges     []Commit
	ReadCommit func(ctx context.Context, sha string) (*repo.Commit, error)
}

// Commit is a commit with its parents.
type Commit struct {
	SHA     string
	Parents []string
}

// SyncSpec describes a commit that merges Tip into Head.
type SyncSpec struct {
	// Tip is "" for a commit on Head alone.
	Head, Tip string
	Message   string
	// Own is the one file that the caller has merged. It may be nil.
	Own *OwnMerge
	// Writes are made last, by path. A nil content deletes.
	Writes map[string][]byte
	// First, if set, is a commit to make on Head first. This commit then goes on top of it.
	First *SyncSpec
}

// OwnMerge is a file that sweepgate merges itself.
type OwnMerge struct {
	// HeadPath is first reset to Ancestor, the file at the merge base, so that git finds no conflict in it.
	HeadPath string
	Ancestor repo.Entry
	// Path, Mode and Content are the result.
	Path, Mode string
	Content    []byte
}
