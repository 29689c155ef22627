package scenario

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

func (r request) pageURL() string { return r.Check(reviewCheck).DetailsURL }

func (r request) page() string {
	r.w.t.Helper()
	status, _, body := r.w.get(r.pageURL(), "")
	if status != http.StatusOK {
		r.w.t.Fatalf("the page is answered with %d", status)
	}
	return body
}

// demoWorld has the demo's two pull requests, and returns their pages.
func demoWorld(t *testing.T) (w *world, finished, running string) {
	t.Helper()
	w = newWorld(t, nil)
	w.must(w.PlayExample(t.Context(), io.Discard))
	_, err := w.PlayOthers(t.Context())
	w.must(err)
	checks := w.Repo.Checks("", reviewCheck)
	eighth := slices.IndexFunc(checks, func(check githubtest.Check) bool { return strings.HasPrefix(check.ExternalID, "8:") })
	return w, checks[eighth].DetailsURL, checks[len(checks)-1].DetailsURL
}

func TestAPageOpensOnlyThroughItsSignedLink(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.open(bump(), func(spec *githubtest.PullSpec) { spec.Number = 9 })
	link := pr.pageURL()
	for _, name := range []string{sweepCheck, signOffCheck} {
		if pr.Check(name).DetailsURL != link {
			t.Errorf("%s links to %q", name, pr.Check(name).DetailsURL)
		}
	}
	pr.says(link)
	_, header, _ := w.get(link, "")
	contains(t, header.Get("Content-Security-Policy")+header.Get("Referrer-Policy")+header.Get("Cache-Control"),
		"default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store")

	for address, want := range map[string]int{
		strings.Replace(link, "/8/", "/9/", 1): http.StatusNotFound, link[:len(link)-1]: http.StatusNotFound,
		link[:strings.LastIndex(link, "/")]: http.StatusNotFound,
		w.URL + "/":                         http.StatusUnauthorized,
	} {
		if status, _, body := w.get(address, "Bearer wrong"); status != want || strings.Contains(body, "benchmarks") {
			t.Errorf("%s is answered with %d", address, status)
		}
	}

	path := strings.TrimPrefix(link, w.URL)
	w.whileDown(func() { w.Config.Secrets, w.Config.APIToken = []string{"rotated"}, "" })
	for path, want := range map[string]int{path: http.StatusOK, "/": http.StatusNotFound} {
		if status, _, _ := w.get(w.URL+path, "Basic Og=="); status != want {
			t.Errorf("with a new secret and no token, %s is answered with %d", path, status)
		}
	}
}

func TestThePageMarksWhatTheLabelsWillRun(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump(), draft)
	for label, want := range []int{6, 2, 0} {
		if label > 0 {
			pr.label(maintainer, []string{"", "sweep-enabled", "evals-only"}[label])
		}
		if got := strings.Count(pr.page(), `planned">`); got != want {
			t.Errorf("with %d labels, %d points are marked, want %d", label, got, want)
		}
	}
}

