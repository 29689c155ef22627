package process

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

var binDir string

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(binDir, "sweepgate")
	cmd := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", binary, "../../../../cmd/sweepgate")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return binary, nil
})

func TestMain(m *testing.M) {
	// The chaos tests mostly wait for leases and retries, so one test for each core would leave the cores idle.
	err := flag.Set("test.parallel", fmt.Sprint(4*runtime.GOMAXPROCS(0)))
	if err != nil {
		panic(err)
	}
	if binDir, err = os.MkdirTemp("", "sweepgate-bin-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir) //nolint:errcheck // a leftover fails no test
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that build the binary")
	}
}

func command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	skipIfShort(t)
	binary, err := build()
	must(t, err)
	return exec.CommandContext(t.Context(), binary, args...)
}

// under runs a command with limits, which are shell commands.
func under(t testing.TB, limits string, cmd *exec.Cmd) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", append([]string{"-c", limits + "\nexec \"$@\"", "sh"}, cmd.Args...)...)
}

const secret, apiToken, maintainer = "the-webhook-secret", "the-api-token", "maintainer"

// site is a stand-in GitHub with the example repository, for real processes to serve.
type site struct {
	t      testing.TB
	hub    *githubtest.Hub
	repo   *githubtest.Repo
	env    []string
	limits string
}

// newSite holds deliveries back, for the test to send.
func newSite(t testing.TB, database string) *site {
	t.Helper()
	skipIfShort(t)
	hub, err := githubtest.New()
	must(t, err)
	t.Cleanup(func() { must(t, hub.Close()) })
	hub.Configure(func(o *githubtest.Options) { o.Hold, o.WebhookSecret = true, secret })
	repo, err := hub.NewRepo("example", "benchmarks")
	must(t, err)
	repo.SetRole("code-owner", "write")
	hub.SetTeam("example/maintainers", map[string]string{"maintainer": "active"})
	repo.SetBranch(githubtest.DefaultBranch, repo.Commit("Start", example.Files()))
	repo.SetRole(maintainer, "write")
	key := filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(key, hub.PrivateKey, 0o600))
	return &site{t: t, hub: hub, repo: repo, env: []string{
		"SWEEPGATE_GITHUB_URL=" + hub.URL, fmt.Sprint("SWEEPGATE_APP_ID=", githubtest.AppID), "SWEEPGATE_PRIVATE_KEY_FILE=" + key,
		"SWEEPGATE_WEBHOOK_SECRET=" + secret, "SWEEPGATE_API_TOKEN=" + apiToken, "SWEEPGATE_DATABASE=" + database, "SWEEPGATE_COMMENTS_PER_MINUTE=0",
	}}
}

func (s *site) open(number int, change githubtest.Files) *githubtest.Pull {
	head := s.repo.Commit("A change", change, s.repo.Tip(githubtest.DefaultBranch))
	return s.repo.Open(githubtest.PullSpec{Number: number, Title: "A change", Author: "contributor", Head: head, Fork: number%2 == 1})
}

// output is what a process writes, which a test may read meanwhile.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// replica is a server that can be killed and started again at the same address.
type replica struct {
	site         *site
	url, metrics string
	args         []string
	cmd          *exec.Cmd
	log          output
}

var portsTried atomic.Int32

// freeAddress gives each port once, from below the range that the system hands out.
// A port of that range could go to any connection while its replica is down.
func freeAddress(t testing.TB) string {
	t.Helper()
	const firstPort, ports = 10000, 20000
	for range ports {
		// Two test processes start far apart.
		port := firstPort + (os.Getpid()*997+int(portsTried.Add(1)))%ports
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			must(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (s *site) launch(args ...string) *replica {
	address, metrics := freeAddress(s.t), freeAddress(s.t)
	r := &replica{site: s, url: "http://" + address, metrics: "http://" + metrics + "/metrics"}
	r.args = append([]string{"serve", "--listen", address, "--metrics-listen", metrics}, args...)
	r.start()
	s.t.Cleanup(r.kill)
	return r
}

func (r *replica) start() {
	r.cmd = under(r.site.t, r.site.limits, command(r.site.t, r.args...))
	r.cmd.Env, r.cmd.Stderr = r.site.env, &r.log
	must(r.site.t, r.cmd.Start())
}

func (r *replica) kill() {
	// Both fail for a process that has ended.
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}

func (r *replica) ready() *replica {
	r.site.t.Helper()
	eventually(r.site.t, time.Minute, func() string {
		if status, _ := get(r.url + "/readyz"); status != http.StatusOK {
			return "the server is not ready:\n" + r.log.String()
		}
		return ""
	})
	return r
}

// deliver sends the deliveries that the stand-in holds, and returns the last answer's status.
func (r *replica) deliver() (status int) {
	for _, delivery := range r.site.hub.TakeUnsent() {
		status = r.site.hub.Send(delivery, r.url+"/webhook")
	}
	return status
}

func (r *replica) settle() {
	eventually(r.site.t, 10*time.Minute, func() string {
		status, metrics := get(r.metrics)
		if status == 0 {
			r.site.t.Fatalf("the server is gone:\n%.3000s", r.log.String())
		}
		return unless(strings.Contains(metrics, "\nsweepgate_queue_depth 0\n"), "the queue is not empty")
	})
}

// get returns the status 0 when there is no answer.
func get(address string) (status int, body string) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, address, nil)
	if err != nil {
		return 0, ""
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // what is cut short fails the caller's test
	return response.StatusCode, string(content)
}

// eventually waits until nothing is amiss.
func eventually(t testing.TB, patience time.Duration, amiss func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if problem := amiss(); problem == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(problem)
		}
	}
}

func unless(holds bool, problem string) string {
	if holds {
		return ""
	}
	return problem
}
