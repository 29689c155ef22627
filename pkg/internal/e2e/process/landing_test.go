package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

const (
	target    = githubtest.DefaultBranch
	codeOwner = "code-owner"
	// firstNumber is above every link in the corpus's changelog.
	firstNumber = 3001
)

var ownChecks = []string{"sweepgate / review", "sweepgate / sweep", "sweepgate / sign-off"}

// bumpable matches the first lines of a config whose image is a release of vLLM or SGLang.
var bumpable = regexp.MustCompile(`(?m)^([\w.-]+-(?:vllm|sglang)[\w.-]*):\n  image: (?:vllm/vllm-openai|lmsysorg/sglang):v0\.`)

// landing is a chaos in which each pull request bumps the image of another config of one master.
type landing struct {
	*chaos
	master string
	// start is the target's tip before anything lands.
	start   string
	changes map[int]imageBump // by the pull request's number
	// writing tells of a call that is about to change git data.
	writing chan struct{}
}

type imageBump struct {
	key, old string
	head     string // as it was opened
}

func (b imageBump) apply(master string) string {
	return strings.Replace(master, b.old, strings.TrimSuffix(b.old, "0.")+"1.", 1)
}

func (b imageBump) entry(number int) string {
	return example.Entry(number, "Update the image of "+b.key, b.key)
}

// setUp lays the settings over copies of the example's config or, at full size, over the corpus's main if there is one.
func (l *landing) setUp() {
	files := githubtest.Files{config.Path: "sweep: {workflow: sweep.yml}\nmerge: {sync: true, method: squash}\n"}
	base := l.repo.Tip(target)
	if corpus := os.Getenv("SWEEPGATE_TEST_CORPUS"); corpus != "" && *fullChaos {
		must(l.t, l.repo.Borrow(corpus))
		out, err := exec.CommandContext(l.t.Context(), "git", "-C", corpus, "rev-parse", "main").Output()
		must(l.t, err)
		base, l.master, l.mostJobs = strings.TrimSpace(string(out)), realMasters[1], 80
		files[example.Workflow], files[example.Owners] = example.Files()[example.Workflow], "* @"+codeOwner+"\n"
	} else {
		l.master, files[example.Master] = example.Master, example.Files()[example.Master]
		_, body, _ := strings.Cut(strings.Split(files[l.master], "\n\n")[0], example.SingleNode)
		for i := range l.pulls {
			files[l.master] += fmt.Sprintf("\n%s-copy%d%s\n", example.SingleNode, i, strings.Replace(body, "isl: 1024", fmt.Sprint("isl: ", 2048+i), 1))
		}
	}
	l.start = l.repo.Commit("Set up", files, base)
	l.repo.SetBranch(target, l.start)
	l.repo.SetRules(githubtest.Rules{RequiredChecks: ownChecks})
	l.hub.Grant("contents", "write")
	l.hub.Grant("statuses", "read")
}

// propose opens the nth pull request, with a placeholder for its link.
func (l *landing) propose(n int) {
	master := l.repo.File(l.start, l.master)
	found, number := bumpable.FindAllStringSubmatch(master, -1)[n-1], firstNumber+n-1
	bump := imageBump{key: found[1], old: found[0]}
	bump.head = l.repo.Commit("Update an image", githubtest.Files{
		l.master:          bump.apply(master),
		example.Changelog: l.repo.File(l.start, example.Changelog) + strings.Replace(bump.entry(number), fmt.Sprint("pull/", number), "pull/XXX", 1),
	}, l.start)
	l.changes[number] = bump
	l.pulls[n-1] = l.repo.Open(githubtest.PullSpec{Number: number, Title: "Update " + bump.key, Author: "contributor", Head: bump.head})
}

