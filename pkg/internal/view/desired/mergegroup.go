package desired

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

// GroupCheckID is the external id of a merge group's checks. No release reads a pull request's number from it.
const GroupCheckID = "merge-group"

// GroupFacts are what is known of a commit that GitHub's merge queue has made for a pull request.
type GroupFacts struct {
	// Head is that commit, and BaseRef the branch that it is for.
	Head, BaseRef string
	// Number is 0 if the group names no pull request.
	Number  int
	PageURL string
	// Policy is nil, and DefaultBranch "", if they could not be read.
	Policy        *policy.Policy
	DefaultBranch string
	// Pull is nil if GitHub knows no such pull request.
	Pull *pull.PullRequest
	// Queued is set if the queue still had the group after Pull was read. A push ends that.
	Queued bool
	// Stored is the pull request's, and Current says that it is newer than the group and all else that is known.
	Stored  state.State
	Current bool
	// Own is what the pull request changes, and Merged what the group adds to the entries ahead of it.
	// They are needed only with Queued and Current.
	Own, Merged GroupChange
	// Err is why the facts are not whole.
	Err error
	// Young is set while GitHub may not show the group's branch yet, and Overdue once the queue has waited long enough.
	Young, Overdue bool
}

// GroupChange is two commits, and the review of the one against the other.
type GroupChange struct {
	Base, Head *repo.Commit
	Report     *review.Report
}

// Group is what a merge group should have. Its checks are all completed, so no crash can leave one pending.
type Group struct {
	Checks []pull.Check
	// Replaces is false for an answer that is no verdict, and so does not replace an earlier one.
	Replaces bool
	// Wait is set, and the rest zero, while it is too early to say.
	Wait bool
}

type groupCheck struct {
	topic state.Topic
	name  string
}

// BuildGroup passes a check only if the group holds the pull request's present head, and that has passed it.
func BuildGroup(f GroupFacts) Group {
	view := markdown.GroupView{Number: f.Number}
	if f.Pull != nil {
		view.Head, view.RepoURL = f.Pull.Head, f.Pull.RepoURL
	}
	switch {
	case f.Policy != nil && !f.Policy.Serves(pull.PullRequest{BaseRef: f.BaseRef, DefaultBranch: f.DefaultBranch}):
		return Group{}
	case f.Err != nil:
		return f.unverified(view)
	case f.Pull == nil:
		return f.refuse(pull.Failure, view.UnknownPull())
	case f.Pull.Open && !f.Queued && f.Young:
		return Group{Wait: true}
	case !f.Pull.Open || !f.Queued || f.Pull.BaseRef != f.BaseRef:
		return f.refuse(pull.Cancelled, view.Left())
	case !f.Current || f.Stored.Status.Head != f.Pull.Head:
		return f.unverified(view)
	}
	if file := f.foreignFile(); file != "" {
		refusal := f.refuse(pull.Failure, view.OtherHead(file))
		refusal.Replaces = true
		return refusal
	}
	group, unmeasured := Group{Replaces: true}, f.unmeasuredConfigs()
	for _, check := range f.checks() {
		own := f.Stored.Status.Check(check.topic)
		passInDoubt := check.topic == state.SignOffTopic && own.State == pull.Success && !f.Stored.UnverifiedSince.IsZero()
		if own.Topic == "" || passInDoubt {
			return f.unverified(view)
		}
		conclusion, output := groupConclusion(own.State), view.Verdict(own.Title)
		if conclusion == pull.ActionRequired {
			output = view.Pending(own.Title)
		}
		if check.topic == state.ReviewTopic && conclusion == pull.Success {
			conclusion, output = f.proof(view, own.Title)
		}
		if check.topic == state.SweepTopic && conclusion == pull.Success && len(unmeasured) > 0 {
			conclusion, output = pull.Failure, view.Unmeasured(unmeasured)
		}
		group.Checks = append(group.Checks, f.withExternalID(check.name, conclusion, output))
	}
	return group
}

