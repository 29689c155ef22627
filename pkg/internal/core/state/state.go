// Package state is what is stored about a pull request between two reconciles.
// Its JSON only ever gains keys.
package state

import (
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// State is stored as one JSON object, with the fields of Shown and Posted in it.
type State struct {
	Sweep sweep.State   `json:"sweep"`
	Texts signoff.State `json:"texts,omitzero"`
	Shown
	Posted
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
	// SummarySaysLive is set while the summary tells of a sweep that has not ended.
	SummarySaysLive bool `json:"summary_says_live,omitempty"`
}

// NoteCheck remembers a check run for as long as it is unfinished.
func (p *Posted) NoteCheck(id int64, check pull.Check) {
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
