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

	state                string
	reviewID             int64
	createdAt, updatedAt time.Time
	on                   *Pull
}

func (c *Comment) json() object {
	shown := object{"id": c.ID, "user": user(c.Author), "body": c.Body, "html_url": fmt.Sprintf("%s#%s-%d", c.on.WebURL(), c.Kind, c.ID)}
	switch c.Kind {
	case pull.ReviewBody:
		shown["state"], shown["commit_id"], shown["submitted_at"] = c.state, c.Commit, c.createdAt
		return shown
	case pull.Inline:
		shown["path"], shown["line"], shown["commit_id"], shown["original_commit_id"] = c.Path, c.Line, c.on.spec.Head, c.Commit
		if c.reviewID != 0 {
			shown["pull_request_review_id"] = c.reviewID
		}
	case pull.Conversation:
	}
	shown["created_at"], shown["updated_at"] = c.createdAt, c.updatedAt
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
	c.ID, c.on, c.state, c.createdAt, c.updatedAt = hub.nextID(), p, cmp.Or(c.state, "COMMENTED"), hub.now(), hub.now()
	p.comments, p.updatedAt = append(p.comments, &c), hub.now()
	c.emit("created", c.Author, object{})
	return &c
}

func (c *Comment) edit(editor, body string) {
	changes := object{"body": object{"from": c.Body}}
	// An edit always shows, even within the second.
	c.Body, c.updatedAt = body, c.on.repo.hub.now().Add(time.Second)
	c.emit("edited", editor, object{"changes": changes})
}

// Say writes on the pull request, and returns the new text's id.
func (p *Pull) Say(kind pull.CommentKind, author, body string) (id int64) {
	p.repo.hub.act(func() { id = p.add(Comment{Kind: kind, Author: author, Body: body, Commit: p.spec.Head}).ID })
	return id
}

// Review submits a review in the state APPROVED, CHANGES_REQUESTED or COMMENTED, and returns its id.
func (p *Pull) Review(author, state, body string) (id int64) {
	p.repo.hub.act(func() {
		id = p.add(Comment{Kind: pull.ReviewBody, Author: author, Body: body, Commit: p.spec.Head, state: state}).ID
	})
	return id
}

// ReviewInline submits a review whose only text is an inline comment, and returns the review's id.
func (p *Pull) ReviewInline(author, body string) (id int64) {
	p.repo.hub.act(func() {
		id = p.add(Comment{Kind: pull.ReviewBody, Author: author, Commit: p.spec.Head, state: "APPROVED"}).ID
		p.add(Comment{Kind: pull.Inline, Author: author, Body: body, Commit: p.spec.Head, reviewID: id})
	})
	return id
}

// Comment adds to the conversation.
func (p *Pull) Comment(author, body string) int64 { return p.Say(pull.Conversation, author, body) }

func (p *Pull) comment(id int64) *Comment {
	return find(p.comments, func(c *Comment) bool { return c.ID == id })
}

// Edit replaces a text.
func (p *Pull) Edit(id int64, editor, body string) {
	p.repo.hub.act(func() { p.comment(id).edit(editor, body) })
}

// Delete deletes a comment, or dismisses a review.
func (p *Pull) Delete(id int64, actor string) {
	p.repo.hub.act(func() {
		c := p.comment(id)
		if c.Kind == pull.ReviewBody {
			c.dismiss(actor, object{"dismissal_message": "Dismissed by hand."})
			return
		}
		c.remove(actor)
	})
}

func (c *Comment) dismiss(actor string, details object) {
	details["review_id"], details["state"] = c.ID, strings.ToLower(c.state)
	c.on.note("review_dismissed", actor, object{"dismissed_review": details})
	c.state = "DISMISSED"
	c.emit("dismissed", actor, object{})
}

func (c *Comment) remove(actor string) {
	c.on.comments = slices.DeleteFunc(c.on.comments, func(other *Comment) bool { return other == c })
	c.emit("deleted", actor, object{})
}

// Written returns copies of someone's texts of one kind, oldest first.
func (p *Pull) Written(kind pull.CommentKind, author string) []Comment {
	return locked(p.repo.hub, func() (texts []Comment) {
		for _, c := range p.ofKind(kind) {
			if c.Author == author {
				texts = append(texts, *c)
			}
		}
		return texts
	})
}

