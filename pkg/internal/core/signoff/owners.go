package signoff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hmarr/codeowners"

	"github.com/sweepgate/sweepgate/pkg/repo"
)

// GitHub ignores a larger file.
const maxOwnersBytes = 3 << 20

// Owners is a CODEOWNERS file. The zero value gives no path an owner.
type Owners struct {
	// Problem says why the file cannot be used, or is "".
	Problem string
	// Skipped holds the numbers of the lines that are not valid, which GitHub skips too.
	Skipped []int
	rules   codeowners.Ruleset
	all     []codeowners.Owner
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

// DescribeSkipped tells of one of Owners.Skipped.
func DescribeSkipped(line int) string {
	return fmt.Sprintf("Line %d of CODEOWNERS is not valid, and is skipped. Write a pattern, then its owners, with spaces and no commas between them.", line)
}

func parseOwners(file []byte) Owners {
	if err := checkEncoding(file); err != nil {
		return Owners{Problem: err.Error()}
	}
	if len(file) > maxOwnersBytes {
		return Owners{Problem: "it is past GitHub's limit of 3 MB. Shorten it"}
	}
	var o Owners
	listed := map[codeowners.Owner]bool{}
	for i, text := range strings.Split(strings.TrimPrefix(string(file), "\ufeff"), "\n") {
		rules, err := codeowners.ParseFile(strings.NewReader(spelledOut(strings.TrimSpace(text))))
		// A lone slash names no path, and the library cannot match with it.
		if err != nil || len(rules) > 0 && rules[0].RawPattern() == "/" {
			o.Skipped, rules = append(o.Skipped, i+1), nil
		}
		for _, rule := range rules {
			o.rules = append(o.rules, rule)
			for _, owner := range rule.Owners {
				if !listed[owner] {
					listed[owner], o.all = true, append(o.all, owner)
				}
			}
		}
	}
	return o
}

// spelledOut replaces, alike in patterns and paths, the characters that GitHub
// takes and the library refuses. Skipping such a line would leave its paths unguarded.
func spelledOut(text string) string {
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

// of returns who may sign for a path, and whether they are owners of its own.
// For a path that only `*` matches, that is everyone whom the file lists.
func (o Owners) of(path string) (owners []codeowners.Owner, own bool) {
	rule, err := o.rules.Match(spelledOut(path))
	switch {
	case err != nil || rule == nil || len(rule.Owners) == 0:
		return nil, false
	case rule.RawPattern() == "*":
		return o.all, false
	}
	return rule.Owners, true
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
		if owners, _ := o.of(path); !namesUser(owners, login) {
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
	// doubt names an owner who may be the signer.
	doubt string
}

func (s Signer) claim(owners []codeowners.Owner) claim {
	c := claim{holds: namesUser(owners, s.Author)}
	for _, owner := range owners {
		member, read := s.Teams[owner.Value]
		switch {
		case owner.Type == codeowners.TeamOwner && member:
			c.holds = true
		case owner.Type == codeowners.TeamOwner && !read:
			c.doubt = "the team " + quote(owner.String()) + " cannot be read. Give the App read access to the organization's members, and make the team visible"
		case owner.Type == codeowners.EmailOwner && c.doubt == "":
			c.doubt = quote(owner.Value) + " cannot be matched to an account. Name that owner by login"
		}
	}
	return c
}