// signOff ticks the repository's own checklist.
func (l *landing) signOff() string {
	form := strings.Split(l.repo.File(l.start, example.Checklist), "```")[1]
	_, form, _ = strings.Cut(form, "\n")
	details := "- Recipes: " + example.RecipePage + " and https://docs.sglang.io/cookbook/example"
	return strings.NewReplacer("[ ]", "[x]", "- Reasons and links go here.", details,
		"- insert any additional info here", details, "FILL_IN_GITHUB_USERNAME", codeOwner).Replace(form)
}

func (l *landing) intercept(call githubtest.Call) githubtest.Fault {
	if call.Writes() && (strings.Contains(call.Path, "/git/refs") || strings.Contains(call.Path, "/merge")) {
		select {
		case l.writing <- struct{}{}:
			// The caller dies meanwhile, and its call still takes effect.
			time.Sleep(50 * time.Millisecond)
		default:
		}
	}
	return l.spoil(call)
}

// await plays the runners until every pull request has passed some checks.
func (l *landing) await(checks []string) {
	eventually(l.t, 5*time.Minute, func() string {
		l.passRuns()
		l.send(l.hub.TakeUnsent(), 0)
		time.Sleep(200 * time.Millisecond)
		for _, pr := range l.pulls {
			for _, name := range checks {
				if check := pr.Check(name); check.Conclusion != "success" {
					return fmt.Sprintf("pull request %d has %s: %s\n%s", pr.Number, name, check.Output.Title, check.Output.Summary)
				}
			}
		}
		return ""
	})
}

func (l *landing) waiting() []*githubtest.Pull {
	return slices.DeleteFunc(slices.Clone(l.pulls), (*githubtest.Pull).Merged)
}

// unfinished returns what is left to do.
func (l *landing) unfinished() string {
	var left strings.Builder
	for _, pr := range l.waiting() {
		fmt.Fprintf(&left, "pull request %d is not merged\n", pr.Number)
		for _, comment := range pr.Written(pull.Conversation, githubtest.BotLogin) {
			fmt.Fprintln(&left, comment.Body)
		}
	}
	for _, branch := range l.repo.Branches() {
		if strings.HasPrefix(branch, "sweepgate-sync-") {
			fmt.Fprintf(&left, "the branch %s is left over\n", branch)
		}
	}
	return left.String()
}

// land delivers events until all is merged. The kills are spread over the merges, and each strikes during a write.
func (l *landing) land(kills int) (killed int) {
	eventually(l.t, time.Duration(2+len(l.pulls))*time.Minute/2, func() string {
		l.send(l.takeTwice(), 0)
		l.verifySweeps()
		var due chan struct{}
		if merged := len(l.pulls) - len(l.waiting()); killed < kills && killed*len(l.pulls) <= merged*kills {
			due = l.writing
			time.Sleep(time.Duration(l.roll(100)) * time.Millisecond) // or the first write would get them all
		}
		select {
		case <-due:
			l.killOne()
			killed++
		case <-time.After(200 * time.Millisecond):
		}
		return l.unfinished()
	})
	return killed
}

func (l *landing) verifySweeps() {
	if runs := len(l.repo.Runs()); runs != len(l.pulls) {
		l.t.Fatalf("%d pull requests had %d sweeps", len(l.pulls), runs)
	}
}

// verifyTarget wants one commit for each pull request, which adds its change and its entry and nothing else.
func (l *landing) verifyTarget() {
	landed := map[int]bool{}
	for sha := l.repo.Tip(target); sha != l.start; sha = l.repo.Parents(sha)[0] {
		var key string
		var number int
		_, err := fmt.Sscanf(l.repo.Message(sha), "Update %s (#%d)", &key, &number)
		bump, parents := l.changes[number], l.repo.Parents(sha)
		if err != nil || landed[number] || len(parents) != 1 {
			l.t.Fatalf("%s has %q", target, l.repo.Log(target))
		}
		landed[number] = true
		if got, before := l.repo.File(sha, example.Changelog), l.repo.File(parents[0], example.Changelog); got != before+bump.entry(number) {
			l.t.Errorf("after pull request %d, the changelog ends:\n%s", number, got[max(len(got)-1000, 0):])
		}
		if l.repo.File(sha, l.master) != bump.apply(l.repo.File(parents[0], l.master)) {
			l.t.Errorf("pull request %d did not change just the image of %s", number, key)
		}
	}
	if len(landed) != len(l.pulls) {
		l.t.Errorf("%s has %q", target, l.repo.Log(target))
	}
}

