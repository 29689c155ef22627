package desired

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

func (b *builder) addSweepCheck() {
	hasSweep := b.Sweep != nil && b.Sweep.Sweep != nil
	if !b.tracksSweeps() && !hasSweep {
		return
	}
	if b.SweepErr != nil {
		b.keepCheck(state.SweepTopic)
		b.tellSweepFault()
		return
	}
	// Without a review there is no plan to hold a run that passed against.
	if s := b.Sweep.Sweep; !b.Sweep.Assessed && s != nil && s.Phase() == sweep.Ended && s.Outcome == sweep.Passed {
		b.keepCheck(state.SweepTopic)
		return
	}
	view := b.sweepView()
	check, why := sweepCheck(view), view.WhyNotStarted()
	if check.Conclusion == pull.Success && b.Reuse.Misleading() {
		check.Conclusion, check.Output.Title = pull.ActionRequired, "The reuse command names a run that is not usable"
		check.Output.Summary = markdown.Body("The sweep passed.", view.DescribeReuse())
	}
	if check.Status == pull.Queued && b.conflictStallsSweep() {
		why = "GitHub starts no workflow for a pull request that conflicts."
		check.Output.Title, check.Output.Summary = "Waiting for the merge conflict to be resolved", why+" The review names the files, and says how to resolve it."
	}
	b.noteCheck(state.CheckStatus{Topic: state.SweepTopic, State: check.State(), Title: check.Output.Title, Why: why})

	ended := check.Status == pull.Completed
	if b.ReadErr != nil && ended && b.posted(pull.SweepCheck).Conclusion == check.Conclusion {
		return // this result is already posted, and was based on more facts
	}
	if b.ReadErr != nil && !ended && b.FaultLasts {
		check.Output.Summary += "\n\nThis may be out of date. " + markdown.Stuck(b.ReadErr)
	}
	if b.Policy.Settings.Sweep.Follows() {
		check.Output.Summary += "\n\n" + b.coverage()
	}
	b.postCheck(state.SweepTopic, check)
}

// tellSweepFault puts a lasting failure on the head, but never in place of a result.
func (b *builder) tellSweepFault() {
	if b.FaultLasts && b.ReviewErr == nil && b.posted(pull.SweepCheck).Status != pull.Completed {
		b.addCheck(state.SweepTopic, newCheck(pull.SweepCheck, pull.ActionRequired, "The sweep cannot be followed", markdown.Stuck(b.SweepErr), pull.Recheck))
	}
}

func (b *builder) conflictStallsSweep() bool {
	return b.Report != nil && len(b.Report.Conflicts) > 0 && b.target().StopsWorkflow && b.Sweep.Block.Reason == sweep.NotDispatched
}

func sweepCheck(view markdown.SweepView) pull.Check {
	s, result := view.Sweep, view.Conclusion()
	if s == nil {
		return newCheck(pull.SweepCheck, result, view.Title(), view.Details())
	}
	var buttons []pull.Verb
	if isConclusion(result) && !view.Coverage.Green() && (!s.Superseded || view.Block.Reason != sweep.NoLabel) {
		buttons = []pull.Verb{pull.Rerun, pull.RerunAll}
	}
	check := newCheck(pull.SweepCheck, result, view.Title(), view.Details(), buttons...)
	check.ExternalID = pull.CheckID{Sweep: s.CorrelationID, Attempt: s.Attempt().Number}.String()
	return check
}

// coverage is the line that tells a workflow whether the head needs another sweep.
// The labels let its reader see whether this was judged before or after its own event.
func (b *builder) coverage() string {
	line := struct {
		Run     int64    `json:"run"`
		With    []string `json:"with"`
		Without []string `json:"without"`
	}{b.Sweep.CoveredBy, []string{}, []string{}}
	settings := b.Policy.Settings.Sweep
	for _, label := range slices.Concat(slices.Sorted(maps.Keys(settings.Labels)), slices.Sorted(maps.Keys(settings.Modifiers))) {
		if b.Pull.HasLabel(label) {
			line.With = append(line.With, label)
		} else {
			line.Without = append(line.Without, label)
		}
	}
	text, _ := json.Marshal(line) // it holds only text and numbers
	return "<!-- sweepgate:coverage " + string(text) + " -->"
}

func (b *builder) addStuckNotices() {
	if b.SweepErr != nil {
		return
	}
	for _, one := range b.Sweep.Confirmations {
		if one.Verdict != "" && one.Sweep.Stop == nil {
			b.addNotice("confirm "+one.Sweep.CorrelationID, fmt.Sprint(one.Sweep.Attempt().Number), markdown.ConfirmationNotice(one))
		}
	}
	if hanging := b.Sweep.Hanging; hanging != nil {
		b.addNotice("hang", hanging.CorrelationID, markdown.HangNotice(*b.Sweep))
	}
	for _, stuck := range b.Sweep.Stuck {
		b.addNotice(fmt.Sprint("stuck ", stuck.RunID), fmt.Sprint(stuck.Stop.Through), markdown.CannotCancel(stuck, b.Sweep.Terms))
	}
}
