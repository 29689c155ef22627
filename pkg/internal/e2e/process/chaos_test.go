package process

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

var (
	fullChaos = flag.Bool("chaos.full", false, "play the chaos tests at full size, with 20 kills each")
	chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of the faults and of the order of deliveries")
)

// outageTime outlasts the retries of a call, and the first few of a reconcile.
const outageTime = 3 * time.Second

// chaos plays pull requests while GitHub and the CI system fail, and the servers are killed.
type chaos struct {
	*site
	replicas []*replica
	pulls    []*githubtest.Pull
	// mostJobs is the size of the largest plan, unless all are the example's.
	mostJobs int
	// kite and pipeline are nil where sweeps run on Actions.
	kite     *buildkitetest.Server
	pipeline *buildkitetest.Pipeline

	mu     sync.Mutex
	random *rand.Rand

	// outage is part of the path of the endpoint that is down, if one is.
	outage atomic.Pointer[string]

	sent, unanswered, faults, stale atomic.Int64
}

func (c *chaos) roll(sides int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(sides)
}

// outages takes one endpoint after another down, until ctx ends.
func (c *chaos) outages(ctx context.Context, endpoints ...string) {
	defer c.outage.Store(nil)
	for next := c.roll(len(endpoints)); ; next++ {
		c.outage.Store(&endpoints[next%len(endpoints)])
		select {
		case <-ctx.Done():
			return
		case <-time.After(outageTime):
		}
	}
}

// spoil fails one call in ten, and answers one read in ten as it was some seconds ago.
func (c *chaos) spoil(call githubtest.Call) githubtest.Fault {
	if endpoint := c.outage.Load(); endpoint != nil && strings.Contains(call.Path, *endpoint) {
		c.faults.Add(1)
		return githubtest.Fault{Status: http.StatusServiceUnavailable}
	}
	kind := c.roll(30)
	if kind >= 27 && call.Method == http.MethodGet {
		c.stale.Add(1)
		return githubtest.Fault{Age: time.Duration(1+c.roll(5)) * time.Second}
	}
	if kind >= 3 {
		return githubtest.Fault{}
	}
	c.faults.Add(1)
	startsRun := strings.HasSuffix(call.Path, "/dispatches") || strings.HasSuffix(call.Path, "/builds")
	switch {
	case kind == 0:
		// A pause stops all of an installation's calls, so most ask for none.
		return githubtest.Fault{Status: http.StatusTooManyRequests,
			Header: map[string]string{"Retry-After": fmt.Sprint(c.roll(20) / 19), "RateLimit-User-Reset": "1"}}
	case kind == 1 && (*fullChaos || !startsRun): // that costs a minute of looking for the run
		return githubtest.Fault{Status: http.StatusBadGateway}
	}
	return githubtest.Fault{AfterEffect: true, Drop: true}
}

// send does not try again: the server must ask for what it missed.
func (c *chaos) send(deliveries []*githubtest.Delivery, pause time.Duration) {
	senders := pool.New().WithMaxGoroutines(8)
	for _, delivery := range deliveries {
		time.Sleep(pause)
		senders.Go(func() {
			if c.sent.Add(1); c.hub.Send(delivery, c.replicas[c.roll(len(c.replicas))].url+"/webhook")/100 != 2 {
				c.unanswered.Add(1)
			}
		})
	}
	senders.Wait()
}

// takeTwice returns the unsent deliveries, each twice and shuffled.
func (c *chaos) takeTwice() []*githubtest.Delivery {
	deliveries := c.hub.TakeUnsent()
	for _, delivery := range slices.Clone(deliveries) {
		deliveries = append(deliveries, c.hub.Repeat(delivery))
	}
	for i := range deliveries {
		other := c.roll(i + 1)
		deliveries[i], deliveries[other] = deliveries[other], deliveries[i]
	}
	return deliveries
}

// wave has every pull request take a step, whose deliveries come twice and shuffled.
func (c *chaos) wave(kills int, step func(number int)) {
	for number := 1; number <= len(c.pulls); number++ {
		step(number)
	}
	deliveries := c.takeTwice()
	var sending sync.WaitGroup
	const pause = 10 * time.Millisecond
	sending.Go(func() { c.send(deliveries, pause) })
	for range kills {
		time.Sleep(time.Duration(c.roll(len(deliveries)/kills)) * pause)
		c.killOne()
	}
	sending.Wait()
}

// launchAll starts two replicas on PostgreSQL, and one on SQLite.
func (c *chaos) launchAll(database string) {
	for len(c.replicas) == 0 || len(c.replicas) == 1 && strings.HasPrefix(database, "postgres") {
		c.replicas = append(c.replicas, c.launch("--catch-up-interval", "5s"))
	}
	for _, one := range c.replicas {
		one.ready()
	}
}

func (c *chaos) killOne() {
	victim := c.replicas[c.roll(len(c.replicas))]
	victim.kill()
	victim.start()
	victim.ready()
}

