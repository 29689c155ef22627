package markdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// StatusOf tells where any of the pull request's sweeps stands. The check, the
// summary and the pages all take their words from here.
func (v SweepView) StatusOf(s *sweep.Sweep) state.SweepStatus {
	status := state.SweepStatus{State: v.stateOf(s), Title: v.titleOf(s), Note: v.noteOf(s)}
	if s.Confirms != nil {
		status.Note = strings.TrimSpace("It is for `/sweep confirm`, so its rows do not count. " + status.Note)
	}
	if v.Sweep == nil || s.CorrelationID != v.Sweep.CorrelationID || !v.Assessed || v.Unselected {
		return status
	}
	status.State, status.Title = v.Conclusion(), v.Title()
	switch {
	case v.InProgress():
	case len(v.Blamed) > 0:
		status.Result = status.Title + ". The first failure: " + quote(cmp.Or(v.Blamed[0].Line, v.Blamed[0].Name)) + "."
	case v.Results != nil:
		status.Result = status.Title + ". Results: " + phrase.ResultsLine(*v.Results) + "."
	}
	return status
}

// leftUnread reports whether a push came before the sweep's results were read, so that they never will be.
func (v SweepView) leftUnread(s *sweep.Sweep) bool {
	return !s.Live() && s.ReadingResults() && s.Covers != v.Head
}

func (v SweepView) stateOf(s *sweep.Sweep) string {
	switch {
	case v.leftUnread(s):
		return pull.Cancelled
	case s.IsHeld():
		return pull.Queued
	case s.Live() || s.ReadingResults():
		return pull.InProgress
	case s.Passed():
		return pull.Success
	case s.Outcome == sweep.Cancelled:
		return pull.Cancelled
	case s.WaitsForPerson():
		return pull.ActionRequired
	}
	return pull.Failure
}

func (v SweepView) titleOf(s *sweep.Sweep) string {
	if s.IsHeld() {
		return "Waiting at a limit"
	}
	switch s.Phase() {
	case sweep.Pending, sweep.Searching:
		return "Starting"
	case sweep.Running:
		if s.Total() == 0 {
			return "Running"
		}
		return "Running: " + progress(s)
	case sweep.Cancelling:
		if slices.ContainsFunc(v.Stuck, func(stuck sweep.Sweep) bool { return stuck.RunID == s.RunID }) {
			return "The run cannot be cancelled"
		}
		return "Cancelling"
	case sweep.Rerunning:
		return fmt.Sprintf("Starting attempt %d", s.Rerun.After+1)
	default:
		return v.outcomeTitle(s)
	}
}

func (v SweepView) outcomeTitle(s *sweep.Sweep) string {
	attempt := s.Attempt()
	switch {
	case s.Passed() && attempt.Jobs == 0:
		return "Collected the rows"
	case s.Passed():
		return fmt.Sprintf("Passed: %d of %s", attempt.Passed, plural(attempt.Jobs, "job"))
	case v.leftUnread(s):
		return "Its results were not read"
	case s.ReadingResults():
		return "Reading the results"
	case s.Outcome == sweep.Passed:
		return "Failed: the results do not pass"
	case s.Outcome == sweep.Cancelled:
		return "Cancelled: " + progress(s)
	case s.Outcome == sweep.Empty:
		return "The benchmark jobs did not run"
	case s.Outcome == sweep.Refused && v.Terms.System == "":
		return "Refused"
	case s.Outcome == sweep.Refused:
		return v.Terms.System + " refused to start the " + v.Terms.Pipeline
	case s.Outcome == sweep.Lost:
		return "The run cannot be found"
	case s.WaitsForPerson():
		return "The run waits for a person"
	}
	return "Failed: " + progress(s)
}

// headTitle says how the head's points stand. Where that is for the shown run to explain, it is that run's title.
func (v SweepView) headTitle(s *sweep.Sweep) string {
	c := v.Coverage
	measured := fmt.Sprintf("%s of %s", number(c.Count(evidence.State.OK)), plural(len(c.Points), "point"))
	switch failed := c.In(evidence.Failed); {
	case c.Green() && s.SentPlan:
		return "Passed: " + measured
	case c.Green() && !s.Passed():
		return "Passed"
	case c.Green(), v.InProgress(), s.WaitsForPerson(), c.Count(evidence.State.Bad) == 0:
		return v.titleOf(s)
	case s.SentPlan && failed > 0:
		return "Failed: " + measured + " measured" + counted(failed, "failed") + counted(s.Attempt().Cancelled, "cancelled")
	case failed > 0, s.Outcome == sweep.Cancelled:
		return v.titleOf(s)
	}
	return v.resultsTitle()
}

// firstReason returns the words on the first point that did not pass.
func (v SweepView) firstReason() string {
	for _, point := range v.Coverage.Points {
		if point.State.Bad() {
			return point.Measurement.Reason
		}
	}
	return ""
}

// resultsTitle is for a head whose jobs passed, and whose points have not.
func (v SweepView) resultsTitle() string {
	r := v.Results
	switch {
	case r == nil || r.Passed():
		return "Failed: " + v.firstReason()
	case len(r.Problems) > 0:
		return "Failed: the results cannot be read"
	case len(r.UnderFloor()) > 0:
		return "Failed: " + plural(len(r.UnderFloor()), "eval") + " under the floor"
	case r.WorkloadsUnderFloor() > 0:
		return "Failed: " + plural(r.WorkloadsUnderFloor(), "result") + " under the floor"
	case v.lacksEvals():
		return "Failed: " + phrase.MissingEvalsClause(*r)
	}
	return fmt.Sprintf("Failed: %s of %s missing", number(len(r.Missing)), plural(r.Planned, "point"))
}

// progress counts a cancelled job as cancelled, and never as done.
func progress(s *sweep.Sweep) string {
	attempt := s.Attempt()
	text := fmt.Sprintf("%d of %s done", attempt.Done-attempt.Cancelled, plural(s.Total(), "job"))
	if s.Outcome != "" {
		text = fmt.Sprintf("%d of %s passed", attempt.Passed, plural(s.Total(), "job"))
	}
	return text + counted(len(attempt.Failures), "failed") + counted(attempt.Cancelled, "cancelled")
}

// counted is like ", 2 failed". It is "" for none.
func counted(count int, what string) string {
	if count == 0 {
		return ""
	}
	return ", " + number(count) + " " + what
}

func (v SweepView) noteOf(s *sweep.Sweep) string {
	var sentences []string
	// A cancel may come too late, or be overtaken by a rerun. It is then not told of.
	if s.Stopping() {
		sentences = append(sentences, "Being cancelled: "+describeStop(s.Stop))
	} else if s.Stop != nil && !s.Live() && s.Outcome == sweep.Cancelled {
		sentences = append(sentences, "Cancelled: "+describeStop(s.Stop))
	}
	if s.IsHeld() {
		sentences = append(sentences, explainHold(s.Hold))
	}
	if s.LastError != "" && s.RunID == 0 {
		sentences = append(sentences, "The last dispatch ended in "+quote(s.LastError)+".")
	}
	if s.Problem != "" {
		sentences = append(sentences, cmp.Or(v.Terms.System, "The CI system")+" refused the last request: "+quote(s.Problem)+".")
	}
	return strings.Join(sentences, " ")
}

func describeStop(stop *sweep.Stop) string {
	text := strings.ReplaceAll(stop.Reason, "/sweep cancel", "`/sweep cancel`")
	if stop.Actor != "" {
		text += " (" + quote(stop.Actor) + ")"
	}
	return text + "."
}
