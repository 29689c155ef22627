package buildkite

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

var repo = pull.Repo{Owner: "example", Name: "perf"}

func newCI(t *testing.T, config Config) CI {
	t.Helper()
	config.Token, config.Grants = buildkitetest.Token, Grants{{"Example/perf", "example/perf"}}
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return CI{Client: client, Pipeline: "example/perf", Repo: repo, Pull: pull.PullRequest{HeadBranch: "topic", BaseRef: "main"}}
}

// callLog answers every call at once, on the clock of synctest.
type callLog struct {
	mu    sync.Mutex
	times []time.Time
}

func (l *callLog) RoundTrip(*http.Request) (*http.Response, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times = append(l.times, time.Now())
	reply := httptest.NewRecorder()
	_, err := reply.WriteString("{}")
	return reply.Result(), err
}

func TestManyBuildsStayWithinTheLimitAndACancelNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		system, log := newCI(t, Config{CallsPerMinute: DefaultCallsPerMinute}), &callLog{}
		system.http.Transport = log
		var pollers sync.WaitGroup
		for range 60 {
			pollers.Go(func() {
				for range 20 {
					if _, err := system.Run(t.Context(), 1); err != nil && !errors.As(err, new(*ratelimit.Error)) {
						t.Error(err)
					}
					time.Sleep(30 * time.Second)
				}
			})
		}
		for range 10 {
			time.Sleep(time.Second)
			asked := time.Now()
			if result, err := system.Do(t.Context(), ci.Action{Kind: ci.Cancel, RunID: 1}); result.Answer != ci.Done || time.Since(asked) > 0 {
				t.Errorf("a cancel took %s: %v", time.Since(asked), err)
			}
		}
		pollers.Wait()
		for i, at := range log.times[DefaultCallsPerMinute:] {
			if at.Sub(log.times[i]) < time.Minute {
				t.Fatalf("call %d is the 51st within %s", i+DefaultCallsPerMinute, at.Sub(log.times[i]))
			}
		}
	})
}

func TestALimitThatBuildkiteTellsOfPausesEveryCall(t *testing.T) {
	server := buildkitetest.New(time.Now)
	defer server.Close()
	server.NewPipeline("example", "perf", repo.String())
	server.Configure(func(o *buildkitetest.Options) { o.RateLimit = 1 })
	system := newCI(t, Config{URL: server.URL})
	if run, err := system.Run(t.Context(), 1); !run.Gone || err != nil {
		t.Fatalf("got %+v, %v", run, err)
	}
	for range 3 {
		result, err := system.Do(t.Context(), ci.Action{Kind: ci.Dispatch, Inputs: ci.DispatchInputs{Workloads: []string{"workloads/a.yaml"}}})
		if result.Answer != ci.Deferred || !errors.As(err, new(*ratelimit.Error)) {
			t.Errorf("got %+v, %v", result, err)
		}
	}
	if calls := len(server.Calls()); calls != 2 {
		t.Errorf("%d calls were made, want 2", calls)
	}
}

func TestWhatMustNotStartMakesNoCall(t *testing.T) {
	server := buildkitetest.New(time.Now)
	defer server.Close()
	granted := newCI(t, Config{URL: server.URL})
	other := granted
	other.Pipeline = "example/other"
	one := ci.DispatchInputs{Workloads: []string{"workloads/a.yaml"}}
	for name, c := range map[string]struct {
		system CI
		action ci.Action
	}{
		"no workload":           {granted, ci.Action{Kind: ci.Dispatch}},
		"another's pipeline":    {other, ci.Action{Kind: ci.Dispatch, Inputs: one}},
		"a rerun in another's ": {other, ci.Action{Kind: ci.RerunFailed, RunID: 1}},
	} {
		if result, _ := c.system.Do(t.Context(), c.action); result.Answer != ci.Denied || len(server.Calls()) > 0 {
			t.Errorf("%s: got %+v, after %v", name, result, server.Calls())
		}
	}
}
