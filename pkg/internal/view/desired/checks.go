package desired

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
)

func newCheck(name, state, title, summary string, buttons ...pull.Verb) pull.Check {
	check := pull.Check{Name: name, Status: state, Output: pull.CheckOutput{Title: title, Summary: summary}}
	if state != pull.Queued && state != pull.InProgress {
		check.Status, check.Conclusion = pull.Completed, state
	}
	for _, verb := range buttons {
		check.Buttons = append(check.Buttons, verb.Button())
	}
	return check
}

// addCheck puts a check on the head, and in the status.
func (b *builder) addCheck(topic state.Topic, check pull.Check) {
	b.want.Checks = append(b.want.Checks, b.sealed(check))
	if b.ReviewErr != nil {
		return // the status stays that of the last review
	}
	status := &b.want.Shown.Status
	status.Checks = append(status.Checks, state.CheckStatus{Topic: topic, State: check.State(), Title: check.Output.Title})
}

// sealed gives a check its external id. That has a digest of its content, which
// tells whether what is posted is up to date.
func (b *builder) sealed(check pull.Check) pull.Check {
	check.Head, check.DetailsURL = b.Pull.Head, b.PageURL
	content, _ := json.Marshal(check) // it holds only text and numbers
	digest := sha256.Sum256(strconv.AppendInt(content, int64(b.stored.Sweep.Rechecks), 10))
	id := pull.ParseCheckID(check.ExternalID)
	id.Number, id.Digest = b.Pull.Number, hex.EncodeToString(digest[:8])
	check.ExternalID = id.String()
	return check
}

func (b *builder) posted(name string) pull.PostedCheck { return b.Checks.Latest(name, b.Pull.Number) }

// AbandonedCheck is an unfinished check run to be done with.
type AbandonedCheck struct {
	ID int64
	// End is what it is to say last, or nil for one that is only forgotten.
	End *pull.Check
}

func (b *builder) abandonedChecks() []AbandonedCheck {
	var abandoned []AbandonedCheck
	for _, id := range slices.Sorted(maps.Keys(b.stored.OpenChecks)) {
		open := b.stored.OpenChecks[id]
		why := b.whyDropped(open.Name)
		if why == "" && open.Head == b.Pull.Head {
			continue
		}
		one := AbandonedCheck{ID: id}
		// Queued on an old commit, it claims nothing, and ending it would cost a call for every push.
		if why != "" || !open.Queued {
			one.End = new(newCheck(open.Name, pull.Cancelled, "Ended without a result", cmp.Or(why, "A later commit took its place.")))
		}
		abandoned = append(abandoned, one)
	}
	return abandoned
}

// whyDropped says why no commit of the pull request gets a check any more, or is "".
func (b *builder) whyDropped(name string) string {
	sound := b.Policy.Sound()
	switch {
	case !b.Pull.Open:
		return "The pull request is closed."
	case !b.Policy.Serves(b.Pull), name == pull.SweepCheck && sound && !b.tracksSweeps():
		return "sweepgate no longer looks after this here."
	case name != pull.SweepCheck && sound && (b.Policy.Checklist == "" || name != b.Policy.Settings.SignOff.Check):
		return "sweepgate no longer verifies sign-offs under this name."
	}
	return ""
}
