package pull

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// CommentKind says where on a pull request a text stands.
type CommentKind string

// The places.
const (
	Conversation CommentKind = "comment"
	ReviewBody   CommentKind = "review"
	Inline       CommentKind = "inline"
)

// Comment is a text that someone wrote on a pull request.
type Comment struct {
	Kind   CommentKind
	ID     int64
	Author string
	Bot    bool
	Body   string
	URL    string
	At     time.Time
	// Edited is never set for a review, of which GitHub does not tell.
	Edited    bool
	Dismissed bool
	// Commit is the one that a review or an inline comment was written on.
	Commit string
}

// Key tells a comment from all others, of any kind.
func (c Comment) Key() string { return fmt.Sprintf("%s-%d", c.Kind, c.ID) }

// Digest stands for a comment's body.
func Digest(body string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(body))) }
