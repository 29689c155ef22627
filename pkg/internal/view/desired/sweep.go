package desired

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

func (b *builder) addSweepCheck() {
	hasSweep := b.Sweep != nil && b.Sweep.Sweep != nil
	switch {
	case !b.tracksSweeps() && !hasSweep:
		return
	case b.SweepErr == nil:
		check := sweepCheck(b.sweepView())
		if check.Status == pull.Queued && b.conflictStallsSweep() {
			check.Output.Title = "Waiting for the merge conflict to be resolved"
			check.Output.Summary = "GitHub starts no workflow for a pull request that conflicts. The review names the files and the cure."
		}
		if b.Unread != nil && check.Status == pull.Completed && b.posted(pull.SweepCheck).Conclusion == check.Conclusion {
			b.noteCheck(state.SweepTopic, check) // it has been told, and from more facts
			return
		}
		if b.Unread != nil && b.FaultLasts && check.Status != pull.Completed {
			check.Output.Summary += "\n\nThis may be out of date. " + render.Stuck(b.Unread)
		}
		if b.Policy.Settings.Sweep.Follows() {
			check.Output.Summary += "\n\n" + b.coverage()
		}
		b.addCheck(state.SweepTopic, check)
	case b.FaultLasts && b.ReviewErr == nil && b.posted(pull.SweepCheck).Status != pull.Completed: // a fault never replaces a result
		b.addCheck(state.SweepTopic, newCheck(pull.SweepCheck, pull.ActionRequired, "The sweep cannot be followed", render.Stuck(b.SweepErr), pull.Recheck))
	}
}

func (b *builder) conflictStallsSweep() bool {
	return b.Report != nil && len(b.Report.Conflicts) > 0 && b.target().OwnWorkflow && b.Sweep.Block.Reason == sweep.NotDispatched
}

func sweepCheck(view render.SweepView) pull.Check {
	s, result := view.Standing(), sweepState(view.Status)
	var buttons []pull.Verb
	if s != nil && !s.Live() && !s.Green() && !s.ReadingResults() && !s.Superseded {
		buttons = []pull.Verb{pull.Rerun, pull.RerunAll}
	}
	check := newCheck(pull.SweepCheck, result, view.Title(), view.Details(), buttons...)
	if s != nil {
		check.ExternalID = pull.CheckID{Sweep: s.CorrelationID, Attempt: s.Attempt().Number}.String()
	}
	return check
}

func sweepState(status sweep.Status) string {
	s := status.Standing()
	switch {
	case status.Proven():
		return pull.Success
	case s == nil && status.NothingToRun, s != nil && s.Green(): // but for points that no entry selects
		return pull.ActionRequired
	case s == nil:
		return pull.Queued
	case s.Live() || s.ReadingResults():
		return pull.InProgress
	case s.Outcome == sweep.Cancelled:
		return pull.Cancelled
	case s.WaitsForPerson():
		return pull.ActionRequired
	}
	return pull.Failure
}

// coverage is the line that tells a workflow whether the head needs another sweep.
// The labels let its reader see whether this was judged before or after its own event.
func (b *builder) coverage() string {
	told := struct {
		Run     int64    `json:"run"`
		With    []string `json:"with"`
		Without []string `json:"without"`
	}{b.Sweep.CoveredBy, []string{}, []string{}}
	settings := b.Policy.Settings.Sweep
	for _, label := range slices.Concat(slices.Sorted(maps.Keys(settings.Labels)), slices.Sorted(maps.Keys(settings.Modifiers))) {
		if b.Pull.HasLabel(label) {
			told.With = append(told.With, label)
		} else {
			told.Without = append(told.Without, label)
		}
	}
	text, _ := json.Marshal(told) // it holds only text and numbers
	return "<!-- sweepgate:coverage " + string(text) + " -->"
}

func (b *builder) addStuckNotices() {
	if b.SweepErr != nil {
		return
	}
	for _, stuck := range b.Sweep.Stuck {
		b.want.Notices = append(b.want.Notices, Notice{fmt.Sprint("stuck ", stuck.RunID), fmt.Sprint(stuck.Stop.Through), render.CannotCancel(stuck, b.Sweep.Terms)})
	}
}
