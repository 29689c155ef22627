// Package waiver tells which findings a maintainer has let pass, and so which
// errors still stand in a change's way.
package waiver

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Waiver lets findings of one rule pass, as they stood.
type Waiver struct {
	Rule string `json:"rule"`
	// Keys holds the KeysOf each finding.
	Keys []string `json:"keys,omitempty"`
	// MessageKeys is no longer written. It is all that a waiver of database format 1 has; see MessageKey.
	MessageKeys []string `json:"findings,omitempty"`
	// Rekeyed is set once such a waiver has been given Keys.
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
			w.Keys = append(w.Keys, KeysOf(finding)...)
		}
	}
	return w
}

// KeysOf returns one key for each mistake that a finding reports. A waiver covers the finding if it has them all.
func KeysOf(f review.Finding) []string {
	if len(f.About) == 0 {
		return []string{f.ID}
	}
	return group.Map(f.About, func(about string) string { return digest.Of(f.Rule + " " + about) })
}

func (w Waiver) covers(f review.Finding) bool {
	hasAllKeys := !slices.ContainsFunc(KeysOf(f), func(key string) bool { return !slices.Contains(w.Keys, key) })
	return w.Rule == f.Rule && (hasAllKeys || w.coversInFormat1(f))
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
	return group.Filter(findings, func(f review.Finding) bool { return l.Of(f) == nil })
}

// Blocks reports whether a finding is an error that nobody waived.
func (l List) Blocks(finding review.Finding) bool {
	return finding.Severity == config.Error && l.Of(finding) == nil
}

// BlocksAny reports whether any of the findings blocks.
func (l List) BlocksAny(findings []review.Finding) bool {
	return slices.ContainsFunc(findings, l.Blocks)
}

// BlocksSweep is like BlocksAny, without the findings that a sync repairs.
func (l List) BlocksSweep(findings []review.Finding) bool {
	return slices.ContainsFunc(findings, func(f review.Finding) bool { return !f.SyncRepairs && l.Blocks(f) })
}

// Has reports whether a waiver of a rule holds a key. It is for keys that are not from a finding, such as a missing point's id.
func (l List) Has(rule, key string) bool {
	return slices.ContainsFunc(l, func(w Waiver) bool { return w.Rule == rule && slices.Contains(w.Keys, key) })
}
