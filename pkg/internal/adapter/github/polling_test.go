package github

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

func TestMayGrowUnseen(t *testing.T) {
	for name, c := range map[string]struct {
		body, link string
		size       int
		want       bool
	}{
		"full":             {jsonList(50), "", 50, true},
		"short":            {jsonList(49), "", 50, false},
		"not the last":     {jsonList(50), nextLink, 50, false},
		"not paged":        {jsonList(50), "", 0, false},
		"wrapped, full":    {`{"id": 1, "jobs": ` + jsonList(50) + "}", "", 50, true},
		"wrapped, short":   {`{"jobs": ` + jsonList(49) + "}", "", 50, false},
		"wrapped, counted": {`{"total_count": 50, "jobs": ` + jsonList(50) + "}", "", 50, false},
		"not JSON":         {"text", "", 50, false},
	} {
		if got := mayGrowUnseen([]byte(c.body), c.link, c.size); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// lists serves lists by page, and counts the answers that cost quota. Its 304 has no Link.
type lists struct {
	items map[string][]string // by path
	paid  int
}

func (l *lists) RoundTrip(request *http.Request) (*http.Response, error) {
	items, size := l.items[request.URL.Path], pageSizeOf(request.URL)
	page, _ := strconv.Atoi(request.URL.Query().Get("page"))
	end, link := max(page, 1)*size, ""
	body := "[" + strings.Join(items[min(end-size, len(items)):min(end, len(items))], ",") + "]"
	if strings.HasSuffix(request.URL.Path, "/jobs") {
		body = fmt.Sprintf(`{"total_count": %d, "jobs": %s}`, len(items), body)
	}
	if end < len(items) {
		link = fmt.Sprintf(`<%s?page=%d>; rel="next"`, testBase, end/size+1)
	}
	etag := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	if request.Header.Get("If-None-Match") == etag {
		return reply{status: 304}.RoundTrip(request)
	}
	l.paid++
	return tagged(etag, body, link).RoundTrip(request)
}

func (l *lists) connect() *conn {
	app := &App{base: &url.URL{Scheme: "https", Host: testHost, Path: "/"}, responses: memo.New[cachedResponse](responseCacheBytes)}
	return app.connect(1, func() http.RoundTripper { return l })
}

func TestAListThatGrowsPastAFullPageIsSeenWhole(t *testing.T) {
	server := &lists{items: map[string][]string{}}
	c := server.connect()
	for length := 1; length <= 7; length++ {
		server.items["/items"] = append(server.items["/items"], "1")
		for range 3 {
			if got, err := list[int](t.Context(), c, "items?per_page=3"); err != nil || len(got) != length {
				t.Fatalf("got %d items, %v; want %d", len(got), err, length)
			}
		}
	}
}

func TestABusyRepositoryStaysCached(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the cache")
	}
	random := rand.New(rand.NewPCG(1, 2))
	// The random ids make these compress less well than GitHub's do.
	objects := func(count, bytes int) (items []string) {
		for range count {
			var item strings.Builder
			for item.Len() < bytes {
				fmt.Fprintf(&item, `"url%d": "%s/repos/example/benchmarks/objects/%x",`, item.Len(), testBase, random.Uint64())
			}
			items = append(items, "{"+item.String()+`"id": 1}`)
		}
		return items
	}
	server := &lists{items: map[string][]string{"/pulls": objects(300, 15_000)}}
	for i := range 300 {
		server.items[fmt.Sprint("/pulls/", i)] = objects(1, 15_000)
		server.items[fmt.Sprintf("/issues/%d/comments", i)] = objects(10, 3000)
	}
	for i := range 30 {
		server.items[fmt.Sprintf("/runs/%d/jobs", i)] = objects(300, 2500)
	}
	c := server.connect()
	poll := func() (paid int) {
		server.paid = 0
		for path := range server.items {
			if err := pages(t.Context(), c, path[1:]+"?per_page=50", func(json.RawMessage) bool { return true }); err != nil {
				t.Fatal(err)
			}
		}
		return server.paid
	}
	// The second poll pays for the empty page after the full list of pull requests.
	if first, second, third := poll(), poll(), poll(); first != 6+300+300+30*6 || second != 1 || third != 0 {
		t.Errorf("the polls cost %d, %d and %d calls", first, second, third)
	}
}
