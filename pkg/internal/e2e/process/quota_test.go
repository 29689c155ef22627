package process

import (
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

const (
	busySweeps, jobsEach, openPulls = 30, 300, 300
	pollStep, jobStep               = 30 * time.Second, 2 * time.Second
)

// load is a busy repository, with payloads of real size.
type load struct {
	*site
	settle func()
	pulls  []*githubtest.Pull
	ended  int
}

func newLoad(s *site, settle func()) *load {
	// The quota is too large to hold anything back, so that all that is wanted is counted.
	s.hub.Configure(func(o *githubtest.Options) { o.RealSizes, o.Quota = true, 1_000_000 })
	return &load{site: s, settle: settle}
}

func (l *load) openPulls(count int) {
	for number := 1; number <= count; number++ {
		l.pulls = append(l.pulls, l.open(number, example.Bump(number, fmt.Sprint("v1.0.", number))))
		l.settle()
	}
}

func numberedJob(number int, conclusion string) githubtest.Job {
	return githubtest.Job{Name: fmt.Sprint("single-node / ", number), Conclusion: conclusion, Runner: "h200-00", Label: "h200", Duration: time.Hour}
}

func (l *load) startSweeps() {
	for i, pr := range l.pulls[:busySweeps] {
		pr.Label(maintainer, "full-sweep-fail-fast")
		l.settle()
		for number := range jobsEach {
			l.repo.Runs()[i].Report(numberedJob(number, ""))
		}
	}
}

// endJob takes the sweeps in turn.
func (l *load) endJob() {
	l.repo.Runs()[l.ended%busySweeps].Report(numberedJob(l.ended/busySweeps, "success"))
	l.ended++
	l.settle()
}

func (l *load) addWorkflow() {
	l.repo.Push(githubtest.DefaultBranch, "Add a workflow", githubtest.Files{".github/workflows/lint.yml": "on: push\n"})
	l.settle()
}

// behind names a check that does not show its sweep's progress.
func (l *load) behind() string {
	want := fmt.Sprintf("%d of %d jobs done", l.ended/busySweeps, jobsEach)
	for _, pr := range l.pulls[:busySweeps] {
		if title := pr.Check("sweepgate / sweep").Output.Title; !strings.Contains(title, want) {
			return fmt.Sprintf("pull request %d shows %q, want %q", pr.Number, title, want)
		}
	}
	return ""
}

// meter is a load on a server in this process, whose clock can be moved.
type meter struct {
	*load
	b     *testing.B
	stage *demo.Stage
}

func newMeter(b *testing.B, pulls int) meter {
	stage, err := demo.NewStage(slog.New(slog.DiscardHandler))
	must(b, err)
	b.Cleanup(func() { must(b, stage.Close()) })
	stage.Repo.SetBranch(githubtest.DefaultBranch, stage.Repo.Commit("Start", example.Files()))
	m := meter{newLoad(&site{t: b, hub: stage.Hub, repo: stage.Repo}, func() { must(b, stage.Settle(b.Context())) }), b, stage}
	must(b, stage.Start(b.Context()))
	m.openPulls(pulls)
	// Catching up goes by the real clock. At this pace, a played hour has at least its share.
	stage.Config.CatchUpInterval = 200 * time.Millisecond
	m.restart()
	return m
}

func (m meter) restart() {
	must(m.b, m.stage.Stop())
	must(m.b, m.stage.Start(m.b.Context()))
	m.settle()
}

// play lets time pass. each, if set, is called every jobStep.
func (m meter) play(span time.Duration, each func()) {
	for elapsed := jobStep; elapsed <= span; elapsed += jobStep {
		if m.hub.Advance(jobStep); each != nil {
			each()
		}
		if elapsed%pollStep == 0 {
			must(m.b, m.stage.PollNow(m.b.Context()))
		}
	}
}

func (m meter) count(do func()) {
	before := len(m.hub.Calls())
	do()
	calls, paid := m.hub.Calls()[before:], 0
	for _, call := range calls {
		if call.Paid {
			paid++
		}
	}
	m.b.ReportMetric(0, "ns/op")
	m.b.ReportMetric(float64(paid), "paid-calls")
	m.b.ReportMetric(float64(len(calls)), "all-calls")
}

// sweepHour has a new token halfway.
func sweepHour(b *testing.B, jobsEnd bool) {
	m := newMeter(b, busySweeps)
	m.startSweeps()
	m.play(15*time.Minute, nil)
	var each func()
	if jobsEnd {
		each = m.endJob
	}
	m.count(func() {
		m.play(30*time.Minute, each)
		m.hub.RevokeTokens()
		m.play(30*time.Minute, each)
	})
	if m.play(5*time.Minute, nil); jobsEnd && m.behind() != "" {
		b.Error(m.behind())
	}
}

// BenchmarkQuota counts the calls that cost quota: those with an installation's token, less the 304s.
func BenchmarkQuota(b *testing.B) {
	run := func(name string, once func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				once(b)
			}
		})
	}
	run("quiet hour", func(b *testing.B) { sweepHour(b, false) })
	run("busy hour", func(b *testing.B) { sweepHour(b, true) })
	run("push", func(b *testing.B) {
		m := newMeter(b, openPulls)
		m.count(func() {
			m.addWorkflow()
			m.play(5*time.Minute, nil)
		})
	})
	run("changelog", func(b *testing.B) {
		m := newMeter(b, openPulls)
		for _, pr := range m.pulls[:busySweeps] {
			pr.Label(maintainer, "full-sweep-fail-fast")
			m.settle()
		}
		m.count(func() {
			m.repo.Push(githubtest.DefaultBranch, "Another change", example.Bump(openPulls+1, "v2.0.0"))
			m.settle()
		})
	})
	run("restart", func(b *testing.B) {
		m := newMeter(b, openPulls)
		m.addWorkflow()
		m.count(func() {
			m.restart()
			m.play(5*time.Minute, nil)
		})
	})
	run("memory", allAtOnce)
}

func (r *replica) peakMegabytes() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
	must(r.site.t, err)
	kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(r.site.t, err)
	return kilobytes * 1024 / 1e6
}

// allAtOnce puts all the loads on the real binary, with jobs ending as fast as it takes them.
func allAtOnce(b *testing.B) {
	s := newSite(b, storetest.SQLite(b))
	server := s.launch().ready()
	l := newLoad(s, func() {
		server.deliver()
		server.settle()
	})
	l.openPulls(openPulls)
	l.startSweeps()
	for range time.Hour / jobStep {
		l.endJob()
	}
	l.addWorkflow()
	peak := server.peakMegabytes()
	server.kill()
	server.start()
	server.ready()
	// With nothing cached, every pull request is looked at and every run ends.
	for _, pr := range l.pulls {
		pr.Retitle("Again")
	}
	for _, run := range s.repo.Runs() {
		run.Finish("cancelled")
	}
	l.settle()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(max(peak, server.peakMegabytes()), "peak-MB")
}
