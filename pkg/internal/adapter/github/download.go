package github

import (
	"context"
	"io"
	"net/http"
)

// download follows a redirect to a file. It returns nil when there is none.
func (r *Repo) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := r.client.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := r.direct.Do(request.WithContext(ctx))
	if err != nil {
		return nil, translate("GET "+address, err)
	}
	if location, err := response.Location(); err == nil {
		discard(response)
		if request, err = http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil); err != nil {
			return nil, err
		}
		// The file's host is not GitHub's API, and gets no token.
		if response, err = (&http.Client{Transport: r.app.transport}).Do(request); err != nil {
			return nil, translate("GET "+address, err)
		}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	discard(response)
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return nil, nil
	}
	return nil, &Error{"GET " + address, response.StatusCode, "the download failed"}
}
