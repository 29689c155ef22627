package pull

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// GitHub's times are whole seconds, so a stale read can have the same time as a fresh one. Such a read is distrusted for this long.
const sameSecondWindow = 10 * time.Second

// Seen is the newest known version of a pull request. It is used to detect stale reads.
type Seen struct {
	UpdatedAt time.Time `json:"updated_at"`
	// Snapshot is from the newest read, and Before from the read that it replaced.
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
	// Only the last event for each label counts, and the last of all other events.
	shown, hasEvents := map[string]bool{}, false
	for _, event := range events {
		if !event.changesPull() || event.At.Before(pr.UpdatedAt) {
			continue
		}
		if event.At.After(pr.UpdatedAt) {
			return true
		}
		shown[strings.ToLower(event.Label)], hasEvents = event.shownBy(pr), true
	}
	switch {
	case pr.UpdatedAt.Before(s.UpdatedAt):
		return true
	case now.Sub(pr.UpdatedAt) >= sameSecondWindow:
		return false
	case hasEvents:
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
