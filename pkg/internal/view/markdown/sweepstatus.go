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
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// StatusOf tells where any of the pull request's sweeps stands. The check, the
// summary and the pages all take their words from here.
func (v SweepView) StatusOf(s *sweep.Sweep) state.SweepStatus {
	status := state.SweepStatus{Note: v.noteOf(s)}
	status.State, status.Title = v.describeOwn(s)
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
		status.Result = "The first failure: " + quote(cmp.Or(v.Blamed[0].Line, v.Blamed[0].Name)) + "."
	case v.Results != nil:
		status.Result = "Results: " + phrase.ResultsLine(*v.Results) + "."
	}
	return status
}

// describeOwn gives a sweep's state and title, going by its run alone.
func (v SweepView) describeOwn(s *sweep.Sweep) (result, title string) {
	switch phase, attempt := s.Phase(), s.Attempt(); {
	case s.IsHeld():
		return pull.Queued, "Waiting at a limit"
	case phase == sweep.Pending, phase == sweep.Searching:
		return pull.InProgress, "Starting"
	case phase == sweep.Running && s.Total() == 0:
		return pull.InProgress, "Running"
	case phase == sweep.Running:
		return pull.InProgress, "Running: " + progress(s)
	case phase == sweep.Cancelling && slices.ContainsFunc(v.Stuck, func(stuck sweep.Sweep) bool { return stuck.RunID == s.RunID }):
		return pull.InProgress, "The run cannot be cancelled"
	case phase == sweep.Cancelling:
		return pull.InProgress, "Cancelling"
	case phase == sweep.Rerunning:
		return pull.InProgress, fmt.Sprintf("Starting attempt %d", s.Rerun.After+1)
	case s.Passed() && attempt.Jobs == 0:
		return pull.Success, "Collected the rows"
	case s.Passed():
		return pull.Success, fmt.Sprintf("Passed: %d of %s", attempt.Passed, plural(attempt.Jobs, "job"))
	case s.ReadingResults() && s.Covers != v.Head: // a push came first, so they never will be
		return pull.Cancelled, "Its results were not read"
	case s.ReadingResults():
		return pull.InProgress, "Reading the results"
	case s.Outcome == sweep.Passed:
		return pull.Failure, "Failed: the results do not pass"
	case s.Outcome == sweep.Cancelled:
		return pull.Cancelled, "Cancelled: " + progress(s)
	case s.WaitsForPerson():
		return pull.ActionRequired, "The run waits for a person"
	case s.Outcome == sweep.Empty:
		return pull.Failure, "The benchmark jobs did not run"
	case s.Outcome == sweep.Refused:
		return pull.Failure, cmp.Or(v.Terms.System, "The CI system") + " refused to start the " + cmp.Or(v.Terms.Pipeline, "run")
	case s.Outcome == sweep.Lost:
		return pull.Failure, "The run cannot be found"
	}
	return pull.Failure, "Failed: " + progress(s)
}

// headTitle says how the head's points stand. Where that is for the shown run to explain, it is that run's title.
func (v SweepView) headTitle(s *sweep.Sweep) string {
	c := v.Coverage.Planned()
	_, own := v.describeOwn(s)
	measured := fmt.Sprintf("%s of %s", number(c.In(evidence.Good)), plural(len(c.Points), "point"))
	switch failed := c.In(evidence.Failed); {
	case c.Green() && s.SentPlan:
		return "Passed: " + measured + phrase.Counted(c.In(evidence.Waived), "waived")
	case c.Green() && !s.Passed():
		return "Passed"
	case c.Green(), v.InProgress(), s.WaitsForPerson(), c.Count(evidence.State.Bad) == 0:
		return own
	case s.SentPlan && failed > 0:
		return "Failed: " + measured + " measured" + phrase.Counted(failed, "failed") + phrase.Counted(s.Attempt().Cancelled, "cancelled")
	case failed > 0, s.Outcome == sweep.Cancelled:
		return own
	}
	why, _ := v.explainResults()
	return "Failed: " + why
}

// progress counts a cancelled job as cancelled, and never as done.
func progress(s *sweep.Sweep) string {
	attempt := s.Attempt()
	text := fmt.Sprintf("%d of %s done", attempt.Done-attempt.Cancelled, plural(s.Total(), "job"))
	if s.Outcome != "" {
		text = fmt.Sprintf("%d of %s passed", attempt.Passed, plural(s.Total(), "job"))
	}
	return text + phrase.Counted(len(attempt.Failures), "failed") + phrase.Counted(attempt.Cancelled, "cancelled")
}

func (v SweepView) noteOf(s *sweep.Sweep) string {
	var sentences []string
	// A cancel may come too late, or be overtaken by a rerun. It is then not mentioned.
	if s.Stopping() {
		sentences = append(sentences, "Being cancelled: "+describeStop(s.Stop))
	} else if s.Stop != nil && !s.Live() && s.Outcome == sweep.Cancelled {
		sentences = append(sentences, "Cancelled: "+describeStop(s.Stop))
	}
	isUnsent := func(p evidence.Point) bool {
		return p.Asked && p.State == evidence.Needed && (p.Tries == nil || p.LastTry().State.OK())
	}
	if unsent := group.CountIf(v.Coverage.Points, isUnsent); unsent > 0 && s.SentPlan && s.Live() && s.Stop == nil && v.Block.Reason == "" {
		sentences = append(sentences, "The next run will measure "+plural(unsent, "more point")+".")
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
