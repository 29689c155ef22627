package sweep

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
)

// Each of these settings under `sweep` is waived by its name.
const (
	maxJobsRule      = "max-jobs"
	maxGPUHoursRule  = "max-gpu-hours"
	MaxPerAuthorRule = "max-per-author"
)

// BlockReason is a reason not to start a sweep.
type BlockReason string

// The reasons.
const (
	Closed        BlockReason = "closed"
	Unreviewed    BlockReason = "unreviewed"
	NoLabel       BlockReason = "no-label"
	TwoLabels     BlockReason = "two-labels"
	NotDispatched BlockReason = "not-dispatched" // the settings leave this pull request to another workflow
	UnknownSender BlockReason = "unknown-sender"
	NotWriter     BlockReason = "not-writer"
	Retargeted    BlockReason = "retargeted"
	ForkMoved     BlockReason = "fork-moved"
	ForkUnknown   BlockReason = "fork-unknown" // it is not known which commit was labelled
	ForkReopened  BlockReason = "fork-reopened"
	Reopened      BlockReason = "reopened" // by someone without write access
	Dormant       BlockReason = "dormant"  // the label is from before dispatching was turned on
	Draft         BlockReason = "draft"
	Errors        BlockReason = "errors"
	NothingToRun  BlockReason = "nothing-to-run"
	Skipped       BlockReason = "skipped"
	TooManyJobs   BlockReason = "too-many-jobs"
	BadLabel      BlockReason = "bad-label" // the pipeline cannot do what the labels ask for
	// These keep a stored intent waiting: for a read that failed, for another run to end, or at a limit.
	Unread    BlockReason = "unread"
	Busy      BlockReason = "busy"
	OverLimit BlockReason = "over-limit"
	// Unwanted keeps a stored intent from being sent: the labels or the head ask for something else.
	Unwanted    BlockReason = "unwanted"
	BadWorkflow BlockReason = "bad-workflow"
)

// Block is why no sweep starts. Its Reason is "" when one may.
type Block struct {
	Reason BlockReason
	Labels []string // those that it is about; for TwoLabels, the one to keep is last
	Actor  string
	Jobs   int
	Detail string
}

// refusalWhileBlocked answers a command that needs a new run.
const refusalWhileBlocked = "That needs a new run, and no run can start now. The summary comment says why."

// request returns what the labels ask for, and what stands in its way. The
// request has a Label whenever there is just one.
func (d *decider) request() (Request, Block) {
	request := Request{Modifiers: d.modifiers(func(name string) bool { return d.Labels[name].InForce })}
	names := d.sweepLabels()
	if len(names) == 1 {
		request.Label, request.Mode, request.Actor = names[0], d.Settings.Labels[names[0]], d.Labels[names[0]].Actor
		// Whoever changed a modifier after that has the last word.
		latest := d.Labels[names[0]].At
		for _, name := range slices.Sorted(maps.Keys(d.Settings.Modifiers)) {
			if label := d.Labels[name]; label.Writer && label.At.After(latest) {
				request.Actor, latest = label.Actor, label.At
			}
		}
	}
	switch {
	case !d.Pull.Open || !d.Served:
		return request, Block{Reason: Closed}
	case d.Review == nil:
		return request, Block{Reason: Unreviewed}
	case len(names) == 0:
		return request, Block{Reason: NoLabel}
	case len(names) > 1:
		return request, Block{Reason: TwoLabels, Labels: names}
	case !d.Settings.Dispatches(d.Pull.Fork):
		return request, Block{Reason: NotDispatched, Labels: names}
	}
	if block := d.approvalBlock(request.Label); block.Reason != "" {
		return request, block
	}
	block := d.changeBlock(request)
	block.Labels = names
	return request, block
}

// approvalBlock checks that the labels are a writer's word, about this commit.
func (d *decider) approvalBlock(name string) Block {
	label := d.Labels[name]
	block := Block{Labels: []string{name}, Actor: label.Actor}
	switch {
	case !label.On:
		block.Reason = UnknownSender
	case !label.Writer || d.lostAccess(label.Actor):
		block.Reason = NotWriter
	case label.InvalidReason != "":
		block.Reason, block.Detail = label.InvalidReason, label.Head
	case d.Pull.Fork && label.Head == "":
		block.Reason = ForkUnknown
	default:
		// Its event is on its way; starting now would mean starting twice.
		for _, modifier := range slices.Sorted(maps.Keys(d.Settings.Modifiers)) {
			if d.Pull.HasLabel(modifier) && !d.Labels[modifier].On {
				return Block{Reason: UnknownSender, Labels: []string{modifier}}
			}
		}
	}
	return block
}

func (d *decider) changeBlock(request Request) Block {
	jobs := len(d.countedJobs(request))
	switch {
	case d.Pull.Draft && !d.Settings.Drafts:
		return Block{Reason: Draft}
	case d.Review.Partial || d.hasErrors():
		return Block{Reason: Errors}
	case len(d.pointsOf(request)) == 0:
		return Block{Reason: NothingToRun}
	case d.Review.Skip:
		return Block{Reason: Skipped}
	case d.overCap(jobs):
		return Block{Reason: TooManyJobs, Jobs: jobs}
	case d.CI.Problem != "":
		return Block{Reason: BadWorkflow, Detail: d.CI.Problem}
	}
	if problem := d.CI.ProblemWith(request.options()); problem != "" {
		return Block{Reason: BadLabel, Detail: problem}
	}
	return Block{}
}

func (d *decider) hasErrors() bool { return d.Waivers.BlocksSweep(d.Review.Findings) }

func (d *decider) overCap(jobs int) bool {
	waived := slices.ContainsFunc(d.Waivers, func(w waiver.Waiver) bool { return w.Rule == maxJobsRule && w.Jobs >= jobs })
	return d.Settings.MaxJobs > 0 && jobs > d.Settings.MaxJobs && !waived
}
