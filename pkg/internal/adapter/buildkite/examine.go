package buildkite

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Token is what Buildkite says of the client's token.
type Token struct {
	Scopes []string `json:"scopes"`
	// ExpiresAt is "" for a token that never expires.
	ExpiresAt string `json:"expires_at"`
}

// ExpiresBefore is also true for an expiry that cannot be read.
func (t Token) ExpiresBefore(limit time.Time) bool {
	at, err := time.Parse("2006-01-02 15:04:05 MST", t.ExpiresAt)
	return t.ExpiresAt != "" && (err != nil || at.Before(limit))
}

// Token reads the token's scopes and expiry.
func (c *Client) Token(ctx context.Context) (Token, error) {
	return fetch[Token](ctx, c, call{method: http.MethodGet, path: "/access-token"})
}

// PipelineSettings are the settings that matter for sweeps.
type PipelineSettings struct {
	Repository string `json:"repository"`
	Provider   struct {
		Settings struct {
			TriggerMode       string `json:"trigger_mode"`
			BuildPullRequests bool   `json:"build_pull_requests"`
			BuildMergeCommits bool   `json:"build_pull_request_merge_commits"`
		} `json:"settings"`
	} `json:"provider"`
}

// Settings reads the pipeline's settings. It needs the scope read_pipelines.
func (c CI) Settings(ctx context.Context) (PipelineSettings, error) {
	return fetch[PipelineSettings](ctx, c.Client, call{method: http.MethodGet, path: pipelinePath(c.Pipeline)})
}

// Reach checks that the token can see the pipeline's builds.
func (c CI) Reach(ctx context.Context) error {
	query := url.Values{"per_page": {"1"}, "exclude_jobs": {"true"}}
	_, err := fetch[[]struct{}](ctx, c.Client, call{method: http.MethodGet, path: pipelinePath(c.Pipeline) + "/builds", query: query})
	return err
}
