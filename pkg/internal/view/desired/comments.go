package desired

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

// SummaryMarker names the summary comment.
const SummaryMarker = "summary"

// Summary is the one comment that is edited in place.
type Summary struct {
	Body string
	// OnlyIfPosted is set where there is nothing to tell that is worth a new comment.
	OnlyIfPosted bool
	// OnlyIfMissing is set where an edit would drop what the comment says of the sweep.
	OnlyIfMissing bool
}

// Notice is a comment that is posted unless the last one on its topic had the same key.
type Notice struct{ Topic, Key, Body string }

func (b *builder) addNotice(topic, key, body string) {
	b.want.Notices = append(b.want.Notices, Notice{topic, key, body})
}

// Reply answers the commands of one comment or button.
type Reply struct {
	// CommentID gets the reaction. It is 0 for a button.
	CommentID int64
	Reaction  string
	// Body is "" where the reaction says it all.
	Marker, Body string
}

func replies(owed []sweep.Reply, sharedChanges []string) []Reply {
	var all []Reply
	for _, one := range owed {
		reply := Reply{CommentID: one.CommentID, Reaction: "+1", Marker: "reply " + one.ID}
		if len(one.Refusals) > 0 {
			reply.Reaction = "confused"
		}
		if len(one.Refusals) > 0 || one.Help {
			reply.Body = pull.Marked(reply.Marker, markdown.Reply(one))
		} else if one.Merge && len(sharedChanges) > 0 {
			reply.Body = pull.Marked(reply.Marker, markdown.Body("@"+one.Actor+" Your order to merge is taken. "+markdown.SharedChanges(sharedChanges)))
		}
		all = append(all, reply)
	}
	return all
}

func (b *builder) summaryComment() *Summary {
	var body string
	if summary := b.want.Shown.Status.Summary; b.Report == nil {
		body = "### ❌ sweepgate: " + summary.Verdict + "\n\n" + markdown.Unreviewed(b.Policy.Mistakes)
	} else {
		var footer, sweeps string
		if guidance := b.Policy.Settings.Guidance; guidance != nil || b.tracksSweeps() {
			footer = markdown.Guidance(guidance, b.Policy.Settings.Sweep.Dispatches(b.Pull.Fork))
		}
		if b.SweepErr == nil {
			sweeps = b.sweepView().Section(summary.Earlier)
		}
		body = markdown.Comment(b.reviewView(), summary, footer, b.settingsNote(), sweeps, b.mergeView().Section())
	}
	relevant := b.Report != nil && b.Report.Relevant
	return &Summary{
		Body:         pull.Marked(SummaryMarker, body),
		OnlyIfPosted: !relevant && !b.labelled() && !b.stored.Merge.Active(), OnlyIfMissing: b.SweepErr != nil && b.tracksSweeps(),
	}
}

// labelled reports whether a label asks sweepgate for a sweep, which deserves an answer.
func (b *builder) labelled() bool {
	return b.SweepErr == nil && b.Sweep.Block.Reason != sweep.NotDispatched && slices.ContainsFunc(b.Pull.Labels, b.Policy.Settings.Sweep.Starts)
}
