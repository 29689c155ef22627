package sweep

import (
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Apply returns the state after an action's result.
func (s State) Apply(action ci.Action, result ci.Result) State {
	s = s.Clone()
	sweep := &s.Sweeps[slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == action.CorrelationID })]
	switch action.Kind {
	case ci.Dispatch:
		sweep.applyDispatch(result)
	case ci.RerunFailed, ci.RerunAll:
		if rerun := sweep.Rerun; result.Answer == ci.Denied && rerun.Actor != "" {
			s.Replies = append(s.Replies, Reply{ID: fmt.Sprint("rerun-", result.At.UnixMilli()), Actor: rerun.Actor, Refusals: []string{
				"The rerun was refused: " + yamlx.Quote(result.Problem) + ". To start a new run, remove the sweep label and apply it again.",
			}})
		}
		sweep.applyRerun(result)
	case ci.Cancel, ci.ForceCancel:
		sweep.applyCancel(action, result)
	}
	return s
}

func (s *Sweep) applyDispatch(result ci.Result) {
	s.SentAt, s.LastError = result.At, ""
	switch result.Answer {
	case ci.Done:
		s.Accepted, s.RunID, s.RunNumber, s.RunURL = true, result.RunID, result.RunNumber, result.RunURL
	case ci.Denied:
		s.Outcome, s.EndedAt, s.Problem = Refused, result.At, result.Problem
	case ci.Deferred:
		s.Sends, s.SentAt = s.Sends-1, time.Time{}
	case ci.Unsure:
		s.LastError = result.Problem
	}
}

func (s *Sweep) applyRerun(result ci.Result) {
	s.Rerun.SentAt = result.At
	switch result.Answer {
	case ci.Done:
		s.Rerun.Settled = true
	case ci.Denied:
		s.Rerun, s.Problem = nil, result.Problem
	case ci.Deferred:
		s.Rerun.SentAt = time.Time{}
	case ci.Unsure:
		return // it is sent again unless its attempt shows
	}
}

func (s *Sweep) applyCancel(action ci.Action, result ci.Result) {
	if result.Answer != ci.Done && result.Answer != ci.Denied {
		return // it is sent again
	}
	switch {
	case action.RunID != s.RunID:
		s.DuplicateRunIDs = append(s.DuplicateRunIDs, action.RunID)
	case action.Kind == ci.ForceCancel:
		s.Stop.Forced, s.Problem = true, result.Problem
	default:
		s.Stop.SentAt, s.Problem = result.At, result.Problem
	}
}
