package github

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

const blockedFromCreating = `{"message": "You have exceeded a secondary rate limit and have been temporarily blocked from content creation."}`

var tooQuickly = reply{status: 422, body: `{"message": "Validation Failed", "errors": [{"code": "abuse"}]}`}

func TestALimitOnContentHoldsBackOnlyNewComments(t *testing.T) {
	for name, c := range map[string]struct {
		refusal reply
		wait    time.Duration
	}{
		"422 by code":     {tooQuickly, time.Minute},
		"422 by detail":   {reply{status: 422, body: `{"errors": [{"code": "custom", "message": "was submitted too quickly"}]}`}, time.Minute},
		"422 by string":   {reply{status: 422, body: `{"errors": ["was submitted too quickly"]}`}, time.Minute},
		"422 by message":  {reply{status: 422, body: `{"message": "Review was submitted too quickly"}`}, time.Minute},
		"403":             {reply{status: 403, body: blockedFromCreating}, time.Minute},
		"429 with a time": {reply{status: 429, body: blockedFromCreating, header: headers{"Retry-After": "90"}}, 90 * time.Second},
	} {
		for _, first := range []string{postComment, "PATCH /issues/comments/1"} {
			runWithFakeClock(t, name+", "+first, func(t *testing.T) {
				server := replying(c.refusal, success)
				limiter := newLimiter(server, 1, paced)
				for _, call := range []string{first, postComment, "POST /pulls/1/reviews", "POST /issues/comments/1/reactions"} {
					if wait := deferredBy(roundTrip(t, limiter, call)); wait != c.wait || server.calls() != 1 {
						t.Errorf("%s: deferred by %s after %d calls, want %s after 1", call, wait, server.calls(), c.wait)
					}
				}
				for _, call := range []string{postCancel, "GET /issues/1/comments", "POST /check-runs", "PATCH /issues/comments/1"} {
					if got := roundTrip(t, limiter, call); got.status != 200 {
						t.Errorf("%s: got %+v", call, got)
					}
				}
				time.Sleep(c.wait)
				if got := roundTrip(t, limiter, postComment); got.status != 200 {
					t.Errorf("after the wait: got %+v", got)
				}
			})
		}
	}
}

func TestOnlyAPostedCommentEndsTheCommentStrikes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := newLimiter(replying(tooQuickly, success, tooQuickly, success, success, success, tooQuickly, success), 1, paced)
		for i, minutes := range []time.Duration{1, 2, 0, 1} {
			wait := deferredBy(roundTrip(t, limiter, postComment))
			if wait != minutes*time.Minute {
				t.Errorf("comment %d: deferred by %s, want %s", i, wait, minutes*time.Minute)
			}
			time.Sleep(wait)
			roundTrip(t, limiter, "GET /pulls")
		}
	})
}

func TestAResetThatIsPastBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(withQuota(403, 5000, 0, -time.Minute))
		limiter := newLimiter(server, 1, paced)
		for i, want := range []time.Duration{time.Minute, 2 * time.Minute} {
			wait := deferredBy(roundTrip(t, limiter, "GET /pulls"))
			if wait != want || server.calls() != i+1 {
				t.Errorf("deferred by %s after %d calls, want %s after %d", wait, server.calls(), want, i+1)
			}
			time.Sleep(wait)
		}
	})
}

func TestCallersTellALimitFromARefusalAndFromAnUnsureReply(t *testing.T) {
	for name, c := range map[string]struct {
		reply                reply
		refused, notAdmitted bool
	}{
		"too quickly": {reply: tooQuickly, notAdmitted: true},
		"bad input": {
			reply: reply{status: 422, body: `{"errors": [{"code": "invalid", "field": "abuse", "message": "no rate limit on content creation"}]}`}, refused: true,
		},
		"server error": {reply: reply{status: 502}},
		"lost reply":   {reply: reply{err: errNetwork}},
	} {
		err := connectTo(replying(c.reply)).send(t.Context(), http.MethodPost, "issues/1/comments", "text")
		if err == nil || Refused(err) != c.refused || NotAdmitted(err) != c.notAdmitted {
			t.Errorf("%s: got %v, refused %t, not admitted %t", name, err, Refused(err), NotAdmitted(err))
		}
	}
}
