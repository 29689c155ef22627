package state

import (
	"math"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Posted is what sweepgate remembers of its own writes, because GitHub's lists may be stale.
type Posted struct {
	// Notices holds the key of the last notice on each topic.
	Notices map[string]string `json:"told,omitempty"`
	// OpenChecks are our unfinished check runs, by id.
	OpenChecks map[int64]OpenCheck `json:"open_checks,omitempty"`
	// RefusedReview is a head for which GitHub refused our inline comments.
	RefusedReview string `json:"refused_review,omitempty"`
	// SummaryID and SummaryDigest are those of the summary as it was last written, which a stale list may not show.
	SummaryID     int64  `json:"summary_id,omitempty"`
	SummaryDigest string `json:"summary_digest,omitempty"`
	// LastChecks holds, by name, the check runs as they were last written, for the same reason.
	LastChecks map[string]LastCheck `json:"last_checks,omitempty"`
	// NotBefore holds, by marker, the earliest time to post a comment again after a post without a clear answer.
	NotBefore map[string]time.Time `json:"not_before,omitempty"`
}

// Defer blocks posting the comments with these markers until a time. The zero time unblocks them.
func (p *Posted) Defer(markers []string, until time.Time) {
	if p.NotBefore == nil {
		p.NotBefore = map[string]time.Time{}
	}
	for _, marker := range markers {
		if until.IsZero() {
			delete(p.NotBefore, marker)
		} else {
			p.NotBefore[marker] = until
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

// Correct returns the newest run of a check on a head. It corrects listed, which may be stale, with what was last written.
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
