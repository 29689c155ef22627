// Package buildkite is Buildkite as a CI system: a build is a run, and each of its
// steps that runs a workload is a benchmark job.
package buildkite

import (
	"bytes"
	"cmp"
	"context"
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
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const (
	// DefaultURL is the REST API's base.
	DefaultURL = "https://api.buildkite.com/v2"
	// DefaultCallsPerMinute is Buildkite's limit for one user.
	DefaultCallsPerMinute = 50

	callTimeout   = 20 * time.Second
	maxReplyBytes = 32 << 20
	// A reconcile waits this long for the rate limit, and is then postponed.
	maxTurnWait = 5 * time.Second
)

// Config says how to reach Buildkite, and who may use what.
type Config struct {
	URL, Token string
	Grants     Grants
	// CallsPerMinute is 0 for no pacing.
	CallsPerMinute int
}

// Client makes the calls of one token. It is safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
	pace   *rate.Limiter
	// pausedUntil is when Buildkite's last 429 ends, in Unix milliseconds.
	pausedUntil atomic.Int64
}

// New returns a client. Without a token, it makes no call.
func New(config Config) (*Client, error) {
	config.URL = strings.TrimRight(cmp.Or(config.URL, DefaultURL), "/")
	base, err := url.Parse(config.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, fmt.Errorf("--buildkite-url is %q; give an address such as %s", config.URL, DefaultURL)
	}
	if base.Path == "" {
		config.URL += "/v2"
	}
	client := &Client{config: config, pace: rate.NewLimiter(rate.Inf, 0), http: &http.Client{CheckRedirect: dropToken}}
	if calls := config.CallsPerMinute; calls > 0 {
		// Of each minute's limit, three fifths are the steady rate, one fifth is the burst, and one fifth is left for cancels.
		client.pace = rate.NewLimiter(rate.Limit(calls)*3/5/60, max(calls/5, 1))
	}
	return client, nil
}

// dropToken removes the token on every redirect. Go would otherwise send it to an artifact host that is a subdomain.
func dropToken(next *http.Request, before []*http.Request) error {
	next.Header.Del("Authorization")
	if len(before) > 5 {
		return errors.New("too many redirects")
	}
	return nil
}

func limitedUntil(until time.Time) error { return &ratelimit.Error{Service: "Buildkite", Until: until} }

// Error is an error response from Buildkite.
type Error struct {
	Call    string
	Status  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("Buildkite answered %d to %s: %s", e.Status, e.Call, e.Message)
}

// HasStatus reports whether Buildkite answered with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	answer, is := errors.AsType[*Error](err)
	return is && slices.Contains(statuses, answer.Status)
}

// TokenVariable holds the token.
const TokenVariable = "SWEEPGATE_BUILDKITE_TOKEN" //nolint:gosec // a name

var errNoToken = errors.New("there is no token for Buildkite; set " + TokenVariable)

// waitPolicy is how long a call waits for its turn.
type waitPolicy int

const (
	waitBriefly waitPolicy = iota
	// waitLong is for background jobs, which nobody waits for.
	waitLong
	// noWait is for cancels. The next calls wait longer instead.
	noWait
)

type call struct {
	method, path string
	query        url.Values
	header       http.Header
	body         any
	waits        waitPolicy
}

func (c *Client) waitForTurn(ctx context.Context, waits waitPolicy) error {
	if until := time.UnixMilli(c.pausedUntil.Load()); time.Now().Before(until) {
		return limitedUntil(until)
	}
	switch waits {
	case noWait:
		c.pace.Reserve()
		return nil
	case waitBriefly:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxTurnWait)
		defer cancel()
	}
	if c.pace.Wait(ctx) != nil {
		return limitedUntil(time.Now().Add(maxTurnWait))
	}
	return nil
}

// open makes a call, once. The caller closes the body.
func (c *Client) open(ctx context.Context, one call) (*http.Response, error) {
	if c.config.Token == "" {
		return nil, errNoToken
	}
	var body bytes.Buffer
	if one.body != nil {
		if err := json.NewEncoder(&body).Encode(one.body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, one.method, c.config.URL+one.path, &body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = one.query.Encode()
	request.Header = http.Header{"Authorization": {"Bearer " + c.config.Token}, "User-Agent": {"sweepgate"}, "Content-Type": {"application/json"}}
	maps.Copy(request.Header, one.header)
	if err := c.waitForTurn(ctx, one.waits); err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if failure, is := errors.AsType[*url.Error](err); is { // its address may be a signed one
		return nil, fmt.Errorf("no answer from Buildkite to %s %s: %w", one.method, one.path, failure.Err)
	}
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	return nil, c.refusal(one, response)
}

func (c *Client) refusal(one call, response *http.Response) error {
	var reply struct {
		Message string `json:"message"`
		Reset   int    `json:"reset"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&reply) // a proxy's answer is no JSON
	refused := &Error{one.method + " " + one.path, response.StatusCode, cmp.Or(reply.Message, http.StatusText(response.StatusCode))}
	switch denied := refused.Status == http.StatusUnauthorized || refused.Status == http.StatusForbidden; {
	case denied && response.Request.Response != nil: // the answer is not Buildkite's, but that of the host that it redirected to
		return fmt.Errorf("the artifact store %s answered %d; let sweepgate's server read it without credentials, or upload to Buildkite's own store",
			response.Request.URL.Host, refused.Status)
	case refused.Status == http.StatusUnauthorized:
		refused.Message = "the token has expired or is wrong; set a new one in " + TokenVariable
	}
	if refused.Status != http.StatusTooManyRequests {
		return refused
	}
	user, _ := strconv.Atoi(response.Header.Get("RateLimit-User-Reset"))
	organization, _ := strconv.Atoi(response.Header.Get("RateLimit-Reset"))
	const window = 60
	until := time.Now().Add(time.Duration(min(cmp.Or(reply.Reset, user, organization, window), window)) * time.Second)
	c.pausedUntil.Store(until.UnixMilli())
	return limitedUntil(until)
}

// fetch makes a call, and decodes its answer.
func fetch[T any](ctx context.Context, c *Client, one call) (reply T, err error) {
	if one.waits != waitLong {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	response, err := c.open(ctx, one)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply); err != nil {
		return reply, fmt.Errorf("read Buildkite's answer to %s %s: %w", one.method, one.path, err)
	}
	return reply, nil
}
