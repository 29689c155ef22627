// Package state is what is stored about a pull request between two reconciles.
// Its JSON only ever gains keys.
package state

import (
	"math"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/repo"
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

// Freshness tells whether a read is stale, and whether a reconcile is needed at all.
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

// PolicyDiffers reports whether any of the files in Policy is another at a tip.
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

// Shown is what people were last told. The API and the pages read it.
type Shown struct {
	// SignOff is the latest verdict, or nil where sign-offs are not verified.
	SignOff      *signoff.Result `json:"sign_off,omitempty"`
	SignOffCheck string          `json:"sign_off_check,omitempty"`
	// UnverifiedSince is when a fact behind a passed sign-off was first refused.
	UnverifiedSince time.Time `json:"pass_doubted,omitzero"`
	Status          Status    `json:"status,omitzero"`
}

// Posted is what must be remembered of our writes, as GitHub cannot be asked for it.
type Posted struct {
	// Told holds, by topic, the key of the last notice.
	Told map[string]string `json:"told,omitempty"`
	// OpenChecks are our unfinished check runs, by id.
	OpenChecks map[int64]OpenCheck `json:"open_checks,omitempty"`
	// RefusedReview is a head for which GitHub refused our inline comments.
	RefusedReview string `json:"refused_review,omitempty"`
	// SummaryID and SummaryDigest are those of the summary as it was last written, which a stale list may not show.
	SummaryID     int64  `json:"summary_id,omitempty"`
	SummaryDigest string `json:"summary_digest,omitempty"`
	// LastChecks holds, by name, the check runs as they were last written, for the same reason.
	LastChecks map[string]LastCheck `json:"last_checks,omitempty"`
	// NotBefore holds, by marker, the time before which a comment that may exist is not posted again.
	NotBefore map[string]time.Time `json:"not_before,omitempty"`
	// SummarySaysLive is set while the summary tells of a sweep that has not ended.
	SummarySaysLive bool `json:"summary_says_live,omitempty"`
}

// Defer keeps the comments with some markers from being posted before a time. The zero time lifts that.
func (p *Posted) Defer(markers []string, until time.Time) {
	if p.NotBefore == nil {
		p.NotBefore = map[string]time.Time{}
	}
	for _, marker := range markers {
		if p.NotBefore[marker] = until; until.IsZero() {
			delete(p.NotBefore, marker)
		}
	}
}

// LastCheck is a check run in the form that a list would give.
type LastCheck struct {
	ID         int64  `json:"id"`
	Head       string `json:"head"`
	ExternalID string `json:"external_id"`
	Status     string `json:"status"`
}

// Correct returns what is known of the newest run of a check on a head, where listed may be stale.
func (p *Posted) Correct(listed pull.PostedCheck, name, head string) pull.PostedCheck {
	last := p.LastChecks[name]
	switch {
	case last.Head != head || last.ID < listed.ID:
		return listed
	case last.ID > listed.ID:
		// Its annotations were all sent before it was noted.
		return pull.PostedCheck{ID: last.ID, Name: name, ExternalID: last.ExternalID, Status: last.Status, Annotations: math.MaxInt}
	case last.ExternalID != listed.ExternalID:
		listed.ExternalID = "" // either may be the newer
		if last.Status == pull.Completed {
			listed.Status = pull.Completed
		}
	}
	return listed
}

// NoteCheck remembers a check run that was written.
func (p *Posted) NoteCheck(id int64, check pull.Check) {
	if p.LastChecks == nil {
		p.LastChecks = map[string]LastCheck{}
	}
	p.LastChecks[check.Name] = LastCheck{id, check.Head, check.ExternalID, check.Status}
	if check.Status == pull.Completed {
		delete(p.OpenChecks, id)
		return
	}
	if p.OpenChecks == nil {
		p.OpenChecks = map[int64]OpenCheck{}
	}
	p.OpenChecks[id] = OpenCheck{Name: check.Name, Head: check.Head, Queued: check.Status == pull.Queued}
}

// OpenCheck is an unfinished check run.
type OpenCheck struct {
	Name   string `json:"name"`
	Head   string `json:"head"`
	Queued bool   `json:"queued,omitempty"`
}

// Status is where a pull request stands.
type Status struct {
	Head    string `json:"head"`
	Title   string `json:"title"`
	Author  string `json:"author"`
	RepoURL string `json:"repo_url"`
	// ReviewKey changes when the stored review must.
	ReviewKey string `json:"review_key"`
	// ResultsKey names the stored report on the results of the run ResultsRun, or is "".
	ResultsKey string `json:"results_key,omitempty"`
	ResultsRun int64  `json:"results_run,omitempty"`
	// Checks are the head's, as they were posted.
	Checks []CheckStatus `json:"checks"`
	// Next is what the pull request waits for.
	Next string `json:"next"`
	// Waived gives, by finding id, the sentence that tells who waived it and why.
	Waived map[string]string `json:"waived,omitempty"`
	// Scope and Loads are those of the sweep that the labels ask for, or else of a whole one.
	Scope sweep.Scope        `json:"scope"`
	Loads []sweep.RunnerLoad `json:"loads,omitempty"`
	Reuse *sweep.Reuse       `json:"reuse,omitempty"`
}

// Topic is what a check is about.
type Topic string

// The topics.
const (
	ReviewTopic  Topic = "Review"
	SweepTopic   Topic = "Sweep"
	SignOffTopic Topic = "Sign-off"
)

// CheckStatus is a check run in short.
type CheckStatus struct {
	Topic Topic `json:"topic"`
	// State is its conclusion or, until it has one, its status; or "warning".
	State string `json:"state"`
	Title string `json:"title"`
}
