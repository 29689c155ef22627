package buildkitetest

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The colours of a log's lines.
const (
	red  = 31
	grey = 90
)

// print adds text to the log as an agent would, with a time mark on each line.
func (j *Job) print(text string, colour int) {
	var log strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&log, "\x1b_bk;t=%d\x07\x1b[%dm%s\x1b[0m\r\n", j.server().now().UnixMilli(), colour, strings.TrimRight(line, "\r\n"))
	}
	j.log += log.String()
}

func getLog(r *request) answer {
	log := r.job.log
	if !strings.HasPrefix(r.Header.Get("Accept"), "text/plain") {
		return ok(object{"url": r.job.url() + "/log", "content": log, "size": len(log), "header_times": []int{}})
	}
	r.header.Set("Content-Type", "text/plain; charset=utf-8")
	suffix, wantsTail := strings.CutPrefix(r.Header.Get("Range"), "bytes=-")
	if !wantsTail {
		return ok([]byte(log))
	}
	size, _ := strconv.Atoi(suffix) // 0 cannot be satisfied
	size = min(size, len(log))
	if size <= 0 {
		r.header.Set("Content-Range", fmt.Sprintf("bytes */%d", len(log)))
		return answer{http.StatusRequestedRangeNotSatisfiable, []byte{}}
	}
	start := len(log) - size
	r.header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(log)-1, len(log)))
	return answer{http.StatusPartialContent, []byte(log[start:])}
}

type artifact struct{ id, path, content string }

// link is a signed address of an artifact in storage.
type link struct {
	content string
	expires time.Time
}

func listArtifacts(r *request) answer {
	pattern, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(r.query("path")), `\*`, ".*") + "$")
	if err != nil {
		return refuse(http.StatusBadRequest, "Invalid path")
	}
	var shown []object
	for _, j := range r.build.jobs {
		for _, a := range j.artifacts {
			if r.query("path") != "" && !pattern.MatchString(a.path) {
				continue
			}
			url := j.url() + "/artifacts/" + a.id
			shown = append(shown, object{
				"id": a.id, "job_id": j.ID, "url": url, "download_url": url + "/download", "state": "finished",
				"path": a.path, "dirname": path.Dir(a.path), "filename": path.Base(a.path),
				"file_size": len(a.content), "sha1sum": fmt.Sprintf("%x", sha1.Sum([]byte(a.content))),
			})
		}
	}
	return r.page(shown)
}

func downloadArtifact(r *request) answer {
	for _, a := range r.job.artifacts {
		if a.id == r.PathValue("artifact") {
			s, key := r.server, "/"+newUUID()
			s.links[key] = link{a.content, s.now().Add(time.Minute)}
			r.header.Set("Location", s.storage.URL+key)
			return answer{http.StatusFound, object{"url": s.storage.URL + key}}
		}
	}
	return notFound()
}

// serveFile is the storage host, which must never be sent the API's token.
func (s *Server) serveFile(w http.ResponseWriter, req *http.Request) {
	file := locked(s, func() link { return s.links[req.URL.Path] })
	switch {
	case req.Header.Get("Authorization") != "":
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
	case s.now().After(file.expires):
		http.Error(w, "Request has expired", http.StatusForbidden)
	default:
		ok([]byte(file.content)).write(w)
	}
}
