// Package pull holds the plain facts about a pull request that the deciding
// packages share: what it looks like now, and what people did to it.
package pull

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Repo is a repository, as one installation of the App reaches it.
type Repo struct {
	ID           int64
	Installation int64
	Owner, Name  string
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// RepoList holds names like OWNER/NAME or OWNER/*. An empty list has every repository.
type RepoList []string

// Has ignores case, as GitHub does.
func (l RepoList) Has(repo Repo) bool {
	return len(l) == 0 || slices.ContainsFunc(l, func(name string) bool {
		return strings.EqualFold(name, repo.String()) || strings.EqualFold(name, repo.Owner+"/*")
	})
}

// InstallGrace is how long before sweepgate first saw a repository its labels and commands count. Earlier ones were not meant for it.
const InstallGrace = time.Hour

// SkipSweep in the head's commit message keeps a label from starting a sweep.
const SkipSweep = "[skip-sweep]"

// Ref names a pull request.
type Ref struct {
	Repo   Repo
	Number int
}

func (r Ref) String() string { return fmt.Sprintf("%s#%d", r.Repo, r.Number) }

// PullRequest is a pull request as it is now.
type PullRequest struct { //nolint:revive // a Request would be taken for an HTTP one
	Number        int
	Title         string
	Author        string
	Open          bool
	Draft         bool
	Fork          bool
	Head          string // a SHA
	HeadRepoID    int64  // 0 for a fork that was deleted
	HeadRepoURL   string
	HeadBranch    string
	BaseRef       string // a branch
	DefaultBranch string
	RepoURL       string
	Labels        []string
	CreatedAt     time.Time
	// ClosedAt is zero while it is open.
	ClosedAt time.Time
	// MergedAt is zero unless it was merged.
	MergedAt time.Time
	// MergeCommit is what it became on the target branch, or "".
	MergeCommit string
	// Conflicts means that GitHub cannot merge it, and MustUpdate that a ruleset wants it up to date. GitHub computes both with a delay.
	Conflicts, MustUpdate bool
	UpdatedAt             time.Time
}

// URL is the pull request's page on GitHub.
func (r PullRequest) URL() string { return fmt.Sprintf("%s/pull/%d", r.RepoURL, r.Number) }

// HasLabel ignores case, as GitHub does.
func (r PullRequest) HasLabel(label string) bool {
	return slices.ContainsFunc(r.Labels, func(own string) bool { return strings.EqualFold(own, label) })
}

// Snapshot changes exactly when something changes that can start or stop a sweep.
func (r PullRequest) Snapshot() string {
	return fmt.Sprintf("%s %t %t %q %q", r.Head, r.Open, r.Draft, r.BaseRef, slices.Sorted(slices.Values(r.Labels)))
}

// Access is what someone may do in a repository.
type Access int

// The levels of access, lowest first.
const (
	ReadAccess Access = iota
	WriteAccess
	MaintainAccess
	AdminAccess
)

// AuditEntry is one line of the audit log, which is never pruned.
type AuditEntry struct {
	At     time.Time `json:"at"`
	Action string    `json:"action"` // dispatch, cancel, rerun, waive, keep, sync or merge
	Actor  string    `json:"actor"`  // "" for sweepgate itself
	Reason string    `json:"reason"`
	Commit string    `json:"commit"`
	Sweep  string    `json:"sweep,omitempty"` // its correlation id
}
