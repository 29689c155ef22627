package desired

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// GroupCheckID is the external id of a merge group's checks. No release reads a pull request's number from it.
const GroupCheckID = "merge-group"

const (
	maxGroupFindings = 50
	queueAgain       = "Add the pull request to the merge queue again."
	mergeAndQueue    = "Merge the target branch into the pull request once those ahead of it have merged, correct what its review then " +
		"finds, and add it to the merge queue again."
)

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
	switch {
	case f.Policy != nil && !f.Policy.Serves(pull.PullRequest{BaseRef: f.BaseRef, DefaultBranch: f.DefaultBranch}):
		return Group{}
	case f.Err != nil:
		return f.unverified()
	case f.Pull == nil && f.Number == 0:
		return f.refuse(pull.Failure, "The pull request is unknown",
			"The group's branch is not named `gh-readonly-queue/BRANCH/pr-NUMBER-SHA`, so sweepgate cannot tell whose verdicts count.", queueAgain)
	case f.Pull == nil:
		return f.refuse(pull.Failure, "The pull request is unknown",
			fmt.Sprintf("The group's branch names #%d, but GitHub shows no such pull request.", f.Number), queueAgain)
	case f.Pull.Open && !f.Queued && f.Young:
		return Group{Wait: true}
	case !f.Pull.Open || !f.Queued || f.Pull.BaseRef != f.BaseRef:
		return f.refuse(pull.Cancelled, "No longer in the queue",
			fmt.Sprintf("#%d was pushed to, retargeted, closed or taken out of this group before that was checked.", f.Number))
	case !f.Current || f.Stored.Status.Head != f.Pull.Head:
		return f.unverified()
	}
	if file := f.foreignFile(); file != "" {
		refusal := f.refuse(pull.Failure, "The head has moved", "This group was not made from "+f.subject()+": "+yamlx.Quote(file)+" differs.", queueAgain)
		refusal.Replaces = true
		return refusal
	}
	verdicts := Group{Replaces: true}
	for _, check := range f.checks() {
		own := f.Stored.Status.Check(check.topic)
		passIsUnverified := check.topic == state.SignOffTopic && own.State == pull.Success && !f.Stored.UnverifiedSince.IsZero()
		if own.Topic == "" || passIsUnverified {
			return f.unverified()
		}
		verdicts.Checks = append(verdicts.Checks, f.judge(check.name, own))
	}
	return verdicts
}

// subject is like "#8 at 1a2b3c4".
func (f GroupFacts) subject() string {
	return fmt.Sprintf("#%d at %s", f.Number, phrase.Short(f.Pull.Head))
}

// judge gives the group's check for one of the pull request's own.
func (f GroupFacts) judge(name string, own state.CheckStatus) pull.Check {
	result := own.State
	if result == state.Warning {
		result = pull.Success
	}
	switch {
	case result != pull.Success && result != pull.Failure && result != pull.Cancelled: // it would hold up the whole queue
		return f.newCheck(name, pull.ActionRequired, "Not passed yet: "+own.Title,
			"This check has not passed on "+f.subject()+". Once it has, add the pull request to the merge queue again.")
	case result == pull.Success && own.Topic == state.ReviewTopic:
		return f.judgeMerged(name, own.Title)
	case result == pull.Success && own.Topic == state.SweepTopic:
		if configs := yamlx.QuoteEach(f.unmeasuredConfigs()); len(configs) > 0 {
			return f.newCheck(name, pull.Failure, "Merging changes points that were measured",
				fmt.Sprintf("The sweep of %s has passed, but what is ahead of it changes what these run: %s.", f.subject(), wording.Some(configs, 10)),
				"Merge the target branch into the pull request once those ahead of it have merged, sweep it, and add it to the merge queue again.")
		}
	}
	return f.newCheck(name, result, own.Title, "This is the verdict on "+f.subject()+", whose own check has the details.")
}

// unmeasuredConfigs names the configs with a point that the group plans, and that the pull request's own plan lacks.
// It compares the points' settings and own files, as what the target branch changes in shared code invalidates no measurement.
func (f GroupFacts) unmeasuredConfigs() []string {
	key := func(report *review.Report, point plan.Point) string {
		if point.Kind == plan.Workload {
			return report.InputsOfWorkload(*point.Workload).Own
		}
		return fmt.Sprint(point.Kind, point.Point.ID(), report.InputsOf(point.Point).Own)
	}
	measured := group.Set(plan.Of(f.Own.Report).Points(plan.Options{}), func(point plan.Point) string { return key(f.Own.Report, point) })
	unmeasured := group.Filter(plan.Of(f.Merged.Report).Points(plan.Options{}), func(point plan.Point) bool { return !measured[key(f.Merged.Report, point)] })
	return group.Unique(group.Map(unmeasured, plan.Point.Config), group.Self)
}

// judgeMerged judges what merging has made of a change that passed its own review.
func (f GroupFacts) judgeMerged(name, ownTitle string) pull.Check {
	merged := f.Merged.Report
	passed, base := "The review of "+f.subject()+" has passed", phrase.Short(merged.Base)
	if blocking := group.Filter(merged.Findings, f.Stored.Sweep.Waivers.Blocks); len(blocking) > 0 {
		items := group.Map(blocking[:min(len(blocking), maxGroupFindings)], func(finding review.Finding) string {
			return "- " + markdown.FindingItem(phrase.Review{Report: merged, RepoURL: f.Pull.RepoURL}, finding)
		})
		return f.newCheck(name, pull.Failure, phrase.Tally(blocking)+" after merging",
			passed+", but not on top of "+base+".", mergeAndQueue, strings.Join(items, "\n"))
	}
	for _, entry := range f.Own.Report.Changelog.Entries {
		isSame := func(other changelog.Entry) bool { return other.Source.Canonical() == entry.Source.Canonical() }
		if !slices.ContainsFunc(merged.Changelog.Entries, isSame) {
			return f.newCheck(name, pull.Failure, "Merging loses a changelog entry",
				fmt.Sprintf("The group does not add the %s, which is at line %d in %s.", entry.Name(), entry.Line, f.subject()), mergeAndQueue)
		}
	}
	text := passed + ", and merging it on top of " + base + " brings no new error."
	if sentence := phrase.ChangelogSentence(merged.Changelog); sentence != "" {
		text += "\n\n**Changelog:** " + sentence
	}
	return f.newCheck(name, pull.Success, ownTitle, text)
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

func (f GroupFacts) unverified() Group {
	if !f.Overdue {
		return Group{Wait: true}
	}
	why := "sweepgate could not bring the pull request's verdicts up to date in time."
	if f.Err != nil {
		why += " The last try ended in " + yamlx.Quote(f.Err.Error()) + "."
	}
	return f.refuse(pull.ActionRequired, "The group could not be checked", why,
		"Comment `/sweep recheck` on the pull request, and add it to the merge queue again once its checks have passed.")
}

// refuse gives every check the same answer.
func (f GroupFacts) refuse(conclusion, title string, paragraphs ...string) Group {
	return Group{Checks: group.Map(f.checks(), func(check groupCheck) pull.Check { return f.newCheck(check.name, conclusion, title, paragraphs...) })}
}

func (f GroupFacts) newCheck(name, conclusion, title string, paragraphs ...string) pull.Check {
	check := newCheck(name, conclusion, title, markdown.Body(paragraphs...))
	check.Head, check.ExternalID, check.DetailsURL = f.Head, GroupCheckID, f.PageURL
	return check
}
