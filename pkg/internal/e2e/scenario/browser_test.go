package scenario

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

// The tests share one browser, and take turns to have a tab in it. browserTurn guards the other two.
var (
	browserTurn  sync.Mutex
	browser      context.Context
	closeBrowser = func() {}
)

func startBrowser(program string) error {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(5*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeFirstTab := chromedp.NewContext(ctx)
	browser, closeBrowser = ctx, func() { closeFirstTab(); quit() }
	return chromedp.Do(browser)
}

// tab is a real browser in which pages can run no script, until allowScripts.
type tab struct {
	ctx context.Context //nolint:containedctx // it is the browser
	t   testing.TB
}

func newTab(t testing.TB) tab {
	t.Helper()
	skipIfShort(t)
	program := ""
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" {
		t.Skip("skipping the tests in a browser; install Chromium to run them")
	}
	if os.Getenv(onPostgres) != "" {
		t.Skip("the browser has seen this page on SQLite")
	}
	browserTurn.Lock()
	t.Cleanup(browserTurn.Unlock)
	if browser == nil {
		if err := startBrowser(program); err != nil {
			t.Fatal(err)
		}
	}
	ctx, giveUp := context.WithTimeout(browser, 5*time.Minute)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); giveUp() })
	b := tab{ctx, t}
	b.do(chromedp.EmulateViewport(1200, 800))
	_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.must(err)
	return b
}

func (b tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b tab) darken() {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	b.must(err)
}

// ask evaluates an expression from outside the page, as the developer tools do.
func (b tab) ask(expression string) string {
	b.t.Helper()
	answer, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	b.must(err)
	return answer
}

func (b tab) expect(expression, want string) {
	b.t.Helper()
	if got := b.ask(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// sees checks how many of a selector's elements are visible.
func (b tab) sees(selector, count string) {
	b.t.Helper()
	b.expect("[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility({visibilityProperty: true})).length", count)
}

func (b tab) text() string { return b.ask("document.body.innerText") }

func (b tab) fitsItsWindow() {
	b.t.Helper()
	b.expect("document.documentElement.scrollWidth <= innerWidth", "true")
}

func (b tab) save(name string) {
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.must(err)
		b.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}

func (b tab) allowScripts() {
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: false})
	b.must(err)
}

func (b tab) becomePhone() {
	b.do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// until waits for an expression to be true. It asks from outside, as the page's policy lets no poller in.
func (b tab) until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.ask(expression) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatal("gave up waiting until " + expression)
		}
	}
}

// tap puts a finger on the middle of an element, after scrolling to it.
func (b tab) tap(selector string) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.ask("(e => { e.scrollIntoView({block: 'center'}); const r = e.getBoundingClientRect(); return `${r.x + r.width "+
		"/ 2} ${r.y + r.height / 2}` })(document.querySelector(`"+selector+"`))"), &x, &y)
	b.must(err)
	b.do(chromedp.TapXY(x, y))
}

// laddersAreLegible opens every config. It wants no label cut off, no number over another, and the marks a finger apart.
func (b tab) laddersAreLegible() {
	b.t.Helper()
	b.expect(`(() => {
		document.querySelectorAll('.config').forEach(config => config.open = true);
		const faults = [...document.querySelectorAll('.series p')].filter(p =>
			p.scrollWidth > p.clientWidth || p.scrollHeight > p.clientHeight + 1).map(p => 'cut: ' + p.textContent);
		for (const curve of document.querySelectorAll('.curve')) {
			const marks = [...curve.querySelectorAll('a')].map(a => ({id: a.id, at: a.firstChild.getBoundingClientRect(), number: a.lastChild.getBoundingClientRect()}));
			marks.forEach((a, i) => marks.slice(i + 1).forEach(b => {
				if (Math.hypot(a.at.x - b.at.x, a.at.y - b.at.y) < 24) faults.push('crowded: ' + a.id);
				if (a.number.left < b.number.right && b.number.left < a.number.right && a.number.top < b.number.bottom &&
					b.number.top < a.number.bottom) faults.push('printed over: ' + a.id);
			}));
		}
		return faults.slice(0, 10);
	})()`, "")
	b.fitsItsWindow()
}
