package scenario

import (
	"context"
	"flag"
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

// One browser at a time keeps the other tests' servers answering.
var browserTurn sync.Mutex

// tab is a real browser in which pages can run no script.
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
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); giveUp() })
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
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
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
