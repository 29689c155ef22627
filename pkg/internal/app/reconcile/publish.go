package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// publish changes on GitHub what differs from the desired state. Each part is tried
// whatever becomes of the others, but none whose present state could not be read.
func (t *task) publish(ctx context.Context, in inputs, facts desired.Facts, want desired.State) error {
	if t.stored.Interrupted() {
		return errInterrupted
	}
	if err := t.Store.CheckHeld(ctx, t.stored); err != nil {
		return err
	}
	ctx, cancel := t.stored.Interruptible(ctx)
	defer cancel()
	maps.DeleteFunc(t.stored.State.NotBefore, func(_ string, at time.Time) bool { return !in.began.Before(at) })
	errs := []error{t.show(want.Shown, facts), t.publishChecks(ctx, in, facts, want.Checks)}
	if in.login.err == nil && in.inline.err == nil && want.Inline != nil {
		errs = append(errs, t.publishInline(ctx, in, *want.Inline))
	}
	if in.login.err == nil && in.comments.err == nil {
		thread := conversation{in.comments.value, in.login.value}
		errs = append(errs, t.publishNotices(ctx, thread, want.Notices), t.publishSummary(ctx, thread, want.Summary), t.publishReplies(ctx, thread, want.Replies))
	}
	return errors.Join(append(errs, t.endChecks(ctx, want.Abandoned))...)
}

// show leaves what the API and the pages read for the next save.
func (t *task) show(shown state.Shown, facts desired.Facts) (err error) {
	if key := shown.Status.ResultsKey; key != "" && key != t.stored.State.Status.ResultsKey {
		t.stored.NewResults = facts.Sweep.Results
	}
	if shown.Status.ReviewKey != t.stored.State.Status.ReviewKey {
		if t.stored.NewReview, err = encodeReview(facts.Report); err != nil {
			return err
		}
	}
	t.stored.State.Shown = shown
	return nil
}

func encodeReview(report *review.Report) (*store.Review, error) {
	if report == nil {
		return &store.Review{}, nil
	}
	reportJSON, reportErr := json.Marshal(report)
	chartJSON, chartErr := json.Marshal(chart.Draw(report))
	return &store.Review{Report: reportJSON, Chart: chartJSON}, errors.Join(reportErr, chartErr)
}
