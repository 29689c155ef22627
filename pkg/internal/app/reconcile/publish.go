package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// publish changes on GitHub what differs from the desired state. A failed part does not stop the others. A part that could not be read is skipped.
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
	errs := []error{t.show(want, facts), t.publishChecks(ctx, in, facts, want.Checks)}
	if in.login.err == nil && in.inline.err == nil && want.Inline != nil {
		errs = append(errs, t.publishInline(ctx, in, *want.Inline))
	}
	if in.login.err == nil && in.comments.err == nil {
		thread := conversation{in.comments.value, in.login.value}
		errs = append(errs, t.publishNotices(ctx, thread, want.Notices), t.publishSummary(ctx, thread, want.Summary), t.publishReplies(ctx, thread, want.Replies))
	}
	return errors.Join(append(errs, t.endChecks(ctx, want.Abandoned))...)
}

// show updates what the API and the pages read. The next save stores it.
func (t *task) show(want desired.State, facts desired.Facts) (err error) {
	shown := want.Shown
	if key := shown.Status.ResultsKey; key != "" && key != t.stored.State.Status.ResultsKey {
		t.stored.NewResults = want.Results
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

func (t *task) publishChecks(ctx context.Context, in inputs, facts desired.Facts, checks []pull.Check) error {
	// Report a lasting failure on a pull request that was never reviewed, even if its checks cannot be read.
	// Do so only once, because the posted check cannot be found again.
	postUnlisted := facts.ReviewErr != nil && t.stored.Snapshot == "" && t.stored.Failures+1 == failuresBeforeReporting
	if in.checks.err != nil && !postUnlisted {
		return nil
	}
	var errs []error
	for _, check := range checks {
		latest := t.stored.State.Correct(in.checks.value.Latest(check.Name), check.Name, check.Head)
		err := t.publishCheck(ctx, check, latest)
		firstReview := check.Name == pull.ReviewCheck && latest.ID == 0 && facts.ReviewErr == nil
		if firstReview {
			t.afterFirstReview(ctx, in, facts, err)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// afterFirstReview records how long a head's first review check took. If GitHub refused the check, it posts a check about the refusal instead.
func (t *task) afterFirstReview(ctx context.Context, in inputs, facts desired.Facts, err error) {
	if err == nil && !t.stored.WaitingSince.IsZero() {
		t.Metrics.Reviewed(time.Since(t.stored.WaitingSince))
	}
	if github.Refused(err) {
		facts.Policy, facts.ReviewErr = nil, err
		if err := t.publishChecks(ctx, in, facts, desired.Build(t.stored.State, facts).Checks); err != nil {
			t.log.WarnContext(ctx, "the failure could not be posted", "error", err)
		}
	}
}

func (t *task) publishCheck(ctx context.Context, check pull.Check, latest pull.PostedCheck) (err error) {
	annotations := check.Output.Annotations
	sent := min(len(annotations), github.MaxAnnotations)
	check.Output.Annotations = annotations[:sent]
	upToDate := latest.ExternalID == check.ExternalID && (latest.Status == pull.Completed) == (check.Status == pull.Completed)
	switch {
	case upToDate:
		sent = max(sent, latest.Annotations)
	case latest.ID != 0 && latest.Status != pull.Completed:
		err = t.gh.UpdateCheck(ctx, latest.ID, check)
	default: // a completed run cannot be reopened, nor its annotations taken back
		latest.ID, err = t.gh.CreateCheck(ctx, check)
	}
	for ; err == nil && sent < len(annotations); sent += github.MaxAnnotations {
		check.Output.Annotations = annotations[sent:min(sent+github.MaxAnnotations, len(annotations))]
		err = t.gh.UpdateCheck(ctx, latest.ID, check)
	}
	if err != nil {
		delete(t.stored.State.LastChecks, check.Name) // the write may have had its effect
	} else if !t.DryRun {
		t.stored.State.NoteCheck(latest.ID, check)
	}
	return err
}

func (t *task) endChecks(ctx context.Context, abandoned []desired.AbandonedCheck) error {
	for _, check := range abandoned {
		if check.End != nil {
			if err := t.gh.UpdateCheck(ctx, check.ID, *check.End); err != nil && !github.Refused(err) {
				return err
			}
		}
		delete(t.stored.State.OpenChecks, check.ID)
		maps.DeleteFunc(t.stored.State.LastChecks, func(_ string, last state.LastCheck) bool { return last.ID == check.ID })
	}
	return nil
}
