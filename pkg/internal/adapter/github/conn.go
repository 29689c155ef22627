package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v62/github"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const (
	callTimeout = 20 * time.Second
	pageSize    = 100
	maxPages    = 500
)

// conn makes calls with one set of credentials, and within their rate limits.
type conn struct {
	client *gh.Client
	// direct is for downloads: it follows no redirect, and only the context limits its time.
	direct *http.Client
	dryRun *slog.Logger
}

func (a *App) connect(installation int64, credentials func() http.RoundTripper) *conn {
	var transport http.RoundTripper = &authenticator{base: a.base, renew: credentials, current: credentials()}
	transport = newLimiter(transport, installation, a.config)
	transport = &etagCache{transport, a.responses, installation}
	transport = immutableCache{retrier{transport}, a.content, installation}
	client := gh.NewClient(&http.Client{Transport: transport, Timeout: callTimeout})
	client.BaseURL, client.UserAgent = a.base, "sweepgate"
	return &conn{client, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, a.config.DryRun}
}

// Error is an error response from GitHub.
type Error struct {
	Call    string // such as "GET repos/o/r/pulls/1"
	Status  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("GitHub answered %d to %s: %s", e.Status, e.Call, e.Message)
}

// HasStatus reports whether err is an answer with one of the given statuses.
func HasStatus(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, answer.Status)
}

// Message returns GitHub's own words in an error, or "".
func Message(err error) string {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.Message
	}
	return ""
}

// Refused reports whether GitHub rejected the call, so that a retry will not help.
func Refused(err error) bool {
	return HasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusUnprocessableEntity)
}

// NotAdmitted reports whether a rate limit or bad credentials stopped the call before it had any effect.
func NotAdmitted(err error) bool {
	return ratelimit.Is(err) || errors.Is(err, errNoToken) || HasStatus(err, http.StatusUnauthorized)
}

// errNoToken means that a call was never made, because there was no installation token.
var errNoToken = errors.New("GitHub gave no installation token; check the App's id, its private key and that it is still installed")

// translate reduces go-github's errors to *Error, *ratelimit.Error and the network's.
func translate(call string, err error) error {
	if _, accepted := errors.AsType[*gh.AcceptedError](err); err == nil || accepted {
		return nil
	}
	if limited, ok := errors.AsType[*ratelimit.Error](err); ok {
		return limited
	}
	if limited, ok := errors.AsType[*gh.RateLimitError](err); ok {
		return limitedUntil(limited.Rate.Reset.Time)
	}
	if token, ok := errors.AsType[*ghinstallation.HTTPError](err); ok {
		return fmt.Errorf("%w: %s", errNoToken, token.Message)
	}
	if answer, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		message := answer.Message
		for _, detail := range answer.Errors {
			message += "; " + strings.TrimSpace(detail.Field+" "+detail.Code+" "+detail.Message)
		}
		return &Error{call, answer.Response.StatusCode, message}
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the address may be private to the operator
	}
	return fmt.Errorf("%s: %w", call, err)
}

// A link to one of our pages is a secret.
var pageSignature = lazy.Regexp(`(/pulls/\d+/\d+/)[\w-]+`)

// object is the body of a request.
type object = map[string]any

// do makes one call. out must not contain go-github's Repository type, which fails to decode some real repositories.
func (c *conn) do(ctx context.Context, method, path string, body, out any) (*gh.Response, error) {
	if c.dryRun != nil && method != http.MethodGet {
		text, err := json.Marshal(body)
		c.dryRun.InfoContext(ctx, "dry run: not sent", "call", method+" "+path, "body", json.RawMessage(pageSignature().ReplaceAll(text, []byte("${1}…"))))
		return nil, err
	}
	request, err := c.client.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(ctx, request, out)
	if accepted, ok := errors.AsType[*gh.AcceptedError](err); ok && out != nil && len(accepted.Raw) > 0 {
		err = json.Unmarshal(accepted.Raw, out) // go-github does not decode the body of a 202
	}
	call, _, _ := strings.Cut(method+" "+path, "?")
	return response, translate(call, err)
}

func get[T any](ctx context.Context, c *conn, path string) (out T, err error) {
	_, err = c.do(ctx, http.MethodGet, path, nil, &out)
	return out, err
}

func (c *conn) send(ctx context.Context, method, path string, body any) error {
	_, err := c.do(ctx, method, path, body, nil)
	return err
}

// pages reads a list page by page, until visit returns false. The path may set per_page.
// The last page may be empty.
func pages[Page any](ctx context.Context, c *conn, path string, visit func(Page) bool) error {
	address, err := url.Parse(path)
	if err != nil {
		return err
	}
	if pageSizeOf(address) == 0 {
		address.RawQuery = strings.TrimPrefix(fmt.Sprint(address.RawQuery, "&per_page=", pageSize), "&")
	}
	position := ""
	for range maxPages {
		var page Page
		response, err := c.do(ctx, http.MethodGet, address.String()+position, nil, &page)
		switch {
		case err != nil || !visit(page):
			return err
		case response.Cursor != "":
			position = "&cursor=" + url.QueryEscape(response.Cursor)
		case response.NextPage != 0:
			position = fmt.Sprintf("&page=%d", response.NextPage)
		default:
			return nil
		}
	}
	return fmt.Errorf("GET %s: the list is past the limit of %d items", path, maxPages*pageSizeOf(address))
}

// pageSizeOf returns the page size that an address asks for, or 0.
func pageSizeOf(address *url.URL) int {
	size, _ := strconv.Atoi(address.Query().Get("per_page"))
	return min(size, pageSize) // GitHub gives no more
}

// list reads all of a list that comes as plain arrays.
func list[T any](ctx context.Context, c *conn, path string) ([]T, error) {
	var all []T
	err := pages(ctx, c, path, func(page []T) bool {
		all = append(all, page...)
		return true
	})
	return all, err
}

// listIn reads all of a list whose pages are objects with the items under key.
func listIn[T any](ctx context.Context, c *conn, path, key string) ([]T, error) {
	var all []T
	var decodeErr error
	err := pages(ctx, c, path, func(page map[string]json.RawMessage) bool {
		var items []T
		if page[key] != nil {
			decodeErr = json.Unmarshal(page[key], &items)
		}
		all = append(all, items...)
		return decodeErr == nil
	})
	return all, cmp.Or(err, decodeErr)
}
