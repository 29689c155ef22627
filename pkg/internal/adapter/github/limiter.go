package github

import (
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const (
	// GitHub allows 100 at once.
	maxConcurrentCalls = 40
	// A call that must wait longer fails instead, which frees its worker for another installation.
	maxInlineWait = 2 * time.Second
	commentBurst  = 10
	// GitHub allows 500 new comments an hour. In one hour, a bucket lets through its burst plus its rate.
	hourlyBurst, hourlyRate = 200, 300
	// Each endpoint takes 900 points a minute, and a write costs five.
	endpointBurst, endpointRate = 60, 120
)

func limitedUntil(until time.Time) error { return &ratelimit.Error{Service: "GitHub", Until: until} }

// limiter keeps one installation within GitHub's primary and secondary limits.
type limiter struct {
	next         http.RoundTripper
	installation int64
	config       Config
	slots        chan struct{}

	mu             sync.Mutex
	quota          quota
	backoff        backoff
	commentBackoff backoff
	comments       *pace
	endpoints      map[string]*pace
}

// pace spaces out one kind of write.
type pace struct {
	buckets []*rate.Limiter
	// queueEnd spreads out the retry times of rejected calls, so that they do not all return at once.
	queueEnd time.Time
}

func newLimiter(next http.RoundTripper, installation int64, config Config) *limiter {
	l := &limiter{next: next, installation: installation, config: config, slots: make(chan struct{}, maxConcurrentCalls), endpoints: map[string]*pace{}}
	l.comments = &pace{buckets: []*rate.Limiter{l.bucket(DefaultCommentsPerMinute, time.Minute, commentBurst), l.bucket(hourlyRate, time.Hour, hourlyBurst)}}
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
			return nil, limitedUntil(time.Now().Add(wait))
		}
		if wait > 0 && sleep(request.Context(), wait) != nil {
			return nil, limitedUntil(time.Now())
		}
		response, err := l.send(request)
		if err != nil {
			return nil, err
		}
		until, limit := l.observe(request, response)
		if limit == noLimit {
			return response, nil
		}
		discard(response)
		wouldNotWait := limit == limitOnComments && !createsComment(request)
		if try == tries || wouldNotWait {
			return nil, limitedUntil(until)
		}
	}
}

func (l *limiter) send(request *http.Request) (*http.Response, error) {
	if priorityOf(request.Context()) != Stopping {
		select {
		case l.slots <- struct{}{}:
			defer func() { <-l.slots }()
		case <-request.Context().Done():
			return nil, limitedUntil(time.Now())
		}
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

// admit returns how long a request must wait. admitted is false if that is too long to wait in this call.
func (l *limiter) admit(request *http.Request) (wait time.Duration, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, priority := time.Now(), priorityOf(request.Context())
	until := later(l.backoff.until, l.quota.heldUntil(priority))
	if createsComment(request) {
		until = later(until, l.commentBackoff.until)
	}
	wait = max(until.Sub(now), 0)
	switch {
	case wait > maxInlineWait:
		return wait, false
	case createsComment(request):
		return l.comments.admit(now, wait)
	case request.Method == http.MethodGet, priority == Stopping:
		return wait, true
	}
	return l.endpoint(request).admit(now, wait)
}

// admit returns the longer of held, which the call must wait anyway, and the pace's own wait.
func (p *pace) admit(now time.Time, held time.Duration) (wait time.Duration, admitted bool) {
	wait = held
	var reservations []*rate.Reservation
	var interval time.Duration
	for _, bucket := range p.buckets {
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
	wait = max(wait, min(p.queueEnd.Sub(now)+interval, longestQueue))
	p.queueEnd = now.Add(wait)
	return wait, false
}

// createsComment reports whether a request adds a comment, a review or a reaction.
func createsComment(request *http.Request) bool {
	endpoint := path.Base(request.URL.Path)
	return request.Method == http.MethodPost && (endpoint == "comments" || endpoint == "reviews" || endpoint == "reactions")
}

func (l *limiter) endpoint(request *http.Request) *pace {
	folder, endpoint := path.Split(request.URL.Path)
	if _, err := strconv.Atoi(endpoint); err == nil {
		endpoint = path.Base(folder)
	}
	key := request.Method + " " + endpoint
	if l.endpoints[key] == nil {
		l.endpoints[key] = &pace{buckets: []*rate.Limiter{l.bucket(endpointRate, time.Minute, endpointBurst)}}
	}
	return l.endpoints[key]
}

// observe records what an answer says about the rate limits, and returns the limit that refused the call, if any.
func (l *limiter) observe(request *http.Request, response *http.Response) (until time.Time, limit limitKind) {
	limit = limitOf(response)
	retryAfter := headerNumber(response, "Retry-After")
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	reported, known := quotaOf(response)
	if known {
		l.quota.note(reported)
	}
	// If clocks differ, the reset may be in the past. Then there is no time to wait for.
	awaitsReset := known && reported.remaining == 0 && reported.reset.After(now) && retryAfter < 0
	switch {
	case limit == limitOnComments:
		l.commentBackoff.refused(now, retryAfter)
		return l.commentBackoff.until, limit
	case limit == limitOnAll && awaitsReset:
		l.backoff.until = later(l.backoff.until, reported.reset)
	case limit == limitOnAll:
		l.backoff.refused(now, retryAfter)
	default:
		l.backoff.passed(now)
		if createsComment(request) {
			l.commentBackoff.passed(now)
		}
	}
	return l.backoff.until, limit
}