func TestTheOverview(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	w.do(func() {
		run.Finish("failure", failedJob("single-node / a", "srun: Node failure"), failedJob("single-node / b", "No space left on device"))
	})
	w.failNext(1000, "GET /pulls/9", githubtest.Fault{Status: http.StatusNotFound})
	w.Repo.Open(githubtest.PullSpec{Number: 9, Head: w.Repo.Commit("Other", nil, w.Repo.Tip(main))})
	var page string
	w.eventually("the failing work is listed", func() bool {
		_, _, page = w.get(w.URL+"/", "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+w.Config.APIToken)))
		return strings.Contains(page, "GitHub answered 404")
	})
	contains(t, between(page, `id="sweepgate"`, "<h2"), strings.TrimPrefix(pr.pageURL(), w.URL+"/"), "Wait for the sweep")
	contains(t, between(page, `id="held"`, "<h2"), "<code>h200</code>", "6 jobs, ≈ 32 GPUs")
	contains(t, between(page, `id="machines"`, "<h2"), "<code>h200-00</code>", "2 failures", "No space left on device")
	contains(t, between(page, "cannot update</h2>", "</main>"), "example/benchmarks#9")
}

func TestThePagesInABrowser(t *testing.T) {
	w, finished, running := demoWorld(t)
	b := newTab(t)
	b.do(chromedp.Navigate(finished))
	contains(t, b.text(), "Signed off by code-owner", "Merged into main", "Attempt 1: 1 job failed", "A full sweep passed", "the push changes nothing")
	b.save("finished")

	b.do(chromedp.Navigate(running))
	// The earlier sweeps' jobs took 30 minutes each.
	contains(t, b.text(), "300 is labelled twice", "3 of 13 jobs done", "28, at 30 min a job", "50, at 30 min a job")
	b.save("running")
	b.laddersAreLegible()
	for selector, count := range map[string]string{".ladder a.kept": "7", ".ladder a.added": "2", ".ladder a.changed": "2",
		".ladder a.removed": "1", ".ladder a.duplicate": "2", ".ladder a.is-running": "2", ".details": "0"} {
		b.sees(selector, count)
	}
	b.expect(`(x => Math.round((x(16) - x(4)) / (x(8) - x(4))))(conc => (r =>
		r.x + r.width / 2)(document.querySelector('#c1 a[aria-label*="concurrency ' + conc + ',"] line').getBoundingClientRect()))`, "2")
	b.expect("performance.getEntriesByType('resource').length", "0")

	// From here on, only the keyboard.
	b.do(chromedp.Focus(chromedp.CSS("#only-any")), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.ArrowRight))
	b.sees(".config", "1")
	b.sees(".ladder a", "2")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab),
		chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(chromedp.CSS(".details :target")))
	b.sees(".details", "1")
	contains(t, b.ask("document.querySelector(':target').parentNode.innerText"), "Concurrency 24: changed, waiting",
		"1.3.0 → example/dynamo-runtime:1.4.0", "model: example/Heron-70B-FP4")
	b.save("point")
	b.do(chromedp.KeyEvent(kb.Tab))
	contains(t, b.ask("document.activeElement.href"), w.Repo.WebURL()+"/blob/", "/configs/example-master.yaml#L31")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(chromedp.CSS(".ladder :target")))
	b.sees(".details", "0")
	b.do(chromedp.Click(chromedp.CSS("#only-any")), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.ArrowDown))
	b.sees(".config", "1")
	b.sees("#c1", "1")

	b.do(chromedp.Click(chromedp.CSS("#c1 a.added text")), chromedp.WaitVisible(chromedp.CSS(".details :target")))
	contains(t, b.text(), "Concurrency 64: added")

	light := b.ask("getComputedStyle(document.body).backgroundColor")
	b.darken()
	for name, address := range map[string]string{"running": running + "?", "finished": finished,
		"overview": strings.Replace(w.URL, "//", "//me:"+w.Config.APIToken+"@", 1)} {
		b.do(chromedp.EmulateViewport(375, 700), chromedp.Navigate(address))
		if b.fitsItsWindow(); b.ask("getComputedStyle(document.body).backgroundColor") == light {
			t.Errorf("%s is not dark", name)
		}
		contains(t, b.text(), "example/benchmarks#")
		b.save(name + "-phone")
		b.do(chromedp.EmulateViewport(1200, 800))
		b.save(name + "-dark")
	}
}

