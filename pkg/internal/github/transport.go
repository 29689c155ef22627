package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/sweepgate/sweepgate/pkg/internal/memo"
)

// again returns a copy of a request that can be sent as if for the first time.
func again(request *http.Request) *http.Request {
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
	host    string
	renew   func() http.RoundTripper
	mu      sync.Mutex
	current http.RoundTripper
}

func (a *authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != a.host {
		return nil, fmt.Errorf("GitHub redirected to %s, which gets no token", request.URL.Host)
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
	response, err := credentials.RoundTrip(again(request))
	if token, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && token.Response != nil {
		discard(token.Response) // ghinstallation leaves it open
	}
	return response, err
}

// credentials replaces the refused ones once, however many calls saw them fail.
func (a *authenticator) credentials(refused http.RoundTripper) http.RoundTripper {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == refused {
		a.current = a.renew()
	}
	return a.current
}

// retrier repeats reads that fail. A write that fails may have had its effect,
// so it is left to the next pass, which looks first.
type retrier struct{ next http.RoundTripper }

func (r retrier) RoundTrip(request *http.Request) (*http.Response, error) {
	for _, pause := range []time.Duration{50 * time.Millisecond, 250 * time.Millisecond} {
		response, err := r.next.RoundTrip(request)
		_, limited := errors.AsType[*RateLimited](err)
		if request.Method != http.MethodGet || limited || err == nil && response.StatusCode < http.StatusInternalServerError {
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

type cachedResponse struct {
	etag, link string
	body       []byte
}

// revalidator asks whether an answer changed. One that did not costs no quota.
type revalidator struct {
	next         http.RoundTripper
	cache        *memo.Cache[cachedResponse]
	installation int64
}

func (r *revalidator) RoundTrip(request *http.Request) (*http.Response, error) {
	path := request.URL.Path
	cachedByID := strings.Contains(path, "/git/blobs/") || strings.Contains(path, "/git/trees/") || strings.Contains(path, "/compare/")
	if request.Method != http.MethodGet || cachedByID {
		return r.next.RoundTrip(request)
	}
	key := fmt.Sprint(r.installation, " ", request.URL)
	cached, held := r.cache.Get(key)
	if held {
		request = again(request)
		request.Header.Set("If-None-Match", cached.etag)
	}
	response, err := r.next.RoundTrip(request)
	switch {
	case err != nil:
		return nil, err
	case held && response.StatusCode == http.StatusNotModified:
		discard(response)
		response.StatusCode = http.StatusOK
		if response.Header.Get("Link") == "" {
			response.Header.Set("Link", cached.link)
		}
	case response.StatusCode == http.StatusOK && response.Header.Get("ETag") != "":
		cached = cachedResponse{etag: response.Header.Get("ETag"), link: response.Header.Get("Link")}
		cached.body, err = io.ReadAll(response.Body)
		discard(response)
		if err != nil {
			return nil, err
		}
		if !mayGrowUnseen(cached) {
			r.cache.Put(key, cached, len(cached.body))
		}
	default:
		return response, nil
	}
	response.Body = io.NopCloser(bytes.NewReader(cached.body))
	return response, nil
}

// mayGrowUnseen reports whether a response is a list's last page and full. Its
// ETag would stay the same when the next page begins.
func mayGrowUnseen(response cachedResponse) bool {
	var items []struct{}
	return !strings.Contains(response.link, `rel="next"`) && bytes.HasPrefix(response.body, []byte("[")) &&
		json.Unmarshal(response.body, &items) == nil && len(items) >= pageSize
}
