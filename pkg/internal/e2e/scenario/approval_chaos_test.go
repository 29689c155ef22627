package scenario

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

var chaosSeeds = flag.Uint64("chaos.seeds", 2, "how many seeds the chaos of approvals is played with")

// approvalChaos plays people who push, sign, order and reset at random, and remembers what writers have ordered.
// It runs on the stand-in's clock, as a reset is only believed after two minutes.
type approvalChaos struct {
	*world
	random *rand.Rand
	open   []request
	opened int
	// ordered holds, by pull request, the lines of its diff at each order of a writer's.
	ordered map[int]map[string]bool
	// checked is the target's commit up to which the invariant has been checked.
	checked string
	landed  int
}

// diff returns the added and removed lines, each after its file's header.
func (c *approvalChaos) diff(revisions string) []string {
	out, err := exec.CommandContext(c.t.Context(), "git", "--git-dir", c.Repo.Dir(), "diff", "--unified=0", "--no-renames", revisions).Output()
	c.must(err)
	var lines []string
	var file string
	for line := range strings.Lines(string(out)) {
		switch {
		case strings.HasPrefix(line, "diff --git"):
			file = line
		case strings.HasPrefix(line, "+++"), strings.HasPrefix(line, "---"):
		case line[0] == '+', line[0] == '-':
			lines = append(lines, file+line)
		}
	}
	return lines
}

// verify holds each merge since the last call to the invariant.
func (c *approvalChaos) verify() {
	tip := c.Repo.Tip(main)
	for sha := tip; sha != c.checked; sha = c.Repo.Parents(sha)[0] {
		var number int
		if _, err := fmt.Sscanf(c.Repo.Message(sha), "A change (#%d)", &number); err != nil {
			continue // pushed to the target directly
		}
		c.landed++
		for _, line := range c.diff(sha + "^.." + sha) {
			isLink := strings.Contains(line, "pr-link:") && strings.HasSuffix(line, fmt.Sprintf("/pull/%d\n", number))
			if !c.ordered[number][line] && !isLink {
				c.t.Errorf("pull request %d landed a line that no writer ordered:\n%s", number, line)
			}
		}
	}
	c.checked = tip
}

func (c *approvalChaos) propose() request {
	c.opened++
	number, tip := 100+c.opened, c.Repo.Tip(main)
	change := files{fmt.Sprintf("notes-%d.md", number): "text\n"}
	isFork := c.random.IntN(2) == 0
	if !isFork {
		entry := strings.Replace(example.Entry(number, "Measure again", example.SingleNode), fmt.Sprint("pull/", number), "pull/XXX", 1)
		change[example.Changelog] = c.Repo.File(tip, example.Changelog) + entry
	}
	head := c.Repo.Commit("A change", change, tip)
	pr := request{c.Repo.Open(githubtest.PullSpec{Number: number, Title: "A change", Author: author, Head: head, Fork: isFork}), c.world}
	pr.Label(maintainer, fullSweep)
	c.ordered[number] = map[string]bool{}
	return pr
}

func (c *approvalChaos) order(pr request) {
	for _, line := range c.diff(c.Repo.Tip(main) + "..." + pr.Head()) {
		c.ordered[pr.Number][line] = true
	}
	pr.Comment(maintainer, "/sweep merge")
}

// act has one person do one thing.
func (c *approvalChaos) act(step int) {
	place, words := c.random.IntN(len(c.open)), fmt.Sprintf("Words of step %d.\n", step)
	if c.open[place].Merged() {
		c.open[place] = c.propose()
		return
	}
	switch pr, tip := c.open[place], c.Repo.Tip(main); c.random.IntN(12) {
	case 0, 1, 2:
		c.order(pr)
	case 3, 4, 5:
		pr.Review(owner, "APPROVED", checklist())
	case 6:
		pr.Review(owner, "CHANGES_REQUESTED", "Not yet.")
	case 7:
		pr.Comment(author, "/sweep merge")
	case 8, 9:
		pr.Push("More", files{fmt.Sprintf("notes-%d.md", pr.Number): words})
	case 10:
		c.Repo.Push(main, "Direct", files{fmt.Sprintf("direct-%d.md", step): words})
		c.open[place] = c.propose()
		pr.Close(author)
	case 11:
		if strings.HasPrefix(c.Repo.Message(tip), "Direct") {
			c.checked = c.Repo.Parents(tip)[0]
			c.Repo.Reset(main, c.checked)
		}
	}
}

// deliver sends what is held in any order, loses some of it and repeats some.
func (c *approvalChaos) deliver() {
	var deliveries []*githubtest.Delivery
	for _, delivery := range c.Hub.TakeUnsent() {
		for range []int{0, 1, 1, 1, 1, 1, 1, 1, 2, 2}[c.random.IntN(10)] {
			deliveries = append(deliveries, delivery)
		}
	}
	c.random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	c.send(deliveries...)
	for _, run := range c.Repo.Runs() {
		if _, conclusion := run.State(); conclusion == "" {
			workflowRun{run}.pass()
		}
	}
	c.must(c.PollNow(c.t.Context()))
	c.verify()
}

// Every line that lands was there when a writer gave the order, or came from the target, or is the changelog's repair.
func TestOnlyOrderedLinesLand(t *testing.T) {
	t.Parallel()
	for seed := range *chaosSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := mergingWorld(t, nil)
			w.hold(true)
			c := &approvalChaos{world: w, random: rand.New(rand.NewPCG(seed, 20)), ordered: map[int]map[string]bool{}, checked: w.Repo.Tip(main)}
			var writes atomic.Int64
			w.Hub.Configure(func(o *githubtest.Options) {
				o.Intercept = func(call githubtest.Call) githubtest.Fault {
					losesReply := call.Method != http.MethodGet && strings.Contains(call.Path, "/repos/") && writes.Add(1)%17 == 0
					return githubtest.Fault{Drop: losesReply, AfterEffect: losesReply}
				}
			})
			c.open = []request{c.propose(), c.propose()}
			for step := range 50 {
				w.Hub.Advance(time.Duration(2+c.random.IntN(100)) * time.Second)
				if c.act(step); c.random.IntN(3) > 0 {
					c.deliver()
				}
			}

			// An honest change still lands.
			w.failNext(0, "GET /", githubtest.Fault{})
			w.hold(false)
			last := w.notesChange(99)
			c.ordered[99] = map[string]bool{}
			w.Hub.Advance(time.Minute)
			w.do(func() { c.order(last) })
			w.pollUntil("the last is merged", last.Merged)
			c.verify()
			t.Logf("%d of %d pull requests landed", c.landed, c.opened+1)
		})
	}
}
