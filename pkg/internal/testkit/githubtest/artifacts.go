package githubtest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// artifact is a zip that a run uploaded.
type artifact struct {
	id        int64
	name      string
	content   []byte
	createdAt time.Time
}

// Upload adds an artifact with the given files. As after a rerun, a name can be there twice.
func (r *Run) Upload(name string, files Files) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		must(must(archive.Create(path)).Write([]byte(files[path])))
	}
	must(0, archive.Close())
	hub := r.repo.hub
	hub.act(func() { r.artifacts = append(r.artifacts, &artifact{hub.nextID(), name, content.Bytes(), hub.now()}) })
}

func (r router) artifactRoutes() {
	r.handle("GET ~/actions/runs/{id}/artifacts", "actions:read", withRunList(func(req *request, run *Run) answer {
		newestFirst := slices.Clone(run.artifacts)
		slices.Reverse(newestFirst)
		return ok(object{"total_count": len(newestFirst), "artifacts": page(req, newestFirst, func(a *artifact) object {
			return object{"id": a.id, "name": a.name, "size_in_bytes": len(a.content), "created_at": a.createdAt, "expired": run.artifactsExpired}
		})})
	}))
	r.handle("GET ~/actions/artifacts/{id}/zip", "actions:read", func(req *request) answer {
		run, found := req.hub.artifact(req.id("id"))
		switch {
		case found == nil:
			return notFound()
		case run.artifactsExpired:
			return refuse(http.StatusGone, "Artifact has expired")
		}
		req.header.Set("Location", fmt.Sprintf("%s/%d", req.hub.logs.URL, found.id))
		return answer{status: http.StatusFound}
	})
}

func (h *Hub) artifact(id int64) (*Run, *artifact) {
	for _, repo := range h.repos {
		for _, run := range repo.runs {
			if found := find(run.artifacts, func(a *artifact) bool { return a.id == id }); found != nil {
				return run, found
			}
		}
	}
	return nil, nil
}

// download returns a job's log or an artifact, by id.
func (h *Hub) download(id int64) []byte {
	if job := h.job(id); job != nil {
		return []byte(job.Log)
	}
	if _, found := h.artifact(id); found != nil {
		return found.content
	}
	return nil
}
