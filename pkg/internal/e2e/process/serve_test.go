package process

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestSIGTERMFinishesThePassUnderWay(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, database string) {
		t.Parallel()
		s := newSite(t, database)
		server := s.launch("--log-level", "debug").ready()
		var signalled atomic.Bool
		s.hub.Configure(func(o *githubtest.Options) {
			o.Intercept = func(call githubtest.Call) githubtest.Fault {
				if strings.Contains(call.Path, "/compare/") && !signalled.Swap(true) {
					_ = server.cmd.Process.Signal(syscall.SIGTERM) // or the test hangs
					time.Sleep(200 * time.Millisecond)
				}
				return githubtest.Fault{}
			}
		})
		pr := s.open(8, example.Bump(8, "v0.21.0"))
		server.deliver()
		must(t, server.cmd.Wait())
		if len(pr.Written(pull.Conversation, githubtest.BotLogin)) != 1 {
			t.Error("the summary was not posted")
		}
		log := server.log.String()
		contains(t, log, `"msg":"draining"`, `"pull":"example/benchmarks#8","delivery":"`)
		for _, secret := range []string{secret, apiToken, "ghs_", "PRIVATE KEY", "eyJ"} {
			if strings.Contains(log, secret) {
				t.Errorf("the log holds %s", secret)
			}
		}
	})
}

func TestASecondProcessIsRefusedTheSQLiteFile(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.launch().ready()
	second := s.launch()
	if err := second.cmd.Wait(); second.cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("the second ended with %v", err)
	}
	contains(t, second.log.String(), "another sweepgate is using", "PostgreSQL")
}

func TestTwoSecretsAreValidAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.env = append(s.env, "SWEEPGATE_WEBHOOK_SECRET_PREVIOUS=the-old-one")
	server := s.launch().ready()
	pr := s.open(8, example.Bump(8, "v0.21.0"))
	for signedWith, want := range map[string]int{secret: http.StatusAccepted, "the-old-one": http.StatusAccepted, "another": http.StatusUnauthorized} {
		s.hub.Configure(func(o *githubtest.Options) { o.WebhookSecret = signedWith })
		pr.Retitle(signedWith)
		if status := server.deliver(); status/100 != want/100 {
			t.Errorf("a delivery signed with %s got %d", signedWith, status)
		}
	}
}

func TestMetricsHaveTheirOwnAddress(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	server := s.launch().ready()
	pr := s.open(8, example.Bump(8, "v0.21.0"))
	shows := func(series ...string) {
		t.Helper()
		server.deliver()
		for _, one := range series {
			eventually(t, time.Minute, func() string {
				_, metrics := get(server.metrics)
				return unless(strings.Contains(metrics, "\nsweepgate_"+one), one+" is not in:\n"+metrics)
			})
		}
	}
	pr.Label(maintainer, "full-sweep-fail-fast")
	shows("sweeps_total 1", "review_seconds_count 1", "queue_depth 0", "queue_age_seconds 0", `github_quota_remaining{installation="8001"} 4999`,
		`github_calls_total{code="201",method="POST"}`, `deliveries_total{code="202"}`, `gpus_queued{runner="h200"} 3`)
	s.repo.Runs()[0].Report(githubtest.Job{Name: "single-node / b", Conclusion: "success", Runner: "h200-00", Label: "h200", Duration: 3 * time.Hour})
	shows(`gpu_hours_spent{runner="h200"} 16`, `gpu_hours_saved{runner="h200"} 0`)
	s.repo.Runs()[0].Finish("failure", githubtest.Job{Name: "single-node / a", Conclusion: "failure", Log: "srun: Node failure\n"})
	shows("reruns_total 1")
	pr.Push("Docs", githubtest.Files{"README.md": "Hello\n"})
	shows("sweeps_kept_total 1")
	if status, _ := get(server.url + "/metrics"); status != http.StatusNotFound {
		t.Errorf("the public address answers /metrics with %d", status)
	}
}

func TestWhileTheDatabaseIsAwayNothingIsAcknowledged(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	address, err := url.Parse(database)
	must(t, err)
	schema := address.Query().Get("search_path")
	s := newSite(t, database)
	server := s.launch("--catch-up-interval", "1s").ready()

	cutOff := "; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '" + schema + "' AND pid <> pg_backend_pid()"
	storetest.Exec(t, database, "ALTER SCHEMA "+schema+" RENAME TO away_"+schema+cutOff)
	pr := s.open(9, example.Bump(9, "v0.21.0"))
	pr.Label(maintainer, "full-sweep-fail-fast")
	ready, _ := get(server.url + "/readyz")
	healthy, _ := get(server.url + "/healthz")
	if delivered := server.deliver(); ready != http.StatusServiceUnavailable || healthy != http.StatusOK || delivered != http.StatusServiceUnavailable {
		t.Errorf("readyz %d, healthz %d, webhook %d", ready, healthy, delivered)
	}

	storetest.Exec(t, database, "ALTER SCHEMA away_"+schema+" RENAME TO "+schema)
	eventually(t, 2*time.Minute, func() string {
		server.deliver()
		return unless(len(s.repo.Runs()) == 1, "the fork's label started no run:\n"+server.log.String())
	})
}

func TestTheDemoStaysUpToShowItsPages(t *testing.T) {
	t.Parallel()
	var printed output
	cmd := command(t, "demo", "--serve")
	cmd.Dir, cmd.Stdout = t.TempDir(), &printed
	must(t, cmd.Start())
	eventually(t, time.Minute, func() string {
		return unless(strings.Contains(printed.String(), "Overview: "), "no links in: "+printed.String())
	})
	_, page := get(regexp.MustCompile(`Pull request 9: (\S+)`).FindStringSubmatch(printed.String())[1])
	contains(t, page, "300 is labelled twice")
	must(t, cmd.Process.Signal(os.Interrupt))
	must(t, cmd.Wait())
}
