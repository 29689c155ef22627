package githubtest

import (
	"context"
	"slices"
	"time"
)

// hold keeps a call waiting, and reports whether its client still waits too.
func (h *Hub) hold(ctx context.Context, call Call, delay time.Duration) bool {
	if delay == 0 {
		return true
	}
	released := locked(h, func() chan struct{} {
		h.held = append(h.held, &call)
		return h.released
	})
	defer h.Configure(func(*Options) { h.held = slices.DeleteFunc(h.held, func(other *Call) bool { return other == &call }) })
	select {
	case <-time.After(delay):
	case <-released:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Held returns the calls that a delay is holding back. A log's path is /logs/ID.
func (h *Hub) Held() []Call {
	return locked(h, func() []Call { return convert(h.held, func(call *Call) Call { return *call }) })
}

// Release lets the held calls go on.
func (h *Hub) Release() {
	h.Configure(func(*Options) {
		close(h.released)
		h.released = make(chan struct{})
	})
}
