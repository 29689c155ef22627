package desired

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
)

func newCheck(name, result, title, summary string, buttons ...pull.Verb) pull.Check {
	check := pull.Check{Name: name, Status: result, Output: pull.CheckOutput{Title: title, Summary: summary}}
	if isConclusion(result) {
		check.Status, check.Conclusion = pull.Completed, result
	}
	for _, verb := range buttons {
		check.Buttons = append(check.Buttons, verb.Button())
	}
	return check
}

func isConclusion(result string) bool { return result != pull.Queued && result != pull.InProgress }

// addCheck puts a check on the head, and in the status.
func (b *builder) addCheck(topic state.Topic, check pull.Check) {
	b.postCheck(topic, check)
	b.noteCheck(state.CheckStatus{Topic: topic, State: check.State(), Title: check.Output.Title})
}

func (b *builder) postCheck(topic state.Topic, check pull.Check) {
	if posted, wanted := b.asPosted(check); wanted && b.speaksForHead(topic, check) {
		b.want.Checks = append(b.want.Checks, b.withExternalID(posted))
	}
}

// noteCheck puts a check in the status, in place of an earlier one on its topic.
func (b *builder) noteCheck(check state.CheckStatus) {
	status := &b.want.Shown.Status
	if status.Head != b.Pull.Head {
		return // the review failed, and the status is still that of an older commit
	}
	status.Checks = slices.Clone(status.Checks)
	if at := slices.IndexFunc(status.Checks, func(old state.CheckStatus) bool { return old.Topic == check.Topic }); at >= 0 {
		status.Checks[at] = check
	} else {
		status.Checks = append(status.Checks, check)
	}
}

// keepCheck leaves the head's last verdict on a topic in the status while no new one can be
// had, or else notes that one is owed. Without it, a pull request that shares the head would
// post its own better one.
func (b *builder) keepCheck(topic state.Topic) {
	b.noteCheck(state.CheckStatus{Topic: topic, State: pull.Queued, Title: "Not known yet"})
	if check := b.stored.Status.Check(topic); check.Topic != "" && b.stored.Status.Head == b.Pull.Head {
		b.noteCheck(check)
	}
}

// asPosted leaves out a check that only waits for a person, where the settings ask for
// that. One that has to replace an earlier word ends at once, so that nothing waits for it.
func (b *builder) asPosted(check pull.Check) (_ pull.Check, wanted bool) {
	if check.Status != pull.Queued || !b.Policy.Settings.HoldPendingChecks {
		return check, true
	}
	check.Status, check.Conclusion = pull.Completed, pull.ActionRequired
	return check, b.Checks.Latest(check.Name).ID != 0 || b.stored.LastChecks[check.Name].Head == b.Pull.Head
}

// From the best state of a check to the worst.
var statesByBadness = []string{pull.Success, pull.InProgress, pull.Queued, pull.Cancelled, pull.ActionRequired, pull.Failure}

// speaksForHead reports whether this pull request's verdict is the worst among those
// that share its head. A commit shows one run of each check, and GitHub merges by that.
func (b *builder) speaksForHead(topic state.Topic, check pull.Check) bool {
	own := slices.Index(statesByBadness, check.State())
	for _, other := range b.Others {
		if other.Head == b.Pull.Head && awaitsReview(other) && check.State() == pull.Success {
			b.refreshWithin(sharedHeadPoll)
			return false
		}
		sharesHead, theirs := other.Head == b.Pull.Head && other.Status.Head == b.Pull.Head, other.Status.Check(topic)
		badness := max(slices.Index(statesByBadness, theirs.State), 0)
		worse := badness > own || badness == own && other.Number < b.Pull.Number
		if sharesHead && theirs.Topic == topic && worse {
			return false
		}
	}
	return true
}

// How often a success that is held back is looked at again. The other pull request
// wakes this one once it is reviewed, but not if it moves on to another head first.
const sharedHeadPoll = 5 * time.Minute

// awaitsReview reports whether a pull request has no review of its head, so that any of its verdicts may be the worst.
func awaitsReview(other state.Other) bool {
	return other.Status.Head != other.Head || other.Status.Check(state.ReviewTopic).State == pull.Queued
}

// withExternalID gives a check its external id. That has a digest of its content, which
// tells whether what is posted is up to date.
func (b *builder) withExternalID(check pull.Check) pull.Check {
	check.Head, check.DetailsURL = b.Pull.Head, b.PageURL
	content, _ := json.Marshal(check) // it holds only text and numbers
	digest := sha256.Sum256(strconv.AppendInt(content, int64(b.stored.Sweep.Rechecks), 10))
	id := pull.ParseCheckID(check.ExternalID)
	id.Number, id.Digest = b.Pull.Number, hex.EncodeToString(digest[:8])
	check.ExternalID = id.String()
	return check
}

func (b *builder) posted(name string) pull.PostedCheck {
	return b.Checks.Of(b.Pull.Number).Latest(name)
}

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
		claims := why != "" || !open.Queued
		// Another pull request with that head takes the run over.
		if claims && !b.isHeadOfAnother(open.Head) && !b.hasEnded(id) {
			one.End = new(newCheck(open.Name, pull.Cancelled, "Ended without a result", cmp.Or(why, "A later commit took its place.")))
		}
		abandoned = append(abandoned, one)
	}
	return abandoned
}

func (b *builder) isHeadOfAnother(sha string) bool {
	return slices.ContainsFunc(b.Others, func(other state.Other) bool { return other.Head == sha && len(other.Status.Checks) > 0 })
}

func (b *builder) hasEnded(id int64) bool {
	return slices.ContainsFunc(b.Checks, func(check pull.PostedCheck) bool { return check.ID == id && check.Status == pull.Completed })
}

// whyDropped says why no commit of the pull request gets a check any more, or is "".
func (b *builder) whyDropped(name string) string {
	valid, isSweep := b.Policy.Valid(), name == pull.SweepCheck
	isSignOff := b.Policy.Checklist != "" && name == b.Policy.Settings.SignOff.Check
	switch {
	case !b.Pull.Open:
		return "The pull request is closed."
	case !b.Policy.Serves(b.Pull), isSweep && valid && !b.tracksSweeps():
		return "sweepgate no longer tracks this pull request."
	case !isSweep && valid && !isSignOff:
		return "sweepgate no longer verifies sign-offs under this name."
	}
	return ""
}
