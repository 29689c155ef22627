package signoff

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// State is what only deliveries can tell about a pull request's comments and reviews.
type State struct {
	BaseRef string `json:"target,omitempty"`
	// Guessed is set while the time of the last retargeting is not known.
	Guessed bool            `json:"guessed,omitempty"`
	Texts   map[string]Text `json:"texts,omitempty"` // by the comment's key
}

// Text is what is known of one comment or review.
type Text struct {
	// Head was the head when the text was first seen. It decides only between a push and a comment in the same second.
	Head string `json:"head,omitempty"`
	// Own holds the digests of the bodies that its author is known to have written.
	Own []string `json:"own,omitempty"`
	// Assumed is the digest of the body as it was first seen. It is used while Own is empty.
	Assumed   string `json:"assumed,omitempty"`
	HadPhrase bool   `json:"had_phrase,omitempty"`
	// Editor is someone else who edited it.
	Editor     string `json:"editor,omitempty"`
	Retargeted bool   `json:"retargeted,omitempty"`
	// UnverifiedSince is when the body was first seen to differ from all of Own.
	UnverifiedSince time.Time `json:"doubted,omitzero"`
}

// Update is what a reconcile has learned.
type Update struct {
	Now  time.Time
	Pull pull.PullRequest
	// Head is the one that was known before Events.
	Head     string
	Events   []pull.Event
	Comments []pull.Comment
	Phrase   string
}

const maxOwnBodies = 20

// With returns the state after the update.
func (s State) With(update Update) State {
	s.Texts = maps.Collect(maps.All(s.Texts))
	head := update.Head
	for i, event := range update.Events {
		switch event.Kind {
		case pull.Pushed:
			head = event.Head
		case pull.Retargeted:
			s.retarget(update.Comments, event.At, update.Events[i:])
			s.BaseRef, s.Guessed = event.BaseRef, false
		case pull.Commented, pull.Edited:
			s.applyEvent(event, head)
		default:
		}
	}
	if s.BaseRef != "" && s.BaseRef != update.Pull.BaseRef {
		s.Guessed = false
		s.retarget(update.Comments, update.Pull.UpdatedAt, nil)
		s.Guessed = true
	}
	s.BaseRef = update.Pull.BaseRef
	for _, comment := range update.Comments {
		if !comment.Bot {
			s.see(comment, update)
		}
	}
	return s
}

func (s State) applyEvent(event pull.Event, head string) {
	text := s.Texts[event.Text]
	if event.Kind == pull.Commented && text.Head == "" {
		text.Head = head
	}
	if event.Body == "" {
		text.Editor = event.Actor
	} else if !slices.Contains(text.Own, event.Body) {
		text.Own = append(slices.Clone(text.Own[max(len(text.Own)-maxOwnBodies, 0):]), event.Body)
	}
	if event.Text != "" {
		s.Texts[event.Text] = text
	}
}

// retarget invalidates the texts from before a time, except those that later events created. It also restores texts that a guessed time invalidated.
func (s State) retarget(comments []pull.Comment, at time.Time, later []pull.Event) {
	for _, comment := range comments {
		after := comment.At.After(at) ||
			slices.ContainsFunc(later, func(event pull.Event) bool { return event.Kind == pull.Commented && event.Text == comment.Key() })
		if text := s.Texts[comment.Key()]; !comment.Bot && (!after || s.Guessed) {
			text.Retargeted = !after
			s.Texts[comment.Key()] = text
		}
	}
}

// VoidAll returns the state in which no text so far counts as a sign-off, as after a retargeting.
func (s State) VoidAll() State {
	s.Texts, s.Guessed = maps.Clone(s.Texts), false
	for key, text := range s.Texts {
		text.Retargeted = true
		s.Texts[key] = text
	}
	return s
}

func (s State) see(comment pull.Comment, update Update) {
	text, digest := s.Texts[comment.Key()], pull.Digest(comment.Body)
	if len(text.Own) == 0 && text.Assumed == "" && !comment.Edited {
		text.Assumed, text.Head = digest, update.Head
	}
	if !text.HadPhrase && text.Editor == "" {
		said := strings.Join(pull.OwnLines(comment.Body), " ")
		text.HadPhrase = strings.Contains(unspaced(said), unspaced(update.Phrase))
	}
	if slices.Contains(text.Own, digest) || len(text.Own) == 0 && text.Assumed == digest {
		text.UnverifiedSince = time.Time{}
	} else if text.UnverifiedSince.IsZero() {
		text.UnverifiedSince = update.Now
	}
	s.Texts[comment.Key()] = text
}

// How long after a pull request's last change its lists may still lack a text.
const listLag = 15 * time.Second

// LookAgainIn returns how long a known text that is missing from the lists may still appear, or 0.
func (s State) LookAgainIn(listed []pull.Comment, updatedAt, now time.Time) time.Duration {
	for key := range s.Texts {
		if !slices.ContainsFunc(listed, func(comment pull.Comment) bool { return comment.Key() == key }) {
			return max(updatedAt.Add(listLag).Sub(now), 0)
		}
	}
	return 0
}

// Commit returns the commit that a comment covers, or "" when that is not known.
func (s State) Commit(comment pull.Comment, heads pull.Heads) string {
	if comment.Kind != pull.Conversation {
		return comment.Commit
	}
	before, firstSeenAt := heads.At(comment.At.Add(-time.Nanosecond)), s.Texts[comment.Key()].Head
	if slices.ContainsFunc(heads, func(head pull.Head) bool { return head.SHA == firstSeenAt && head.Since.Equal(comment.At) }) {
		return firstSeenAt
	}
	return before
}
