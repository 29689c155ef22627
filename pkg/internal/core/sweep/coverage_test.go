package sweep_test

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

func TestASweepCoversAPushThatChangesNothing(t *testing.T) {
	for stored, kept := range map[string]bool{"now": true, "other": false} {
		state := sweep.State{Sweeps: []sweep.Sweep{{Head: "old", Covers: "old", Key: stored}}}
		facts := sweep.Facts{Pull: pull.PullRequest{Head: "new", Open: true}, Served: true, Review: &sweep.Review{Key: "now"}}
		after := sweep.Decide(state, facts).State.Sweeps[0]
		if covers := after.Covers == "new" && after.Key == "now"; covers != kept {
			t.Errorf("with the key %q: %+v", stored, after)
		}
	}
}
