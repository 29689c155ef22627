package buildkite

import (
	"context"
	"net/http"
	"net/url"
)

// Scopes returns what the token may do.
func (c *Client) Scopes(ctx context.Context) ([]string, error) {
	token, err := fetch[struct{ Scopes []string }](ctx, c, call{method: http.MethodGet, path: "/access-token"})
	return token.Scopes, err
}

// PipelineSettings are the settings that matter for sweeps.
type PipelineSettings struct {
	Repository string `json:"repository"`
	Provider   struct {
		Settings struct {
			TriggerMode       string `json:"trigger_mode"`
			BuildPullRequests bool   `json:"build_pull_requests"`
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