// unmeasuredConfigs names the configs with a point that the group plans, and that the pull request's own plan lacks.
// It compares the points' settings and own files, as what the target branch changes in shared code voids no measurement.
func (f GroupFacts) unmeasuredConfigs() (configs []string) {
	key := func(report *review.Report, point plan.Point) string {
		if point.Kind == plan.Workload {
			return report.InputsOfWorkload(*point.Workload).Own
		}
		return fmt.Sprint(point.Kind, point.Point.ID(), report.InputsOf(point.Point).Own)
	}
	measured := group.Set(plan.Of(f.Own.Report).Points(plan.Options{}), func(point plan.Point) string { return key(f.Own.Report, point) })
	for _, point := range plan.Of(f.Merged.Report).Points(plan.Options{}) {
		if !measured[key(f.Merged.Report, point)] {
			configs = append(configs, point.Config())
		}
	}
	return group.Unique(configs, group.Self)
}

// groupConclusion ends what is pending, as a sweep or a person would hold up the whole queue.
func groupConclusion(own string) string {
	switch own {
	case pull.Success, state.Warning:
		return pull.Success
	case pull.Failure, pull.Cancelled:
		return own
	}
	return pull.ActionRequired
}

// proof judges what merging has made of a change that passed its own review.
func (f GroupFacts) proof(view markdown.GroupView, ownTitle string) (conclusion string, _ pull.CheckOutput) {
	merged := f.Merged.Report
	if blocking := group.Filter(merged.Findings, f.Stored.Sweep.Waivers.Blocks); len(blocking) > 0 {
		return pull.Failure, view.Broken(merged, blocking)
	}
	for _, entry := range f.Own.Report.Changelog.Entries {
		isSame := func(other changelog.Entry) bool { return other.Source.Canonical() == entry.Source.Canonical() }
		if !slices.ContainsFunc(merged.Changelog.Entries, isSame) {
			return pull.Failure, view.LostEntry(entry)
		}
	}
	return pull.Success, view.Proved(ownTitle, merged)
}

// foreignFile returns a file that shows the group to be made from another head, or "". A squashed
// commit does not name its head, but any merge takes the head's version of what the other side left alone.
func (f GroupFacts) foreignFile() string {
	for _, file := range slices.Concat(repo.Changed(f.Own.Base, f.Own.Head), repo.Changed(f.Merged.Base, f.Merged.Head)) {
		leftAlone := f.Own.Base.BlobID(file) == f.Merged.Base.BlobID(file)
		if leftAlone && f.Own.Head.BlobID(file) != f.Merged.Head.BlobID(file) {
			return file
		}
	}
	return ""
}

// checks are those that the pull request has, or should have. Without a policy, any may be required.
func (f GroupFacts) checks() []groupCheck {
	settings, sweeps, signOffs := config.Default(), true, true
	if f.Policy != nil {
		settings = f.Policy.Settings
		sweeps, signOffs = settings.Sweep.Tracks(f.Pull == nil || f.Pull.Fork), f.Policy.Checklist != ""
	}
	checks := []groupCheck{{state.ReviewTopic, pull.ReviewCheck}}
	if sweeps || f.Stored.Status.Check(state.SweepTopic).Topic != "" {
		checks = append(checks, groupCheck{state.SweepTopic, pull.SweepCheck})
	}
	// The defaults may not know the name that the check has had.
	if settingsUnknown := f.Policy == nil || !f.Policy.Valid(); settingsUnknown && f.Stored.SignOff != nil {
		return append(checks, groupCheck{state.SignOffTopic, f.Stored.SignOffCheck})
	}
	if signOffs {
		checks = append(checks, groupCheck{state.SignOffTopic, settings.SignOff.Check})
	}
	return checks
}

func (f GroupFacts) unverified(view markdown.GroupView) Group {
	if !f.Overdue {
		return Group{Wait: true}
	}
	return f.refuse(pull.ActionRequired, view.Unverified(f.Err))
}

func (f GroupFacts) refuse(conclusion string, output pull.CheckOutput) (group Group) {
	for _, check := range f.checks() {
		group.Checks = append(group.Checks, f.withExternalID(check.name, conclusion, output))
	}
	return group
}

func (f GroupFacts) withExternalID(name, conclusion string, output pull.CheckOutput) pull.Check {
	return pull.Check{Name: name, Head: f.Head, ExternalID: GroupCheckID, DetailsURL: f.PageURL, Status: pull.Completed, Conclusion: conclusion, Output: output}
}
