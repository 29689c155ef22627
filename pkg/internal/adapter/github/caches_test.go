package github

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// These tests use the real clock: the shared zstd coders hold channels, which must not belong to a synctest bubble.

const (
	getBlob  = "GET /repos/o/r/git/blobs/0a1b"
	nextLink = `<` + testBase + `/pulls?page=2>; rel="next"`
)

func TestImmutableCacheKeepsOnlyContentNamedByHash(t *testing.T) {
	for call, wantCalls := range map[string]int{
		getBlob: 1,
		"GET /repos/o/r/git/trees/0a1b?recursive=1": 1,
		"GET /repos/o/r/compare/0a1b...2c3d":        1,
		"GET /repos/o/r/compare/main...2c3d":        2,
		"GET /repos/o/r/compare/0a1b...feature":     2,
		"GET /repos/o/r/git/trees/main":             2,
		"GET /repos/o/r/pulls/12":                   2,
		"POST /repos/o/r/git/blobs/0a1b":            2,
	} {
		server := replying(reply{status: 200, body: "content", header: headers{"Link": nextLink}})
		cache := immutableCache{server, memo.New[immutableResponse](1 << 20), 1}
		for range 2 {
			if got := roundTrip(t, cache, call); got.status != 200 || got.body != "content" || got.header["Link"] != nextLink {
				t.Errorf("%s: got %+v", call, got)
			}
		}
		if server.calls() != wantCalls {
			t.Errorf("%s: made %d calls, want %d", call, server.calls(), wantCalls)
		}
	}
}

func TestImmutableCachePassesFailuresOnAndForgetsThem(t *testing.T) {
	for name, failure := range map[string]reply{
		"not found":     {status: 404, body: "Not Found"},
		"server error":  {status: 502, body: "Bad Gateway"},
		"redirect":      {status: 301, header: headers{"Location": testBase + "/moved"}},
		"network error": {err: errNetwork},
		"cut short":     {status: 200, body: "cont", bodyErr: errNetwork},
	} {
		cache := immutableCache{replying(failure, reply{status: 200, body: "content"}), memo.New[immutableResponse](1 << 20), 1}
		want := failure
		if failure.bodyErr != nil {
			want = reply{err: failure.bodyErr}
		}
		got := roundTrip(t, cache, getBlob)
		if got.status != want.status || got.body != want.body || got.header["Location"] != want.header["Location"] || !errors.Is(got.err, want.err) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if got := roundTrip(t, cache, getBlob); got.body != "content" {
			t.Errorf("%s: then got %+v, want the content", name, got)
		}
	}
}

func tagged(etag, body, link string) reply {
	return reply{status: 200, body: body, header: headers{"ETag": etag, "Link": link}}
}

func jsonList(items int) string { return "[" + strings.Repeat("{},", items-1) + "{}]" }

func sentETags(server *fake) []string {
	var etags []string
	for _, request := range server.requests {
		etags = append(etags, request.Header.Get("If-None-Match"))
	}
	return etags
}

func TestETagCache(t *testing.T) {
	const otherLink = `<` + testBase + `/pulls?page=3>; rel="last"`
	first, unchanged := tagged("a", "one", ""), reply{status: 304}
	full, short := jsonList(pageSize), jsonList(pageSize-1)
	for name, c := range map[string]struct {
		call       string
		replies    []reply
		etags      []string // sent with each request
		body, link string   // of the last answer
	}{
		"unchanged":   {replies: []reply{first, unchanged, unchanged}, etags: []string{"", "a", "a"}, body: "one"},
		"changed":     {replies: []reply{first, tagged("b", "two", ""), unchanged}, etags: []string{"", "a", "b"}, body: "two"},
		"no ETag":     {replies: []reply{tagged("", "one", ""), tagged("", "two", "")}, etags: []string{"", ""}, body: "two"},
		"stored link": {replies: []reply{tagged("a", "one", nextLink), unchanged}, etags: []string{"", "a"}, body: "one", link: nextLink},
		"newer link": {
			replies: []reply{tagged("a", "one", nextLink), {status: 304, header: headers{"Link": otherLink}}}, etags: []string{"", "a"}, body: "one", link: otherLink,
		},
		"full last page": {
			replies: []reply{tagged("a", full, ""), unchanged}, etags: []string{"", "a"}, body: full, link: `<` + testBase + `/pulls?page=2&per_page=100>; rel="next"`,
		},
		"full, by cursor": {
			call: "GET /app/hook/deliveries?per_page=100", replies: []reply{tagged("a", full, ""), tagged("a", full, nextLink)},
			etags: []string{"", ""}, body: full, link: nextLink,
		},
		"full first page": {replies: []reply{tagged("a", full, nextLink), unchanged}, etags: []string{"", "a"}, body: full, link: nextLink},
		"short last page": {replies: []reply{tagged("a", short, ""), unchanged}, etags: []string{"", "a"}, body: short},
		"not found":       {replies: []reply{{status: 404, header: headers{"ETag": "x"}}, first}, etags: []string{"", ""}, body: "one"},
		"cut short":       {replies: []reply{{status: 200, header: headers{"ETag": "x"}, bodyErr: errNetwork}, first}, etags: []string{"", ""}, body: "one"},
		"after failures":  {replies: []reply{first, {status: 500}, {err: errNetwork}, unchanged}, etags: []string{"", "a", "a", "a"}, body: "one"},
		"write":           {call: "POST /pulls", replies: []reply{first, first}, etags: []string{"", ""}, body: "one"},
		"named by hash":   {call: getBlob, replies: []reply{first, first}, etags: []string{"", ""}, body: "one"},
	} {
		t.Run(name, func(t *testing.T) {
			server := replying(c.replies...)
			cache := &etagCache{server, memo.New[cachedResponse](1 << 20), 1}
			var got reply
			for i, sent := range c.replies {
				got = roundTrip(t, cache, cmp.Or(c.call, "GET /pulls?per_page=100"))
				if sent.status >= 400 && got.status != sent.status || !errors.Is(got.err, cmp.Or(sent.err, sent.bodyErr)) {
					t.Errorf("call %d: got %+v, want the failure %+v", i, got, sent)
				}
			}
			if got.status != 200 || got.body != c.body || got.header["Link"] != c.link {
				t.Errorf("got %+v, want 200, %q and the link %q", got, c.body, c.link)
			}
			if etags := sentETags(server); !slices.Equal(etags, c.etags) {
				t.Errorf("sent the ETags %q, want %q", etags, c.etags)
			}
		})
	}
}

func TestCachesKeepInstallationsAndAddressesApart(t *testing.T) {
	content, responses := memo.New[immutableResponse](1<<20), memo.New[cachedResponse](1<<20)
	for _, installation := range []int64{1, 2} {
		for _, call := range []string{getBlob, "GET /repos/o/other/git/blobs/0a1b", getBlob + "?page=2", "GET /pulls", "GET /pulls?page=2"} {
			server := replying(tagged("a", "content", ""))
			var caches http.RoundTripper = immutableCache{&etagCache{server, responses, installation}, content, installation}
			roundTrip(t, caches, call)
			if etags := sentETags(server); !slices.Equal(etags, []string{""}) {
				t.Errorf("installation %d, %s: sent the ETags %q, want one request without", installation, call, etags)
			}
		}
	}
}
