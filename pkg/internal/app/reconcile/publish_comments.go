package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// conversation is a pull request's comments, among which ours are found by their markers.
type conversation struct {
	comments []pull.Comment
	login    string
}

// find returns our oldest comment with a marker.
func (c conversation) find(marker string) (pull.Comment, bool) {
	for _, comment := range c.comments {
		if name, _ := comment.Marker(c.login); name == marker {
			return comment, true
		}
	}
	return pull.Comment{}, false
}

// lastKey returns that of our newest notice on a topic, or "".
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
	return t.gh.Edit(ctx, comment, body)
}

func (t *task) publishSummary(ctx context.Context, thread conversation, summary *desired.Summary) (err error) {
	if summary == nil {
		return nil
	}
	comment, posted := thread.find(desired.SummaryMarker)
	switch {
	case posted && !summary.OnlyIfMissing:
		err = t.edit(ctx, comment, summary.Body)
	case !posted && !summary.OnlyIfPosted:
		err = t.gh.Comment(ctx, t.stored.Number, summary.Body)
	default:
		return nil
	}
	if err == nil {
		t.stored.State.SummarySaysLive = summary.SaysLive
	}
	return err
}

// publishNotices says nothing twice in a row. Our comments show what was said after
// a lost reply, and the stored state does after they are deleted.
func (t *task) publishNotices(ctx context.Context, thread conversation, notices []desired.Notice) error {
	posted := &t.stored.State.Posted
	for _, notice := range notices {
		if posted.Told[notice.Topic] == notice.Key {
			continue
		}
		if thread.lastKey(notice.Topic) != notice.Key {
			delete(posted.Told, notice.Topic)
			if err := t.gh.Comment(ctx, t.stored.Number, pull.Marked(notice.Topic+" "+notice.Key, notice.Body)); err != nil && !github.Refused(err) {
				return err
			}
		}
		if posted.Told == nil {
			posted.Told = map[string]string{}
		}
		if !t.DryRun {
			posted.Told[notice.Topic] = notice.Key
		}
	}
	return nil
}

// publishReplies takes each off the list of those that are owed, in order.
func (t *task) publishReplies(ctx context.Context, thread conversation, replies []desired.Reply) error {
	owed := &t.stored.State.Sweep.Replies
	for _, reply := range replies {
		// A comment that was deleted, or a locked conversation, takes no answer.
		if reply.CommentID != 0 {
			if err := t.gh.React(ctx, reply.CommentID, reply.Reaction); err != nil && !github.Refused(err) {
				return err
			}
		}
		if _, posted := thread.find(reply.Marker); reply.Body != "" && !posted {
			if err := t.gh.Comment(ctx, t.stored.Number, reply.Body); err != nil && !github.Refused(err) {
				return err
			}
		}
		*owed = (*owed)[1:]
	}
	return nil
}
