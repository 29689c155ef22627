package waiver

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// MessageKey is the key by which database format 1 stored a waived finding: a hash of its ID and its message.
func MessageKey(f review.Finding) string {
	return digest.Of(f.ID + finding.WithoutLines(strings.TrimSuffix(f.Message, " Or is the pair meant?"))) // that sentence came later
}

// coversInFormat1 reports whether a waiver that was first stored in format 1 covers a finding.
func (w Waiver) coversInFormat1(f review.Finding) bool {
	// When format 4 rekeyed a finding about several mistakes, it stored one key for all of them.
	const separator = "\x00\x01"
	mistakes := slices.Sorted(slices.Values(group.Map(f.About, func(about string) string { return strings.TrimSuffix(about, " 1") })))
	ofAll := digest.Of(f.Rule + " " + separator + strings.Join(mistakes, separator) + " 1")
	return (w.Keys == nil || w.Rekeyed) && (slices.Contains(w.MessageKeys, MessageKey(f)) || slices.Contains(w.Keys, ofAll))
}

// Rekeyed migrates the waivers of format 1, by giving them Keys. A message may have been reworded since it was waived,
// so wasWaived must report whether the last review of the same commit showed the finding with that ID as waived.
func (l List) Rekeyed(findings []review.Finding, wasWaived func(id string) bool) List {
	l = slices.Clone(l)
	for i, waiver := range l {
		for _, f := range findings {
			if waiver.Keys == nil && f.Rule == waiver.Rule && (waiver.covers(f) || wasWaived(f.ID)) {
				l[i].Keys, l[i].Rekeyed = append(l[i].Keys, KeysOf(f)...), true
			}
		}
	}
	return l
}
