package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const maxCommentRunes = 65_536

// Comment is a conversation comment, a review or an inline comment.
type Comment struct {
	Kind      pull.CommentKind
	ID        int64
	Author    string
	Body      string
	Path      string
	Line      int
	Commit    string
	Reactions []string
	// State is a review's.
	State     string
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`

	reviewID int64
	on       *Pull
}

func (c *Comment) json() object {
	shown := object{"id": c.ID, "user": user(c.Author), "body": c.Body, "html_url": fmt.Sprintf("%s#%s-%d", c.on.WebURL(), c.Kind, c.ID)}
	switch c.Kind {
	case pull.ReviewBody:
		shown["state"], shown["commit_id"], shown["submitted_at"] = c.State, c.Commit, c.CreatedAt
		return shown
	case pull.Inline:
		shown["commit_id"], shown["original_commit_id"], shown["pull_request_review_id"] = c.on.PullSpec.Head, c.Commit, c.reviewID
	}
	shown["created_at"], shown["updated_at"] = c.CreatedAt, c.UpdatedAt
	return shown
}

func (c *Comment) emit(action, sender string, payload object) {
	p := c.on
	p.remember()
	switch c.Kind {
	case pull.Conversation:
		payload["comment"], payload["issue"] = c.json(), object{"number": p.Number, "pull_request": object{"html_url": p.WebURL()}}
		p.repo.emit("issue_comment", action, sender, payload)
	case pull.Inline:
		payload["comment"], payload["pull_request"] = c.json(), p.json()
		p.repo.emit("pull_request_review_comment", action, sender, payload)
	case pull.ReviewBody:
		if action == "created" {
			action = "submitted"
		}
		payload["review"], payload["pull_request"] = c.json(), p.json()
		p.repo.emit("pull_request_review", action, sender, payload)
	}
}

func (p *Pull) add(c Comment) *Comment {
	hub := p.repo.hub
	c.ID, c.on, c.State, c.CreatedAt, c.UpdatedAt = hub.nextID(), p, cmp.Or(c.State, "COMMENTED"), hub.now(), hub.now()
	c.Commit = cmp.Or(c.Commit, p.PullSpec.Head)
	p.Comments, p.UpdatedAt = append(p.Comments, &c), hub.now()
	c.emit("created", c.Author, object{})
	return &c
}

func (c *Comment) edit(editor, body string) {
	changes := object{"body": object{"from": c.Body}}
	// An edit always shows, even within the second.
	c.Body, c.UpdatedAt = body, c.on.repo.hub.now().Add(time.Second)
	c.emit("edited", editor, object{"changes": changes})
}

// Say writes on the pull request, and returns the new text's id.
func (p *Pull) Say(kind pull.CommentKind, author, body string) int64 {
	return p.write(Comment{Kind: kind, Author: author, Body: body})
}

// Review submits a review in the state APPROVED, CHANGES_REQUESTED or COMMENTED, and returns its id.
func (p *Pull) Review(author, state, body string) int64 {
	return p.write(Comment{Kind: pull.ReviewBody, Author: author, Body: body, State: state})
}

// ReviewInline submits a review whose only text is an inline comment, and returns the review's id.
func (p *Pull) ReviewInline(author, body string) int64 {
	id := p.Review(author, "APPROVED", "")
	p.write(Comment{Kind: pull.Inline, Author: author, Body: body, reviewID: id})
	return id
}

func (p *Pull) write(c Comment) (id int64) {
	p.repo.hub.Act(func() { id = p.add(c).ID })
	return id
}

// Comment adds to the conversation.
func (p *Pull) Comment(author, body string) int64 { return p.Say(pull.Conversation, author, body) }

func (p *Pull) comment(id int64) *Comment {
	return find(p.Comments, func(c *Comment) bool { return c.ID == id })
}

// Edit replaces a text.
func (p *Pull) Edit(id int64, editor, body string) {
	p.repo.hub.Act(func() { p.comment(id).edit(editor, body) })
}

// Delete deletes a comment, or dismisses a review.
func (p *Pull) Delete(id int64, actor string) {
	p.repo.hub.Act(func() {
		c := p.comment(id)
		if c.Kind == pull.ReviewBody {
			c.dismiss(actor, object{"dismissal_message": "Dismissed by hand."})
			return
		}
		c.remove(actor)
	})
}

func (c *Comment) dismiss(actor string, details object) {
	details["review_id"], details["state"] = c.ID, strings.ToLower(c.State)
	c.on.note("review_dismissed", actor, object{"dismissed_review": details})
	c.State = "DISMISSED"
	c.emit("dismissed", actor, object{})
}

func (c *Comment) remove(actor string) {
	c.on.Comments = slices.DeleteFunc(c.on.Comments, func(other *Comment) bool { return other == c })
	c.emit("deleted", actor, object{})
}

// Written returns copies of someone's texts of one kind, oldest first.
func (p *Pull) Written(kind pull.CommentKind, author string) []Comment {
	return standin.Locked(p.repo.hub, func() (texts []Comment) {
		for _, c := range p.ofKind(kind) {
			if c.Author == author {
				texts = append(texts, *c)
			}
		}
		return texts
	})
}

func (p *Pull) ofKind(kind pull.CommentKind) []*Comment {
	return group.Filter(p.Comments, func(c *Comment) bool { return c.Kind == kind })
}

var badBody = invalid("Body is blank or too long (maximum is %d characters)", maxCommentRunes)

func isBadBody(body string) bool { return body == "" || utf8.RuneCountInString(body) > maxCommentRunes }

func (r router) commentRoutes() {
	list := func(kind pull.CommentKind) endpoint {
		return func(req *request) answer { return ok(page(req, req.pull.ofKind(kind), (*Comment).json)) }
	}
	r.handle("GET ~/issues/{number}/comments", "pull_requests:read", list(pull.Conversation))
	r.handle("GET ~/pulls/{number}/comments", "pull_requests:read", list(pull.Inline))
	r.handle("GET ~/pulls/{number}/reviews", "pull_requests:read", list(pull.ReviewBody))
	r.handle("POST ~/issues/{number}/comments", "pull_requests:write", withBody(func(req *request, in Comment) answer {
		if isBadBody(in.Body) {
			return badBody
		}
		return created(req.pull.add(Comment{Kind: pull.Conversation, Author: BotLogin, Body: in.Body}).json())
	}))
	r.handle("PATCH ~/issues/comments/{id}", "pull_requests:write", withComment(pull.Conversation, editComment))
	r.handle("PATCH ~/pulls/comments/{id}", "pull_requests:write", withComment(pull.Inline, editComment))
	r.handle("DELETE ~/issues/comments/{id}", "pull_requests:write", withComment(pull.Conversation, func(c *Comment, _ commentJSON) answer {
		c.remove(BotLogin)
		return reply(http.StatusNoContent, nil)
	}))
	r.handle("POST ~/issues/comments/{id}/reactions", "pull_requests:write", withComment(pull.Conversation, react))
	r.handle("POST ~/pulls/{number}/reviews", "pull_requests:write", withBody(createReview))
}

// commentJSON is the body of an edit or of a reaction.
type commentJSON struct{ Body, Content string }

// withComment finds the comment in the path.
func withComment(kind pull.CommentKind, do func(*Comment, commentJSON) answer) endpoint {
	return withBody(func(req *request, in commentJSON) answer {
		for _, p := range req.repo.pulls {
			if c := p.comment(req.id("id")); c != nil && c.Kind == kind {
				return do(c, in)
			}
		}
		return notFound()
	})
}

func editComment(c *Comment, in commentJSON) answer {
	if isBadBody(in.Body) {
		return badBody
	}
	c.edit(BotLogin, in.Body)
	return ok(c.json())
}

func react(c *Comment, in commentJSON) answer {
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, in.Content) {
		return invalid("Content is not included in the list")
	}
	if !slices.Contains(c.Reactions, in.Content) {
		c.Reactions = append(c.Reactions, in.Content)
	}
	return created(object{"content": in.Content})
}

type reviewJSON struct {
	CommitID    string `json:"commit_id"`
	Body, Event string
	Comments    []Comment
}

func createReview(req *request, in reviewJSON) answer {
	p := req.pull
	if isBadBody(in.Body) || in.Event != "COMMENT" {
		return invalid("The stand-in takes only reviews that have a body and the event COMMENT")
	}
	for _, c := range in.Comments {
		if isBadBody(c.Body) || !p.repo.isInDiff(p.repo.branches[p.Target], in.CommitID, c.Path, c.Line) {
			return invalid("Line could not be resolved") // GitHub does not say which
		}
	}
	for _, c := range in.Comments {
		p.add(Comment{Kind: pull.Inline, Author: BotLogin, Body: c.Body, Path: c.Path, Line: c.Line, Commit: in.CommitID})
	}
	return ok(p.add(Comment{Kind: pull.ReviewBody, Author: BotLogin, Body: in.Body, Commit: in.CommitID}).json())
}