func (p *Pull) ofKind(kind pull.CommentKind) []*Comment {
	return slices.DeleteFunc(slices.Clone(p.comments), func(c *Comment) bool { return c.Kind != kind })
}

type bodyJSON struct {
	Body string `json:"body"`
}

func badBody(body string) bool { return body == "" || utf8.RuneCountInString(body) > maxCommentRunes }

func (r router) commentRoutes() {
	for path, kind := range map[string]pull.CommentKind{"issues/{number}/comments": pull.Conversation, "pulls/{number}/comments": pull.Inline, "pulls/{number}/reviews": pull.ReviewBody} {
		r.handle("GET ~/"+path, "pull_requests:read", withPull(func(req *request, p *Pull) answer { return ok(page(req, p.ofKind(kind), (*Comment).json)) }))
	}
	r.handle("POST ~/issues/{number}/comments", "pull_requests:write", withBody(func(req *request, in bodyJSON) answer {
		return withPull(func(_ *request, p *Pull) answer {
			if badBody(in.Body) {
				return invalid("Body is blank or too long (maximum is %d characters)", maxCommentRunes)
			}
			return created(p.add(Comment{Kind: pull.Conversation, Author: BotLogin, Body: in.Body}).json())
		})(req)
	}))
	for folder, kind := range map[string]pull.CommentKind{"issues": pull.Conversation, "pulls": pull.Inline} {
		r.handle("PATCH ~/"+folder+"/comments/{id}", "pull_requests:write", withBody(func(req *request, in bodyJSON) answer {
			c := req.comment(kind)
			if c == nil {
				return notFound()
			}
			if badBody(in.Body) {
				return invalid("Body is blank or too long (maximum is %d characters)", maxCommentRunes)
			}
			c.edit(BotLogin, in.Body)
			return ok(c.json())
		}))
	}
	r.handle("DELETE ~/issues/comments/{id}", "pull_requests:write", func(req *request) answer {
		c := req.comment(pull.Conversation)
		if c == nil {
			return notFound()
		}
		c.remove(BotLogin)
		return answer{status: http.StatusNoContent}
	})
	r.handle("POST ~/issues/comments/{id}/reactions", "pull_requests:write", withBody(react))
	r.handle("POST ~/pulls/{number}/reviews", "pull_requests:write", withBody(func(req *request, in reviewJSON) answer {
		return withPull(func(_ *request, p *Pull) answer { return p.review(in) })(req)
	}))
}

func (r *request) comment(kind pull.CommentKind) *Comment {
	for _, p := range r.repo.pulls {
		if c := p.comment(r.id("id")); c != nil && c.Kind == kind {
			return c
		}
	}
	return nil
}

func react(req *request, in struct{ Content string }) answer {
	switch c := req.comment(pull.Conversation); {
	case c == nil:
		return notFound()
	case !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, in.Content):
		return invalid("Content is not included in the list")
	case slices.Contains(c.Reactions, in.Content):
		return answer{http.StatusOK, object{"content": in.Content}}
	default:
		c.Reactions = append(c.Reactions, in.Content)
		return created(object{"content": in.Content})
	}
}

type reviewJSON struct {
	CommitID string `json:"commit_id"`
	Body     string
	Event    string
	Comments []struct {
		Path, Side, Body string
		Line             int
	}
}

func (p *Pull) review(in reviewJSON) answer {
	commit := cmp.Or(in.CommitID, p.spec.Head)
	if badBody(in.Body) {
		return invalid("Body is blank or too long")
	}
	for _, c := range in.Comments {
		if badBody(c.Body) || c.Side == "LEFT" || !p.repo.commentable(p.repo.branches[p.spec.Target], commit, c.Path, c.Line) {
			return invalid("Line could not be resolved") // GitHub does not say which
		}
	}
	if in.Event == "" {
		return ok(p.add(Comment{Kind: pull.ReviewBody, Author: BotLogin, Body: in.Body, Commit: commit, state: "PENDING"}).json())
	}
	for _, c := range in.Comments {
		p.add(Comment{Kind: pull.Inline, Author: BotLogin, Body: c.Body, Path: c.Path, Line: c.Line, Commit: commit})
	}
	return ok(p.add(Comment{Kind: pull.ReviewBody, Author: BotLogin, Body: in.Body, Commit: commit}).json())
}
