package buildkite

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

const (
	// A log may reach a gigabyte, and the failure is at its end.
	logTailBytes = 16 << 20
	pageSize     = 100
	maxPages     = 50
)

// Log streams the end of a job's log. It returns nil when there is none.
func (c CI) Log(ctx context.Context, job ci.Job) (io.ReadCloser, error) {
	return c.stream(ctx, job.Ref+"/log", http.Header{"Accept": {"text/plain"}, "Range": {fmt.Sprint("bytes=-", logTailBytes)}})
}

// OpenArtifact streams an artifact. It returns nil if the artifact is gone.
func (c CI) OpenArtifact(ctx context.Context, artifact ci.Artifact) (io.ReadCloser, error) {
	return c.stream(ctx, artifact.Ref+"/download", nil)
}

func (c CI) stream(ctx context.Context, path string, header http.Header) (io.ReadCloser, error) {
	response, err := c.open(ctx, call{method: http.MethodGet, path: pipelinePath(c.Pipeline) + path, header: header, waits: waitLong})
	if HasStatus(err, http.StatusNotFound, http.StatusGone, http.StatusRequestedRangeNotSatisfiable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

type artifact struct {
	ID    string `json:"id"`
	JobID string `json:"job_id"`
	Path  string `json:"path"`
	Size  int64  `json:"file_size"`
	State string `json:"state"`
}

// Artifacts lists the JSON files of a build's latest jobs. What a job left before its retry does not count.
func (c CI) Artifacts(ctx context.Context, runID int64) ([]ci.Artifact, error) {
	read, err := c.build(ctx, runID, waitLong)
	if err != nil {
		return nil, err
	}
	latest := map[string]job{}
	for _, one := range read.Jobs {
		if one.RetriedIn == "" {
			latest[one.ID] = one
		}
	}
	var artifacts []ci.Artifact
	for page := 1; page <= maxPages; page++ {
		query := url.Values{"path": {"*.json"}, "per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(page)}}
		listed, err := fetch[[]artifact](ctx, c.Client, call{method: http.MethodGet, path: c.buildPath(runID) + "/artifacts", query: query, waits: waitLong})
		for _, one := range listed {
			job, isLatest := latest[one.JobID]
			uploaded := one.State != "new" && one.State != "error"
			if isLatest && uploaded {
				artifacts = append(artifacts, ci.Artifact{
					ID: numberFor(one.ID), Name: one.Path, Size: one.Size, CreatedAt: job.CreatedAt, Expired: one.State != "finished",
					Ref: fmt.Sprintf("/builds/%d/jobs/%s/artifacts/%s", read.Number, url.PathEscape(one.JobID), url.PathEscape(one.ID)),
				})
			}
		}
		if err != nil || len(listed) < pageSize {
			return artifacts, err
		}
	}
	return nil, fmt.Errorf("the build has more than %d JSON files", maxPages*pageSize)
}
