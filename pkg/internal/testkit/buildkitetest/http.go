package buildkitetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const basePath = "/v2"

// object is a JSON object in an answer or an event.
type object = map[string]any

// request is a call being answered, with the things that its path names.
type request struct {
	*http.Request
	server   *Server
	pipeline *Pipeline
	build    *Build
	job      *Job
	header   http.Header // of the answer
}

// answer is a status with a body: bytes as they are, anything else as JSON.
type answer struct {
	status int
	body   any
}

func ok(body any) answer                       { return answer{http.StatusOK, body} }
func refuse(status int, message string) answer { return answer{status, object{"message": message}} }
func notFound() answer                         { return refuse(http.StatusNotFound, "Not Found") }

func (a answer) write(w http.ResponseWriter) {
	body, isRaw := a.body.([]byte)
	if !isRaw {
		body = mustJSON(a.body)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(body) // the caller may be gone
}

func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	// A ~ in the pattern stands for a pipeline's path.
	handle := func(pattern, scope string, do func(*request) answer) {
		mux.HandleFunc(strings.Replace(pattern, "~", "/organizations/{org}/pipelines/{slug}", 1), func(w http.ResponseWriter, raw *http.Request) {
			r := &request{Request: raw, server: s, header: w.Header()}
			locked(s, func() answer {
				if refusal := r.admit(scope); refusal.status != 0 {
					return refusal
				}
				return do(r)
			}).write(w)
		})
	}
	handle("/", "", func(*request) answer { return notFound() })
	handle("GET /access-token", "", func(*request) answer { return ok(object{"scopes": append([]string{}, s.options.Scopes...)}) })
	handle("GET ~", "read_pipelines", func(r *request) answer { return ok(r.pipeline.json()) })
	handle("POST ~/builds", "write_builds", createBuild)
	handle("GET ~/builds", "read_builds", listBuilds)
	handle("GET ~/builds/{number}", "read_builds", getBuild)
	handle("PUT ~/builds/{number}/cancel", "write_builds", cancelBuild)
	handle("PUT ~/builds/{number}/retry_failed_jobs", "write_builds", retryFailedJobs)
	handle("PUT ~/builds/{number}/jobs/{job}/retry", "write_builds", retryJob)
	handle("GET ~/builds/{number}/jobs/{job}/log", "read_build_logs", getLog)
	handle("GET ~/builds/{number}/artifacts", "read_artifacts", listArtifacts)
	handle("GET ~/builds/{number}/jobs/{job}/artifacts/{artifact}/download", "read_artifacts", downloadArtifact)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { s.serve(w, req, mux) })
}

// admit checks the token and finds what the path names. It returns a refusal, or nothing.
func (r *request) admit(scope string) answer {
	s := r.server
	if r.Header.Get("Authorization") != "Bearer "+s.options.Token {
		return refuse(http.StatusUnauthorized, "Authentication required")
	}
	if refusal := s.meter(r.header); refusal.status != 0 {
		return refusal
	}
	if scope != "" && !slices.Contains(s.options.Scopes, scope) {
		return refuse(http.StatusForbidden, "Your access token doesn't have the "+scope+" scope")
	}
	if slug := r.PathValue("slug"); slug != "" {
		r.pipeline = s.pipelines[r.PathValue("org")+"/"+slug]
		if r.pipeline == nil {
			return notFound()
		}
	}
	if text := r.PathValue("number"); text != "" {
		number, _ := strconv.Atoi(text) // 0 is no build's
		if number < 1 || number > len(r.pipeline.builds) {
			return notFound()
		}
		r.build = r.pipeline.builds[number-1]
	}
	if id := r.PathValue("job"); id != "" {
		i := slices.IndexFunc(r.build.jobs, func(j *Job) bool { return j.ID == id })
		if i < 0 {
			return notFound()
		}
		r.job = r.build.jobs[i]
	}
	return answer{}
}

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// page answers with one page of a list, and links to the next and the last.
func (r *request) page(items []object) answer {
	size, _ := strconv.Atoi(r.query("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, 100)
	page, _ := strconv.Atoi(r.query("page"))
	page = max(page, 1)
	link := func(number int, relation string) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(number))
		return fmt.Sprintf("<%s%s?%s>; rel=%q", r.server.URL, r.URL.EscapedPath(), query.Encode(), relation)
	}
	last := (len(items) + size - 1) / size
	if page > last {
		return ok([]object{})
	}
	if page < last {
		r.header.Set("Link", link(page+1, "next")+", "+link(last, "last"))
	}
	return ok(items[(page-1)*size : min(page*size, len(items))])
}