// verifySyncs wants no tip merged twice into a branch, and counts the commits that were added.
func (l *landing) verifySyncs() (syncs int) {
	for _, pr := range l.pulls {
		merged := map[string]bool{} // a commit that only fills in the link has the key ""
		for sha := pr.Head(); sha != l.changes[pr.Number].head; sha = l.repo.Parents(sha)[0] {
			tip := strings.Join(l.repo.Parents(sha)[1:], " ")
			if merged[tip] {
				l.t.Errorf("pull request %d has %q twice, for the tip %q", pr.Number, l.repo.Message(sha), tip)
			}
			merged[tip] = true
			syncs++
		}
	}
	return syncs
}

// verifyNoAlarm wants no passing fault told as a lasting one.
func (l *landing) verifyNoAlarm() {
	for _, pr := range l.pulls {
		if comments := fmt.Sprint(pr.Written(pull.Conversation, githubtest.BotLogin)); strings.Contains(comments, "keeps failing") {
			l.t.Errorf("pull request %d has %s", pr.Number, comments)
		}
	}
}

// Each merge puts all the others in conflict, as they append to the changelog at the same place.
func TestLandingUnderFaults(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, database string) {
		t.Parallel()
		pulls, kills := 4, 2
		if *fullChaos {
			pulls, kills = 20, 18
		}
		c := &chaos{site: newSite(t, database), pulls: make([]*githubtest.Pull, pulls), random: rand.New(rand.NewPCG(*chaosSeed, 1))}
		l := &landing{chaos: c, changes: map[int]imageBump{}, writing: make(chan struct{})}
		l.setUp()
		c.hub.Configure(func(o *githubtest.Options) { o.Intercept, o.IndexDelay = l.intercept, time.Hour })
		c.launchAll(database)
		c.wave(0, l.propose)
		c.wave(0, func(n int) { c.pulls[n-1].Label(maintainer, "full-sweep-fail-fast") })
		l.await(ownChecks[:2])
		c.wave(0, func(n int) { c.pulls[n-1].Say(pull.ReviewBody, codeOwner, l.signOff()) })
		l.await(ownChecks)

		start, callsBefore, faultsBefore, staleBefore := time.Now(), len(c.hub.Calls()), c.faults.Load(), c.stale.Load()
		troubled, calm := context.WithTimeout(t.Context(), time.Duration(kills)*outageTime)
		defer calm()
		go c.outages(troubled, "/git/ref", "/compare/", "/merge", "/permission", "/git/commits", "/check-runs", "/comments", "/git/trees", "/pulls/")
		const killsAmongOrders = 2
		c.wave(killsAmongOrders, func(n int) { c.pulls[n-1].Comment(maintainer, "/sweep merge") })
		killed := killsAmongOrders + l.land(kills)
		took := time.Since(start)
		c.send(c.hub.TakeUnsent(), 0)
		c.replicas[0].settle()

		if left := l.unfinished(); left != "" {
			t.Error(left)
		}
		l.verifySweeps()
		l.verifyTarget()
		l.verifyNoAlarm()
		t.Logf("%d pull requests on %s, %d replicas, %d sync commits, %d calls (%d failed, %d stale), %d kills, landed in %s", pulls, l.master, len(c.replicas),
			l.verifySyncs(), len(c.hub.Calls())-callsBefore, c.faults.Load()-faultsBefore, c.stale.Load()-staleBefore, killed, took.Round(time.Second))
	})
}
