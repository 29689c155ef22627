package github

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// limitKind says which calls a refusal holds back.
type limitKind int

const (
	noLimit limitKind = iota
	limitOnAll
	limitOnComments
)

// limitOf tells a rate limit from a missing permission or bad input, and leaves the body readable.
func limitOf(response *http.Response) limitKind {
	status := response.StatusCode
	if status != http.StatusForbidden && status != http.StatusTooManyRequests && status != http.StatusUnprocessableEntity {
		return noLimit
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	discard(response)
	response.Body = io.NopCloser(bytes.NewReader(body))
	text := strings.ToLower(string(body))
	switch {
	case isSecondaryLimit(body):
		return limitOnComments
	case status == http.StatusUnprocessableEntity:
		return noLimit
	case strings.Contains(text, "content creation"):
		return limitOnComments
	case status == http.StatusTooManyRequests, strings.Contains(text, "rate limit"),
		headerNumber(response, "Retry-After") >= 0, headerNumber(response, "X-RateLimit-Remaining") == 0:
		return limitOnAll
	}
	return noLimit
}

func isSecondaryLimit(body []byte) bool {
	var answer gh.ErrorResponse
	_ = json.Unmarshal(body, &answer) // what is not JSON says nothing
	return slices.ContainsFunc(append(answer.Errors, gh.Error{Message: answer.Message}), func(detail gh.Error) bool {
		return detail.Code == "abuse" || strings.Contains(detail.Message, "was submitted too quickly")
	})
}

// backoff is how long to pause after a secondary rate limit.
type backoff struct {
	until   time.Time
	strikes int // refusals in a row without Retry-After
}

// refused takes the seconds of Retry-After, or -1.
func (b *backoff) refused(now time.Time, retryAfter int) {
	if retryAfter >= 0 {
		b.until = later(b.until, now.Add(time.Duration(retryAfter)*time.Second))
		return
	}
	if now.Before(b.until) {
		return // concurrent calls count as one strike
	}
	b.until = now.Add(time.Minute << min(b.strikes, 4))
	b.strikes++
}

func (b *backoff) passed(now time.Time) {
	if !now.Before(b.until) {
		b.strikes = 0
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
