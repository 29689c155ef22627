package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
)

func TestTheDoctorTellsWhatBuildkiteLacks(t *testing.T) {
	t.Parallel()
	withoutScope := func(scope string) func(kiteWorld) {
		return func(w kiteWorld) {
			w.kite.Configure(func(o *buildkitetest.Options) {
				o.Scopes = slices.DeleteFunc(o.Scopes, func(s string) bool { return s == scope })
			})
		}
	}
	pipeline := func(change func(*buildkitetest.Settings)) func(kiteWorld) {
		return func(w kiteWorld) { w.pipeline.Configure(change) }
	}
	expiresIn := func(days int) func(kiteWorld) {
		return func(w kiteWorld) {
			w.kite.Configure(func(o *buildkitetest.Options) { o.TokenExpiresAt = time.Now().AddDate(0, 0, days) })
		}
	}
	for name, c := range map[string]struct {
		spoil func(kiteWorld)
		want  string
	}{
		"nothing":           {func(kiteWorld) {}, "off The repository may use `example/perf-eval`"},
		"an optional scope": {withoutScope("read_pipelines"), "off"},
		"a scope":           {withoutScope("write_builds"), "error The token lacks the scope `write_builds`"},
		"a grant":           {func(w kiteWorld) { w.Config.Buildkite.Grants = nil }, "error This repository may not use"},
		"a token":           {func(w kiteWorld) { w.Config.Buildkite.Token = "" }, "error sweepgate has no token"},
		"the right token":   {func(w kiteWorld) { w.Config.Buildkite.Token = "another" }, "error Buildkite does not accept the token"},
		"the pipeline": {func(w kiteWorld) {
			w.Config.Buildkite.Grants[0].Pipeline = "example/gone"
			w.Repo.Push(main, "A typo", files{config.Path: "sweep: {buildkite: example/gone}"})
		}, "error The token has no access to `example/gone`"},
		"nothing, over SSH": {pipeline(func(s *buildkitetest.Settings) { s.Repository = "git@github.example:Example/Benchmarks.git" }), "off"},
		"this repository": {
			pipeline(func(s *buildkitetest.Settings) { s.Repository = "https://github.example/example/other.git" }), "error `example/perf-eval` builds another",
		},
		"nothing for a year":  {expiresIn(365), "off"},
		"a lasting token":     {expiresIn(7), "warning The token expires at"},
		"a valid token":       {expiresIn(-1), "error Buildkite does not accept the token, which may have expired"},
		"the approved commit": {pipeline(func(s *buildkitetest.Settings) { s.BuildMergeCommits = true }), "error `example/perf-eval` builds GitHub's test merge"},
		"a quiet pipeline":    {pipeline(func(s *buildkitetest.Settings) { s.BuildPullRequests = true }), "warning `example/perf-eval` builds every pull request"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newIdleKiteWorld(t)
			c.spoil(w)
			client, err := buildkite.New(w.Config.Buildkite)
			w.must(err)
			remarks, err := setup.Examine(t.Context(), w.answering(nil), client, w.Repo.Owner, w.Repo.Name)
			w.must(err)
			var got []string
			for _, remark := range remarks {
				if remark.Topic == "buildkite" || remark.Level != config.Off && remark.Topic != "labels" {
					got = append(got, fmt.Sprint(remark.Level, " ", remark.Text))
				}
			}
			if len(got) != 1 {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			contains(t, got[0], c.want)
		})
	}
}
