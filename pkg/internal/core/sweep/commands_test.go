package sweep_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

func TestOnlyAWritersRerunRerunsAFailedSweep(t *testing.T) {
	now := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	failed := sweep.State{Sweeps: []sweep.Sweep{{
		CorrelationID: "a",
		Origin:        sweep.Origin{Head: "head"},
		Work:          sweep.Work{Covers: "head"},
		Progress:      sweep.Progress{RunID: 7, Outcome: sweep.Failed, EndedAt: now, Attempts: []evidence.Attempt{{Number: 1, Jobs: 1, Conclusion: ci.Failed}}},
	}}}
	for _, c := range []struct {
		stored  string
		access  pull.Access
		refusal string
	}{
		{`{"verb":"rerun"}`, pull.WriteAccess, ""},
		{`{"verb":"rerun all"}`, pull.WriteAccess, ""},
		{`{"verb":"rerun"}`, pull.ReadAccess, "write access"},
		{`{"verb":"unknown","text":"/sweep rerun please"}`, pull.AdminAccess, "`/sweep rerun please` is not a command"},
		{`{"verb":"pause"}`, pull.AdminAccess, "`/sweep pause` is not a command"},
		{`{"verb":"pause"}`, pull.ReadAccess, "write access"},
		{`{}`, pull.AdminAccess, "is not a command"},
	} {
		event := pull.Event{Kind: pull.Commented, At: now, Actor: "someone", Access: c.access, CommentID: 1, Commands: make([]pull.Command, 1)}
		if err := json.Unmarshal([]byte(c.stored), &event.Commands[0]); err != nil {
			t.Fatal(err)
		}
		got := sweep.Decide(failed, sweep.Facts{Now: now, Served: true, Pull: pull.PullRequest{Open: true, Head: "head"}, Events: []pull.Event{event}})
		if len(got.State.Replies) != 1 || len(got.State.Sweeps) != 1 {
			t.Fatalf("%s: got %+v", c.stored, got.State)
		}
		obeyed, refusals := c.refusal == "", strings.Join(got.State.Replies[0].Refusals, " ")
		if !strings.Contains(refusals, c.refusal) || (refusals == "") != obeyed {
			t.Errorf("%s: refused with %q, want %q", c.stored, refusals, c.refusal)
		}
		if s := got.State.Sweeps[0]; s.Live() != obeyed || (len(got.Actions) > 0) != obeyed {
			t.Errorf("%s: the sweep is %s, with the actions %+v", c.stored, s.Phase(), got.Actions)
		}
	}
}
