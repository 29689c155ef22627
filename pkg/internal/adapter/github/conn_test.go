package github

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// connectTo puts the whole chain of transports in front of a fake.
func connectTo(server *fake) *conn {
	app := &App{
		base:    &url.URL{Scheme: "https", Host: testHost, Path: "/"},
		content: memo.New[immutableResponse](1 << 20), responses: memo.New[cachedResponse](1 << 20),
	}
	return app.connect(1, func() http.RoundTripper { return server })
}

func TestTranslate(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	const limited = "GitHub's rate limit holds until 12:00:00 UTC"
	inTransport := func(err error) error { return &url.Error{Op: "Get", URL: testBase, Err: err} }
	answer := func(status int, details ...gh.Error) error {
		return &gh.ErrorResponse{Response: &http.Response{StatusCode: status}, Message: "No", Errors: details}
	}
	for name, c := range map[string]struct {
		err                  error
		want                 string
		refused, notAdmitted bool
	}{
		"success":           {},
		"accepted":          {err: &gh.AcceptedError{}},
		"our limit":         {err: inTransport(limitedUntil(noon)), want: limited, notAdmitted: true},
		"go-github's limit": {err: &gh.RateLimitError{Rate: gh.Rate{Reset: gh.Timestamp{Time: noon}}}, want: limited, notAdmitted: true},
		"no token":          {err: inTransport(&ghinstallation.HTTPError{Message: "suspended"}), want: errNoToken.Error() + ": suspended", notAdmitted: true},
		"bad credentials":   {err: answer(401), want: "GitHub answered 401 to GET pulls: No", notAdmitted: true},
		"not found":         {err: answer(404), want: "GitHub answered 404 to GET pulls: No", refused: true},
		"server error":      {err: answer(502), want: "GitHub answered 502 to GET pulls: No"},
		"address left out":  {err: inTransport(errNetwork), want: "GET pulls: connection reset"},
		"details": {
			err:  answer(422, gh.Error{Field: "body", Code: "invalid"}, gh.Error{Message: "too long"}),
			want: "GitHub answered 422 to GET pulls: No; body invalid; too long", refused: true,
		},
	} {
		err, text := translate("GET pulls", c.err), ""
		if err != nil {
			text = err.Error()
		}
		if text != c.want || Refused(err) != c.refused || NotAdmitted(err) != c.notAdmitted {
			t.Errorf("%s: got %q, refused %t, not admitted %t; want %q, %t, %t", name, text, Refused(err), NotAdmitted(err), c.want, c.refused, c.notAdmitted)
		}
	}
}

func listPage(body, nextQuery string) reply {
	return reply{status: 200, body: body, header: headers{"Link": "<" + testBase + "/items?" + nextQuery + `>; rel="next"`}}
}

func TestPages(t *testing.T) {
	last := reply{status: 200, body: "[3]"}
	for name, c := range map[string]struct {
		path    string
		replies []reply
		stopAt  int
		queries []string
		items   []int
		problem string
	}{
		"one page": {path: "items", replies: []reply{last}, queries: []string{"per_page=100"}, items: []int{3}},
		"by number": {
			path: "items?a=b", replies: []reply{listPage("[1,2]", "page=2"), last},
			queries: []string{"a=b&per_page=100", "a=b&per_page=100&page=2"}, items: []int{1, 2, 3},
		},
		"by cursor": {
			path: "items", replies: []reply{listPage("[1]", "cursor=a%2Bb"), last}, queries: []string{"per_page=100", "per_page=100&cursor=a%2Bb"}, items: []int{1, 3},
		},
		"own size": {
			path: "items?per_page=50&a=b", replies: []reply{listPage("[1]", "page=2"), last},
			queries: []string{"per_page=50&a=b", "per_page=50&a=b&page=2"}, items: []int{1, 3},
		},
		"stop early": {path: "items", replies: []reply{listPage("[1]", "page=2"), last}, stopAt: 1, queries: []string{"per_page=100"}, items: []int{1}},
		"a page fails": {
			path: "items?a=b", replies: []reply{listPage("[1]", "page=2"), {status: 404, body: `{"message": "Not Found"}`}},
			queries: []string{"a=b&per_page=100", "a=b&per_page=100&page=2"}, items: []int{1}, problem: "GitHub answered 404 to GET items: Not Found",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := replying(c.replies...)
			var items []int
			err := pages(t.Context(), connectTo(server), c.path, func(page []int) bool {
				items = append(items, page...)
				return !slices.Contains(page, c.stopAt)
			})
			problem := ""
			if err != nil {
				problem = err.Error()
			}
			var queries []string
			for _, request := range server.requests {
				queries = append(queries, request.URL.RawQuery)
			}
			if problem != c.problem || !slices.Equal(items, c.items) || !slices.Equal(queries, c.queries) {
				t.Errorf("got %v, %q from %q; want %v, %q from %q", items, problem, queries, c.items, c.problem, c.queries)
			}
		})
	}
}

func TestAnEndlessListIsAnError(t *testing.T) {
	server := replying(listPage("[1]", "page=2"))
	_, err := list[int](t.Context(), connectTo(server), "items")
	if err == nil || !strings.Contains(err.Error(), "past the limit") || server.calls() != maxPages {
		t.Errorf("got %v after %d calls, want an error after %d", err, server.calls(), maxPages)
	}
}

func TestAWriteIsResentWholeOnlyWhileItHadNoEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := replying(retryAfter(429, 1), reply{status: 401}, reply{err: errNetwork}, success)
		err := connectTo(server).send(t.Context(), http.MethodPost, "comments", "text")
		if want := slices.Repeat([]string{"\"text\"\n"}, 3); !errors.Is(err, errNetwork) || !slices.Equal(server.bodies, want) {
			t.Errorf("got %v after sending %q, want the network's error after %q", err, server.bodies, want)
		}
	})
}
