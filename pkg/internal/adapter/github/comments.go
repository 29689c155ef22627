package github

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

type commentJSON struct {
	ID             int64     `json:"id"`
	Body           string    `json:"body"`
	User           userJSON  `json:"user"`
	HTMLURL        string    `json:"html_url"`
	CreatedAt      time.Time `json:"created_at"`
	UpdatedAt      time.Time `json:"updated_at"`
	SubmittedAt    time.Time `json:"submitted_at"`
	State          string    `json:"state"`
	ReviewID       int64     `json:"pull_request_review_id"`
	CommitID       string    `json:"commit_id"`
	OriginalCommit string    `json:"original_commit_id"`
}

var reviewStates = map[string]pull.ReviewState{
	"APPROVED": pull.Approved, "CHANGES_REQUESTED": pull.ChangesRequested, "DISMISSED": pull.Dismissed,
}

func (r *Repo) comments(ctx context.Context, kind pull.CommentKind, path string) ([]pull.Comment, error) {
	all, err := list[commentJSON](ctx, r.conn, path)
	var comments []pull.Comment
	for _, c := range all {
		comment := pull.Comment{
			Kind: kind, ID: c.ID, Author: c.User.Login, Bot: c.User.Type == "Bot", Body: c.Body, URL: c.HTMLURL,
			At: c.CreatedAt, Edited: c.UpdatedAt.After(c.CreatedAt), Commit: c.OriginalCommit, ReviewID: c.ReviewID,
		}
		if kind == pull.ReviewBody {
			comment.At, comment.Commit, comment.State = c.SubmittedAt, c.CommitID, reviewStates[c.State]
		}
		if c.State != "PENDING" {
			comments = append(comments, comment)
		}
	}
	return comments, err
}

// Comments returns a pull request's conversation.
func (r *Repo) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	return r.comments(ctx, pull.Conversation, r.path("issues/%d/comments", number))
}

// InlineComments returns the comments on a pull request's lines.
func (r *Repo) InlineComments(ctx context.Context, number int) ([]pull.Comment, error) {
	return r.comments(ctx, pull.Inline, r.path("pulls/%d/comments", number))
}

// Reviews returns a pull request's submitted reviews.
func (r *Repo) Reviews(ctx context.Context, number int) ([]pull.Comment, error) {
	reviews, err := r.comments(ctx, pull.ReviewBody, r.path("pulls/%d/reviews", number))
	if err != nil || !slices.ContainsFunc(reviews, func(review pull.Comment) bool { return review.State == pull.Dismissed }) {
		return reviews, err
	}
	events, err := r.issueEvents(ctx, number)
	for i, review := range reviews {
		if slices.ContainsFunc(events, func(event gh.IssueEvent) bool { return isStaleApproval(event.GetDismissedReview(), review.ID) }) {
			reviews[i].State = pull.Approved
		}
	}
	return reviews, err
}

// isStaleApproval reports whether GitHub dismissed an approval automatically, after a push or a change of the merge base.
// In the list of reviews, it looks the same as an approval that a person dismissed.
func isStaleApproval(dismissal *gh.DismissedReview, reviewID int64) bool {
	byGitHub := dismissal.GetDismissalCommitID() != "" || dismissal.GetDismissalMessage() == "The merge-base changed after approval."
	return dismissal.GetReviewID() == reviewID && byGitHub && strings.EqualFold(dismissal.GetState(), "approved")
}

// Comment adds to a pull request's conversation, and returns the new comment's id.
func (r *Repo) Comment(ctx context.Context, number int, body string) (int64, error) {
	var posted commentJSON
	_, err := r.do(ctx, http.MethodPost, r.path("issues/%d/comments", number), object{"body": body}, &posted)
	return posted.ID, err
}

// DeleteComment takes one of the App's comments out of a conversation.
func (r *Repo) DeleteComment(ctx context.Context, id int64) error {
	return r.send(ctx, http.MethodDelete, r.path("issues/comments/%d", id), nil)
}

// Edit replaces the body of a conversation or inline comment.
func (r *Repo) Edit(ctx context.Context, comment pull.Comment, body string) error {
	path := r.path("issues/comments/%d", comment.ID)
	if comment.Kind == pull.Inline {
		path = r.path("pulls/comments/%d", comment.ID)
	}
	return r.send(ctx, http.MethodPatch, path, object{"body": body})
}

// React adds a reaction, such as "+1", to a conversation comment. Doing so twice adds one.
func (r *Repo) React(ctx context.Context, commentID int64, content string) error {
	return r.send(ctx, http.MethodPost, r.path("issues/comments/%d/reactions", commentID), object{"content": content})
}

// LineComment is a comment on one line of the head.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Review posts a review that neither approves nor asks for changes. One line
// outside the diff makes GitHub refuse all of it.
func (r *Repo) Review(ctx context.Context, number int, head, body string, comments []LineComment) error {
	request := gh.PullRequestReviewRequest{CommitID: &head, Body: &body, Event: new("COMMENT")}
	for _, comment := range comments {
		request.Comments = append(request.Comments, &gh.DraftReviewComment{Path: &comment.Path, Line: &comment.Line, Side: new("RIGHT"), Body: &comment.Body})
	}
	return r.send(ctx, http.MethodPost, r.path("pulls/%d/reviews", number), request)
}
