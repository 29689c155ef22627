package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// moveToBuildkite makes the repository one of workloads, with more files, and grants it a pipeline.
func (s *site) moveToBuildkite(more githubtest.Files) (*buildkitetest.Server, *buildkitetest.Pipeline) {
	kite := buildkitetest.New(s.hub.Now)
	s.t.Cleanup(kite.Close)
	pipeline := kite.NewPipeline("example", "perf-eval", s.repo.FullName())
	s.repo.SetBranch(githubtest.DefaultBranch, s.repo.Commit("Add more", more, s.repo.Commit("Start", example.WorkloadFiles())))
	s.env = append(s.env, "SWEEPGATE_BUILDKITE_URL="+kite.URL, "SWEEPGATE_BUILDKITE_TOKEN="+buildkitetest.Token,
		"SWEEPGATE_BUILDKITE_PIPELINE="+s.repo.FullName()+"="+pipeline.FullName())
	return kite, pipeline
}

func TestTheDoctorApprovesOfWhatInitWritesForBuildkite(t *testing.T) {
	t.Parallel()
	s, clone := newSite(t, ""), t.TempDir()
	s.moveToBuildkite(githubtest.Files{".buildkite/pipeline.yaml": "steps: []\n", "README.md": "Builds are at https://buildkite.com/example/perf-eval.\n"})
	must(t, exec.CommandContext(t.Context(), "git", "clone", "--quiet", "--shared", s.repo.Dir(), clone).Run())
	must(t, exec.CommandContext(t.Context(), "git", "-C", clone, "checkout", "--quiet", s.repo.Tip(githubtest.DefaultBranch)).Run())
	must(t, command(t, "init", "-C", clone).Run())
	settings, err := os.ReadFile(filepath.Join(clone, config.Path))
	must(t, err)
	s.defineLabels()
	s.repo.Push(githubtest.DefaultBranch, "Add the settings", githubtest.Files{config.Path: string(settings)})
	report, code := s.doctor("example/benchmarks")
	if contains(t, report, "may use `example/perf-eval`"); code != 0 || strings.Count("\n"+report, "\nok ") != strings.Count(report, "\n") {
		t.Errorf("the doctor ends with %d:\n%s", code, report)
	}
}

const kiteSecret = "the-token-of-the-webhook"

// useBuildkite spoils its calls too, and holds its deliveries back.
func (c *chaos) useBuildkite() {
	c.kite, c.pipeline = c.moveToBuildkite(githubtest.Files{config.Path: "sweep: {buildkite: example/perf-eval}\n"})
	c.kite.Configure(func(o *buildkitetest.Options) {
		o.Intercept, o.ListingDelay, o.RateLimit, o.Hold, o.WebhookSecret = c.spoil, outageTime, 0, true, kiteSecret
	})
	c.env = append(c.env, "SWEEPGATE_BUILDKITE_CALLS_PER_MINUTE=0", "SWEEPGATE_BUILDKITE_WEBHOOK_SECRET="+kiteSecret)
}

// idleGPUs is a change with one warning, which is worth an inline comment.
func idleGPUs(int) githubtest.Files {
	return githubtest.Files{"workloads/kite_b200.yaml": example.Workload("kite-b200", "B200", 8, "--tensor-parallel-size 8", "--tensor-parallel-size 4")}
}

func (c *chaos) builds() []*buildkitetest.Build {
	if c.pipeline == nil {
		return nil
	}
	return c.pipeline.Builds()
}

// passBuilds ends every live build well. Half of the deliveries are lost.
func (c *chaos) passBuilds() {
	for _, build := range c.builds() {
		if build.State() == "scheduled" {
			build.Generate()[0].Pass(nil)
		}
	}
	for _, delivery := range c.kite.TakeUnsent() {
		if c.roll(2) == 0 {
			c.kite.Send(delivery, c.replicas[c.roll(len(c.replicas))].url+"/webhook/buildkite")
		}
	}
}
