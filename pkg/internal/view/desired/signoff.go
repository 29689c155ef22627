package desired

import (
	"cmp"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

const (
	// How often a verdict that rests on another repository, or on a team, is looked at again.
	signOffPoll = 10 * time.Minute
	// How long a pass or a rejection outlasts GitHub's refusal to tell a fact behind it, as refusals pass too.
	refusalLag = 2 * time.Minute
)

func (b *builder) addSignOff() {
	name, shown := b.Policy.Settings.SignOff.Check, &b.want.Shown
	switch {
	case !b.Policy.Valid():
		// The check keeps its last name, which the defaults may not know.
		if shown.SignOff != nil {
			b.addUnverified(shown.SignOffCheck, "The settings on the default branch have a mistake. The sign-off is verified again once they are corrected.")
		}
	case b.Policy.Checklist == "":
		shown.SignOff = nil
	case b.SignOffErr != nil:
		b.keepCheck(state.SignOffTopic)
		if b.FaultLasts && b.posted(name).Conclusion != pull.Success {
			b.addUnverified(name, markdown.Stuck(b.SignOffErr))
		}
	case b.keepsVerdict():
		b.keepCheck(state.SignOffTopic)
		b.refreshWithin(refusalLag / 4)
	default:
		b.addVerdict(name, b.SignOff, markdown.SignOffDetails(b.SignOff, b.Policy.Checklist))
		b.addSignOffNotices()
	}
}

// keepsVerdict reports whether a pass or a rejection still stands, though a fact behind it can no longer be read.
func (b *builder) keepsVerdict() bool {
	shown := &b.want.Shown
	if shown.SignOff == nil || !b.SignOff.OnlyLacksFacts(*shown.SignOff) {
		shown.UnverifiedSince = time.Time{}
		return false
	}
	shown.UnverifiedSince = cmp.Or(shown.UnverifiedSince, b.Now)
	return b.Now.Sub(shown.UnverifiedSince) < refusalLag
}

func (b *builder) addUnverified(name, why string) {
	b.addVerdict(name, signoff.Result{Head: b.Pull.Head, Verdict: signoff.Unverified, SignOffs: []signoff.SignOff{}}, why)
}

func (b *builder) addVerdict(name string, result signoff.Result, details string) {
	b.want.Shown.SignOff, b.want.Shown.SignOffCheck = &result, name
	checkState, title, _ := markdown.DescribeSignOff(result, b.Policy.Checklist)
	check := newCheck(name, checkState, title, details)
	if check.Status == pull.Completed && check.Conclusion != pull.Success {
		check.Buttons = []pull.Button{pull.Recheck.Button()}
	}
	b.addCheck(state.SignOffTopic, check)
	if result.Unsettled() {
		b.refreshWithin(signOffPoll)
	}
}

func (b *builder) addSignOffNotices() {
	for _, s := range b.SignOff.SignOffs {
		if s.Verdict != signoff.Waiting {
			b.addNotice("sign-off "+s.Signer, s.Key(), markdown.SignOffVerdict(s, b.Pull.Head))
		} else if s.Problem != "" { // it waits to hear who edited it
			b.refreshWithin(signoff.EditLag / 4)
		}
	}
	for _, hint := range b.SignOff.Hints {
		b.addNotice("hint "+hint.Author, hint.ID, markdown.SignOffHint(hint, b.Policy.Settings.SignOff.Phrase))
	}
}
