package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// standing is what the check, the summary, the page and the overview must all tell of a sweep.
type standing struct {
	// check is the check's conclusion or status, and title the start of its title.
	check, title string
	// says is in the check, the summary and the page, and why also on the overview.
	says, why string
	// points is the state of so many marks on the page.
	points string
	rings  int
}

var (
	tags   = regexp.MustCompile(`<[^>]*>`)
	tones  = map[string]string{"queued": "idle", "in_progress": "busy", "success": "good", "failure": "bad", "cancelled": "idle", "action_required": "warn"}
	noCode = strings.NewReplacer("`", "", "<code>", "", "</code>", "")
)

// words returns the text of some HTML or Markdown, on one line.
func words(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(noCode.Replace(markup), " "))), " ")
}

// between returns what follows the first start, up to the next end.
func between(text, start, end string) string {
	_, rest, _ := strings.Cut(text, start)
	inside, _, _ := strings.Cut(rest, end)
	return inside
}

func (w *world) overview() string {
	_, _, page := w.get(w.URL+"/", "Bearer "+w.Config.APIToken)
	return page
}

// newestCard returns the tone and the text of the page's first sweep.
func newestCard(page string) (tone, text string) {
	tone, markup, _ := strings.Cut(between(between(page, `id="sweeps"`, "</section>"), `<article class="card `, "</article>"), `">`)
	return tone, words(markup)
}

func (r request) allTell(want standing) {
	t := r.w.t
	t.Helper()
	check, summary, page := r.Check(sweepCheck), r.summary(), r.page()
	listed, title := words(between(r.w.overview(), `<ul class="pulls">`, "</ul>")), check.Output.Title
	if got := cmp.Or(check.Conclusion, check.Status); got != want.check || !strings.HasPrefix(title, want.title) {
		t.Errorf("the check is %s: %s, want %s: %s", got, title, want.check, want.title)
	}
	verdict := between(page, `<li class="card `+tones[want.check]+`"><span class="dim">Sweep</span>`, "</li>")
	contains(t, words(verdict), title, want.why)
	contains(t, listed, want.why)
	for _, text := range []string{check.Output.Summary, summary, page} {
		contains(t, words(text), want.says, want.why)
	}
	r.allSay("", "", "")

	if want.check != "queued" {
		state, _, _ := strings.Cut(title, ":")
		contains(t, between(summary, "**Sweep:**", "\n"), state+".")
		tone, card := newestCard(page)
		if tone != tones[want.check] || !strings.HasPrefix(card, title) {
			t.Errorf("the check is %s: %s, and its card %s: %s", want.check, title, tone, card)
		}
		if want.check != "cancelled" {
			lacks(t, card+check.Output.Summary+summary, "Cancelled")
		}
	}
	if said := strings.Count(page, ", "+want.points+`">`); said != want.rings {
		t.Errorf("%d points say %q, want %d", said, want.points, want.rings)
	}
}

// status is the API's.
func (r request) status() (status state.Summary) {
	r.w.t.Helper()
	var answer struct{ Status *state.Summary }
	answer.Status = &status
	r.w.must(json.Unmarshal([]byte(r.w.api(fmt.Sprint("example/benchmarks/pulls/", r.Number), r.w.Config.APIToken, http.StatusOK)), &answer))
	return status
}

// allSay wants one verdict and one next step in the summary, the page, the overview and the API. An empty argument allows any.
func (r request) allSay(verdict string, who state.Role, next string) {
	t := r.w.t
	t.Helper()
	got := r.status()
	if got.Next == "" || cmp.Or(verdict, got.Verdict) != got.Verdict || cmp.Or(who, got.Who) != got.Who || !strings.Contains(got.Next, next) {
		t.Errorf("the API has %+v, want %q and %q for %s", got, verdict, next, who)
	}
	if top := "sweepgate: " + got.Verdict + "\n\n**Next:** " + got.Next +
		"\n"; !strings.Contains(strings.Join(strings.SplitAfter(r.summary(), "\n")[:4], ""), top) {
		t.Errorf("the summary does not start with %q:\n%s", top, r.summary())
	}
	contains(t, words(between(r.page(), `id="summary"`, "</section>")), words(got.Verdict+" Next: "+got.Next), words(got.Actor))
	group := between(r.w.overview(), `<h2 id="`+string(got.Who)+`"`, "<h2")
	contains(t, words(between(group, strings.TrimPrefix(r.pageURL(), r.w.URL+"/"), "</li>")), words(got.Verdict), words(got.Next))
}

func TestAllAgreeOnWhyASweepHasNotStarted(t *testing.T) {
	w := newWorld(t, sweepSettings("max-jobs: 5"))
	pr := w.open(unknownKey(), draft)
	notStarted := func(why string) {
		t.Helper()
		pr.allTell(standing{check: "queued", title: "Not started", why: why, points: "planned", rings: 6})
	}
	pr.allTell(standing{check: "queued", title: "Waiting for a sweep label", points: "planned", rings: 6})
	pr.label(triager, fullSweep)
	notStarted("by triager, who has no write access")
	pr.unlabel(maintainer, fullSweep)
	pr.label(maintainer, fullSweep)
	notStarted("The pull request is a draft.")
	w.do(pr.Ready)
	notStarted("The review has errors.")
	pr.push(bump())
	notStarted("The sweep has 6 jobs, and sweep.max-jobs is 5.")
	pr.label(maintainer, "sweep-enabled")
	notStarted("There are 2 sweep labels")
}

