package store

import (
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

// State is what one pass leaves for the next.
type State struct {
	Sweep sweep.State   `json:"sweep"`
	Texts signoff.State `json:"texts,omitzero"`
	// SignOff is the latest verdict, or nil where sign-offs are not verified.
	SignOff      *signoff.Result `json:"sign_off,omitempty"`
	SignOffCheck string          `json:"sign_off_check,omitempty"`
	// UnverifiedSince is when a fact behind a passed sign-off was first refused.
	UnverifiedSince time.Time `json:"pass_doubted,omitzero"`
	// Told holds, by topic, the key of the last comment about a sign-off.
	Told map[string]string `json:"told,omitempty"`
	// OpenChecks are our unfinished check runs, by id.
	OpenChecks map[int64]OpenCheck `json:"open_checks,omitempty"`
	// RefusedReview is a head for which GitHub refused our inline comments.
	RefusedReview string `json:"refused_review,omitempty"`
	Status        Status `json:"status,omitzero"`
}

// OpenCheck is an unfinished check run.
type OpenCheck struct {
	Name   string `json:"name"`
	Head   string `json:"head"`
	Queued bool   `json:"queued,omitempty"`
}

// Status is where a pull request stood at the last pass, for the API and the pages.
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
	Next   string            `json:"next"`
	Waived map[string]string `json:"waived,omitempty"`
	// Scope and Loads are those of the sweep that the labels ask for, or else of a whole one.
	Scope chart.Scope         `json:"scope"`
	Loads []render.RunnerLoad `json:"loads,omitempty"`
	Reuse *sweep.Reuse        `json:"reuse,omitempty"`
}

// CheckStatus is a check run in short.
type CheckStatus struct {
	// Topic is Review, Sweep or Sign-off.
	Topic string `json:"topic"`
	// State is its conclusion or, until it has one, its status; or "warning".
	State string `json:"state"`
	Title string `json:"title"`
}
