package pull

import (
	"slices"
	"time"
)

// EventKind says what someone did.
type EventKind string

// The kinds of event.
const (
	Labeled    EventKind = "labeled"
	Unlabeled  EventKind = "unlabeled"
	Pushed     EventKind = "pushed"
	Retargeted EventKind = "retargeted"
	Closed     EventKind = "closed"
	Commented  EventKind = "commented"
	Edited     EventKind = "edited"
	Pressed    EventKind = "pressed" // a button on a check
	// RunNamed means that the CI system announced a run. Its lists may not show the run yet.
	RunNamed EventKind = "run-named"
)

// Event is something that a person did, or the announcement of a run. Only a delivery says who did something at which commit, so that part is stored.
type Event struct {
	Kind  EventKind `json:"kind"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	// Head is the commit that it was done at, or "" when that is not known.
	Head      string    `json:"head,omitempty"`
	BaseRef   string    `json:"target,omitempty"`
	Label     string    `json:"label,omitempty"`
	CommentID int64     `json:"comment_id,omitempty"`
	Commands  []Command `json:"commands,omitempty"`
	// Reopened marks a Pushed event that is really a reopening.
	Reopened bool `json:"reopened,omitempty"`
	// RunID and Pipeline are those of a named run.
	RunID    int64  `json:"run_id,omitempty"`
	Pipeline string `json:"pipeline,omitempty"`
	// Sweep and Attempt are those of the check whose button was pressed. For a named
	// run, Sweep is the correlation id that it was dispatched with.
	Sweep   string `json:"sweep,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	// Text is the key of the comment or review that was written or edited. Body is the Digest of its new content, or "" if the actor is not its author.
	Text string `json:"text,omitempty"`
	Body string `json:"body,omitempty"`

	// Access is the actor's, looked up when the event is worked on.
	Access Access `json:"-"`
	// Recovered is set for an event that was read from GitHub's log, not delivered.
	Recovered bool `json:"-"`
}

// Gives reports whether the event has a command with the verb.
func (e Event) Gives(verb Verb) bool {
	return slices.ContainsFunc(e.Commands, func(command Command) bool { return command.Verb == verb })
}

// MayStop reports whether the event alone can be a reason to cancel a run.
func (e Event) MayStop() bool { return e.Kind == Unlabeled || e.Kind == Closed || e.Gives(Cancel) }

// Heads is the latest part of a pull request's history of heads, oldest first.
type Heads []Head

// Head is a commit, with a time by which it was the head.
type Head struct {
	SHA   string    `json:"sha"`
	Since time.Time `json:"since"`
	// Pusher is "" unless the push was delivered.
	Pusher string `json:"pusher,omitempty"`
}

const maxHeads = 200

// With returns the history with a head that was seen at a time, inserted in order.
func (h Heads) With(sha string, at time.Time) Heads {
	place := len(h)
	for place > 0 && h[place-1].Since.After(at) {
		place--
	}
	if sha == "" || place > 0 && h[place-1].SHA == sha {
		return h
	}
	heads := slices.Insert(slices.Clone(h), place, Head{SHA: sha, Since: at})
	heads = slices.CompactFunc(heads, func(a, b Head) bool { return a.SHA == b.SHA })
	return heads[max(len(heads)-maxHeads, 0):]
}

// At returns the head that was known at a time, or "".
func (h Heads) At(at time.Time) string {
	for _, head := range slices.Backward(h) {
		if !head.Since.After(at) {
			return head.SHA
		}
	}
	return ""
}

// Latest returns the newest head, which is zero if there is none.
func (h Heads) Latest() Head {
	if len(h) == 0 {
		return Head{}
	}
	return h[len(h)-1]
}

// WithPushers returns the history with each head's Pusher taken from the events.
func (h Heads) WithPushers(events []Event) Heads {
	h = slices.Clone(h)
	for _, event := range events {
		for i, head := range h {
			if event.Kind == Pushed && !event.Reopened && event.Head == head.SHA && head.Pusher == "" {
				h[i].Pusher = event.Actor
			}
		}
	}
	return h
}

// From returns the history from the last time that a commit was the head. If the commit is unknown, it returns the commit followed by the whole history.
func (h Heads) From(sha string) Heads {
	for i, head := range slices.Backward(h) {
		if head.SHA == sha {
			return h[i:]
		}
	}
	return append(Heads{{SHA: sha}}, h...)
}
