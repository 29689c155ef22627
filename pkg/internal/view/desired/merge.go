package desired

import (
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

// Unmet returns what sweepgate's own verdicts on a reviewed head lack for a merge.
func Unmet(stored state.State, facts Facts) []merge.Wait {
	b := builder{Facts: facts, stored: stored}
	var waits []merge.Wait
	if stored.Sweep.Waivers.BlocksSweep(b.Report.Findings) { // merge.PlanSync deals with the other errors
		waits = append(waits, merge.Wait{Reason: merge.Review})
	}
	isCollecting := b.Sweep.Uncollected && b.Sweep.InProgress() // a merge would cancel that run
	proven := b.Sweep.Proven() && !isCollecting
	if !proven && (b.tracksSweeps() || b.Sweep.Sweep != nil) {
		waits = append(waits, merge.Wait{Reason: merge.Sweep})
	}
	if b.Policy.Checklist != "" && (b.SignOffErr != nil || b.SignOff.Verdict != signoff.Passed) {
		waits = append(waits, merge.Wait{Reason: merge.SignOff})
	}
	needsReuse := len(b.Policy.Settings.Sweep.Reusable) > 0 && !b.Report.Plan.Empty()
	if needsReuse && !b.Reuse.Usable() || b.Reuse.Misleading() {
		waits = append(waits, merge.Wait{Reason: merge.Reuse, Detail: b.Reuse.Command})
	}
	return waits
}

func (b *builder) mergeView() markdown.MergeView {
	return markdown.MergeView{State: b.stored.Merge, Pull: b.Pull, Method: b.Policy.Settings.Merge.Method}
}

func (b *builder) addMergeNotice() {
	if news := b.stored.Merge.Notice; news.Serial > 0 {
		b.addNotice("merge", strconv.Itoa(news.Serial), b.mergeView().Notice())
	}
}
