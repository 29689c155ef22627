package buildkitetest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// ageKey carries Fault.Age in a request's context.
type ageKey struct{}

// serve wraps every call in faults and the log of calls.
func (s *Server) serve(w http.ResponseWriter, req *http.Request, routes http.Handler) {
	body, _ := io.ReadAll(req.Body) // a body cut short fails as JSON
	req.Body = io.NopCloser(bytes.NewReader(body))
	call := Call{Method: req.Method, Path: req.URL.RequestURI(), Body: string(body)}
	var fault Fault
	if intercept := locked(s, func() Options { return s.options }).Intercept; intercept != nil {
		fault = intercept(call)
	}
	if !s.hold(req.Context(), fault.Delay) {
		fault = Fault{Drop: true}
	}
	spoilt := fault.Status != 0 || fault.Drop
	recorder := httptest.NewRecorder()
	if !spoilt || fault.AfterEffect {
		routes.ServeHTTP(recorder, req.WithContext(context.WithValue(req.Context(), ageKey{}, fault.Age)))
		call.Paid = recorder.Code != http.StatusUnauthorized && recorder.Code != http.StatusTooManyRequests
	}
	if spoilt {
		status := cmp.Or(fault.Status, http.StatusBadGateway)
		recorder = httptest.NewRecorder()
		refuse(status, cmp.Or(fault.Message, http.StatusText(status))).write(recorder)
	}
	call.Status = recorder.Code
	s.change(func() { s.calls = append(s.calls, call) })
	s.flush()
	if fault.Drop {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), recorder.Header())
	for name, value := range fault.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(recorder.Code)
	_, _ = w.Write(recorder.Body.Bytes()) // the caller may be gone
}

// hold keeps a call waiting, and reports whether its client still waits too.
func (s *Server) hold(ctx context.Context, delay time.Duration) bool {
	if delay == 0 {
		return true
	}
	released := locked(s, func() chan struct{} { return s.released })
	select {
	case <-time.After(delay):
	case <-released:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Release lets the held calls go on.
func (s *Server) Release() {
	s.change(func() {
		close(s.released)
		s.released = make(chan struct{})
	})
}

// window is the rate limit's minute, which starts with its first call.
type window struct {
	end  time.Time
	used int
}

// meter counts a call against the rate limit. It returns a refusal, or nothing.
func (s *Server) meter(header http.Header) answer {
	limit, now := s.options.RateLimit, s.now()
	if limit == 0 {
		return answer{}
	}
	if !now.Before(s.window.end) {
		s.window = window{end: now.Add(time.Minute)}
	}
	s.window.used++
	reset := int(math.Ceil(s.window.end.Sub(now).Seconds()))
	// The organization's limit is shown too, but only the user's is enforced.
	for prefix, allowed := range map[string]int{"RateLimit-User-": limit, "RateLimit-": max(limit, 200)} {
		header.Set(prefix+"Limit", strconv.Itoa(allowed))
		header.Set(prefix+"Remaining", strconv.Itoa(max(0, allowed-s.window.used)))
		header.Set(prefix+"Reset", strconv.Itoa(reset))
	}
	if s.window.used <= limit {
		return answer{}
	}
	return answer{http.StatusTooManyRequests, object{
		"message": "You have exceeded your API rate limit", "scope": "rest_user",
		"limit": limit, "current": s.window.used, "reset": reset,
	}}
}
