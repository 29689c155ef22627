package signoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hmarr/codeowners"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// OwnersFault is a line of CODEOWNERS that GitHub does not take as it is written.
type OwnersFault struct {
	Line int
	// UnknownOwner is set if the line is well formed, but GitHub does not accept one of its owners.
	UnknownOwner bool
}

// WithFaults adds the faults that GitHub finds, for a repository of this account.
func (o Owners) WithFaults(account string, faults []OwnersFault) Owners {
	// If a line has both kinds of fault, it counts as malformed.
	malformedFirst := group.MoveToFront(slices.Concat(o.Faults, faults), isMalformed)
	o.account, o.Faults = account, group.Unique(malformedFirst, func(fault OwnersFault) int { return fault.Line })
	slices.SortFunc(o.Faults, func(a, b OwnersFault) int { return a.Line - b.Line })
	o.index()
	return o
}

// describe explains a fault and how to fix it.
func (o Owners) describe(fault OwnersFault) string {
	if !fault.UnknownOwner {
		return fmt.Sprintf("Line %d of CODEOWNERS is not valid, and is skipped. Write a pattern, then its owners, with spaces and no commas between them.",
			fault.Line)
	}
	for _, rule := range o.rules {
		if at := slices.IndexFunc(rule.Owners, o.isForeign); rule.LineNumber == fault.Line && at >= 0 {
			return fmt.Sprintf("On line %d of CODEOWNERS, %s.", fault.Line, o.describeForeign(rule.Owners[at]))
		}
	}
	return fmt.Sprintf("Line %d of CODEOWNERS names an owner that GitHub does not accept. "+
		"Correct the name, or give that user or team write access; a team must also be visible.", fault.Line)
}

// Remarks describes every fault, and every other line that names a team of another organization.
func (o Owners) Remarks() []string {
	var foreign []OwnersFault
	for _, rule := range o.rules {
		if slices.ContainsFunc(rule.Owners, o.isForeign) {
			foreign = append(foreign, OwnersFault{Line: rule.LineNumber, UnknownOwner: true})
		}
	}
	return group.Map(o.WithFaults(o.account, foreign).Faults, o.describe)
}

func (o Owners) isForeign(owner codeowners.Owner) bool {
	organization, _, _ := strings.Cut(owner.Value, "/")
	return owner.Type == codeowners.TeamOwner && o.account != "" && !strings.EqualFold(organization, o.account)
}

func (o Owners) describeForeign(team codeowners.Owner) string {
	return fmt.Sprintf("the team %s is not in the organization %s, so it cannot own files here, and the App cannot read its members. "+
		"Name a team of that organization, or the members by login",
		quote(team.String()), quote(o.account))
}

// describeUnverifiable says why it is not known whether someone is this owner.
func (o Owners) describeUnverifiable(owner codeowners.Owner) string {
	switch {
	case o.isForeign(owner):
		return o.describeForeign(owner)
	case owner.Type == codeowners.TeamOwner:
		return "the team " + quote(owner.String()) + " cannot be read. Give the App read access to the organization's members, and make the team visible"
	}
	return quote(owner.Value) + " cannot be matched to an account. Name that owner by login"
}

// faultsOver returns the faulty lines that may have been meant for a path, and that no valid line overrides.
func (o Owners) faultsOver(path string) []OwnersFault {
	last := 0
	if rule := match(o.valid, path); rule != nil {
		last = rule.LineNumber
	}
	return slices.DeleteFunc(slices.Clone(o.Faults), func(fault OwnersFault) bool {
		unknownLine := fault.Line < 1 || fault.Line > len(o.lines)
		return !unknownLine && (fault.Line < last || !mightCover(o.lines[fault.Line-1], path))
	})
}

func isMalformed(fault OwnersFault) bool { return !fault.UnknownOwner }

// mightCover reports whether a faulty line may be meant for a path. For a pattern that cannot be parsed, it matches only the literal start.
func mightCover(line, path string) bool {
	line = strings.TrimSpace(line)
	pattern := line
	if end := strings.IndexAny(line, " \t,，\u00a0\u3000"); end >= 0 {
		pattern = line[:end]
	}
	// A space or an owner may have slipped into the pattern.
	beforeOwners, _, _ := strings.Cut(line, "@")
	if rule, valid := parseRule(pattern); valid && rule != nil && strings.TrimSpace(beforeOwners) == pattern {
		return match(codeowners.Ruleset{*rule}, path) != nil
	}
	start := pattern
	if end := strings.IndexAny(pattern, `*?[]!\^@`); end >= 0 {
		start = pattern[:end]
	}
	return strings.Contains("/"+path+"/", start)
}
