package sweep

import (
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ActionKind is a call to GitHub Actions.
type ActionKind int

// The calls, in the order that they are made.
const (
	CancelRun ActionKind = iota
	ForceCancelRun
	RerunFailed
	RerunAll
	Dispatch
)

// Action is one call that a decision wants made.
type Action struct {
	Kind          ActionKind
	CorrelationID string
	RunID         int64
	Workflow      string
	Inputs        map[string]string
}

// Answer is what became of a call.
type Answer int

// The answers.
const (
	// Unsure is a timeout or a server error: the call may have had its effect.
	Unsure Answer = iota
	Done
	// Denied is a plain no, which asking again would not change.
	Denied
	// Deferred had no effect, and may be made again at once.
	Deferred
)

// Result is the outcome of an action.
type Result struct {
	Answer  Answer
	At      time.Time
	Problem string
	RunID   int64
	RunURL  string
}

// advance asks for the calls that bring a sweep's run in line with the intents.
func (d *decider) advance(sweep *Sweep) {
	switch {
	case sweep.RunID == 0 && sweep.Outcome == "":
		d.advanceDispatch(sweep)
	case sweep.Outcome == "" && sweep.Stop != nil:
		d.advanceStop(sweep)
	case sweep.Outcome != "" && sweep.Rerun != nil:
		d.advanceRerun(sweep)
	}
}

func (d *decider) advanceDispatch(sweep *Sweep) {
	unsent, waited := sweep.SentAt.IsZero(), d.Now.Sub(sweep.SentAt)
	_, block := d.request()
	// A kept sweep goes out again even where a new one could not start.
	mayResend := d.Review != nil && d.Settings.Dispatches(d.Pull.Fork) && d.Workflow.problem(d.Settings, sweep.Request) == "" && block.Reason != UnknownSender
	switch {
	case sweep.Stop != nil && sweep.Sends == 0:
		d.end(sweep, Cancelled)
	case !unsent && waited < listingDelay:
	case sweep.Stop != nil || sweep.Accepted || sweep.Sends > 0 && !sweep.RunNameHasID || sweep.Sends >= maxSends || !mayResend:
		// Sending again could start a second run, or one that nobody wants.
		if d.Now.Sub(later(sweep.SentAt, sweep.CreatedAt)) >= searchTime || !sweep.RunNameHasID && !unsent {
			d.end(sweep, Lost)
		}
	default:
		sweep.Sends, sweep.SentAt = sweep.Sends+1, d.Now
		d.actions = append(d.actions, Action{Kind: Dispatch, CorrelationID: sweep.CorrelationID, Workflow: sweep.Workflow, Inputs: d.Workflow.inputs(d.Settings, sweep, d.Pull)})
	}
}

func (d *decider) end(sweep *Sweep, outcome Outcome) { sweep.Outcome, sweep.EndedAt = outcome, d.Now }

// Cancelling twice does no harm, so a Stop counts as sent only once it is accepted.
func (d *decider) advanceStop(sweep *Sweep) {
	switch stop := sweep.Stop; {
	case stop.SentAt.IsZero():
		d.actions = append(d.actions, Action{Kind: CancelRun, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID})
	case !stop.Forced && d.Now.Sub(stop.SentAt) >= forceAfter:
		d.actions = append(d.actions, Action{Kind: ForceCancelRun, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID})
	}
}

func (d *decider) advanceRerun(sweep *Sweep) {
	rerun := sweep.Rerun
	switch waited := d.Now.Sub(rerun.SentAt); {
	case sweep.RunID == 0, !rerun.All && sweep.Outcome == Passed:
		sweep.Rerun = nil // it was asked for early, and then no run came, or nothing failed
	case !rerun.SentAt.IsZero() && waited < listingDelay:
	case rerun.Settled:
		if waited >= searchTime || sweep.Stopping() {
			sweep.Rerun = nil
		}
	default:
		if !rerun.Recorded {
			rerun.Recorded = true
			d.audit("rerun", rerun.Actor, rerun.reason(), sweep)
		}
		rerun.SentAt, sweep.RerunAt, sweep.Problem = d.Now, d.Now, ""
		action := Action{Kind: RerunFailed, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID}
		if attempt := sweep.Attempt(); rerun.All || attempt.Unfinished == 0 {
			action.Kind = RerunAll
		}
		d.actions = append(d.actions, action)
	}
}

func (r *Rerun) reason() string {
	switch {
	case r.Actor == "":
		return "every failure was infrastructure"
	case r.All:
		return "asked for all jobs"
	}
	return "asked for the failed jobs"
}

// Apply returns the state after an action's result.
func (s State) Apply(action Action, result Result) State {
	s = s.Clone()
	sweep := &s.Sweeps[slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == action.CorrelationID })]
	switch action.Kind {
	case Dispatch:
		sweep.applyDispatch(result)
	case RerunFailed, RerunAll:
		if rerun := sweep.Rerun; result.Answer == Denied && rerun.Actor != "" {
			s.Replies = append(s.Replies, Reply{ID: fmt.Sprint("rerun-", result.At.UnixMilli()), Actor: rerun.Actor, Refusals: []string{
				"GitHub refused the rerun: " + yamlx.Quote(result.Problem) + ". To start a new run, remove the sweep label and apply it again.",
			}})
		}
		sweep.applyRerun(result)
	case CancelRun, ForceCancelRun:
		switch {
		case result.Answer != Done && result.Answer != Denied:
		case action.RunID != sweep.RunID:
			sweep.DuplicateRunIDs = append(sweep.DuplicateRunIDs, action.RunID)
		case action.Kind == ForceCancelRun:
			sweep.Stop.Forced, sweep.Problem = true, result.Problem
		default:
			sweep.Stop.SentAt, sweep.Problem = result.At, result.Problem
		}
	}
	return s
}

