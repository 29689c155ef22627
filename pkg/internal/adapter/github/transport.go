package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

// cloneRequest returns a copy of a request that can be sent as if for the first time.
func cloneRequest(request *http.Request) *http.Request {
	clone := request.Clone(request.Context())
	if request.GetBody != nil {
		clone.Body, _ = request.GetBody() // go-github's bodies are in memory
	}
	return clone
}

func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be reused
	_ = response.Body.Close()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// authenticator adds credentials, and gets new ones when they are refused.
type authenticator struct {
	base    *url.URL
	renew   func() http.RoundTripper
	mu      sync.Mutex
	current http.RoundTripper
}

func (a *authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != a.base.Scheme || request.URL.Host != a.base.Host {
		return nil, fmt.Errorf("GitHub redirected to %s://%s, which gets no token", request.URL.Scheme, request.URL.Host)
	}
	used := a.credentials(nil)
	response, err := a.send(used, request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	discard(response)
	return a.send(a.credentials(used), request)
}

func (a *authenticator) send(credentials http.RoundTripper, request *http.Request) (*http.Response, error) {
	response, err := credentials.RoundTrip(cloneRequest(request))
	if token, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && token.Response != nil {
		discard(token.Response) // ghinstallation leaves it open
	}
	return response, err
}

// credentials returns the current credentials. It first replaces them if they are the refused ones, so that concurrent calls renew only once.
func (a *authenticator) credentials(refused http.RoundTripper) http.RoundTripper {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == refused {
		a.current = a.renew()
	}
	return a.current
}

// retrier repeats reads that fail. It never repeats a write, which may have had its effect. The next reconcile checks for that effect first.
type retrier struct{ next http.RoundTripper }

func (r retrier) RoundTrip(request *http.Request) (*http.Response, error) {
	for _, pause := range []time.Duration{50 * time.Millisecond, 250 * time.Millisecond} {
		response, err := r.next.RoundTrip(request)
		answered := err == nil && response.StatusCode < http.StatusInternalServerError
		if answered || ratelimit.Is(err) || request.Method != http.MethodGet {
			return response, err
		}
		if err == nil {
			discard(response)
		}
		if err := sleep(request.Context(), pause); err != nil {
			return nil, err
		}
	}
	return r.next.RoundTrip(request)
}

func headerNumber(response *http.Response, name string) int {
	value, err := strconv.Atoi(response.Header.Get(name))
	if err != nil {
		return -1
	}
	return value
}
