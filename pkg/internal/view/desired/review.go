package desired

import (
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const maxAnnotations = 500

// The review check is created completed, so no crash can leave it pending.
func (b *builder) addReviewCheck() {
	if b.Report == nil {
		title := fmt.Sprintf("%s has a mistake on line %d", config.Path, b.Policy.Mistakes[0].Line)
		b.addCheck(state.ReviewTopic, newCheck(pull.ReviewCheck, pull.Failure, title, markdown.Unreviewed(b.Policy.Mistakes), pull.Recheck))
		return
	}
	view := b.reviewView()
	var buttons []pull.Verb
	if view.OffersSync() {
		buttons = []pull.Verb{pull.Sync}
	}
	own, conclusion := view.Summary(), pull.Failure
	if !b.blocked() {
		conclusion = pull.Success
		own.Step = state.Step{} // the next step may be the sweep's, and this check is not posted again for that
	}
	check := newCheck(pull.ReviewCheck, conclusion, own.Verdict, markdown.Comment(view, own, "", b.settingsNote()), buttons...)
	levels := map[config.Level]string{config.Error: "failure", config.Warning: "warning", config.Notice: "notice"}
	unwaived := view.Waivers.Unwaived(b.Report.Findings)
	for _, f := range unwaived[:min(len(unwaived), maxAnnotations)] {
		check.Output.Annotations = append(check.Output.Annotations,
			pull.Annotation{Path: f.Path, StartLine: f.Line, EndLine: f.Line, Level: levels[f.Severity], Title: f.Rule, Message: f.Message})
	}
	b.postCheck(state.ReviewTopic, check)
	b.noteCheck(state.CheckStatus{Topic: state.ReviewTopic, State: own.State, Title: own.Verdict})
}

func (b *builder) blocked() bool { return b.stored.Sweep.Waivers.BlocksAny(b.Report.Findings) }

func (b *builder) reviewView() phrase.Review {
	return phrase.Review{Report: b.Report, RepoURL: b.Pull.RepoURL, PageURL: b.PageURL, Waivers: b.stored.Sweep.Waivers, Target: b.target()}
}

func (b *builder) settingsNote() string {
	if b.Policy.Valid() {
		return ""
	}
	return "The settings on the default branch have a mistake, and this change edits them, so it was reviewed with the defaults."
}

func (b *builder) target() phrase.Target {
	settings, remote := b.Policy.Settings, "origin"
	if b.Pull.Fork {
		remote = b.Pull.RepoURL
	}
	target := phrase.BranchAt(remote, b.Pull.BaseRef, b.Pull.Number)
	target.CanSync = settings.Merge.Sync && !b.Pull.Fork
	needsRun := b.Sweep == nil || !b.Sweep.NothingToRun && (b.Sweep.Sweep == nil || b.Sweep.Sweep.Superseded)
	target.StopsWorkflow = needsRun && settings.Sweep.Follows() && !settings.Sweep.Dispatches(b.Pull.Fork)
	order := b.stored.Merge.Request
	target.WillSync = order.Queued || order.Exists() && target.CanSync && !target.StopsWorkflow
	return target
}

// tellReviewFault puts a lasting failure on the head, unless that has a review already.
func (b *builder) tellReviewFault() {
	if !b.Pull.Open || b.Pull.Head == "" {
		return
	}
	b.keepCheck(state.ReviewTopic)
	if b.FaultLasts && b.posted(pull.ReviewCheck).ID == 0 {
		b.postCheck(state.ReviewTopic, newCheck(pull.ReviewCheck, pull.Failure, "The review could not be made", markdown.Unreviewed(b.ReviewErr), pull.Recheck))
	}
}

// Inline is the comments on the lines of findings.
type Inline struct {
	Comments []InlineComment
	// Checked tells of a rule whether a finding of it that is gone is really fixed.
	Checked func(rule string) bool
}

// InlineComment is the comment on one error or warning.
type InlineComment struct {
	review.Finding
	Body string
	// OnlyIfPosted is set for a waived finding, which is worth an edit but no new comment.
	OnlyIfPosted bool
}

func (b *builder) inline() *Inline {
	if b.Report == nil {
		return nil
	}
	inline := &Inline{Checked: b.Report.Checked}
	for _, finding := range b.Report.Findings {
		if !finding.Severity.Below(config.Warning) {
			waived := b.stored.Sweep.Waivers.Of(finding)
			body := pull.Marked("finding "+finding.ID+" "+finding.Rule, markdown.Inline(finding, waived))
			inline.Comments = append(inline.Comments, InlineComment{finding, body, waived != nil})
		}
	}
	return inline
}
