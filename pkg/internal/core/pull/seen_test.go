package pull_test

import (
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

func TestWhichReadsAreStale(t *testing.T) {
	start := time.Unix(1_800_000_000, 0)
	read := func(second int, labels ...string) pull.PullRequest {
		return pull.PullRequest{Open: true, Head: "a", Labels: labels, UpdatedAt: start.Add(time.Duration(second) * time.Second)}
	}
	event := func(kind pull.EventKind, second int) pull.Event {
		return pull.Event{Kind: kind, Label: "go", At: read(second).UpdatedAt}
	}
	type events = []pull.Event
	labelled := pull.Seen{}.With(read(5)).With(read(5, "go"))
	for name, c := range map[string]struct {
		seen   pull.Seen
		events events
		read   pull.PullRequest
		now    int
		want   bool
	}{
		"the first":                          {read: read(0)},
		"the same again":                     {seen: labelled, read: read(5, "go"), now: 6},
		"newer, without the label":           {seen: labelled, read: read(6), now: 6},
		"older, however long ago":            {seen: labelled, read: read(4), now: 9999, want: true},
		"older than an event":                {events: events{event(pull.Labeled, 5)}, read: read(4), now: 9999, want: true},
		"older than a comment":               {events: events{event(pull.Commented, 5)}, read: read(4), now: 6},
		"an event of that second is missing": {events: events{event(pull.Labeled, 5)}, read: read(5), now: 6, want: true},
		"and stays missing":                  {events: events{event(pull.Labeled, 5)}, read: read(5), now: 15},
		"applied and removed":                {events: events{event(pull.Labeled, 5), event(pull.Unlabeled, 5)}, read: read(5), now: 6},
		"back to what was, in that second":   {seen: labelled, read: read(5), now: 6, want: true},
		"and an event says so":               {seen: labelled, events: events{event(pull.Unlabeled, 5)}, read: read(5), now: 6},
	} {
		if got := c.seen.IsStale(c.read, c.events, read(c.now).UpdatedAt); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
