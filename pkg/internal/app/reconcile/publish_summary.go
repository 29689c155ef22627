package reconcile

import (
	"context"
	"net/http"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// publishSummary keeps exactly one summary. It goes by the stored id and digest as
// well as by the list, which may be stale.
func (t *task) publishSummary(ctx context.Context, thread conversation, summary *desired.Summary) error {
	if summary == nil {
		return nil
	}
	posted, listed := &t.stored.State.Posted, thread.marked(desired.SummaryMarker)
	comment := pull.Comment{Kind: pull.Conversation, ID: posted.SummaryID}
	if len(listed) > 0 {
		comment = listed[0]
		for _, extra := range listed[1:] {
			if err := t.gh.DeleteComment(ctx, extra.ID); err != nil && !github.Refused(err) {
				return err
			}
		}
	}
	if comment.ID != 0 && summary.OnlyIfMissing {
		return nil
	}
	id, err := t.writeSummary(ctx, comment, *summary)
	if err != nil {
		posted.SummaryDigest = "unknown"
	} else if !t.DryRun {
		posted.SummaryID, posted.SummaryDigest, posted.SummarySaysLive = id, pull.Digest(summary.Body), summary.SaysLive
	}
	return err
}

// writeSummary returns the summary's id, which is 0 if there is none.
func (t *task) writeSummary(ctx context.Context, comment pull.Comment, summary desired.Summary) (int64, error) {
	posted := t.stored.State.Posted
	lastWriteDiffers := posted.SummaryID == comment.ID && posted.SummaryDigest != "" && posted.SummaryDigest != pull.Digest(summary.Body)
	if lastWriteDiffers {
		comment.Body = "" // forces the edit, whatever the list shows
	}
	if comment.ID != 0 {
		if err := t.edit(ctx, comment, summary.Body); !github.HasStatus(err, http.StatusNotFound) {
			return comment.ID, err
		}
	}
	if summary.OnlyIfPosted {
		return 0, nil
	}
	return t.comment(ctx, desired.SummaryMarker, summary.Body)
}
