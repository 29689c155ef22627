package github

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const postComment = "POST /issues/1/comments"

var (
	paced          = Config{CommentsPerMinute: DefaultCommentsPerMinute}
	secondaryLimit = reply{status: 403, body: "You have exceeded a secondary Rate Limit"}
)

func retryAfter(status, seconds int) reply {
	return reply{status: status, header: headers{"Retry-After": fmt.Sprint(seconds)}}
}

// deferredBy returns how long a call was told to stay away, or 0.
func deferredBy(got reply) time.Duration {
	if limited, ok := errors.AsType[*ratelimit.Error](got.err); ok {
		return time.Until(limited.Until)
	}
	return 0
}

func TestLimiterWaitsBrieflyOrDefers(t *testing.T) {
	for name, c := range map[string]struct {
		replies          []reply
		status           int
		waited, deferred time.Duration
	}{
		"success":            {replies: []reply{success}, status: 200},
		"short Retry-After":  {replies: []reply{retryAfter(403, 2), success}, status: 200, waited: 2 * time.Second},
		"zero Retry-After":   {replies: []reply{retryAfter(403, 0), success}, status: 200},
		"long Retry-After":   {replies: []reply{retryAfter(403, 3)}, deferred: 3 * time.Second},
		"429 with a time":    {replies: []reply{retryAfter(429, 30)}, deferred: 30 * time.Second},
		"429 without":        {replies: []reply{{status: 429}}, deferred: time.Minute},
		"403 that says so":   {replies: []reply{secondaryLimit}, deferred: time.Minute},
		"three tries in all": {replies: slices.Repeat([]reply{retryAfter(429, 1)}, 3), waited: 2 * time.Second, deferred: time.Second},
		"503 is no limit":    {replies: []reply{retryAfter(503, 30)}, status: 503},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			server, start := replying(c.replies...), time.Now()
			got := roundTrip(t, newLimiter(server, 1, paced), "GET /pulls")
			if got.status != c.status || time.Since(start) != c.waited || deferredBy(got) != c.deferred || server.calls() != len(c.replies) {
				t.Errorf("got %+v after %s and %d calls, want %+v", got, time.Since(start), server.calls(), c)
			}
		})
	}
}

func TestAMissingPermissionIsNoLimit(t *testing.T) {
	forbidden := reply{status: 403, body: "Resource not accessible by integration", header: headers{"X-RateLimit-Remaining": "4999"}}
	limiter := newLimiter(replying(forbidden), 1, paced)
	for range 2 {
		if got := roundTrip(t, limiter, "GET /pulls"); got.status != 403 || got.body != forbidden.body {
			t.Errorf("got %+v, want the 403 with its body", got)
		}
	}
}

func TestAnEmptyQuotaHoldsCallsUntilItsReset(t *testing.T) {
	for name, c := range map[string]struct{ status, want int }{"refused": {403, 0}, "the last call allowed": {200, 200}} {
		runWithFakeClock(t, name, func(t *testing.T) {
			reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
			server := replying(reply{status: c.status, header: headers{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}}, success)
			limiter := newLimiter(server, 1, paced)
			if got := roundTrip(t, limiter, "GET /pulls"); got.status != c.want {
				t.Errorf("got %+v, want status %d", got, c.want)
			}
			wait := deferredBy(roundTrip(t, limiter, postComment))
			if wait != time.Hour+time.Second || server.calls() != 1 {
				t.Errorf("deferred by %s after %d calls, want 1h0m1s after 1", wait, server.calls())
			}
			time.Sleep(wait)
			if got := roundTrip(t, limiter, postComment); got.status != 200 {
				t.Errorf("after the reset: got %+v", got)
			}
		})
	}
}

func TestStrikesDoubleTheWaitUntilASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := newLimiter(replying(append(slices.Repeat([]reply{secondaryLimit}, 6), success, secondaryLimit)...), 1, paced)
		for i, minutes := range []time.Duration{1, 2, 4, 8, 16, 16, 0, 1} {
			wait := deferredBy(roundTrip(t, limiter, "GET /pulls"))
			if wait != minutes*time.Minute {
				t.Errorf("call %d: deferred by %s, want %s", i, wait, minutes*time.Minute)
			}
			time.Sleep(wait + time.Second)
		}
	})
}

func TestCallsUnderWayTogetherAreOneStrike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := newLimiter(&fake{replies: []reply{secondaryLimit}, delay: time.Second}, 1, paced)
		var group sync.WaitGroup
		for range 5 {
			group.Go(func() { roundTrip(t, limiter, "GET /pulls") })
		}
		group.Wait()
		if wait := deferredBy(roundTrip(t, limiter, "GET /pulls")); wait != time.Minute {
			t.Errorf("deferred by %s, want 1m", wait)
		}
	})
}

