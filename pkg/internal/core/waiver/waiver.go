// Package waiver tells which findings a maintainer has let pass, and so which
// errors still stand in a change's way.
package waiver

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Waiver lets findings of one rule pass, as they stood.
type Waiver struct {
	Rule string `json:"rule"`
	// Keys holds each finding's WaiverKey and PartKeys.
	Keys []string `json:"keys,omitempty"`
	// MessageKeys holds each finding's Key, which is all that older releases store and read.
	MessageKeys []string `json:"findings,omitempty"`
	// Rekeyed is set once an older release's waiver has been given Keys.
	Rekeyed bool `json:"rekeyed,omitempty"`
	// Jobs is the size of sweep that a waiver of the cap on jobs allows.
	Jobs   int       `json:"jobs,omitempty"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason"`
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
}

// Covering returns the waiver with those of the findings that are of its rule.
func (w Waiver) Covering(findings []review.Finding) Waiver {
	for _, finding := range findings {
		if finding.Rule == w.Rule {
			w.Keys, w.MessageKeys = append(w.Keys, finding.WaiverKey()), append(w.MessageKeys, finding.Key())
			w.Keys = append(w.Keys, finding.PartKeys()...)
		}
	}
	return w
}

func (w Waiver) covers(finding review.Finding) bool {
	if w.Rule != finding.Rule {
		return false
	}
	if slices.Contains(w.Keys, finding.WaiverKey()) || w.coversEach(finding.PartKeys()) {
		return true
	}
	fromOlderRelease := w.Keys == nil || w.Rekeyed
	return fromOlderRelease && slices.Contains(w.MessageKeys, finding.Key())
}

func (w Waiver) coversEach(parts []string) bool {
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(key string) bool { return !slices.Contains(w.Keys, key) })
}

// List is a pull request's waivers, oldest first.
type List []Waiver

// Of returns the newest waiver that covers a finding, or nil.
func (l List) Of(finding review.Finding) *Waiver {
	for _, waiver := range slices.Backward(l) {
		if waiver.covers(finding) {
			return &waiver
		}
	}
	return nil
}

// Unwaived returns the findings that no waiver covers.
func (l List) Unwaived(findings []review.Finding) []review.Finding {
	var unwaived []review.Finding
	for _, finding := range findings {
		if l.Of(finding) == nil {
			unwaived = append(unwaived, finding)
		}
	}
	return unwaived
}

// Blocks reports whether a finding is an error that nobody waived. The review's
// check, the sweep and the sign-off all go by this.
func (l List) Blocks(finding review.Finding) bool {
	return finding.Severity == config.Error && l.Of(finding) == nil
}

// BlocksAny reports whether any of the findings blocks.
func (l List) BlocksAny(findings []review.Finding) bool {
	return slices.ContainsFunc(findings, l.Blocks)
}

// Rekeyed gives the waivers of an older release the keys that outlast rewording.
// wasWaived names the findings that the last review of this same commit showed as
// waived; their messages may have been reworded since.
func (l List) Rekeyed(findings []review.Finding, wasWaived func(id string) bool) List {
	l = slices.Clone(l)
	for i, waiver := range l {
		if waiver.Keys != nil {
			continue
		}
		for _, finding := range findings {
			if waiver.covers(finding) || finding.Rule == waiver.Rule && wasWaived(finding.ID) {
				l[i].Keys, l[i].Rekeyed = append(l[i].Keys, finding.WaiverKey()), true
			}
		}
	}
	return l
}

// Has reports whether a waiver of a rule holds a key that is no finding's.
func (l List) Has(rule, key string) bool {
	return slices.ContainsFunc(l, func(w Waiver) bool { return w.Rule == rule && slices.Contains(w.Keys, key) })
}
