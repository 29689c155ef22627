package github

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const postCancel = "POST /actions/runs/1/cancel"

func callAs(t *testing.T, priority Priority, transport http.RoundTripper, call string) reply {
	t.Helper()
	return exchange(transport, newRequest(t, call).WithContext(WithPriority(t.Context(), priority)))
}

func withQuota(status, limit, remaining int, resetIn time.Duration) reply {
	return reply{status: status, header: headers{
		"X-RateLimit-Limit": fmt.Sprint(limit), "X-RateLimit-Remaining": fmt.Sprint(remaining), "X-RateLimit-Reset": fmt.Sprint(time.Now().Add(resetIn).Unix()),
	}}
}

func TestTheReserveIsForDispatchesAndCancels(t *testing.T) {
	all := []Priority{Routine, Dispatching, Stopping}
	for _, c := range []struct {
		limit, remaining int
		admitted         []Priority
	}{
		{5000, 201, all}, {5000, 200, all[1:]}, {5000, 101, all[1:]}, {5000, 100, all[2:]}, {5000, 1, all[2:]}, {5000, 0, nil},
		{15000, 601, all}, {15000, 600, all[1:]},
	} {
		runWithFakeClock(t, fmt.Sprint(c.remaining, " of ", c.limit), func(t *testing.T) {
			limiter := newLimiter(replying(withQuota(200, c.limit, c.remaining, time.Hour), success), 1, paced)
			roundTrip(t, limiter, "GET /pulls")
			for _, priority := range all {
				want := time.Hour + time.Second
				if slices.Contains(c.admitted, priority) {
					want = 0
				}
				if wait := deferredBy(callAs(t, priority, limiter, "GET /pulls")); wait != want {
					t.Errorf("priority %d: deferred by %s, want %s", priority, wait, want)
				}
			}
			time.Sleep(time.Hour + time.Second)
			if got := roundTrip(t, limiter, "GET /pulls"); got.status != 200 {
				t.Errorf("after the reset: got %+v", got)
			}
		})
	}
}

func TestOnlyANewWindowRefillsTheQuota(t *testing.T) {
	for name, c := range map[string]struct {
		resetIn  time.Duration
		resource string
		held     bool
	}{
		"a late answer":    {time.Hour, "core", true},
		"the last window":  {time.Minute, "core", true},
		"another resource": {2 * time.Hour, "search", true},
		"the next window":  {2 * time.Hour, "core", false},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			then := withQuota(200, 5000, 4000, c.resetIn)
			then.header["X-RateLimit-Resource"] = c.resource
			limiter := newLimiter(replying(withQuota(200, 5000, 150, time.Hour), then), 1, paced)
			roundTrip(t, limiter, "GET /pulls")
			callAs(t, Stopping, limiter, postCancel)
			if got := roundTrip(t, limiter, "GET /pulls"); NotAdmitted(got.err) != c.held {
				t.Errorf("got %+v, want held: %t", got, c.held)
			}
		})
	}
}

func TestStoppingWaitsForNoSlotOrBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fake{replies: []reply{success}, delay: time.Minute}
		limiter := newLimiter(server, 1, paced)
		var group sync.WaitGroup
		for range 2 * endpointBurst {
			group.Go(func() { roundTrip(t, limiter, postCancel) })
		}
		synctest.Wait()
		group.Go(func() { callAs(t, Stopping, limiter, postCancel) })
		synctest.Wait()
		if server.calls() != maxConcurrentCalls+1 {
			t.Errorf("%d calls are under way, want %d", server.calls(), maxConcurrentCalls+1)
		}
		group.Wait()
	})
}

func TestStoppingObeysALimitOnAllCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(retryAfter(403, 30))
		limiter := newLimiter(server, 1, paced)
		roundTrip(t, limiter, "GET /pulls")
		if wait := deferredBy(callAs(t, Stopping, limiter, postCancel)); wait != 30*time.Second || server.calls() != 1 {
			t.Errorf("deferred by %s after %d calls, want 30s after 1", wait, server.calls())
		}
	})
}