func TestAllAgreeOnASweepThatRunsFailsAndPasses(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.spoil(postDispatch, down)
	pr.label(maintainer, fullSweep)
	pr.allTell(standing{check: "in_progress", title: "Starting", says: "The last dispatch ended in", points: "in-progress", rings: 6})
	w.mend()
	pr.wait(2)
	run := w.runs("running")[0]
	w.do(func() { run.Report(job("canary / a", "success"), job("single-node / b", "")) })
	pr.poke()
	pr.allTell(standing{check: "in_progress", title: "Running: 1 of 6 jobs done", points: "in-progress", rings: 6})

	w.do(func() { run.Finish("failure", failedJob("single-node / b", outOfMemory)) })
	pr.allTell(standing{check: "failure", title: "Failed: 1 of 6 jobs passed, 1 failed", says: outOfMemory, points: "unmeasured", rings: 6})
	w.spoil(postRerun, down)
	pr.say(maintainer, "/sweep rerun")
	pr.allTell(standing{check: "in_progress", title: "Starting attempt 2", points: "in-progress", rings: 6})
	lacks(t, pr.page()+w.overview(), "jobs done")
	w.mend()
	pr.wait(2)
	w.pass(run)
	pr.allTell(standing{check: "success", title: "Passed", points: "passed", rings: 6})
}

func TestAllAgreeOnASweepWhoseLabelsAndHeadMoveOn(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	pr.label(maintainer, "sweep-enabled")
	w.runs("running")[0].IgnoreCancel()
	pr.label(maintainer, fullSweep)
	pr.allTell(standing{
		check: "in_progress", title: "Running: 0 of 2", why: "There are 2 sweep labels", points: "in-progress", rings: 2,
	})
	contains(t, words(between(pr.page(), `id="jobs"`, "</section>")), "h200 2 12 8")

	pr.unlabel(maintainer, fullSweep)
	pr.wait(1)
	pr.push(with(bump(), files{example.Master: example.Edit(example.Master, "v0.20.0", "v0.22.0", "runner: h200", "runner: h200-other")}))
	pr.allTell(standing{
		check: "in_progress", title: "Running: 0 of 2", points: "in-progress", rings: 2,
	})
	contains(t, words(pr.page()), "Being cancelled: a push changed what it measures.")
}

func TestAllAgreeOnASweepOfEvals(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	pr.label(maintainer, "evals-only")
	pr.label(maintainer, fullSweep)
	pr.allTell(standing{check: "in_progress", title: "Running", says: "evals-only", points: "in-progress"})
}

func TestAllAgreeOnACancel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(*world, *githubtest.Run)
		want standing
	}{
		"in time": {
			func(w *world, run *githubtest.Run) { w.do(func() { run.Finish("cancelled") }) },
			standing{check: "cancelled", title: "Cancelled", says: "Cancelled: asked for with /sweep cancel (maintainer).", points: "unmeasured", rings: 6},
		},
		"too late": {(*world).pass, standing{check: "success", title: "Passed", points: "passed", rings: 6}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			pr, run := w.sweeping()
			run.IgnoreCancel()
			pr.say(maintainer, "/sweep cancel")
			pr.allTell(standing{
				check: "in_progress", title: "Cancelling", says: "Being cancelled: asked for with /sweep cancel (maintainer).", points: "unmeasured", rings: 6,
			})
			c.end(w, run)
			pr.allTell(c.want)
		})
	}
}

func TestAllAgreeOnTheRunOfAClosedPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	tell := func(title, note string) {
		t.Helper()
		pr.shows(sweepCheck, "cancelled", "closed")
		pr.says(title+".", note)
		_, card := newestCard(pr.page())
		contains(t, card, title, note)
		lacks(t, pr.page(), `, planned">`, "Running", `, in-progress">`)
	}
	run.IgnoreCancel()
	w.do(func() { pr.Close(author) })
	tell("Cancelling", "Being cancelled: the pull request was closed.")
	contains(t, pr.page(), "<body data-live>")

	w.do(func() { run.Finish("cancelled") })
	tell("Cancelled", "Cancelled: the pull request was closed.")
	lacks(t, pr.page(), "<body data-live>")
}

func TestAllAgreeOnResultsThatFail(t *testing.T) {
	w := newWorld(t, withResults())
	pr, run := w.sweeping()
	w.measure(run, without(32), 0.95)
	pr.allTell(standing{check: "failure", title: "Failed: no usable result for 1 of 6 points", says: "5 of 6 points", points: "missing", rings: 1})
}

func TestAllAgreeOnABlockedBuild(t *testing.T) {
	w := newKiteWorld(t, nil)
	w.withoutWebhooks()
	pr, b := w.building()
	b.Generate()
	w.poll()
	pr.allTell(standing{check: "in_progress", title: "Running: 0 of 2"})
	b.Block()
	w.poll()
	pr.allTell(standing{check: "action_required", title: "The run waits for a person", says: "Let the run go on in Buildkite."})
}
