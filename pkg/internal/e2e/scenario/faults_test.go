package scenario

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// Patterns for a call's method and path, on either CI system.
const (
	readPull       = `GET .*/pulls/8$`
	readChange     = `GET .*/pulls/8($|/files)`
	readTip        = `GET .*/git/ref/`
	readPermission = `GET .*/permission$`
	readComments   = `GET .*/issues/8/comments`
	readChecks     = `GET .*/check-runs\?`
	readRun        = `GET .*/(runs|builds)/\d+(\?|$)`
	listRuns       = `GET .*/(runs|builds)(\?|$)`
	readJobs       = `GET .*/jobs\?`
	readLog        = `GET .*/logs?$`
	compare        = `GET .*/compare/`
	postDispatch   = `POST .*/(dispatches|builds)$`
	postRerun      = `POST .*/rerun-failed-jobs$`
	postCancel     = `(POST|PUT) .*/cancel$`
	postForce      = `POST .*/force-cancel$`
)

var (
	down  = githubtest.Fault{Status: 502}
	hangs = githubtest.Fault{Delay: time.Hour}
)

// spoil spoils the calls that match until mend, and counts them.
func (w *world) spoil(pattern string, fault githubtest.Fault) *atomic.Int64 {
	return w.spoilNext(math.MaxInt64, pattern, fault)
}

// spoilNext spoils no more than count calls.
func (w *world) spoilNext(count int64, pattern string, fault githubtest.Fault) *atomic.Int64 {
	form, spoilt := regexp.MustCompile(pattern), new(atomic.Int64)
	intercept := func(c githubtest.Call) githubtest.Fault {
		if !form.MatchString(c.Method+" "+c.Path) || spoilt.Add(1) > count {
			return githubtest.Fault{}
		}
		return fault
	}
	w.Hub.Configure(func(o *githubtest.Options) { o.Intercept = intercept })
	w.configureKite(func(o *buildkitetest.Options) { o.Intercept = intercept })
	w.t.Cleanup(w.mend) // the server waits for its calls before it stops
	return spoilt
}

func (w *world) mend() {
	w.Hub.Configure(func(o *githubtest.Options) { o.Intercept, o.LogDelay = nil, 0 })
	w.Hub.Release()
	if w.kite != nil {
		w.kite.Configure(func(o *buildkitetest.Options) { o.Intercept = nil })
		w.kite.Release()
	}
}

func (w *world) calls(pattern string) []githubtest.Call {
	form, calls := regexp.MustCompile(pattern), w.Hub.Calls()
	if w.kite != nil {
		calls = append(calls, w.kite.Calls()...)
	}
	return slices.DeleteFunc(calls, func(c githubtest.Call) bool { return !form.MatchString(c.Method + " " + c.Path) })
}

func (w *world) untilCalled(pattern string) {
	w.t.Helper()
	w.eventually("there is a call "+pattern, func() bool { return len(w.calls(pattern)) > 0 })
}

// untilAnswered waits for one more call after do.
func (w *world) untilAnswered(pattern string, do func()) {
	w.t.Helper()
	before := len(w.calls(pattern))
	do()
	w.eventually("there is another call "+pattern, func() bool { return len(w.calls(pattern)) > before })
}

func (w *world) untilCancelled(run *githubtest.Run) {
	w.t.Helper()
	w.eventually("the run is cancelled", func() bool { return ended(run) == "cancelled" })
}

func ended(run *githubtest.Run) string {
	_, conclusion := run.State()
	return conclusion
}

// wait lets minutes pass, with a look after each.
func (r request) wait(minutes int) {
	r.w.t.Helper()
	for range minutes {
		r.w.Hub.Advance(time.Minute)
		r.poke()
	}
}

// waitFor lets time pass in steps, also while every reconcile fails.
func (r request) waitFor(what string, step time.Duration, holds func() bool) {
	r.w.t.Helper()
	r.w.eventually(what, func() bool {
		if holds() {
			return true
		}
		r.w.Hub.Advance(step)
		r.Retitle("Another title")
		time.Sleep(100 * time.Millisecond)
		return false
	})
}

func (r request) untilShown(name, text string) {
	r.w.t.Helper()
	r.w.eventually(name+" shows "+text, func() bool {
		output := r.Check(name).Output
		return strings.Contains(output.Title+"\n"+output.Summary, text)
	})
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
