package reconcile

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

// How often a verdict that rests on another repository, or on a team, is looked at again.
const signOffPoll = 10 * time.Minute

const refusalLag = 2 * time.Minute

// putSignOff needs the sweep's facts. Without them, sweeps is nil and cause says why.
func (p *pass) putSignOff(ctx context.Context, sweeps *render.SweepView, cause error) error {
	switch {
	case p.mistakes != nil:
		return p.suspendSignOff(ctx)
	case p.checklist == "":
		p.stored.State.SignOff = nil
		return nil
	case sweeps == nil:
		return p.tellSignOffFault(ctx, cause)
	}
	result, err := p.judgeSignOff(ctx, sweeps.Reuse)
	if err != nil {
		return errors.Join(err, p.tellSignOffFault(ctx, err))
	}
	if p.doubtsPass(result) {
		p.lookAgainWithin(refusalLag / 4)
		return nil
	}
	p.stored.State.SignOff, p.stored.State.SignOffCheck = &result, p.settings.SignOff.Check
	if result.Unsettled() {
		p.lookAgainWithin(signOffPoll)
	}
	if slices.ContainsFunc(result.SignOffs, func(s signoff.SignOff) bool { return s.Verdict == signoff.Waiting && s.Problem != "" }) {
		p.lookAgainWithin(signoff.EditLag / 4)
	}
	if err := p.putCheck(ctx, p.signOffCheck(result, render.SignOffDetails(result, p.checklist))); err != nil {
		return err
	}
	return p.tellSigners(ctx, result)
}

// doubtsPass holds a pass for a while when a fact behind it can no longer be read,
// as GitHub's refusals pass too.
func (p *pass) doubtsPass(result signoff.Result) bool {
	memory := &p.stored.State
	passed := memory.SignOff != nil && memory.SignOff.Head == result.Head && memory.SignOff.Verdict == signoff.Passed
	if !passed || result.Verdict != signoff.Unverified || !result.Unsettled() {
		memory.UnverifiedSince = time.Time{}
	} else if memory.UnverifiedSince.IsZero() {
		memory.UnverifiedSince = p.Now()
	}
	return p.Now().Sub(memory.UnverifiedSince) < refusalLag
}

// suspendSignOff uses the check's last name, as the defaults may not know it.
func (p *pass) suspendSignOff(ctx context.Context) error {
	memory := &p.stored.State
	if memory.SignOff == nil {
		return nil
	}
	p.settings.SignOff.Check = memory.SignOffCheck
	return p.putUnverified(ctx, "The settings on the default branch have a mistake. The sign-off is verified again once they are corrected.")
}

func (p *pass) putUnverified(ctx context.Context, why string) error {
	result := signoff.Result{Head: p.pr.Head, Verdict: signoff.Unverified, SignOffs: []signoff.SignOff{}}
	p.stored.State.SignOff, p.stored.State.SignOffCheck = &result, p.settings.SignOff.Check
	return p.putCheck(ctx, p.signOffCheck(result, why))
}

// tellSignOffFault tells of a fault that keeps coming back, but never in place of a pass.
func (p *pass) tellSignOffFault(ctx context.Context, cause error) error {
	_, limited := errors.AsType[*github.RateLimited](cause)
	if limited || p.stored.Failures+1 < failuresBeforeTelling || p.latestCheck(p.settings.SignOff.Check).Conclusion == "success" {
		return nil
	}
	return p.putUnverified(ctx, render.Stuck(cause))
}

func (p *pass) signOffCheck(result signoff.Result, details string) github.Check {
	check := newCheck(p.settings.SignOff.Check, render.SignOffTitle(result), details)
	switch result.Verdict {
	case signoff.Unsigned:
		return check
	case signoff.Waiting:
		check.Status = "in_progress"
		return check
	case signoff.Passed:
		return concluded(check, "success")
	case signoff.Rejected:
		check = concluded(check, "failure")
	case signoff.Stale, signoff.Unverified:
		check = concluded(check, "action_required")
	}
	addButton(&check, pull.Recheck)
	return check
}

// tellSigners posts each verdict that differs from the last one that its signer was told.
func (p *pass) tellSigners(ctx context.Context, result signoff.Result) error {
	for _, s := range result.SignOffs {
		if s.Verdict != signoff.Waiting {
			if err := p.tell(ctx, "sign-off "+s.Signer, s.Key(), render.SignOffVerdict(s, p.pr.Head)); err != nil {
				return err
			}
		}
	}
	for _, hint := range result.Hints {
		if err := p.tell(ctx, "hint "+hint.Author, hint.ID, render.SignOffHint(hint, p.settings.SignOff.Phrase)); err != nil {
			return err
		}
	}
	return nil
}

// tell comments on a topic, unless the last word on it had the same key. Our
// comments show that after a lost reply, and the memory after they are deleted.
func (p *pass) tell(ctx context.Context, topic, key, body string) error {
	memory, last := &p.stored.State, ""
	for _, comment := range p.comments {
		if name, _ := p.ownMarker(comment); strings.HasPrefix(name, topic+" ") {
			last = strings.TrimPrefix(name, topic+" ")
		}
	}
	if memory.Told[topic] == key {
		return nil
	}
	if last != key {
		delete(memory.Told, topic)
		if err := p.gh.Comment(ctx, p.pr.Number, marked(topic+" "+key, body)); err != nil && !github.Refused(err) {
			return err
		}
	}
	if memory.Told == nil {
		memory.Told = map[string]string{}
	}
	if !p.DryRun {
		memory.Told[topic] = key
	}
	return nil
}
