package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

func unreviewedCheck(cause error) github.Check {
	title := "The review could not be made"
	if mistakes, ok := errors.AsType[config.Mistakes](cause); ok {
		title = fmt.Sprintf("%s has a mistake on line %d", config.Path, mistakes[0].Line)
	}
	check := concluded(newCheck(ReviewCheck, title, render.Unreviewed(cause)), "failure")
	addButton(&check, pull.Recheck)
	return check
}

// The review check is created completed, so no crash can leave it pending.
func (p *pass) putReviewCheck(ctx context.Context, view render.View) error {
	var check github.Check
	if view.Report == nil {
		check = unreviewedCheck(p.mistakes)
	} else {
		check = reviewCheck(view)
	}
	err := p.putCheck(ctx, check)
	if p.reviewPosted = err == nil; p.reviewPosted && p.latestCheck(ReviewCheck).ID == 0 && !p.stored.WaitingSince.IsZero() {
		p.Metrics.Reviewed(time.Since(p.stored.WaitingSince))
	}
	return err
}

func reviewCheck(view render.View) github.Check {
	check := concluded(newCheck(ReviewCheck, view.Verdict(), render.Summary(view)), "success")
	if view.Failed() {
		check.Conclusion = "failure"
	}
	levels := map[config.Level]string{config.Error: "failure", config.Warning: "warning", config.Notice: "notice"}
	standing := view.Unwaived()
	for _, f := range standing[:min(len(standing), maxAnnotations)] {
		check.Output.Annotations = append(check.Output.Annotations,
			github.Annotation{Path: f.Path, StartLine: f.Line, EndLine: f.Line, Level: levels[f.Severity], Title: f.Rule, Message: f.Message})
	}
	return check
}

// tellFailure puts a pass's lasting failure on the last known head, unless that
// has a review already.
func (p *pass) tellFailure(ctx context.Context, cause error) {
	if p.reviewPosted || p.stored.Head == "" || !p.stored.Open || p.trusted != nil && !p.served() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	checks, err := p.gh.Checks(ctx, p.stored.Head)
	// If not even that can be read, say it once all the same.
	if p.checks = checks; err == nil && p.latestCheck(ReviewCheck).ID == 0 || err != nil && p.stored.Failures+1 == failuresBeforeTelling && p.stored.Snapshot == "" {
		err = p.putCheck(ctx, unreviewedCheck(cause))
	}
	if err != nil {
		p.log.WarnContext(ctx, "the failure could not be posted", "error", err)
	}
}
