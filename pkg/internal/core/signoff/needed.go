package signoff

import (
	"slices"
	"strings"

	"github.com/hmarr/codeowners"
)

// needsSignOff is false only where the settings name a core team, and it is certain that no changed path has another owner.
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
		return hasOutsider(match(f.Owners.rules, path)) || hasOutsider(match(f.Owners.sound, path)) || slices.ContainsFunc(f.Owners.faultsOver(path), isMalformed)
	})
}

// NotNeeded reports whether the change passes without a sign-off.
func (r Result) NotNeeded() bool { return r.Verdict == Passed && len(r.SignOffs) == 0 }
