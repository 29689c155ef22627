package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// isByID reports whether a request names its content by hash, so that the answer never changes.
func isByID(request *http.Request) bool {
	return request.Method == http.MethodGet && byID.MatchString(request.URL.Path)
}

var byID = regexp.MustCompile(`/(git/blobs/|git/trees/|compare/[0-9a-f]+\.\.\.)[0-9a-f]+$`)

// Neither fails with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// immutableCache answers for content that never changes. It keeps it compressed, so that
// the files of all open pull requests fit, and polling their sweeps fetches none again.
type immutableCache struct {
	next         http.RoundTripper
	cache        *memo.Cache[immutableResponse]
	installation int64
}

type immutableResponse struct {
	status int
	header http.Header
	packed []byte
}

var errNotKept = errors.New("the answer is no success")

func (k immutableCache) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isByID(request) {
		return k.next.RoundTrip(request)
	}
	kept, err := k.cache.Load(fmt.Sprint(k.installation, " ", request.URL), func() (immutableResponse, int, error) {
		response, err := k.next.RoundTrip(request)
		if err != nil {
			return immutableResponse{}, 0, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		kept := immutableResponse{response.StatusCode, http.Header{"Link": response.Header["Link"], "Location": response.Header["Location"]}, bytes.Clone(packer().EncodeAll(body, nil))}
		if err == nil && kept.status != http.StatusOK {
			err = errNotKept
		}
		return kept, len(kept.packed), err
	})
	if err != nil && !errors.Is(err, errNotKept) {
		return nil, err
	}
	body, err := unpacker().DecodeAll(kept.packed, nil)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: kept.status, Header: kept.header.Clone(), Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}

type cachedResponse struct {
	etag, link string
	body       []byte
}

// etagCache asks whether an answer changed. One that did not costs no quota.
type etagCache struct {
	next         http.RoundTripper
	cache        *memo.Cache[cachedResponse]
	installation int64
}

func (r *etagCache) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || isByID(request) {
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
