package github

import (
	"context"
	"net/http"
	"time"
)

const reservePercent = 4

// quota is what GitHub last said of an installation's primary limit.
type quota struct {
	limit, remaining int
	reset            time.Time
}

// quotaOf reports false for an answer that says nothing of the REST quota.
func quotaOf(response *http.Response) (quota, bool) {
	remaining, reset := headerNumber(response, "X-RateLimit-Remaining"), headerNumber(response, "X-RateLimit-Reset")
	resource := response.Header.Get("X-RateLimit-Resource")
	reported := quota{max(headerNumber(response, "X-RateLimit-Limit"), 0), remaining, time.Unix(int64(reset)+1, 0)}
	return reported, remaining >= 0 && reset > 0 && (resource == "" || resource == "core")
}

// note records the quota that an answer reported, unless a newer answer has been recorded.
func (q *quota) note(reported quota) {
	sameWindow := reported.reset.Equal(q.reset) && reported.limit == q.limit
	overtaken := reported.reset.Before(q.reset) || sameWindow && reported.remaining > q.remaining
	if !overtaken {
		*q = reported
	}
}

// heldUntil returns the time of the reset if calls of this priority have used their share. Otherwise it returns zero.
func (q *quota) heldUntil(priority Priority) time.Time {
	reserve := q.limit * reservePercent / 100
	switch priority {
	case Dispatching:
		reserve /= 2
	case Stopping:
		reserve = 0
	}
	if q.remaining > reserve {
		return time.Time{}
	}
	return q.reset
}

// Priority says how much of an installation's quota a call may use.
type Priority int

const (
	// Routine calls leave a reserve of the quota alone. It is the default.
	Routine Priority = iota
	// Dispatching calls may use half of the reserve.
	Dispatching
	// Stopping calls may use all of it, and never wait behind other calls. New comments are still paced.
	Stopping
)

type priorityKey struct{}

// WithPriority gives a priority to every call that is made with the returned context.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

func priorityOf(ctx context.Context) Priority {
	p, _ := ctx.Value(priorityKey{}).(Priority)
	return p
}
