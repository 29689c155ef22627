package config

import "github.com/sweepgate/sweepgate/pkg/yamlx"

// Merge says what sweepgate may do to branches. By default that is nothing.
type Merge struct {
	// Sync turns on /sweep sync.
	Sync bool
	// Method turns on /sweep merge. It is "" where that is off.
	Method MergeMethod
	// Role is the lowest role that may use /sweep merge. "" means RoleWrite.
	Role Role
	// Follow names the workflows whose runs on the merge commit are watched.
	Follow []string
}

// Writes reports whether either command is on, which needs the permission Contents: write.
func (m Merge) Writes() bool { return m.Sync || m.Method != "" }

// MergeMethod is one of GitHub's ways to merge a pull request.
type MergeMethod string

// The merge methods.
const (
	Squash      MergeMethod = "squash"
	MergeCommit MergeMethod = "merge"
	Rebase      MergeMethod = "rebase"
)

// Role is one of GitHub's roles in a repository.
type Role string

// The roles that can merge, lowest first.
const (
	RoleWrite    Role = "write"
	RoleMaintain Role = "maintain"
	RoleAdmin    Role = "admin"
)

func (d *decoder) merge(section yamlx.Pair, into *Merge) {
	d.section(section, fields{
		"sync":   func(p yamlx.Pair) { into.Sync = d.flag(p) },
		"method": func(p yamlx.Pair) { into.Method = choice(d, p, Squash, MergeCommit, Rebase) },
		"role":   func(p yamlx.Pair) { into.Role = choice(d, p, RoleWrite, RoleMaintain, RoleAdmin) },
		"follow": func(p yamlx.Pair) { into.Follow = each(p, d.workflow) },
	})
}
