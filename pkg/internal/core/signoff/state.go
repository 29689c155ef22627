package signoff

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// State is what only deliveries can tell about the texts on a pull request.
type State struct {
	Target string `json:"target,omitempty"`
	// Guessed is set while the time of the last retargeting is not known.
	Guessed bool            `json:"guessed,omitempty"`
	Texts   map[string]Text `json:"texts,omitempty"` // by the comment's key
}

// Text is what is known of one comment or review.
type Text struct {
	// Head was the head when the text was first heard of. It settles only the order within one second.
	Head string `json:"head,omitempty"`
	// Own holds the digests of the bodies that its author is known to have written.
	Own []string `json:"own,omitempty"`
	// Assumed is the body that it was first seen with, which stands in while Own is empty.
	Assumed   string `json:"assumed,omitempty"`
	HadPhrase bool   `json:"had_phrase,omitempty"`
	// Editor is someone else who edited it.
	Editor     string `json:"editor,omitempty"`
	Retargeted bool   `json:"retargeted,omitempty"`
	// Doubted is when its body was first seen to be none of Own.
	Doubted time.Time `json:"doubted,omitzero"`
}

// News is what a pass has learned.
type News struct {
	Now  time.Time
	Pull pull.Request
	// Head is the one that was known before Acts.
	Head     string
	Acts     []pull.Act
	Comments []pull.Comment
	Phrase   string
}

const maxOwnBodies = 20

// With returns the state after the news.
func (s State) With(news News) State {
	s.Texts = maps.Collect(maps.All(s.Texts))
	head := news.Head
	for i, act := range news.Acts {
		switch act.Kind {
		case pull.Pushed:
			head = act.Head
		case pull.Retargeted:
			s.retarget(news.Comments, act.At, news.Acts[i:])
			s.Target, s.Guessed = act.Target, false
		case pull.Commented, pull.Edited:
			s.hear(act, head)
		default:
		}
	}
	if s.Target != "" && s.Target != news.Pull.Target {
		s.Guessed = false
		s.retarget(news.Comments, news.Pull.UpdatedAt, nil)
		s.Guessed = true
	}
	s.Target = news.Pull.Target
	for _, comment := range news.Comments {
		if !comment.Bot {
			s.see(comment, news)
		}
	}
	return s
}

func (s State) hear(act pull.Act, head string) {
	text := s.Texts[act.Text]
	if act.Kind == pull.Commented && text.Head == "" {
		text.Head = head
	}
	if act.Body == "" {
		text.Editor = act.Actor
	} else if !slices.Contains(text.Own, act.Body) {
		text.Own = append(slices.Clone(text.Own[max(len(text.Own)-maxOwnBodies, 0):]), act.Body)
	}
	if act.Text != "" {
		s.Texts[act.Text] = text
	}
}

// retarget voids the texts from before a time, but not those that later acts tell
// of. It takes back what a guess voided wrongly.
func (s State) retarget(comments []pull.Comment, at time.Time, later []pull.Act) {
	for _, comment := range comments {
		after := comment.At.After(at) || slices.ContainsFunc(later, func(act pull.Act) bool { return act.Kind == pull.Commented && act.Text == comment.Key() })
		if text := s.Texts[comment.Key()]; !comment.Bot && (!after || s.Guessed) {
			text.Retargeted = !after
			s.Texts[comment.Key()] = text
		}
	}
}

func (s State) see(comment pull.Comment, news News) {
	text, digest := s.Texts[comment.Key()], pull.Digest(comment.Body)
	if len(text.Own) == 0 && text.Assumed == "" && !comment.Edited {
		text.Assumed, text.Head = digest, news.Head
	}
	text.HadPhrase = text.HadPhrase || text.Editor == "" && strings.Contains(unspaced(strings.Join(pull.OwnLines(comment.Body), " ")), unspaced(news.Phrase))
	if slices.Contains(text.Own, digest) || len(text.Own) == 0 && text.Assumed == digest {
		text.Doubted = time.Time{}
	} else if text.Doubted.IsZero() {
		text.Doubted = news.Now
	}
	s.Texts[comment.Key()] = text
}

// Commit returns the commit that a comment covers, or "" when that cannot be told.
func (s State) Commit(comment pull.Comment, heads pull.Heads) string {
	if comment.Kind != pull.Conversation {
		return comment.Commit
	}
	before, heard := heads.At(comment.At.Add(-time.Nanosecond)), s.Texts[comment.Key()].Head
	if slices.ContainsFunc(heads, func(head pull.Head) bool { return head.SHA == heard && head.Since.Equal(comment.At) }) {
		return heard
	}
	return before
}
