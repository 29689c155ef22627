package github

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const (
	testHost = "github.test"
	testBase = "https://" + testHost
)

var errNetwork = errors.New("connection reset")

// reply is what a fake answers, and what its caller got.
type reply struct {
	status int
	header map[string]string
	body   string
	err    error
	// bodyErr ends the body in place of io.EOF.
	bodyErr error
}

type headers = map[string]string

var success = reply{status: http.StatusOK}

func (r reply) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.err != nil {
		return nil, r.err
	}
	response := &http.Response{StatusCode: r.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(r.body)), Request: request}
	if r.bodyErr != nil {
		response.Body = io.NopCloser(io.MultiReader(response.Body, iotest.ErrReader(r.bodyErr)))
	}
	for name, value := range r.header {
		response.Header.Set(name, value)
	}
	return response, nil
}

// fake gives its replies in order, repeats the last, and records the requests.
type fake struct {
	replies []reply
	delay   time.Duration

	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func replying(replies ...reply) *fake { return &fake{replies: replies} }

func (f *fake) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	f.mu.Lock()
	next := f.replies[min(len(f.requests), len(f.replies)-1)]
	f.requests, f.bodies = append(f.requests, request), append(f.bodies, string(body))
	f.mu.Unlock()
	time.Sleep(f.delay)
	return next.RoundTrip(request)
}

func (f *fake) calls() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.requests)
}

// newRequest makes a call such as "GET /pulls". The path may be a whole address.
func newRequest(t *testing.T, call string) *http.Request {
	t.Helper()
	method, address, _ := strings.Cut(call, " ")
	if strings.HasPrefix(address, "/") {
		address = testBase + address
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader("payload"))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func requestWithin(t *testing.T, call string, timeout time.Duration) *http.Request {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return newRequest(t, call).WithContext(ctx)
}

func exchange(transport http.RoundTripper, request *http.Request) reply {
	response, err := transport.RoundTrip(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	got := reply{status: response.StatusCode, header: headers{}, body: string(body), bodyErr: err}
	for name := range response.Header {
		got.header[name] = response.Header.Get(name)
	}
	return got
}

func roundTrip(t *testing.T, transport http.RoundTripper, call string) reply {
	t.Helper()
	return exchange(transport, newRequest(t, call))
}

// runWithFakeClock runs a subtest in which time passes only while everything waits.
func runWithFakeClock(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestRetrierRepeatsOnlyFailedReads(t *testing.T) {
	broken, cut, limited := reply{status: 500}, reply{err: errNetwork}, reply{err: &ratelimit.Error{}}
	for name, c := range map[string]struct {
		method  string
		replies []reply // the caller gets the last
		pause   time.Duration
	}{
		"success":            {"GET", []reply{success}, 0},
		"server error":       {"GET", []reply{broken, success}, 50 * time.Millisecond},
		"network error":      {"GET", []reply{cut, cut, success}, 300 * time.Millisecond},
		"three tries in all": {"GET", []reply{cut, broken, {status: 503}}, 300 * time.Millisecond},
		"not found":          {"GET", []reply{{status: 404}}, 0},
		"rate limit":         {"GET", []reply{limited}, 0},
		"POST":               {"POST", []reply{broken}, 0},
		"PATCH":              {"PATCH", []reply{cut}, 0},
		"DELETE":             {"DELETE", []reply{broken}, 0},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			server, start := replying(c.replies...), time.Now()
			got, want := roundTrip(t, retrier{server}, c.method+" /pulls"), c.replies[len(c.replies)-1]
			if got.status != want.status || !errors.Is(got.err, want.err) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if server.calls() != len(c.replies) || time.Since(start) != c.pause {
				t.Errorf("made %d calls in %s, want %d in %s", server.calls(), time.Since(start), len(c.replies), c.pause)
			}
		})
	}
}

func TestRetrierStopsWithItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(reply{status: 500})
		request := requestWithin(t, "GET /pulls", time.Millisecond)
		if got := exchange(retrier{server}, request); got.err == nil || server.calls() != 1 {
			t.Errorf("got %+v after %d calls, want an error after 1", got, server.calls())
		}
	})
}

// renewing returns an authenticator that starts with old, and the count of its renewals.
func renewing(old, renewed *fake) (*authenticator, *atomic.Int32) {
	renewals := new(atomic.Int32)
	return &authenticator{base: &url.URL{Scheme: "https", Host: testHost}, current: old, renew: func() http.RoundTripper {
		renewals.Add(1)
		return renewed
	}}, renewals
}

func TestAuthenticatorRenewsRefusedCredentials(t *testing.T) {
	refused := reply{status: 401}
	for name, c := range map[string]struct {
		old, renewed, want reply
		resent             []string
	}{
		"accepted":      {old: success, want: success},
		"forbidden":     {old: reply{status: 403}, want: reply{status: 403}},
		"network error": {old: reply{err: errNetwork}, want: reply{err: errNetwork}},
		"expired":       {refused, success, success, []string{"payload"}},
		"refused twice": {refused, refused, refused, []string{"payload"}},
	} {
		t.Run(name, func(t *testing.T) {
			renewed := replying(c.renewed)
			auth, renewals := renewing(replying(c.old), renewed)
			if got := roundTrip(t, auth, "POST /comments"); got.status != c.want.status || !errors.Is(got.err, c.want.err) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if !slices.Equal(renewed.bodies, c.resent) || int(renewals.Load()) != len(c.resent) {
				t.Errorf("resent %q after %d renewals, want %q", renewed.bodies, renewals.Load(), c.resent)
			}
		})
	}
}

func TestManyRefusalsShareOneRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const callers = 10
		old, renewed := &fake{replies: []reply{{status: 401}}, delay: time.Second}, replying(success)
		auth, renewals := renewing(old, renewed)
		var group sync.WaitGroup
		for range callers {
			group.Go(func() { roundTrip(t, auth, "GET /pulls") })
		}
		group.Wait()
		if old.calls() != callers || renewed.calls() != callers || renewals.Load() != 1 {
			t.Errorf("%d refused, %d resent, %d renewals; want %d, %[4]d and 1", old.calls(), renewed.calls(), renewals.Load(), callers)
		}
	})
}

func TestNoTokenGoesToAnotherHostOrScheme(t *testing.T) {
	for _, origin := range []string{"https://other.test", "https://logs." + testHost, testBase + ".other.test", testBase + ":8443", "http://" + testHost} {
		credentials := replying(success)
		auth, _ := renewing(credentials, credentials)
		got := roundTrip(t, auth, "GET "+origin+"/pulls")
		if got.err == nil || !strings.Contains(got.err.Error(), origin) || credentials.calls() != 0 {
			t.Errorf("%s: got %+v after %d calls, want an error that names it and no call", origin, got, credentials.calls())
		}
	}
}