func (s *Sweep) applyDispatch(result Result) {
	s.SentAt = result.At
	switch result.Answer {
	case Done:
		s.Accepted, s.RunID, s.RunURL = true, result.RunID, result.RunURL
	case Denied:
		s.Outcome, s.EndedAt, s.Problem = Refused, result.At, result.Problem
	case Deferred:
		s.Sends, s.SentAt = s.Sends-1, time.Time{}
	case Unsure:
	}
}

func (s *Sweep) applyRerun(result Result) {
	s.Rerun.SentAt = result.At
	switch result.Answer {
	case Done:
		s.Rerun.Settled = true
	case Denied:
		s.Rerun, s.Problem = nil, result.Problem
	case Deferred:
		s.Rerun.SentAt = time.Time{}
	case Unsure:
	}
}

// NextPoll returns how soon the pull request must be looked at again, should no
// event come. It is 0 when nothing is going on.
func NextPoll(state State, facts Facts) time.Duration {
	var wait time.Duration
	for _, sweep := range state.Sweeps {
		unsettled := sweep.Rerun != nil && sweep.Outcome != "" || sweep.Stopping() && sweep.Stop.SentAt.IsZero()
		switch {
		case sweep.Live() && (sweep.RunID == 0 || unsettled) && facts.Now.Sub(later(sweep.SentAt, sweep.EndedAt)) < 2*listingDelay:
			return searchPoll
		case sweep.Live() || sweep.Searching(facts.Now) || sweep.awaitsResults(facts.Now):
			wait = runPoll
		}
	}
	// A followed run's first event may be the one that was missed.
	d := &decider{Facts: facts, State: state}
	changed, _ := d.lastLabelChange()
	awaited := len(d.Settings.Follow) > 0 && d.Pull.Open && len(d.sweepLabels()) > 0
	if awaited && d.Now.Sub(later(changed, d.Heads.Latest().Since)) < searchTime {
		return runPoll
	}
	return wait
}
