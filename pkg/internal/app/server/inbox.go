package server

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/webhook"
)

// Accept makes the server a webhook.Inbox.
func (s *Server) Accept(ctx context.Context, d *webhook.Delivery) error {
	delivery, wanted := interpret(d, s.config.Now())
	if !s.config.Allowed.Has(delivery.Repo) {
		// After a repository is renamed, this is the only sign of why nothing happens.
		if name := delivery.Repo.String(); !s.refused.Contains(name) {
			s.refused.Add(name, struct{}{})
			s.config.Log.WarnContext(ctx, "deliveries are dropped, as --allow-repo does not name the repository; add it, also after a rename", "repo", name)
		}
		return nil
	}
	if !wanted {
		return nil
	}
	return s.store.Accept(ctx, delivery)
}

// interpret tells which pull requests an event is about, and what a person did in it.
func interpret(d *webhook.Delivery, now time.Time) (out store.Delivery, wanted bool) {
	repository := d.Repository
	out = store.Delivery{ID: d.ID, Repo: pull.Repo{ID: repository.ID, Installation: d.Installation.ID, Owner: repository.Owner.Login, Name: repository.Name}}
	switch d.Event {
	case "pull_request":
		out.Number, out.Event = d.PullRequest.Number, pullEvent(d, now)
	case "issue_comment":
		out.Number, out.Event = d.Issue.Number, textEvent(d, pull.Conversation, d.Comment, now)
		return out, d.Comment.User.Type != "Bot" || d.Action == "deleted"
	case "pull_request_review":
		out.Number, out.Event = d.PullRequest.Number, textEvent(d, pull.ReviewBody, d.Review, now)
		return out, d.Review.User.Type != "Bot"
	case "pull_request_review_comment":
		out.Number, out.Event = d.PullRequest.Number, textEvent(d, pull.Inline, d.Comment, now)
		return out, d.Comment.User.Type != "Bot"
	case "check_run":
		id := pull.ParseCheckID(d.CheckRun.ExternalID)
		out.Number, out.Head, out.Event = id.Number, d.CheckRun.HeadSHA, pressed(d, d.CheckRun.HeadSHA, now, buttonVerb(d))
		out.Event.Sweep, out.Event.Attempt = id.Sweep, id.Attempt
		return out, d.CheckRun.ExternalID != desired.GroupCheckID
	case "merge_group":
		out.MergeGroup = mergeGroup(d)
	case "check_suite":
		out.Head, out.Event = d.CheckSuite.HeadSHA, pressed(d, d.CheckSuite.HeadSHA, now, pull.Recheck, pull.Rerun)
	case "workflow_run":
		out.Event = new(actions.NamedRun(d, now))
		out.RunID, out.Head, out.HeadPrefix, out.CorrelationID = d.WorkflowRun.ID, d.WorkflowRun.HeadSHA, actions.NamedCommit(d), out.Event.Sweep
	case "workflow_job":
		out.RunID, out.Job, out.At = d.WorkflowJob.RunID, new(actions.DeliveredJob(d)), now
	case "push":
		if branch := strings.TrimPrefix(d.Ref, "refs/heads/"); branch != repository.DefaultBranch {
			out.Target = branch
			return out, d.Forced // a reset changes what the pull requests would merge
		}
		out.Push = &queue.CheckPolicy{Delivery: d.ID, Forced: d.Forced}
	}
	return out, true
}

func mergeGroup(d *webhook.Delivery) *queue.AnswerMergeGroup {
	group := d.MergeGroup
	entry := github.ParseQueueRef(group.HeadRef)
	return &queue.AnswerMergeGroup{
		Head: group.HeadSHA, Base: group.BaseSHA, BaseRef: strings.TrimPrefix(group.BaseRef, "refs/heads/"),
		Branch: entry.Branch, Number: entry.Number, Parent: entry.Parent,
	}
}

func pullEvent(d *webhook.Delivery, now time.Time) *pull.Event {
	pr := d.PullRequest
	event := &pull.Event{At: cmp.Or(pr.UpdatedAt, now), Actor: d.Sender.Login, Head: pr.Head.SHA, BaseRef: pr.Base.Ref, Label: d.Label.Name}
	switch {
	case d.Action == "labeled":
		event.Kind = pull.Labeled
	case d.Action == "unlabeled":
		event.Kind = pull.Unlabeled
	case d.Action == "closed":
		event.Kind = pull.Closed
	case d.Action == "edited" && d.Changes.Base != nil:
		event.Kind = pull.Retargeted
	case d.Action == "opened" || d.Action == "reopened" || d.Action == "synchronize":
		event.Kind, event.Reopened = pull.Pushed, d.Action == "reopened"
	default:
		return nil
	}
	return event
}

// textEvent tells who wrote or edited a text. Only a new conversation comment gives commands.
func textEvent(d *webhook.Delivery, kind pull.CommentKind, text webhook.Comment, now time.Time) *pull.Event {
	event := &pull.Event{Kind: pull.Commented, At: cmp.Or(text.CreatedAt, now), Actor: d.Sender.Login, Body: pull.Digest(text.Body)}
	event.Text = pull.Comment{Kind: kind, ID: text.ID}.Key()
	switch {
	case d.Action == "deleted" || d.Action == "dismissed":
		return nil
	case d.Action == "edited" && d.Sender.Login == text.User.Login:
		event.Kind = pull.Edited
	case d.Action == "edited" && d.Changes.Body != nil:
		event.Kind, event.Body = pull.Edited, ""
	case d.Action == "edited":
		return nil
	case kind == pull.Conversation:
		event.CommentID, event.Commands = text.ID, pull.ParseCommands(text.Body)
	}
	return event
}

// buttonVerb returns a pressed button's verb. GitHub's own Re-run is a rerun on the sweep's check. Anything else is a recheck.
func buttonVerb(d *webhook.Delivery) pull.Verb {
	if verb := pull.Verb(d.RequestedAction.Identifier); verb.Button().Label != "" {
		return verb
	}
	if d.Action == "rerequested" && d.CheckRun.Name == pull.SweepCheck {
		return pull.Rerun
	}
	return pull.Recheck
}

func pressed(d *webhook.Delivery, head string, now time.Time, verbs ...pull.Verb) *pull.Event {
	event := &pull.Event{Kind: pull.Pressed, At: now, Actor: d.Sender.Login, Head: head}
	for _, verb := range verbs {
		event.Commands = append(event.Commands, pull.Command{Verb: verb})
	}
	return event
}
