package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

const realChange = "pr-2676-de871da"

var realMasters = []string{"configs/amd-master.yaml", "configs/nvidia-master.yaml"}

// realSite has a real change's commits, with its base as the default branch.
func realSite(b *testing.B, database string) (s *site, base, head string) {
	b.Helper()
	corpus := os.Getenv("SWEEPGATE_TEST_CORPUS")
	if corpus == "" {
		b.Skip("set SWEEPGATE_TEST_CORPUS to a clone of the corpus")
	}
	s = newSite(b, database)
	must(b, s.repo.Borrow(corpus))
	out, err := exec.CommandContext(b.Context(), "git", "-C", corpus, "rev-parse", realChange+"^", realChange).Output()
	must(b, err)
	base, head, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	s.repo.SetBranch(githubtest.DefaultBranch, s.repo.Commit("Set up",
		githubtest.Files{".github/sweepgate.yaml": "sweep: {workflow: sweep.yml}\n", example.Workflow: example.Files()[example.Workflow]}, base))
	return s, base, head
}

func percentile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

func millisecondsSince(start time.Time) float64 {
	return float64(time.Since(start)) / float64(time.Millisecond)
}

// cost is a process's runs.
type cost struct{ milliseconds, megabytes []float64 }

// run asks GNU time for the memory, as a child of this process would be charged with its own.
func (c *cost) run(b *testing.B, args ...string) (milliseconds float64) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), "time", append([]string{"-f", "%M"}, args...)...)
	var kilobytes strings.Builder
	cmd.Stderr = &kilobytes
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v: %s", args, err, &kilobytes)
	}
	milliseconds = millisecondsSince(start)
	c.milliseconds = append(c.milliseconds, milliseconds)
	peak, err := strconv.ParseFloat(strings.TrimSpace(kilobytes.String()), 64)
	must(b, err)
	c.megabytes = append(c.megabytes, peak*1024/1e6)
	return milliseconds
}

// tenfold gives each config ten copies, and the changelog ten of its history and of its new entries.
func (s *site) tenfold(base, sha string) githubtest.Files {
	files := githubtest.Files{}
	history := s.repo.File(base, example.Changelog)
	entries := strings.TrimPrefix(s.repo.File(sha, example.Changelog), history)
	files[example.Changelog] = strings.Repeat(history, 10)
	for i := range 10 {
		for _, master := range realMasters {
			files[master] += regexp.MustCompile(`(?m)^(\w[\w.-]*):`).ReplaceAllString(s.repo.File(sha, master), fmt.Sprintf("${1}-copy%d:", i)) + "\n"
		}
		files[example.Changelog] += regexp.MustCompile(`(config-keys:\s+- [\w.-]+)`).ReplaceAllString(entries, fmt.Sprintf("${1}-copy%d", i))
	}
	return files
}

// comparePairs runs two commands in turn, so that they share whatever else the machine is doing.
// It reports how many times as long the first takes.
func comparePairs(b *testing.B, slowName string, slow, check []string) {
	b.Helper()
	var first, second cost
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, first.run(b, slow...)/second.run(b, check...))
	}
	for unit, value := range map[string]float64{
		"ns/op": 0, "ratio": percentile(ratios, 0.5), "ratio-least": percentile(ratios, 0), "ratio-most": percentile(ratios, 1),
		slowName + "-ms": percentile(first.milliseconds, 0.5), slowName + "-MB": percentile(first.megabytes, 1),
		"check-ms": percentile(second.milliseconds, 0.5), "check-MB": percentile(second.megabytes, 1),
	} {
		b.ReportMetric(value, unit)
	}
}

func BenchmarkCheck(b *testing.B) {
	s, base, head := realSite(b, "")
	check := func(dir, base, head string) []string {
		return command(b, "check", "-C", dir, "--pr", "2676", "--base", base, "--head", head).Args
	}
	b.Run("PyYAML", func(b *testing.B) {
		// A wrapper such as pyenv's would count as Python's time.
		interpreter, err := exec.CommandContext(b.Context(), "python3", "-c", "import sys; print(sys.executable, end='')").Output()
		must(b, err)
		python := []string{string(interpreter), "-c", "import sys, yaml\nfor name in sys.argv[1:]: yaml.safe_load(open(name))"}
		for _, master := range realMasters {
			file := filepath.Join(b.TempDir(), "master.yaml")
			must(b, os.WriteFile(file, []byte(s.repo.File(head, master)), 0o600))
			python = append(python, file)
		}
		comparePairs(b, "python", python, check(os.Getenv("SWEEPGATE_TEST_CORPUS"), base, head))
	})
	b.Run("Tenfold", func(b *testing.B) {
		bigBase := s.repo.Commit("Ten times the base", s.tenfold(base, base), base)
		bigHead := s.repo.Commit("Ten times the change", s.tenfold(base, head), bigBase)
		comparePairs(b, "tenfold", check(s.repo.Dir(), bigBase, bigHead), check(s.repo.Dir(), base, head))
	})
}

