package pull

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// ReviewState is what a review says of the pull request. It is "" for a review that only comments.
type ReviewState string

// The states.
const (
	// Approved is also the state of an approval that GitHub dismissed by itself, because the branch changed.
	Approved         ReviewState = "approved"
	ChangesRequested ReviewState = "changes-requested"
	// Dismissed means that a person dismissed the review.
	Dismissed ReviewState = "dismissed"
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
	// Edited is never set for a review, because GitHub does not report that.
	Edited bool
	// State is set only for a review.
	State ReviewState
	// ReviewID is the review that an inline comment belongs to.
	ReviewID int64
	// Commit is the one that a review or an inline comment was written on.
	Commit string
}

// Key is unique among the comments of all kinds.
func (c Comment) Key() string { return fmt.Sprintf("%s-%d", c.Kind, c.ID) }

// Digest returns a short hash of a comment's body.
func Digest(body string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(body))) }

const markerStart, markerEnd = "<!-- sweepgate:", " -->\n"

// Marked puts a hidden marker before a body, so that the comment can be found again.
func Marked(name, body string) string {
	return markerStart + name + markerEnd + strings.TrimSpace(body)
}

// Marker returns the marker's name and the rest of the body. Anyone can copy a marker, so both are "" unless login wrote the comment.
func (c Comment) Marker(login string) (name, body string) {
	rest, isMarked := strings.CutPrefix(strings.ReplaceAll(c.Body, "\r\n", "\n"), markerStart)
	if !isMarked || c.Author != login {
		return "", ""
	}
	name, body, _ = strings.Cut(rest, markerEnd)
	return name, body
}

// needsRunID is the reuse command that means nothing alone.
const needsRunID = "/use"

// ParseReuse finds the last line of a comment that is one of the repository's reuse
// commands, with a run id or without. The id is 0 when it names no run.
// Like the merge workflow, it also takes a line in a code block or a hidden comment.
func ParseReuse(body string, commands []string) (runID int64, found bool) {
	for line := range strings.Lines(body) {
		words := strings.Fields(line)
		if len(words) == 0 || !slices.Contains(commands, words[0]) {
			continue
		}
		if len(words) == 1 && words[0] != needsRunID {
			runID, found = 0, true
		} else if id, err := strconv.ParseInt(words[len(words)-1], 10, 64); len(words) == 2 && err == nil && id > 0 {
			runID, found = id, true
		}
	}
	return runID, found
}