// passRuns ends every live run well.
func (c *chaos) passRuns() {
	if c.kite != nil {
		c.passBuilds()
	}
	// A run with fewer jobs than were planned is no pass.
	jobs := []githubtest.Job{{Name: "single-node eval / a", Conclusion: "success"}}
	for i := range cmp.Or(c.mostJobs, 6) {
		jobs = append(jobs, githubtest.Job{Name: fmt.Sprint("single-node / ", i), Conclusion: "success"})
	}
	for _, run := range c.repo.Runs() {
		if _, conclusion := run.State(); conclusion == "" {
			run.Finish("success", jobs...)
		}
	}
}

// amiss returns the first thing that is not yet as it must end.
func (c *chaos) amiss() string {
	runs := map[string]int{}
	for _, run := range c.repo.Runs() {
		runs[run.Inputs["source-pr-number"]]++
	}
	for _, build := range c.builds() {
		runs[fmt.Sprint(build.PullRequestID)]++
	}
	for _, pr := range c.pulls {
		got := fmt.Sprintf("%d runs, %d comments, %d reviews, %d inline, review %s, sweep %s", runs[fmt.Sprint(pr.Number)],
			len(pr.Written(pull.Conversation, githubtest.BotLogin)), len(pr.Written(pull.ReviewBody, githubtest.BotLogin)),
			len(pr.Written(pull.Inline, githubtest.BotLogin)),
			pr.Check("sweepgate / review").Conclusion, pr.Check("sweepgate / sweep").Conclusion)
		// The comments are the summary and the answer to a command.
		if got != "1 runs, 2 comments, 1 reviews, 1 inline, review success, sweep success" {
			return fmt.Sprintf("pull request %d has %s", pr.Number, got)
		}
	}
	return unless(!slices.ContainsFunc(c.repo.Checks("", "sweepgate / review"), func(check githubtest.Check) bool { return check.Status != "completed" }),
		"a review check is pending")
}

// Every other pull request is from a fork. Only its label's delivery tells which
// commit that approved, so each of their runs proves that a delivery was not lost.
func TestChaos(t *testing.T) {
	t.Parallel()
	for name, onBuildkite := range map[string]bool{"Actions": false, "Buildkite": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.OnBoth(t, func(t *testing.T, database string) {
				t.Parallel()
				playChaos(t, database, onBuildkite)
			})
		})
	}
}

func playChaos(t *testing.T, database string, onBuildkite bool) {
	pulls, kills := 12, []int{1, 1, 1}
	if *fullChaos {
		pulls, kills = 200, []int{5, 5, 10}
	}
	c := &chaos{site: newSite(t, database), pulls: make([]*githubtest.Pull, pulls), random: rand.New(rand.NewPCG(*chaosSeed, 0))}
	c.hub.Configure(func(o *githubtest.Options) { o.Intercept, o.IndexDelay = c.spoil, time.Hour })
	// The image has no pinned tag, which is worth an inline comment.
	change := func(n int) githubtest.Files { return example.Bump(n, "latest") }
	endpoints := []string{"/compare/", "/jobs", "/git/ref/", "/permission", "/check-runs", "/comments", "/actions/runs/", "/pulls/"}
	if onBuildkite {
		change, endpoints[1], endpoints[6] = idleGPUs, "/builds?", "/builds/"
		c.useBuildkite()
	}
	c.launchAll(database)
	start := time.Now()
	troubled, calm := context.WithTimeout(t.Context(), time.Duration(kills[0]+kills[1]+kills[2]+2)*outageTime)
	defer calm()
	go c.outages(troubled, endpoints...)
	c.wave(kills[0], func(n int) { c.pulls[n-1] = c.open(n, change(n)) })
	c.wave(kills[1], func(n int) {
		c.pulls[n-1].Push("More", githubtest.Files{"tool.py": fmt.Sprint("print(", n, ")\n")})
		c.pulls[n-1].Comment(maintainer, "/sweep help")
	})
	c.wave(kills[2], func(n int) {
		c.pulls[n-1].Label(maintainer, "full-sweep-fail-fast")
		c.pulls[n-1].Retitle("Ready")
	})
	eventually(t, time.Duration(max(pulls/12, 3))*time.Minute, func() string {
		c.passRuns()
		c.send(c.hub.TakeUnsent(), 0)
		time.Sleep(200 * time.Millisecond)
		return c.amiss()
	})
	c.replicas[0].settle()
	if problem := c.amiss(); problem != "" {
		t.Error(problem)
	}
	t.Logf("%d pull requests, %d replicas, %d deliveries (%d unanswered), %d calls (%d failed, %d stale), %d kills, %d runs, settled in %s",
		pulls, len(c.replicas),
		c.sent.Load(), c.unanswered.Load(), len(c.hub.Calls()), c.faults.Load(), c.stale.Load(), kills[0]+kills[1]+kills[2],
		len(c.repo.Runs())+len(c.builds()), time.Since(start).Round(time.Second))
}
