// Package dashboard reads published results from the dashboard's API.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

const (
	keptFor    = time.Hour
	timeout    = 30 * time.Second
	keptModels = 16
)

// Client asks one API, without credentials. It is safe for concurrent use.
type Client struct {
	base  *url.URL
	http  *http.Client
	cache *expirable.LRU[string, reply] // by model
}

// reply is an answer that can be cached: rows, or a lasting refusal.
type reply struct {
	rows    []results.Row
	refusal error
}

// ErrUnknownModel is returned for a name that the API does not know.
var ErrUnknownModel = errors.New("the dashboard does not know the model")

// New returns a client for the API at an address such as https://example.com/api/v1.
func New(address string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("the dashboard's address must be a URL such as https://example.com/api/v1")
	}
	if base.User != nil || base.RawQuery != "" {
		return nil, errors.New("the dashboard's address must have no credentials or query")
	}
	return &Client{base: base, http: &http.Client{Timeout: timeout}, cache: expirable.NewLRU[string, reply](keptModels, nil, keptFor)}, nil
}

// Rows returns a model's newest rows, as they were at most an hour ago.
func (c *Client) Rows(ctx context.Context, modelName string) ([]results.Row, error) {
	got, cached := c.cache.Get(modelName)
	if !cached {
		rows, err := c.fetch(ctx, modelName)
		if err != nil && !errors.Is(err, ErrUnknownModel) {
			return nil, err
		}
		got = reply{rows, err}
		c.cache.Add(modelName, got)
	}
	return slices.Clone(got.rows), got.refusal
}

func (c *Client) fetch(ctx context.Context, modelName string) ([]results.Row, error) {
	address := c.base.JoinPath("benchmarks")
	address.RawQuery = url.Values{"model": {modelName}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "sweepgate")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking the dashboard: %w", err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return results.ParsePublished(response.Body)
	case http.StatusBadRequest:
		return nil, fmt.Errorf("%w %q", ErrUnknownModel, modelName)
	}
	return nil, fmt.Errorf("the dashboard answered with status %d", response.StatusCode)
}
