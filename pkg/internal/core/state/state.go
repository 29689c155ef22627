// Package state is what is stored about a pull request between two reconciles.
package state

import (
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// State is stored as one JSON object, with the fields of Freshness, Shown and Posted in it.
type State struct {
	Sweep sweep.State   `json:"sweep"`
	Texts signoff.State `json:"texts,omitzero"`
	Merge merge.State   `json:"merge,omitzero"`
	Freshness
	Shown
	Posted
}

// Freshness is used to detect stale reads, and to decide whether a reconcile is needed.
type Freshness struct {
	Seen pull.Seen `json:"seen,omitzero"`
	// WroteAt is when sweepgate last commented, which moves the pull request's UpdatedAt too.
	WroteAt time.Time `json:"wrote_at,omitzero"`
	// Policy holds, by path, the blob ids of the default branch's files that the
	// verdicts rest on. A file that is not there has "".
	Policy map[string]string `json:"policy,omitempty"`
	// RefreshAt is when something other than a run needs another look.
	RefreshAt time.Time `json:"refresh_at,omitzero"`
}

// PolicyDiffers reports whether any of the files in Policy has changed at a tip.
func (f Freshness) PolicyDiffers(tip *repo.Commit) bool {
	for path, id := range f.Policy {
		if tip.BlobID(path) != id {
			return true
		}
	}
	return false
}

// Other is another open pull request, which shares a commit with this one.
type Other struct {
	Number int
	Head   string
	Shown
}

// Shown is what was last posted. The API and the pages read it.
type Shown struct {
	// SignOff is the latest verdict, or nil where sign-offs are not verified.
	SignOff      *signoff.Result `json:"sign_off,omitempty"`
	SignOffCheck string          `json:"sign_off_check,omitempty"`
	// UnverifiedSince is when a fact behind a passed or rejected sign-off first became unreadable.
	UnverifiedSince time.Time `json:"pass_doubted,omitzero"`
	Status          Status    `json:"status,omitzero"`
}
