package signoff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hmarr/codeowners"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// GitHub ignores a larger file.
const maxOwnersBytes = 3 << 20

// Owners is a CODEOWNERS file. The zero value gives no path an owner.
type Owners struct {
	// Problem says why the file cannot be used, or is "".
	Problem string
	// Faults are in the order of their lines.
	Faults []OwnersFault

	// account is the user or organization that owns the repository, or "".
	account string
	lines   []string
	// rules are all that could be parsed. valid are the rules without a fault.
	rules, valid codeowners.Ruleset
	// all holds each owner that any rule names.
	all []codeowners.Owner
}

// OwnersPlaces returns the paths that GitHub looks for CODEOWNERS at, in order.
func OwnersPlaces() []string { return []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} }

// LoadOwners reads a commit's CODEOWNERS, from the first of its places that has one.
func LoadOwners(ctx context.Context, commit *repo.Commit) (Owners, error) {
	for _, path := range OwnersPlaces() {
		if commit.Has(path) {
			file, err := commit.Read(ctx, path)
			return parseOwners(file), err
		}
	}
	return Owners{}, nil
}

// Exists reports whether there is a file, with lines that can be read.
func (o Owners) Exists() bool { return len(o.lines) > 0 }

func parseOwners(file []byte) Owners {
	if problem := encodingProblem(file); problem != "" {
		return Owners{Problem: problem}
	}
	if len(file) > maxOwnersBytes {
		return Owners{Problem: "it is past GitHub's limit of 3 MB. Shorten it"}
	}
	o := Owners{lines: strings.Split(strings.TrimPrefix(string(file), "\ufeff"), "\n")}
	for i, text := range o.lines {
		if rule, valid := parseRule(text); !valid {
			o.Faults = append(o.Faults, OwnersFault{Line: i + 1})
		} else if rule != nil {
			rule.LineNumber = i + 1
			o.rules = append(o.rules, *rule)
		}
	}
	o.index()
	if len(o.all) == 0 {
		o.Problem = "no line of it gives a path an owner. Write a pattern, then its owners, as in `* @login`"
	}
	return o
}

// parseRule returns nil for a comment or an empty line.
func parseRule(line string) (rule *codeowners.Rule, valid bool) {
	rules, err := codeowners.ParseFile(strings.NewReader(escaped(strings.TrimSpace(line))))
	if err != nil || len(rules) == 0 {
		return nil, err == nil
	}
	// A lone slash names no path, and the library cannot match with it.
	return &rules[0], rules[0].RawPattern() != "/"
}

// index computes valid and all from the rules and the faults.
func (o *Owners) index() {
	faulty := group.Set(o.Faults, func(fault OwnersFault) int { return fault.Line })
	o.valid = group.Filter(o.rules, func(rule codeowners.Rule) bool { return !faulty[rule.LineNumber] })
	o.all = group.Unique(group.FlatMap(o.rules, func(rule codeowners.Rule) []codeowners.Owner { return rule.Owners }), group.Self)
}

// match returns the last rule that matches a path, or nil.
func match(rules codeowners.Ruleset, path string) *codeowners.Rule {
	rule, err := rules.Match(escaped(path))
	if err != nil {
		return nil
	}
	return rule
}

// escaped escapes the characters that GitHub accepts and the library refuses, in both patterns and paths.
// Skipping such a line would leave its paths without owners.
func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII || strings.ContainsRune("~$&=,':;{}", r) {
			fmt.Fprintf(&out, "(%x)", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// of returns who may sign for a path. If only `*` matches the path, that is everyone in the file, and own is false.
func (o Owners) of(path string) (owners []codeowners.Owner, own bool) {
	return o.under(match(o.rules, path))
}

// fallbackOf returns who may sign for a path once the faulty lines are skipped.
func (o Owners) fallbackOf(path string) []codeowners.Owner {
	owners, _ := o.under(match(o.valid, path))
	return owners
}

func (o Owners) under(rule *codeowners.Rule) (owners []codeowners.Owner, own bool) {
	switch {
	case rule == nil || len(rule.Owners) == 0:
		return nil, false
	case rule.RawPattern() == "*":
		return o.all, false
	}
	return rule.Owners, true
}

// ownerNames returns the owners of the changed paths, except the author. Those that only `*` names count if there is no other.
func (f Facts) ownerNames() []string {
	byOwn := map[bool][]string{}
	for _, path := range f.Changed {
		owners, own := f.Owners.of(path)
		byOwn[own] = append(byOwn[own], group.Map(owners, codeowners.Owner.String)...)
	}
	if len(byOwn[true]) == 0 {
		byOwn[true] = byOwn[false]
	}
	return group.Filter(group.Unique(byOwn[true], strings.ToLower), func(name string) bool { return !strings.EqualFold(name, "@"+f.Pull.Author) })
}

// Lists reports whether any line names an owner, given as LOGIN or ORG/TEAM.
func (o Owners) Lists(name string) bool {
	return slices.ContainsFunc(o.all, func(owner codeowners.Owner) bool { return strings.EqualFold(owner.Value, name) })
}

func namesUser(owners []codeowners.Owner, login string) bool {
	return slices.ContainsFunc(owners, func(owner codeowners.Owner) bool {
		return owner.Type == codeowners.UsernameOwner && strings.EqualFold(owner.Value, login)
	})
}

// Teams returns each ORG/TEAM through which someone might own more of the paths.
func (o Owners) Teams(login string, paths []string) []string {
	var teams []string
	for _, path := range paths {
		written, _ := o.of(path)
		for _, owners := range [][]codeowners.Owner{written, o.fallbackOf(path)} {
			if namesUser(owners, login) {
				continue
			}
			for _, owner := range owners {
				if owner.Type == codeowners.TeamOwner && !slices.Contains(teams, owner.Value) {
					teams = append(teams, owner.Value)
				}
			}
		}
	}
	return teams
}

// claim is whether a signer is among some owners.
type claim struct {
	holds bool
	// unverifiable is an owner that may be the signer but cannot be checked, or nil.
	unverifiable *codeowners.Owner
}

func (s Signer) claim(owners []codeowners.Owner) claim {
	c := claim{holds: namesUser(owners, s.Author)}
	for _, owner := range owners {
		member, read := s.Teams[owner.Value]
		switch {
		case owner.Type == codeowners.TeamOwner && member:
			c.holds = true
		case owner.Type == codeowners.TeamOwner && !read, owner.Type == codeowners.EmailOwner && c.unverifiable == nil:
			c.unverifiable = &owner
		}
	}
	return c
}

// needsSignOff is false only if the settings name a core team, and no changed path can have any other owner.
func (f Facts) needsSignOff() bool {
	core := f.Settings.SignOff.CoreTeam
	if len(core) == 0 || f.Owners.Problem != "" || len(f.Owners.rules) == 0 {
		return true
	}
	isOutsider := func(owner codeowners.Owner) bool {
		return !slices.ContainsFunc(core, func(name string) bool { return strings.EqualFold(name, owner.Value) })
	}
	hasOutsider := func(rule *codeowners.Rule) bool { return rule != nil && slices.ContainsFunc(rule.Owners, isOutsider) }
	return slices.ContainsFunc(f.Changed, func(path string) bool {
		return hasOutsider(match(f.Owners.rules, path)) || hasOutsider(match(f.Owners.valid, path)) || slices.ContainsFunc(f.Owners.faultsOver(path), isMalformed)
	})
}
