package github

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/klauspost/compress/zstd"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// isByID reports whether a request names its content by hash, so that the answer never changes.
func isByID(request *http.Request) bool {
	return request.Method == http.MethodGet && byID().MatchString(request.URL.Path)
}

var byID = lazy.Regexp(`/(git/blobs/|git/trees/|compare/[0-9a-f]+\.\.\.)[0-9a-f]+$`)

// Neither fails with these options.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// compress compresses a body into a slice without spare room.
func compress(body []byte) []byte { return bytes.Clone(zstdEncoder().EncodeAll(body, nil)) }

// immutableCache caches content that is named by its hash. It compresses the content, so that the files of all open pull requests fit.
type immutableCache struct {
	next         http.RoundTripper
	cache        *memo.Cache[immutableResponse]
	installation int64
}

type immutableResponse struct {
	status     int
	header     http.Header
	compressed []byte
}

// errNotCacheable makes the cache return a failed answer without storing it.
var errNotCacheable = errors.New("the response has an error status")

func (c immutableCache) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isByID(request) {
		return c.next.RoundTrip(request)
	}
	cached, err := c.cache.Load(request.Context(), fmt.Sprint(c.installation, " ", request.URL), func() (immutableResponse, int, error) {
		response, err := c.next.RoundTrip(request)
		if err != nil {
			return immutableResponse{}, 0, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		cached := immutableResponse{response.StatusCode, http.Header{"Link": response.Header["Link"], "Location": response.Header["Location"]}, compress(body)}
		if err == nil && cached.status != http.StatusOK {
			err = errNotCacheable
		}
		return cached, len(cached.compressed), err
	})
	if err != nil && !errors.Is(err, errNotCacheable) {
		return nil, err
	}
	body, err := zstdDecoder().DecodeAll(cached.compressed, nil)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: cached.status, Header: cached.header.Clone(), Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}

type cachedResponse struct {
	etag, link string
	compressed []byte
	// mayGrow is set for a list that may have a next page though its ETag is the same.
	mayGrow bool
}

// etagCache makes reads conditional, because a 304 costs no quota.
type etagCache struct {
	next         http.RoundTripper
	cache        *memo.Cache[cachedResponse]
	installation int64
}

func (c *etagCache) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || isByID(request) {
		return c.next.RoundTrip(request)
	}
	key := fmt.Sprint(c.installation, " ", request.URL)
	cached, held := c.cache.Get(key)
	if held {
		request = cloneRequest(request)
		request.Header.Set("If-None-Match", cached.etag)
	}
	response, err := c.next.RoundTrip(request)
	var body []byte
	switch {
	case err != nil:
		return nil, err
	case held && response.StatusCode == http.StatusNotModified:
		discard(response)
		if body, err = zstdDecoder().DecodeAll(cached.compressed, nil); err != nil {
			return nil, err
		}
		link := cmp.Or(response.Header.Get("Link"), cached.link)
		if cached.mayGrow && !hasNextPage(link) {
			link = linkToNextPage(*request.URL) // while that page stays empty, it costs no quota either
		}
		response.StatusCode = http.StatusOK
		response.Header.Set("Link", link)
	case response.StatusCode == http.StatusOK && response.Header.Get("ETag") != "":
		body, err = io.ReadAll(response.Body)
		discard(response)
		if err != nil {
			return nil, err
		}
		link := response.Header.Get("Link")
		cached = cachedResponse{response.Header.Get("ETag"), link, compress(body), mayGrowUnseen(body, link, pageSizeOf(request.URL))}
		if !cached.mayGrow || !pagedByCursor(request.URL) {
			c.cache.Put(key, cached, len(cached.compressed)+len(cached.etag)+len(link))
		}
	default:
		return response, nil
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// mayGrowUnseen reports whether a body is a list's last page, and is full. Unless the body has a total_count, its ETag stays the same when the list grows.
func mayGrowUnseen(body []byte, link string, size int) bool {
	if size <= 0 || hasNextPage(link) {
		return false
	}
	isFull := func(list json.RawMessage) bool {
		var items []json.RawMessage
		return json.Unmarshal(list, &items) == nil && len(items) >= size
	}
	var wrapper map[string]json.RawMessage
	if json.Unmarshal(body, &wrapper) != nil {
		return isFull(body)
	}
	return wrapper["total_count"] == nil && slices.ContainsFunc(slices.Collect(maps.Values(wrapper)), isFull)
}

func hasNextPage(link string) bool { return strings.Contains(link, `rel="next"`) }

// pagedByCursor reports whether only GitHub can name a list's next page.
func pagedByCursor(address *url.URL) bool {
	return address.Query().Has("cursor") || strings.HasSuffix(address.Path, "/hook/deliveries")
}

func linkToNextPage(address url.URL) string {
	query := address.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	query.Set("page", strconv.Itoa(max(page, 1)+1))
	address.RawQuery = query.Encode()
	return "<" + address.String() + `>; rel="next"`
}
