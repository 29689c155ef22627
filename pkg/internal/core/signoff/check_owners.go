package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hmarr/codeowners"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ineligibleReason says why someone's sign-off can never count, or is "".
func (f Facts) ineligibleReason(s Signer) string {
	switch {
	case strings.EqualFold(s.Author, f.Pull.Author):
		return quote(s.Author) + " is the author of this pull request. Another code owner must sign."
	case s.Access < pull.WriteAccess:
		return quote(s.Author) + " has no write access to this repository. A code owner with write access must sign."
	}
	return ""
}

// ownsNothing reports whether some changed paths have owners, and the signer is certainly not among any.
func (f Facts) ownsNothing(s Signer) bool {
	owned := false
	for _, path := range f.Changed {
		owners, _ := f.Owners.of(path)
		if s.claim(owners) != (claim{}) {
			return false
		}
		owned = owned || len(owners) > 0
	}
	return owned
}

// checkOwners checks that every changed path is owned by the signer or by a partner.
func (f Facts) checkOwners(s Signer, partners []Signer) Criterion {
	const id = "owners"
	if why := f.ineligibleReason(s); why != "" {
		return criterion(id, Fails, nil, "%s", why)
	}
	if f.Owners.Problem != "" {
		return criterion(id, Unknown, nil, "Could not verify who owns the changed paths. CODEOWNERS cannot be used: %s.", f.Owners.Problem)
	}
	if f.ownsNothing(s) {
		partners = nil
	}
	var covered, unverified, unowned []Evidence
	signers, reason := append([]Signer{s}, partners...), ""
	for _, path := range f.Changed {
		owners, own := f.Owners.of(path)
		holder := slices.IndexFunc(signers, func(one Signer) bool { return one.claim(owners).holds })
		possibleOwner := slices.IndexFunc(signers, func(one Signer) bool { return one.claim(owners).unverifiable != nil })
		faults, fallback := f.Owners.faultsOver(path), f.Owners.fallbackOf(path)
		// An unknown owner on a line does no harm when the path is covered with that line and without it.
		coveredAnyway := holder >= 0 && !slices.ContainsFunc(faults, isMalformed) &&
			(len(fallback) == 0 || slices.ContainsFunc(signers, func(one Signer) bool { return one.claim(fallback).holds }))
		switch {
		case holder < 0 && possibleOwner >= 0:
			reason = cmp.Or(reason, f.Owners.describeUnverifiable(*signers[possibleOwner].claim(owners).unverifiable))
			unverified = append(unverified, note("%s", quote(path)))
		case len(faults) > 0 && !coveredAnyway:
			line := faults[len(faults)-1].Line
			reason = cmp.Or(reason, fmt.Sprintf("line %d of CODEOWNERS has a mistake, and may be meant for those paths. Correct it on the default branch", line))
			unverified = append(unverified, note("%s may belong to line %d", quote(path), line))
		case len(owners) == 0:
			continue // anyone may sign for it
		case holder >= 0:
			covered = append(covered, note("%s is covered by %s", quote(path), quote(signers[holder].Author)))
		case own:
			names := quoteEach(group.Map(owners[:min(len(owners), 10)], codeowners.Owner.String))
			unowned = slices.Insert(unowned, 0, note("%s needs %s", quote(path), strings.Join(names, " or ")))
		default:
			unowned = append(unowned, note("%s needs any owner that CODEOWNERS lists", quote(path)))
		}
	}
	skipped := group.Map(f.Owners.Faults, func(fault OwnersFault) Evidence { return Evidence{Text: f.Owners.describe(fault)} })
	switch {
	case len(unowned) > 0:
		return criterion(id, Fails, append(unowned, skipped...), "Not every changed path has a sign-off from one of its owners.")
	case len(unverified) > 0:
		return criterion(id, Unknown, append(skipped, unverified...), "Could not verify who owns some paths: %s.", reason)
	case len(skipped) > 0:
		return criterion(id, Warns, append(skipped, covered...), "%s has write access and is not the author, but CODEOWNERS has a mistake.", quote(s.Author))
	case len(covered) == 0:
		return criterion(id, Holds, nil, "%s has write access and is not the author. No changed path has an owner.", quote(s.Author))
	}
	return criterion(id, Holds, covered, "%s has write access and is not the author, and every changed path has an owner's sign-off.", quote(s.Author))
}
