package reconcile

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// conversation is a pull request's comments. sweepgate finds its own by their markers.
type conversation struct {
	comments []pull.Comment
	login    string
}

// marked returns our comments with a marker, oldest first.
func (c conversation) marked(marker string) []pull.Comment {
	return group.Filter(c.comments, func(comment pull.Comment) bool {
		name, _ := comment.Marker(c.login)
		return name == marker
	})
}

// lastKey returns the key of our newest notice on a topic, or "".
func (c conversation) lastKey(topic string) string {
	for _, comment := range slices.Backward(c.comments) {
		name, _ := comment.Marker(c.login)
		if key, onTopic := strings.CutPrefix(name, topic+" "); onTopic {
			return key
		}
	}
	return ""
}

// edit writes only when the body differs.
func (t *task) edit(ctx context.Context, comment pull.Comment, body string) error {
	if strings.TrimSpace(comment.Body) == body {
		return nil
	}
	defer t.noteWrite()
	return t.gh.Edit(ctx, comment, body)
}

func (t *task) noteWrite() { t.stored.State.WroteAt = t.Now() }

// How long a new comment may be missing from the lists.
const listLag = 20 * time.Second

// postOnce makes a call that creates the comments with the given markers. It stores the intent first.
// So nothing is posted twice if the reply is lost and the next list of comments is stale.
func (t *task) postOnce(ctx context.Context, post func() error, markers ...string) error {
	if t.DryRun {
		return post()
	}
	posted := &t.stored.State.Posted
	for _, marker := range markers {
		if _, tooSoon := posted.NotBefore[marker]; tooSoon {
			return &postponed{"a comment may have been posted, and is not listed yet", listLag / 4}
		}
	}
	posted.Defer(markers, t.Now().Add(listLag))
	if err := t.save(ctx); err != nil {
		return err
	}
	err := post()
	t.noteWrite()
	outcomeKnown := err == nil || github.NotAdmitted(err) || github.Refused(err)
	if outcomeKnown {
		posted.Defer(markers, time.Time{})
	}
	return err
}

func (t *task) comment(ctx context.Context, marker, body string) (id int64, err error) {
	err = t.postOnce(ctx, func() (err error) {
		id, err = t.gh.Comment(ctx, t.stored.Number, body)
		return err
	}, marker)
	return id, err
}

// publishNotices never posts the same notice twice in a row. It checks the comments, for a lost reply, and the stored state, for a deleted comment.
func (t *task) publishNotices(ctx context.Context, thread conversation, notices []desired.Notice) error {
	posted := &t.stored.State.Posted
	for _, notice := range notices {
		lastPosted := posted.Notices[notice.Topic]
		if lastPosted == notice.Key {
			continue
		}
		// If the list lacks the last notice, the list is stale or the notice was deleted.
		last := thread.lastKey(notice.Topic)
		listIsBehind := lastPosted != "" && len(thread.marked(notice.Topic+" "+lastPosted)) == 0
		if last != notice.Key || listIsBehind {
			delete(posted.Notices, notice.Topic)
			marker := notice.Topic + " " + notice.Key
			if _, err := t.comment(ctx, marker, pull.Marked(marker, notice.Body)); err != nil && !github.Refused(err) {
				return err
			}
		}
		if posted.Notices == nil {
			posted.Notices = map[string]string{}
		}
		if !t.DryRun {
			posted.Notices[notice.Topic] = notice.Key
		}
	}
	return nil
}

// publishReplies posts the replies in order, and removes each from the stored ones.
func (t *task) publishReplies(ctx context.Context, thread conversation, replies []desired.Reply) error {
	owed := &t.stored.State.Sweep.Replies
	for _, reply := range replies {
		// A comment that was deleted, or a locked conversation, takes no answer.
		if reply.CommentID != 0 {
			if err := t.gh.React(ctx, reply.CommentID, reply.Reaction); err != nil && !github.Refused(err) {
				return err
			}
		}
		if reply.Body != "" && len(thread.marked(reply.Marker)) == 0 {
			if _, err := t.comment(ctx, reply.Marker, reply.Body); err != nil && !github.Refused(err) {
				return err
			}
		}
		*owed = (*owed)[1:]
	}
	return nil
}

// publishSummary keeps exactly one summary. The list of comments may be stale, so it also uses the stored id and digest.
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
		posted.SummaryID, posted.SummaryDigest = id, pull.Digest(summary.Body)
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
