package buildkitetest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

type fixture struct {
	*Server
	t        *testing.T
	pipeline *Pipeline
	seconds  atomic.Int64
}

func setUp(t *testing.T) *fixture {
	f := &fixture{t: t}
	f.Server = New(func() time.Time { return time.Unix(1_800_000_000+f.seconds.Load(), 0) })
	t.Cleanup(f.Close)
	f.pipeline = f.NewPipeline("vllm", "perf-eval", "vllm-project/perf-eval")
	return f
}

func (f *fixture) build(workloads string) *Build {
	return f.pipeline.Create(BuildSpec{Commit: "abc", Branch: "main", Env: map[string]string{"WORKLOADS": workloads}})
}

// call wants a status, or 0 for no answer. A path is below the pipeline. Headers come in pairs.
func (f *fixture) call(want int, method, address, body string, headers ...string) (string, http.Header) {
	f.t.Helper()
	if !strings.HasPrefix(address, "http") {
		address = f.URL + "/organizations/vllm/pipelines/perf-eval" + address
	}
	req, err := http.NewRequestWithContext(f.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+Token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply, err := f.api.Client().Transport.RoundTrip(req)
	if err != nil {
		equal(f.t, 0, want)
		return "", nil
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if reply.StatusCode != want {
		f.t.Fatalf("%s %s: %d %s, want %d", method, address, reply.StatusCode, text, want)
	}
	return string(text), reply.Header
}

type shown struct {
	State   string
	Blocked bool
	Jobs    []shown
	Created time.Time `json:"created_at"`
	ID      string
}

func get[T shown | []shown](f *fixture, path string) (value T) {
	f.t.Helper()
	text, _ := f.call(200, "GET", path, "")
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		f.t.Fatal(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func TestFailRetryAndPass(t *testing.T) {
	f := setUp(t)
	b := f.build("workloads/a.yaml,workloads/b.yaml")
	equal(t, len(get[shown](f, "/builds/1").Jobs), 1)
	steps := b.Generate()
	job := "/builds/1/jobs/" + steps[0].ID
	f.call(416, "GET", job+"/log", "", "Accept", "text/plain", "Range", "bytes=-9")
	steps[0].Fail(PodPending)
	equal(t, b.State(), "failing")
	tail, _ := f.call(206, "GET", job+"/log", "", "Accept", "text/plain", "Range", "bytes=-15")
	equal(t, tail, "starting.\x1b[0m\r\n")
	steps[1].Fail(TimedOut)
	equal(t, b.State(), "failed")
	f.call(422, "PUT", "/builds/1/cancel", "")
	steps[0].Retry()
	steps[0].Retry()
	steps[1].Retry()
	equal(t, b.State(), "running")
	equal(t, len(get[shown](f, "/builds/1").Jobs), 3)
	all := get[shown](f, "/builds/1?include_retried_jobs=true").Jobs
	equal(t, len(all), 5)
	equal(t, all[3].Created.After(all[1].Created), true)
	b.Job("a").Pass(map[string]string{"results/a/bench-1.json": "{}", "results/a/log.txt": "text"})
	b.Job("b").Fail(Failure{SoftFailed: true})
	equal(t, b.State(), "passed")

	files := get[[]shown](f, "/builds/1/artifacts?path=results/*.json")
	equal(t, len(files), 1)
	_, header := f.call(302, "GET", "/builds/1/jobs/"+b.Job("a").ID+"/artifacts/"+files[0].ID+"/download", "")
	f.call(400, "GET", header.Get("Location"), "")
	content, _ := f.call(200, "GET", header.Get("Location"), "", "Authorization", "")
	equal(t, content, "{}")
}

func TestLostReplyAndListing(t *testing.T) {
	f := setUp(t)
	f.build("a")
	f.call(422, "POST", "/builds", `{"commit":"abc"}`)
	f.Configure(func(o *Options) {
		o.ListingDelay = time.Second
		o.Intercept = func(c standin.Call) standin.Fault { return standin.Fault{Drop: c.Writes(), AfterEffect: true} }
	})
	f.call(0, "POST", "/builds", `{"commit":"abc","branch":"main","meta_data":{"k":"v"}}`)
	equal(t, len(get[[]shown](f, "/builds?meta_data[k]=v")), 0)
	f.seconds.Add(1)
	equal(t, len(get[[]shown](f, "/builds?meta_data[k]=v")), 1)
	equal(t, len(get[[]shown](f, "/builds?per_page=1&page=2")), 1)
}

func TestOtherEnds(t *testing.T) {
	f := setUp(t)
	b := f.build("a")
	step := b.Generate()[0]
	step.Start()
	b.IgnoreCancel()
	f.seconds.Add(10)
	f.call(200, "PUT", "/builds/1/cancel", "")
	equal(t, get[shown](f, "/builds/1").State, "canceling")
	b.FinishCancel()
	equal(t, b.State()+" "+get[shown](f, "/builds/1").Jobs[1].State, "canceled canceled")
	step.Retry()
	equal(t, len(b.Jobs()), 2)

	f.build("a").Block()
	blocked := get[shown](f, "/builds/2")
	equal(t, blocked.State == "passed" && blocked.Blocked, true)

	skipped := f.build("a")
	skipped.Skip()
	equal(t, skipped.State(), "skipped")
	f.Configure(func(o *Options) {
		o.Intercept = func(standin.Call) standin.Fault { return standin.Fault{Age: 5 * time.Second} }
	})
	equal(t, get[shown](f, "/builds/1").State, "running")
}

func TestTokenAndRateLimit(t *testing.T) {
	f := setUp(t)
	f.Configure(func(o *Options) { o.Scopes = []string{"read_builds"} })
	f.call(401, "GET", "/builds", "", "Authorization", "Bearer other")
	f.call(403, "GET", "", "")
	for range 48 {
		f.call(200, "GET", f.URL+"/access-token", "")
	}
	f.seconds.Add(18)
	refusal, _ := f.call(429, "GET", "/builds", "")
	equal(t, strings.Contains(refusal, `"reset":42`), true)
	f.seconds.Add(42)
	f.call(200, "GET", "/builds", "")
}

func TestWebhooks(t *testing.T) {
	f := setUp(t)
	events := make(chan string, 20)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		mac := hmac.New(sha256.New, []byte("secret"))
		fmt.Fprintf(mac, "1800000000.%s", body)
		signed := req.Header.Get("X-Buildkite-Signature") == fmt.Sprintf("timestamp=1800000000,signature=%x", mac.Sum(nil))
		events <- fmt.Sprintf("%s %t %s", req.Header.Get("X-Buildkite-Event"), signed, req.Header.Get("X-Buildkite-Token"))
	}))
	defer receiver.Close()
	f.Configure(func(o *Options) { o.WebhookURL, o.WebhookSecret = receiver.URL, "secret" })
	b := f.build("a")
	f.Configure(func(o *Options) { o.Hold, o.PlainToken = true, true })
	b.Cancel()
	equal(t, len(events), 1)
	equal(t, <-events, "build.scheduled true ")
	held := f.TakeUnsent()
	last := held[len(held)-1]
	equal(t, strings.Contains(string(last.Body), `"created_at":"2027-01-15 08:00:00 UTC"`), true)
	equal(t, f.Send(last, receiver.URL), 200)
	equal(t, <-events, "build.finished false secret")
}
