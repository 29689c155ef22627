// Package desired works out the checks, comments and status that a pull request
// should have. Build is a pure function: it has no client, database or clock.
package desired

import (
	"errors"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Facts are what is known of a pull request once its sweep has been decided on.
// A read that failed is an error here, beside the value that it would have given.
type Facts struct {
	Now     time.Time
	PageURL string
	// Pull has only its number, head and whether it is open, as they were last
	// known, if it could not be read.
	Pull pull.PullRequest
	// Policy is nil if it, or the pull request, could not be read.
	Policy *policy.Policy

	// Report is nil without an error where mistakes in the settings keep the review from being made.
	Report    *review.Report
	ReviewErr error
	Sweep     *sweep.Status
	Reuse     sweep.ReuseAdvice
	SweepErr  error
	// SharedChanges are the files that any point may run, and that have changed since the sweep started.
	SharedChanges []string
	// ReadErr is the failure that Sweep was decided in spite of.
	ReadErr    error
	SignOff    signoff.Result
	SignOffErr error

	// Checks are those on the head.
	Checks pull.PostedChecks
	// Others are the open pull requests that share the head, or a commit with one of our unfinished checks.
	Others []state.Other
	// FaultLasts is set once the errors have come back often enough to tell people.
	FaultLasts bool
}

// AllRead reports whether every read went well.
func (f Facts) AllRead() bool {
	return errors.Join(f.ReviewErr, f.SweepErr, f.ReadErr, f.SignOffErr) == nil
}

// State is what a pull request should have. What it leaves out stays as it is.
type State struct {
	// Checks are the head's.
	Checks []pull.Check
	// Abandoned holds the unfinished check runs that nothing will ever finish.
	Abandoned []AbandonedCheck
	// Summary and Inline may be nil.
	Summary *Summary
	Inline  *Inline
	Notices []Notice
	Replies []Reply
	Shown   state.Shown
	// Results is the report that Shown.Status.ResultsKey names.
	Results *results.Report
	// RefreshIn is how soon this may change without any event. 0 is never.
	RefreshIn time.Duration
}

type builder struct {
	Facts
	stored state.State
	want   State
}

// Build changes neither argument.
func Build(stored state.State, facts Facts) State {
	b := &builder{Facts: facts, stored: stored, want: State{Shown: stored.Shown, Replies: replies(stored.Sweep.Replies, facts.SharedChanges)}}
	switch {
	case b.Policy == nil:
		b.tellReviewFault()
		return b.want
	case b.Pull.Open && b.Policy.Serves(b.Pull):
		b.buildServed()
	default:
		b.buildUnserved()
	}
	b.want.Abandoned = b.abandonedChecks()
	b.addStuckNotices()
	b.addMergeNotice()
	return b.want
}

func (b *builder) buildServed() {
	if b.ReviewErr != nil {
		b.tellReviewFault()
		b.addSweepCheck()
		b.describeSweeps()
		return
	}
	b.want.Shown.Status = b.newStatus()
	b.addReviewCheck()
	b.addSweepCheck()
	b.addSignOff()
	b.describeSweeps()
	b.describeReview()
	b.want.Shown.Status.Summary = b.summarize()
	b.want.Summary, b.want.Inline = b.summaryComment(), b.inline()
}

// buildUnserved keeps the final verdicts of a closed pull request, and none of one that is aimed elsewhere.
func (b *builder) buildUnserved() {
	shown := &b.want.Shown
	summary := state.Summary{State: pull.Cancelled, Verdict: "Closed without merging"}
	if b.Pull.Open {
		shown.Status, shown.SignOff = b.newStatus(), nil
		summary.Verdict, summary.Step = "Not reviewed", state.Nobody.Does("Nothing: it is aimed at a branch that sweepgate does not serve.")
	} else if !b.Pull.MergedAt.IsZero() {
		summary.State = pull.Success
		summary.Verdict = strings.TrimSuffix("Merged into "+yamlx.Quote(b.Pull.BaseRef)+" as "+phrase.Short(b.Pull.MergeCommit), " as ")
	}
	b.describeSweeps()
	shown.Status.Summary = summary
	shown.Status.Checks = group.Filter(shown.Status.Checks, func(check state.CheckStatus) bool { return isConclusion(check.State) })
	shown.Status.Points = group.Filter(shown.Status.Points, hasEnded)
	if b.SweepErr == nil {
		b.want.Summary = &Summary{Body: pull.Marked(SummaryMarker, markdown.Closed(shown.Status, b.sweepView(), b.PageURL)), OnlyIfPosted: true}
	}
}

func (b *builder) refreshWithin(wait time.Duration) {
	b.want.RefreshIn = Sooner(b.want.RefreshIn, wait)
}

// Sooner returns the shorter of two waits, of which 0 is never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func (b *builder) sweepView() markdown.SweepView {
	return markdown.SweepView{
		Status: *b.Sweep, Number: b.Pull.Number, Reuse: b.Reuse, SharedChanges: b.SharedChanges, OnlyWorkloads: phrase.OnlyWorkloads(b.Report),
	}
}

func (b *builder) tracksSweeps() bool { return b.Policy.Settings.Sweep.Tracks(b.Pull.Fork) }
