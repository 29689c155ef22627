package github

import (
	"bytes"
	"io"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// GitHub allows 100 at once.
	maxConcurrentCalls = 40
	// A longer wait gives the worker back, so that it can serve another installation.
	maxInlineWait = 2 * time.Second
	commentBurst  = 10
	// GitHub allows 500 new comments an hour; a bucket lets its burst and its rate through.
	hourlyBurst, hourlyRate = 200, 300
	// Each endpoint takes 900 points a minute, and a write costs five.
	endpointBurst, endpointRate = 60, 120
)

// RateLimited means that a call had no effect, and must wait.
type RateLimited struct{ Until time.Time }

func (e *RateLimited) Error() string {
	return "GitHub's rate limit holds until " + e.Until.UTC().Format(time.TimeOnly) + " UTC"
}

// limiter keeps one installation within GitHub's primary and secondary limits.
type limiter struct {
	next         http.RoundTripper
	installation int64
	config       Config
	slots        chan struct{}

	mu           sync.Mutex
	blockedUntil time.Time
	strikes      int // limits in a row that named no time
	comments     []*rate.Limiter
	endpoints    map[string]*rate.Limiter
	// queueEnd spreads out the calls that were sent away, lest all return at once.
	queueEnd time.Time
}

func newLimiter(next http.RoundTripper, installation int64, config Config) *limiter {
	l := &limiter{next: next, installation: installation, config: config, slots: make(chan struct{}, maxConcurrentCalls), endpoints: map[string]*rate.Limiter{}}
	l.comments = []*rate.Limiter{l.bucket(DefaultCommentsPerMinute, time.Minute, commentBurst), l.bucket(hourlyRate, time.Hour, hourlyBurst)}
	return l
}

// DefaultCommentsPerMinute suits github.com. Every other pace scales with it.
const DefaultCommentsPerMinute = 60

func (l *limiter) bucket(count int, per time.Duration, burst int) *rate.Limiter {
	if l.config.CommentsPerMinute <= 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	scale := float64(l.config.CommentsPerMinute) / DefaultCommentsPerMinute
	return rate.NewLimiter(rate.Limit(scale*float64(count)/per.Seconds()), max(int(scale*float64(burst)), 1))
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	const tries = 3
	for try := 1; ; try++ {
		wait, admitted := l.admit(request)
		if !admitted {
			return nil, &RateLimited{time.Now().Add(wait)}
		}
		if wait > 0 && sleep(request.Context(), wait) != nil {
			return nil, &RateLimited{time.Now()}
		}
		response, err := l.send(request)
		if err != nil {
			return nil, err
		}
		until, limited := l.learn(response)
		if !limited {
			return response, nil
		}
		discard(response)
		if try == tries {
			return nil, &RateLimited{until}
		}
	}
}

func (l *limiter) send(request *http.Request) (*http.Response, error) {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-request.Context().Done():
		return nil, &RateLimited{time.Now()}
	}
	response, err := l.next.RoundTrip(request)
	if l.config.Observe != nil {
		call := Call{Installation: l.installation, Method: request.Method, Remaining: -1}
		if err == nil {
			call.Status, call.Remaining = response.StatusCode, headerNumber(response, "X-RateLimit-Remaining")
		}
		l.config.Observe(call)
	}
	return response, err
}

// admit returns how long a request must wait, and whether it may do so here.
func (l *limiter) admit(request *http.Request) (wait time.Duration, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if wait = l.blockedUntil.Sub(now); wait > maxInlineWait {
		return wait, false
	}
	var reservations []*rate.Reservation
	var interval time.Duration
	for _, bucket := range l.bucketsFor(request) {
		reservation := bucket.ReserveN(now, 1)
		reservations = append(reservations, reservation)
		if delay := reservation.DelayFrom(now); delay > wait && delay > 0 {
			wait, interval = delay, time.Duration(float64(time.Second)/float64(bucket.Limit()))
		}
	}
	if wait <= maxInlineWait {
		return wait, true
	}
	for _, reservation := range reservations {
		reservation.CancelAt(now)
	}
	const longestQueue = 5 * time.Minute
	wait = max(wait, min(l.queueEnd.Sub(now)+interval, longestQueue))
	l.queueEnd = now.Add(wait)
	return wait, false
}

func (l *limiter) bucketsFor(request *http.Request) []*rate.Limiter {
	if request.Method == http.MethodGet {
		return nil
	}
	folder, endpoint := path.Split(request.URL.Path)
	if request.Method == http.MethodPost && (endpoint == "comments" || endpoint == "reviews" || endpoint == "reactions") {
		return l.comments
	}
	if _, err := strconv.Atoi(endpoint); err == nil {
		endpoint = path.Base(folder)
	}
	key := request.Method + " " + endpoint
	if l.endpoints[key] == nil {
		l.endpoints[key] = l.bucket(endpointRate, time.Minute, endpointBurst)
	}
	return []*rate.Limiter{l.endpoints[key]}
}

// learn notes what an answer says about the limits, and whether it is a refusal for one.
func (l *limiter) learn(response *http.Response) (until time.Time, limited bool) {
	retryAfter, exhausted := headerNumber(response, "Retry-After"), headerNumber(response, "X-RateLimit-Remaining") == 0
	limited = response.StatusCode == http.StatusTooManyRequests ||
		response.StatusCode == http.StatusForbidden && (retryAfter >= 0 || exhausted || mentionsRateLimit(response))
	l.mu.Lock()
	defer l.mu.Unlock()
	switch reset := headerNumber(response, "X-RateLimit-Reset"); {
	case limited && retryAfter >= 0:
		until = time.Now().Add(time.Duration(retryAfter) * time.Second)
	case exhausted && reset > 0:
		until = time.Unix(int64(reset)+1, 0)
	case limited && time.Now().Before(l.blockedUntil):
		// Calls that were under way together count as one strike.
	case limited:
		until = time.Now().Add(time.Minute << min(l.strikes, 4))
		l.strikes++
	case time.Now().After(l.blockedUntil):
		l.strikes = 0
	}
	if until.After(l.blockedUntil) {
		l.blockedUntil = until
	}
	return l.blockedUntil, limited
}

func headerNumber(response *http.Response, name string) int {
	value, err := strconv.Atoi(response.Header.Get(name))
	if err != nil {
		return -1
	}
	return value
}

// mentionsRateLimit tells a secondary limit from a missing permission, and leaves the body readable.
func mentionsRateLimit(response *http.Response) bool {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	discard(response)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
}