// localPage writes the page of a change to the example, and returns its address.
func localPage(t *testing.T, change files, repoURL string) string {
	t.Helper()
	head := example.Commit("b", with(example.Files(), change))
	report, err := review.Run(t.Context(), review.Input{Base: example.Commit("a", example.Files()), Head: head, Settings: config.Default()})
	if err != nil {
		t.Fatal(err)
	}
	var page bytes.Buffer
	file := filepath.Join(t.TempDir(), "page.html")
	if err := errors.Join(web.WriteChange(&page, phrase.Review{Report: report, RepoURL: repoURL}), os.WriteFile(file, page.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return "file://" + file
}

func TestALocalChangeIsOneFileInWhichTextStaysText(t *testing.T) {
	const markup = `</text></svg></style><img src=x id=forged>'`
	head := with(example.Files(), files{
		example.Master: example.Edit(example.Master, example.SingleNode, `"`+markup+`"`, "runtime:1.2.0",
			markup, "tp: 8, conc", `tp: 8, spec-decoding: "`+markup+`", conc`),
		example.Script: "#!/bin/sh\n",
	})
	b := newTab(t)
	b.allowScripts()
	b.do(chromedp.Navigate(localPage(t, head, "javascript:alert(1)//")))
	contains(t, b.text(), markup)
	b.expect("document.querySelectorAll('#forged, [href^=javascript]').length", "0")
	b.sees(".details", "0") // so its style is in force
	b.sees(".ladder a.added", "6")
}

func TestOnAPhoneATapOpensItsOwnPoint(t *testing.T) {
	var settings strings.Builder
	for i := range 40 {
		fmt.Fprintf(&settings, "  a-setting-with-a-long-name-%d: true\n", i)
	}
	crowded := "{ tp: 8, offloading: " + strings.Repeat("somewhere-far-", 8) +
		", conc-list: [6, 7, 8, 9, 10, 1000, 1100, 1200, 16384] }\n      - { tp: 8, conc-list: [4, 8, 9] }"
	b := newTab(t)
	b.becomePhone()
	b.do(chromedp.Navigate(localPage(t, files{
		example.Master: example.Edit(example.Master, "{ tp: 8, conc-list: [4, 8] }", crowded, "  runner: h200\n", "  runner: h200\n"+settings.String()),
	}, "")))
	b.laddersAreLegible()
	b.save("crowded-phone")
	ids := strings.Split(b.ask("[...document.querySelectorAll('.ladder a')].map(a => a.id.slice(1))"), ",")
	if len(ids) < 16 {
		t.Fatalf("the points are %v", ids)
	}
	// What a finger would meet there is the element itself.
	const inView = `(e => (r => e.contains(document.elementFromPoint(r.x + 5, r.y + 5)))(e.getBoundingClientRect()))`
	for _, id := range ids {
		b.tap("#m" + id + " line")
		b.until("location.hash.startsWith('#p')")
		b.expect("location.hash", "#p"+id)
		b.expect("(sheet => { sheet.lastChild.scrollTop = 9999; return sheet.lastChild.scrollTop > 0 })(document.querySelector(':target').parentNode)", "true")
		b.expect("[document.querySelector(':target').parentNode.firstChild, document.querySelector(':target .close')].map("+inView+")", "true,true")
		b.tap(":target .close")
		b.until("location.hash.startsWith('#m')")
	}
	b.do(chromedp.EmulateViewport(1000, 800))
	b.laddersAreLegible()
}

func TestFiltersSayWhenNothingMatchesAndOutlastAReload(t *testing.T) {
	// The single-node config comes first in the file and on the page, and last by name.
	address := localPage(t, files{example.Master: example.Edit(example.Master, "[4, 8]", "[4, 8, 16]", "runtime:1.2.0", "runtime:1.3.0")}, "")
	b := newTab(t)
	b.do(chromedp.Navigate(address))
	b.expect("[...document.querySelectorAll('option')].map(o => o.text)", "all,"+example.MultiNode+","+example.SingleNode)
	chooseFirstConfig := func() { b.do(chromedp.Focus(chromedp.CSS("#config")), chromedp.KeyEvent(kb.ArrowDown)) }
	b.sees("#search, #no-match", "0")
	b.do(chromedp.Click(chromedp.CSS("#only-added")))
	chooseFirstConfig()
	b.sees(".config", "0")
	b.sees("#no-match", "1")

	b.allowScripts()
	b.do(chromedp.Navigate(address+"?config=gone"), chromedp.Focus(chromedp.CSS("#search")), chromedp.KeyEvent("GB200 heron"))
	b.sees(".config", "1")
	b.sees("#no-match", "0")
	b.do(chromedp.Click(chromedp.CSS("#only-added")))
	b.sees(".config", "0")
	b.sees("#no-match", "1")
	b.do(chromedp.Click(chromedp.CSS("#only-changed")))
	chooseFirstConfig()
	b.do(chromedp.Reload())
	b.expect("[document.querySelector(':checked').value, config.value, search.value]", "changed,"+example.MultiNode+",GB200 heron")
	b.sees(".config", "1")
	b.sees("#no-match", "0")
}

func TestARunningSweepsPageKeepsItselfUpToDate(t *testing.T) {
	w := newWorld(t, withResults())
	pr, run := w.sweeping()
	b := newTab(t)
	b.allowScripts()
	// A page looks at once when its reader comes back to it, and so need not be waited for.
	refreshUntil := func(expression string) {
		t.Helper()
		b.ask("document.dispatchEvent(new Event('visibilitychange'))")
		b.until(expression)
	}
	b.do(chromedp.EmulateViewport(1200, 400), chromedp.Navigate(pr.pageURL()), chromedp.Click(chromedp.CSS("#only-changed")),
		chromedp.Focus(chromedp.CSS("#search")), chromedp.KeyEvent("vllm"))
	mark := b.ask(`document.querySelector('a[aria-label*="concurrency 8,"]').id`)
	b.do(chromedp.Focus(chromedp.CSS("#"+mark)), chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(chromedp.CSS(".details :target")))
	place := "[Math.round(" + mark + ".getBoundingClientRect().y / 5), document.querySelector(':target').id, " +
		"document.querySelector(':checked').value, search.value, performance.timeOrigin]"
	before := b.ask(place)

	w.do(func() { run.Report(job("single-node / a", "success"), job("single-node / b", "")) })
	pr.poke()
	refreshUntil("document.querySelector('.verdicts').innerText.includes('Running: 1 of 6 jobs done')")
	b.expect(place, before)

	w.do(func() { run.Report(job("single-node / b", "success")) })
	w.measure(run, example.UsualSpeed, 0.95)
	refreshUntil("document.querySelector('.frontier') !== null")
	b.expect(place, before)
	contains(t, b.text(), "Passed", "Concurrency 8: changed, passed.")
	b.sees("#stale", "0")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.until("location.hash.startsWith('#m')")
	b.sees(".details", "0")

	b.do(chromedp.Navigate(strings.Replace(w.URL, "//", "//me:"+w.Config.APIToken+"@", 1)))
	pr.say(maintainer, "/sweep rerun all")
	refreshUntil("document.body.innerText.includes('Queued')")
	w.whileDown(func() {
		refreshUntil("!stale.hidden")
		b.expect("(scrollTo(0, 9999), [scrollY > 0, stale.getBoundingClientRect().top >= 0, getComputedStyle(document.querySelector('main')).opacity])",
			"true,true,0.6")
	})
}

func TestThePageOfWorkloadsInABrowser(t *testing.T) {
	w := newKiteWorld(t, files{config.Path: kiteSettings()[config.Path] + "results: {enabled: true, workload-floors: {'*': {scores: {gsm8k: 0.90}}}}\n"})
	pr, build := w.building()
	w.do(func() {
		build.Generate()
		build.Job(heron).Pass(measured("heron-h200", 16000, 0.94))
		build.Job(wren).Pass(measured("wren-b200", 9000, 0.85))
	})
	b := newTab(t)
	b.do(chromedp.Navigate(pr.pageURL()))
	contains(t, b.text(), "Failed: 2 results under the floor", example.HeronWorkload, "0.850")
	lacks(t, b.text(), "Matrix", "GitHub")
	b.save("workloads")
	b.becomePhone()
	b.darken()
	b.fitsItsWindow()
	b.save("workloads-phone")
}