// BenchmarkPush changes the large master and the changelog, and brings a new warning each time.
func BenchmarkPush(b *testing.B) {
	s, _, head := realSite(b, storetest.SQLite(b))
	server := s.launch().ready()
	pr := s.repo.Open(githubtest.PullSpec{Number: 2676, Author: "contributor", Head: head})
	server.deliver()
	server.settle()
	s.hub.Configure(func(o *githubtest.Options) { o.Latency = 100 * time.Millisecond })
	var calls, checked, done []float64
	for b.Loop() {
		pr.Push("More", githubtest.Files{
			realMasters[1]: s.repo.File(pr.Head(), realMasters[1]) + "\n" +
				configWith(fmt.Sprint("new-", len(calls)), "  model-prefix: dsr1\n  precision: fp8\n", "      - {tp: 1, conc-list: [1]}\n"),
			example.Changelog: s.repo.File(pr.Head(), example.Changelog) + example.Entry(1, "Another pull request's link", fmt.Sprint("new-", len(calls))),
		})
		before, start := len(s.hub.Calls()), time.Now()
		server.deliver()
		eventually(b, time.Minute, func() string { return unless(pr.Check("sweepgate / review").ID != 0, "there is no review") })
		checked = append(checked, millisecondsSince(start))
		server.settle()
		calls, done = append(calls, float64(len(s.hub.Calls())-before)), append(done, millisecondsSince(start))
	}
	for unit, value := range map[string]float64{"ns/op": 0, "calls": percentile(calls, 1),
		"check-ms": percentile(checked, 0.5), "all-posted-ms": percentile(done, 0.5)} {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkBurst sends 25 deliveries for each of 200 pull requests, from 16 senders, while the server works on them.
func BenchmarkBurst(b *testing.B) {
	const pulls, each = 200, 25
	for b.Loop() {
		s, _, head := realSite(b, storetest.SQLite(b))
		server := s.launch().ready()
		var open []*githubtest.Pull
		for number := 1; number <= pulls; number++ {
			own := s.repo.Commit("A change", githubtest.Files{realMasters[1]: s.repo.File(head, realMasters[1]) + fmt.Sprintln("#", number)}, head)
			open = append(open, s.repo.Open(githubtest.PullSpec{Number: number, Author: "contributor", Head: own}))
		}
		for range each - 1 {
			for _, pr := range open {
				pr.Retitle("Again")
			}
		}
		var mu sync.Mutex
		var waits []float64
		senders, start := pool.New().WithMaxGoroutines(16), time.Now()
		for _, delivery := range s.hub.TakeUnsent() {
			senders.Go(func() {
				sent := time.Now()
				if status := s.hub.Send(delivery, server.url+"/webhook"); status/100 != 2 {
					b.Errorf("a delivery got %d", status)
				}
				mu.Lock()
				defer mu.Unlock()
				waits = append(waits, millisecondsSince(sent))
			})
		}
		senders.Wait()
		b.ReportMetric(float64(len(waits))/time.Since(start).Seconds(), "acks/s")
		server.settle()
		passes := slices.DeleteFunc(s.hub.Calls(), func(call githubtest.Call) bool { return !strings.Contains(call.Path, "/git/ref/") })
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.cmd.Process.Pid))
		must(b, err)
		peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		must(b, err)
		for unit, value := range map[string]float64{
			"ns/op": 0, "p99-ms": percentile(waits, 0.99), "peak-MB": peak * 1024 / 1e6, "passes/pull": float64(len(passes)) / pulls,
			"checks/pull": float64(len(s.repo.Checks("", "sweepgate / review"))) / pulls, "settled-s": time.Since(start).Seconds(),
		} {
			b.ReportMetric(value, unit)
		}
		server.kill()
	}
}
