package sweep

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// admit is the gate before GPU time: every dispatch and every rerun passes it at
// the moment of sending, however long ago its intent was stored. It returns what
// stands in the way, or "".
func (d *decider) admit(sweep *Sweep) BlockReason {
	if reason := d.blockReason(sweep); reason != "" {
		return reason
	}
	wasHeld := sweep.IsHeld()
	if sweep.Hold = d.holdOf(sweep); !sweep.IsHeld() {
		return ""
	}
	if !wasHeld {
		d.audit("wait", "", "it is over sweep."+sweep.Hold.Rule, sweep)
	}
	return OverLimit
}

func (d *decider) blockReason(sweep *Sweep) BlockReason {
	switch {
	case !d.Pull.Open || !d.Served:
		return Closed
	case !sweep.wanted() || sweep.Superseded:
		return Unwanted
	case d.ReadFailed || !d.covers(sweep):
		return Unread
	case d.lostAccess(sweep.authorizedBy()):
		return NotWriter
	case d.hasOtherWantedRun(sweep):
		return Busy
	case sweep.Phase() == Rerunning:
		return "" // the run keeps the commit and the inputs that it was admitted with
	}
	// A kept sweep goes out again even where a new one could not start, so most of
	// what blocks a request does not count here.
	_, block := d.request()
	switch {
	case d.Review == nil, block.Reason == UnknownSender:
		return Unread
	case !d.Settings.Dispatches(d.Pull.Fork):
		return NotDispatched
	case d.CI.ProblemWith(sweep.options()) != "", sweep.SentPlan != d.sendsPlan(), !d.plansUnfinished(sweep, sweep.Request):
		return BadWorkflow
	}
	return ""
}

// Hold is the limit that keeps a dispatch or a rerun waiting. It is zero if there is none.
type Hold struct {
	Rule  string `json:"rule"`
	Limit int    `json:"limit"`
	// Spent and Estimate are GPU-hours. Running counts the author's other sweeps.
	Spent    float64 `json:"spent,omitempty"`
	Estimate float64 `json:"estimate,omitempty"`
	Running  int     `json:"running,omitempty"`
}

// holdOf applies the limits to the first try of a dispatch or a rerun. A later try has its place already.
func (d *decider) holdOf(sweep *Sweep) Hold {
	applies := func(rule string, limit int) bool {
		return limit > 0 && sweep.isUnsent() && !sweep.onlyCollects() && !d.Waivers.Has(rule, sweep.waiverKey())
	}
	hours := Hold{Rule: maxGPUHoursRule, Limit: d.Settings.MaxGPUHours, Spent: d.Usage.GPUHours}
	for _, job := range sweep.Jobs {
		if !sweep.Has(config.AgentXFast) { // the usual times are those of whole jobs
			hours.Estimate += float64(job.GPUs) * job.Usual.Hours()
		}
	}
	if left := float64(hours.Limit) - hours.Spent; applies(hours.Rule, hours.Limit) && (left <= 0 || hours.Estimate > left) {
		return hours
	}
	if limit := d.Settings.MaxPerAuthor; applies(MaxPerAuthorRule, limit) && d.Usage.AuthorsSweeps >= limit {
		return Hold{Rule: MaxPerAuthorRule, Limit: limit, Running: d.Usage.AuthorsSweeps}
	}
	return Hold{}
}

// waiverKey names the sweep's next attempt, which is all that the waiver of a limit lets through.
func (s Sweep) waiverKey() string { return fmt.Sprint(s.CorrelationID, " ", len(s.Attempts)) }

// hasOtherWantedRun reports whether sweepgate has sent another run, and still wants it.
func (d *decider) hasOtherWantedRun(sweep *Sweep) bool {
	return slices.ContainsFunc(d.Sweeps, func(other Sweep) bool {
		return other.CorrelationID != sweep.CorrelationID && !other.External && other.wanted() && other.Phase() != Pending
	})
}

// isTemporary reports whether waiting alone will clear the reason.
func (r BlockReason) isTemporary() bool { return r == Unread || r == Busy || r == OverLimit }

// authorizedBy returns the person on whose word the sweep's next call spends GPU time. It
// is "" for an unasked rerun of an external run, which the repository admitted itself.
func (s Sweep) authorizedBy() string {
	switch {
	case s.Phase() == Rerunning && s.Rerun.Actor != "":
		return s.Rerun.Actor
	case s.External:
		return ""
	}
	return s.Actor
}

func (d *decider) lostAccess(login string) bool {
	access, asked := d.Access[login]
	return asked && access < pull.WriteAccess
}

// Authorizers returns the people whose access Facts.Access must hold.
func Authorizers(state State, facts Facts) []string {
	d := &decider{Facts: facts, State: state.Clone()}
	d.applyEvents()
	var logins []string
	if d.Retry.Actor != "" {
		logins = append(logins, d.Retry.Actor)
	}
	for _, name := range d.sweepLabels() {
		if label := d.Labels[name]; label.Writer && d.Settings.Dispatches(d.Pull.Fork) {
			logins = append(logins, label.Actor)
		}
	}
	for _, sweep := range d.Sweeps {
		if sweep.Live() && !sweep.External {
			logins = append(logins, sweep.Actor)
		}
		if sweep.Rerun != nil && sweep.Rerun.Actor != "" {
			logins = append(logins, sweep.Rerun.Actor)
		}
	}
	return logins
}