func TestWritesArePacedAfterABurst(t *testing.T) {
	for name, c := range map[string]struct {
		perMinute   int
		call        string
		burst       int
		then        string
		wantToPause time.Duration
	}{
		"comments":                {60, postComment, 10, "POST /issues/2/comments", time.Second},
		"reviews are comments":    {60, postComment, 10, "POST /pulls/1/reviews", time.Second},
		"reactions are comments":  {60, postComment, 10, "POST /issues/comments/1/reactions", time.Second},
		"edits are not":           {60, postComment, 10, "PATCH /issues/comments/1", 0},
		"twice the pace":          {120, postComment, 20, postComment, time.Second / 2},
		"half the pace":           {30, postComment, 5, postComment, 2 * time.Second},
		"pacing off":              {0, postComment, 300, postComment, 0},
		"reads":                   {60, "GET /issues/1/comments", 300, "GET /issues/1/comments", 0},
		"one endpoint, other ids": {60, "PATCH /check-runs/1", 60, "PATCH /check-runs/2", time.Second / 2},
		"another endpoint":        {60, "PATCH /check-runs/1", 60, "PATCH /issues/comments/1", 0},
		"another method":          {60, "PATCH /check-runs/1", 60, "POST /check-runs", 0},
	} {
		runWithFakeClock(t, name, func(t *testing.T) {
			server, start := replying(success), time.Now()
			limiter := newLimiter(server, 1, Config{CommentsPerMinute: c.perMinute})
			for range c.burst {
				roundTrip(t, limiter, c.call)
			}
			if server.calls() != c.burst || time.Since(start) != 0 {
				t.Fatalf("made %d calls in %s, want %d at once", server.calls(), time.Since(start), c.burst)
			}
			if got := roundTrip(t, limiter, c.then); got.status != 200 || time.Since(start) != c.wantToPause {
				t.Errorf("got %+v after %s, want 200 after %s", got, time.Since(start), c.wantToPause)
			}
		})
	}
}

func TestCommentsStayWithinTheHourlyLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(success)
		limiter := newLimiter(server, 1, paced)
		for start := time.Now(); time.Since(start) < time.Hour; {
			time.Sleep(deferredBy(roundTrip(t, limiter, postComment)))
		}
		if server.calls() < 490 || server.calls() > 500 {
			t.Errorf("posted %d comments in an hour, want close to 500 and no more", server.calls())
		}
	})
}

func TestDeferredCallsAreSpreadOutAndSpendNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A burst of one, and then one a minute.
		limiter := newLimiter(replying(success), 1, Config{CommentsPerMinute: 1})
		for i, minutes := range []time.Duration{0, 1, 2, 3, 4, 5, 5} {
			if wait := deferredBy(roundTrip(t, limiter, postComment)).Round(time.Second); wait != minutes*time.Minute {
				t.Errorf("call %d: deferred by %s, want %s", i, wait, minutes*time.Minute)
			}
		}
		time.Sleep(time.Minute)
		if got := roundTrip(t, limiter, postComment); got.status != 200 {
			t.Errorf("a minute later: got %+v", got)
		}
	})
}

func TestACallThatEndsWhileWaitingWasNotAdmitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(retryAfter(429, 2), success)
		got := exchange(newLimiter(server, 1, paced), requestWithin(t, postComment, time.Second))
		if !NotAdmitted(got.err) || server.calls() != 1 {
			t.Errorf("got %+v after %d calls, want a rate limit after 1", got, server.calls())
		}
	})
}

func TestLimiterCapsConcurrentCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fake{replies: []reply{success}, delay: time.Minute}
		limiter := newLimiter(server, 1, paced)
		var group sync.WaitGroup
		for range maxConcurrentCalls + 1 {
			group.Go(func() { roundTrip(t, limiter, "GET /pulls") })
		}
		synctest.Wait()
		if got := exchange(limiter, requestWithin(t, postComment, time.Second)); !NotAdmitted(got.err) || server.calls() != maxConcurrentCalls {
			t.Errorf("got %+v with %d calls under way, want a rate limit with %d", got, server.calls(), maxConcurrentCalls)
		}
		group.Wait()
		if server.calls() != maxConcurrentCalls+1 {
			t.Errorf("made %d calls, want the waiting one too", server.calls())
		}
	})
}

func TestLimiterReportsEveryCall(t *testing.T) {
	var got []Call
	server := replying(reply{status: 200, header: headers{"X-RateLimit-Remaining": "12"}}, reply{status: 404}, reply{err: errNetwork})
	limiter := newLimiter(server, 7, Config{Observe: func(call Call) { got = append(got, call) }})
	for _, call := range []string{"GET /pulls", postComment, "GET /pulls"} {
		roundTrip(t, limiter, call)
	}
	want := []Call{
		{Installation: 7, Method: "GET", Status: 200, Remaining: 12},
		{Installation: 7, Method: "POST", Status: 404, Remaining: -1},
		{Installation: 7, Method: "GET", Remaining: -1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
