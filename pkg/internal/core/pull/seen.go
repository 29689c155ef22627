package pull

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// GitHub's times are whole seconds, so within one a stale read looks like a fresh
// one. A read that may be stale is doubted for this long after its time.
const sameSecondDoubt = 10 * time.Second

// Seen is the newest that is known of a pull request, by which a stale read is told.
type Seen struct {
	UpdatedAt time.Time `json:"updated_at"`
	// Snapshot is that of the newest read, and Before the one that it replaced.
	Snapshot string `json:"snapshot"`
	Before   string `json:"before,omitempty"`
}

// With returns what is known after a read that is not stale.
func (s Seen) With(pr PullRequest) Seen {
	if snapshot := pr.Snapshot(); snapshot != s.Snapshot {
		s.Snapshot, s.Before = snapshot, s.Snapshot
	}
	s.UpdatedAt = pr.UpdatedAt
	return s
}

// IsStale reports whether a read is older than an earlier one, or than an event
// that has been delivered since.
func (s Seen) IsStale(pr PullRequest, events []Event, now time.Time) bool {
	// Only the last word on each label, on the head and on being open counts.
	shown, heard := map[string]bool{}, false
	for _, event := range events {
		if !event.changesPull() || event.At.Before(pr.UpdatedAt) {
			continue
		}
		if event.At.After(pr.UpdatedAt) {
			return true
		}
		shown[strings.ToLower(event.Label)], heard = event.shownBy(pr), true
	}
	switch {
	case pr.UpdatedAt.Before(s.UpdatedAt):
		return true
	case now.Sub(pr.UpdatedAt) >= sameSecondDoubt:
		return false
	case heard:
		return slices.Contains(slices.Collect(maps.Values(shown)), false)
	}
	return pr.UpdatedAt.Equal(s.UpdatedAt) && pr.Snapshot() == s.Before
}

// changesPull reports whether the event's time is the pull request's own UpdatedAt.
func (e Event) changesPull() bool {
	return slices.Contains([]EventKind{Labeled, Unlabeled, Pushed, Retargeted, Closed}, e.Kind)
}

func (e Event) shownBy(pr PullRequest) bool {
	switch e.Kind {
	case Labeled, Unlabeled:
		return pr.HasLabel(e.Label) == (e.Kind == Labeled)
	case Closed:
		return !pr.Open
	case Retargeted:
		return pr.BaseRef == e.BaseRef
	default:
		return pr.Open && pr.Head == e.Head
	}
}
