package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

const markerStart, markerEnd = "<!-- sweepgate:", " -->\n"

// marked opens a body with a hidden name by which it is found again.
func marked(name, body string) string {
	return markerStart + name + markerEnd + strings.TrimSpace(body)
}

// ownMarker returns the name and the rest of one of our comments. Anyone can
// copy a marker, so it counts only at the start of a comment by the App.
func (p *pass) ownMarker(comment pull.Comment) (name, body string) {
	rest, isMarked := strings.CutPrefix(strings.ReplaceAll(comment.Body, "\r\n", "\n"), markerStart)
	if !isMarked || comment.Author != p.login {
		return "", ""
	}
	name, body, _ = strings.Cut(rest, markerEnd)
	return name, body
}

func (p *pass) ownComment(name string) (pull.Comment, bool) {
	for _, comment := range p.comments {
		if own, _ := p.ownMarker(comment); own == name {
			return comment, true
		}
	}
	return pull.Comment{}, false
}

// edit writes only when the body differs.
func (p *pass) edit(ctx context.Context, comment pull.Comment, body string) error {
	if strings.TrimSpace(comment.Body) == body {
		return nil
	}
	return p.gh.Edit(ctx, comment, body)
}

// publish brings the checks and comments in line. Each part is tried whatever
// becomes of the others. sweeps is nil when the sweep's facts are not known.
func (p *pass) publish(ctx context.Context, sweeps *render.SweepView, sweepErr error) error {
	var errs []error
	if p.pr.Open && p.served() {
		view := p.view()
		errs = append(errs, p.putReviewCheck(ctx, view), p.putInline(ctx, view), p.putSweepCheck(ctx, sweeps, sweepErr), p.putSignOff(ctx, sweeps, sweepErr))
		view.Next = p.nextStep(view, sweeps)
		errs = append(errs, p.putSummary(ctx, view, sweeps), p.noteStatus(view, sweeps))
	} else if p.noteUnserved(); sweeps != nil {
		errs = append(errs, p.closeSummary(ctx, sweeps))
	}
	return errors.Join(append(errs, p.closeStaleChecks(ctx), p.putReplies(ctx))...)
}

// view has no Report when the settings kept the review from being made.
func (p *pass) view() render.View {
	view := render.View{Report: p.report, RepoURL: p.pr.RepoURL, PageURL: p.DetailsURL(p.stored.Ref), Waived: map[string]string{}}
	if p.report == nil {
		return view
	}
	for _, finding := range p.report.Findings {
		if waiver := p.stored.State.Sweep.WaiverOf(sweep.FindingOf(finding)); waiver != nil {
			view.Waived[finding.ID] = render.Waiver(*waiver)
		}
	}
	if p.mistakes != nil {
		view.Sections = []string{"The settings on the default branch have a mistake, and this change edits them, so it was reviewed with the defaults."}
	}
	return view
}

// nextStep is "" when the findings decide it.
func (p *pass) nextStep(view render.View, sweeps *render.SweepView) string {
	if sweeps == nil || view.Report == nil {
		return ""
	}
	settled := !view.Failed() && (sweeps.NothingToRun || sweeps.Standing() != nil && sweeps.Standing().Green())
	if result := p.stored.State.SignOff; settled && result != nil && result.Head == p.pr.Head {
		return cmp.Or(render.AfterSignOff(*result), sweeps.Next(false))
	}
	return sweeps.Next(view.Failed())
}

func (p *pass) putSummary(ctx context.Context, view render.View, sweeps *render.SweepView) error {
	comment, exists := p.ownComment("summary")
	labelled := sweeps != nil && sweeps.Block.Reason != sweep.NoLabel && sweeps.Block.Reason != sweep.NotDispatched &&
		slices.ContainsFunc(p.pr.Labels, func(label string) bool { return p.settings.Sweep.Starts(label) })
	wanted := labelled || p.report != nil && p.report.Relevant
	// Without the sweep's facts, an edit would drop what the comment says of it.
	if !exists && !wanted || exists && sweeps == nil && p.settings.Sweep.Tracks(p.pr.Fork) {
		return nil
	}
	body := marked("summary", p.summary(view, sweeps))
	if exists {
		return p.edit(ctx, comment, body)
	}
	return p.gh.Comment(ctx, p.pr.Number, body)
}

func (p *pass) summary(view render.View, sweeps *render.SweepView) string {
	if view.Report == nil {
		return "### ❌ sweepgate: no review\n\n" + render.Unreviewed(p.mistakes)
	}
	if sweeps != nil {
		view.Sections = append(view.Sections, sweeps.Section())
	}
	if p.settings.Guidance != nil || p.settings.Sweep.Tracks(p.pr.Fork) {
		view.Footer = render.Guidance(p.settings.Guidance)
	}
	return render.Summary(view)
}

// closeSummary keeps the summary of a pull request that is no longer looked
// after from claiming that a sweep is running.
func (p *pass) closeSummary(ctx context.Context, sweeps *render.SweepView) error {
	comment, exists := p.ownComment("summary")
	if !exists {
		return nil
	}
	return p.edit(ctx, comment, strings.TrimSpace(render.Closed(comment.Body, *sweeps)))
}

func (p *pass) putReplies(ctx context.Context) error {
	state := &p.stored.State.Sweep
	for len(state.Replies) > 0 {
		// A comment that was deleted, or a locked conversation, takes no answer.
		if err := p.putReply(ctx, state.Replies[0]); err != nil && !github.Refused(err) {
			return err
		}
		state.Replies = state.Replies[1:]
	}
	return nil
}

func (p *pass) putReply(ctx context.Context, reply sweep.Reply) error {
	reaction, name := "+1", "reply "+reply.ID
	if len(reply.Refusals) > 0 {
		reaction = "confused"
	}
	if reply.CommentID != 0 {
		if err := p.gh.React(ctx, reply.CommentID, reaction); err != nil && !github.Refused(err) {
			return err
		}
	}
	if _, posted := p.ownComment(name); posted || len(reply.Refusals) == 0 && !reply.Help {
		return nil
	}
	return p.gh.Comment(ctx, p.pr.Number, marked(name, render.Reply(reply)))
}
