// Package standin holds what the local stand-ins for GitHub and Buildkite share: a lock, a log of calls, and injected faults.
package standin

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// Call is one request to the API.
type Call struct {
	Method string
	Path   string // below the REST base, with its query
	Body   string
	Status int
	// Paid is set if the call counts against GitHub's quota.
	Paid bool
}

// Writes reports whether the call can change something that people see.
func (c Call) Writes() bool {
	return c.Method != http.MethodGet && !strings.HasSuffix(c.Path, "/access_tokens")
}

// Fault replaces the answer to a call. The zero value leaves it alone.
type Fault struct {
	Status  int
	Message string
	Header  map[string]string
	// Code goes into the answer's list of errors.
	Code string
	// AfterEffect carries the call out first.
	AfterEffect bool
	// Drop closes the connection with no answer.
	Drop bool
	// Delay holds the call back, at most until Release. If the client hangs up
	// first, the call has no effect.
	Delay time.Duration
	// Age makes the answer stale by that long. It works on pull requests, branches,
	// lists of comments, lists of the App's checks, and builds.
	Age time.Duration
}

// Base is embedded in a stand-in. Its lock guards all of the stand-in's state.
type Base struct {
	sync.Mutex
	// Flush sends the webhooks that a change has caused. It is called without the lock.
	Flush func()

	calls []Call
	held  map[*Call]context.CancelFunc
}

// Locked calls read under the lock.
func Locked[T any](lock sync.Locker, read func() T) T {
	lock.Lock()
	defer lock.Unlock()
	return read()
}

// Change calls change under the lock.
func (b *Base) Change(change func()) {
	b.Lock()
	defer b.Unlock()
	change()
}

// Act is Change, and then sends the webhooks.
func (b *Base) Act(change func()) {
	b.Change(change)
	b.Flush()
}

// Calls returns every call so far.
func (b *Base) Calls() []Call { return Locked(b, func() []Call { return slices.Clone(b.calls) }) }

// Delay holds a call back, and reports whether its client is still waiting afterwards.
func (b *Base) Delay(ctx context.Context, call Call, delay time.Duration) bool {
	if delay == 0 {
		return true
	}
	waiting, release := context.WithTimeout(ctx, delay)
	defer release()
	b.Change(func() {
		if b.held == nil {
			b.held = map[*Call]context.CancelFunc{}
		}
		b.held[&call] = release
	})
	<-waiting.Done()
	b.Change(func() { delete(b.held, &call) })
	return ctx.Err() == nil
}

// Held returns the calls that a delay is holding back.
func (b *Base) Held() (calls []Call) {
	b.Lock()
	defer b.Unlock()
	for call := range b.held {
		calls = append(calls, *call)
	}
	return calls
}

// Release lets the held calls continue.
func (b *Base) Release() {
	b.Lock()
	defer b.Unlock()
	for _, release := range b.held {
		release()
	}
}

type ageKey struct{}

// Age returns the Fault.Age that a request was given.
func Age(req *http.Request) time.Duration {
	age, _ := req.Context().Value(ageKey{}).(time.Duration)
	return age
}

// Serve lets routes answer a call, unless intercept gives it a fault, and logs the call.
// finish may complete the log's entry, and runs under the lock. intercept may be nil.
func (b *Base) Serve(w http.ResponseWriter, req *http.Request, routes http.Handler, intercept func(Call) Fault, finish func(*Call)) {
	body, _ := io.ReadAll(req.Body) // a truncated body fails as JSON
	req.Body = io.NopCloser(bytes.NewReader(body))
	call := Call{Method: req.Method, Path: req.URL.RequestURI(), Body: string(body)}
	var fault Fault
	if intercept != nil {
		fault = intercept(call)
	}
	if !b.Delay(req.Context(), call, fault.Delay) {
		fault = Fault{Drop: true}
	}
	fails := fault.Status != 0 || fault.Drop
	recorder := httptest.NewRecorder()
	if !fails || fault.AfterEffect {
		routes.ServeHTTP(recorder, req.WithContext(context.WithValue(req.Context(), ageKey{}, fault.Age)))
	}
	if fails {
		failure := Object{"message": cmp.Or(fault.Message, http.StatusText(fault.Status))}
		if fault.Code != "" {
			failure["errors"] = []Object{{"code": fault.Code}}
		}
		recorder = httptest.NewRecorder()
		Reply(cmp.Or(fault.Status, http.StatusBadGateway), failure).Write(recorder)
	}
	call.Status = recorder.Code
	b.Act(func() {
		finish(&call)
		b.calls = append(b.calls, call)
	})
	if fault.Drop {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), recorder.Header())
	for name, value := range fault.Header {
		w.Header().Set(name, value)
	}
	Reply(recorder.Code, recorder.Body.Bytes()).Write(w)
}

// History holds the versions of a value, oldest first.
type History[T any] []Version[T]

// Version is a value with the time at which it was recorded.
type Version[T any] struct {
	At    time.Time
	Value T
}

// Add records a version.
func (h *History[T]) Add(at time.Time, value T) { *h = append(*h, Version[T]{at, value}) }

// Until returns the versions that existed at a moment.
func (h History[T]) Until(moment time.Time) History[T] {
	return h[:sort.Search(len(h), func(i int) bool { return h[i].At.After(moment) })]
}

// At returns the value at a moment, or the first value if the history began later.
func (h History[T]) At(moment time.Time) T { return h[max(len(h.Until(moment))-1, 0)].Value }
