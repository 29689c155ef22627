package setup

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const buildkiteTopic = "buildkite"

func (d *doctor) buildkite(ctx context.Context) error {
	if d.gh == nil || d.settings.Sweep.Buildkite == "" {
		return nil
	}
	system := buildkite.CI{Client: d.kite, Pipeline: d.settings.Sweep.Buildkite, Repo: d.repo}
	if problem := system.Problem(); problem != "" {
		d.say(buildkiteTopic, config.Error, "%s", problem)
		return nil
	}
	token, err := d.kite.Token(ctx)
	if buildkite.HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		d.say(buildkiteTopic, config.Error, "Buildkite does not accept the token, which may have expired. Check `%s` and --buildkite-url.", buildkite.TokenVariable)
		return nil
	}
	if err != nil {
		return err
	}
	if token.ExpiresBefore(time.Now().AddDate(0, 0, 30)) {
		d.say(buildkiteTopic, config.Warning, "The token expires at %s, and no sweep can start or be cancelled after that. Create one that lasts longer.",
			quote(token.ExpiresAt))
	}
	needed := []string{"read_builds", "write_builds", "read_build_logs"}
	if d.settings.Results.Required() {
		needed = append(needed, "read_artifacts")
	}
	for _, scope := range needed {
		if !slices.Contains(token.Scopes, scope) {
			d.say(buildkiteTopic, config.Error, "The token lacks the scope `%s`. Add it in Buildkite, under API Access Tokens.", scope)
		}
	}
	if slices.Contains(token.Scopes, "read_builds") {
		err = system.Reach(ctx)
	}
	if buildkite.HasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		d.say(buildkiteTopic, config.Error, "The token has no access to %s. Check the slugs, and the token's organization.", quote(system.Pipeline))
		return nil
	}
	if err == nil && slices.Contains(token.Scopes, "read_pipelines") {
		err = d.pipelineSettings(ctx, system)
	}
	if err == nil {
		d.fine(buildkiteTopic, "The repository may use %s, and the token has access to it.", quote(system.Pipeline))
	}
	return err
}

func (d *doctor) pipelineSettings(ctx context.Context, system buildkite.CI) error {
	settings, err := system.Settings(ctx)
	if err != nil {
		return err
	}
	// An address has the name after a colon or a slash.
	built := strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(settings.Repository, ".git"), ":", "/"))
	if !strings.HasSuffix(built, "/"+strings.ToLower(d.repo.String())) {
		d.say(buildkiteTopic, config.Error, "%s builds another repository, %s. Name this repository's pipeline.",
			quote(system.Pipeline), quote(settings.Repository))
	}
	if settings.Provider.Settings.BuildMergeCommits {
		d.say(buildkiteTopic, config.Error, "%s builds GitHub's test merge, so a sweep would not measure the approved commit. Turn that off in its GitHub settings.",
			quote(system.Pipeline))
	}
	if provider := settings.Provider.Settings; provider.BuildPullRequests && provider.TriggerMode == "code" {
		d.say(buildkiteTopic, config.Warning, "%s builds every pull request by itself, beside the sweep. Turn that off in its GitHub settings.",
			quote(system.Pipeline))
	}
	return nil
}
