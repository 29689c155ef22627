package buildkitetest

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

type (
	object = standin.Object
	answer = standin.Answer
)

var ok, refuse = standin.OK, standin.Refuse

// request is a call being answered, with the things that its path names.
type request struct {
	*http.Request
	server   *Server
	pipeline *Pipeline
	build    *Build
	job      *Job
	header   http.Header // of the answer
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	// A ~ in the pattern stands for a pipeline's path.
	handle := func(pattern, scope string, do func(*request) answer) {
		mux.HandleFunc(strings.Replace(pattern, "~", "/organizations/{org}/pipelines/{slug}", 1), func(w http.ResponseWriter, raw *http.Request) {
			s.Lock()
			defer s.Unlock()
			r := &request{Request: raw, server: s, header: w.Header()}
			a := r.admit(scope)
			if a.Status == 0 {
				a = do(r)
			}
			a.Write(w)
		})
	}
	handle("GET /access-token", "", getToken)
	handle("GET ~", "read_pipelines", getPipeline)
	handle("POST ~/builds", "write_builds", createBuild)
	handle("GET ~/builds", "read_builds", listBuilds)
	handle("GET ~/builds/{number}", "read_builds", getBuild)
	handle("PUT ~/builds/{number}/cancel", "write_builds", cancelBuild)
	handle("GET ~/builds/{number}/jobs/{job}/log", "read_build_logs", getLog)
	handle("GET ~/builds/{number}/artifacts", "read_artifacts", listArtifacts)
	handle("GET ~/builds/{number}/jobs/{job}/artifacts/{artifact}/download", "read_artifacts", func(r *request) answer {
		r.header.Set("Location", s.storage.URL+"/"+r.PathValue("artifact"))
		return standin.Reply(http.StatusFound, nil)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		s.Serve(w, req, mux, s.currentOptions().Intercept, func(*standin.Call) {})
	})
}

// admit checks the token and the rate limit, and finds what the path names. It returns a refusal, or the zero answer.
func (r *request) admit(scope string) answer {
	s, now := r.server, r.server.now()
	if !now.Before(s.windowEnd) {
		s.windowEnd, s.callsInWindow = now.Add(time.Minute), 0
	}
	s.callsInWindow++
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token, !s.options.TokenExpiresAt.IsZero() && now.After(s.options.TokenExpiresAt):
		return refuse(http.StatusUnauthorized, "Authentication required")
	case s.options.RateLimit > 0 && s.callsInWindow > s.options.RateLimit:
		reset := math.Ceil(s.windowEnd.Sub(now).Seconds())
		return standin.Reply(http.StatusTooManyRequests, object{"message": "You have exceeded your API rate limit", "reset": reset})
	case scope == "":
		return answer{}
	case !slices.Contains(s.options.Scopes, scope):
		return refuse(http.StatusForbidden, "Your access token doesn't have the %s scope", scope)
	}
	if r.pipeline = s.pipelines[r.PathValue("org")+"/"+r.PathValue("slug")]; r.pipeline == nil {
		return standin.NotFound()
	}
	if number, err := strconv.Atoi(r.PathValue("number")); err == nil {
		if number < 1 || number > len(r.pipeline.builds) {
			return standin.NotFound()
		}
		r.build = r.pipeline.builds[number-1]
	}
	if id := r.PathValue("job"); id != "" {
		at := slices.IndexFunc(r.build.jobs, func(j *Job) bool { return j.ID == id })
		if at < 0 {
			return standin.NotFound()
		}
		r.job = r.build.jobs[at]
	}
	return answer{}
}

func (r *request) page(items []object) answer {
	page, _ := standin.Page(items, r.FormValue("page"), r.FormValue("per_page"))
	return ok(page)
}

func getToken(r *request) answer {
	token := object{"scopes": r.server.options.Scopes, "expires_at": nil}
	if expiry := r.server.options.TokenExpiresAt; !expiry.IsZero() {
		token["expires_at"] = expiry.UTC().Format("2006-01-02 15:04:05 UTC")
	}
	return ok(token)
}

func getPipeline(r *request) answer {
	settings := r.pipeline.settings
	provider := object{"trigger_mode": "code", "build_pull_requests": settings.BuildPullRequests, "build_pull_request_merge_commits": settings.BuildMergeCommits}
	return ok(object{"repository": settings.Repository, "provider": object{"settings": provider}})
}

func createBuild(r *request) answer {
	var spec BuildSpec
	if json.NewDecoder(r.Body).Decode(&spec) != nil || spec.Commit == "" || spec.Branch == "" {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed: commit and branch are required")
	}
	return standin.Reply(http.StatusCreated, r.pipeline.create(spec).json())
}

// listBuilds filters only by meta_data, and never includes the jobs.
func listBuilds(r *request) answer {
	var builds []object
	for _, b := range slices.Backward(r.pipeline.builds) {
		selected := !r.server.now().Before(b.listedAt)
		for name, wanted := range r.URL.Query() {
			key, isFilter := strings.CutPrefix(strings.TrimSuffix(name, "]"), "meta_data[")
			selected = selected && (!isFilter || b.MetaData[key] == wanted[0])
		}
		if selected {
			builds = append(builds, b.json())
		}
	}
	return r.page(builds)
}

func getBuild(r *request) answer {
	past := r.build.history.At(r.server.now().Add(-standin.Age(r.Request)))
	jobs := group.Filter(past.jobs, func(j *Job) bool { return j.retriedIn == "" || r.FormValue("include_retried_jobs") == "true" })
	shown := past.json()
	shown["jobs"] = group.Map(jobs, (*Job).json)
	return ok(shown)
}

func cancelBuild(r *request) answer {
	if !r.build.isLive() {
		return refuse(http.StatusUnprocessableEntity, "Build can't be canceled because it's already %s", r.build.state)
	}
	r.build.cancel()
	return ok(r.build.json())
}

// getLog returns JSON unless plain text is asked for. As on Buildkite, the tail of an empty log is a 416.
func getLog(r *request) answer {
	log := r.job.log
	if !strings.HasPrefix(r.Header.Get("Accept"), "text/plain") {
		return ok(object{"content": log})
	}
	size, err := strconv.Atoi(strings.TrimPrefix(r.Header.Get("Range"), "bytes=-"))
	switch {
	case err != nil:
		return ok([]byte(log))
	case log == "":
		return standin.Reply(http.StatusRequestedRangeNotSatisfiable, nil)
	}
	return standin.Reply(http.StatusPartialContent, []byte(log[max(len(log)-size, 0):]))
}

// artifact is a file that a job uploaded. Its id is its index in Server.artifacts.
type artifact struct {
	job           *Job
	path, content string
}

func listArtifacts(r *request) answer {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(cmp.Or(r.FormValue("path"), "*")), `\*`, ".*") + "$")
	var shown []object
	for id, a := range r.server.artifacts {
		if a.job.build == r.build && pattern.MatchString(a.path) {
			shown = append(shown, object{"id": strconv.Itoa(id), "job_id": a.job.ID, "state": "finished", "path": a.path, "file_size": len(a.content)})
		}
	}
	return r.page(shown)
}

// serveFile is the storage host, which must never be sent the API's token.
func (s *Server) serveFile(w http.ResponseWriter, req *http.Request) {
	s.Lock()
	defer s.Unlock()
	id, err := strconv.Atoi(path.Base(req.URL.Path))
	if err != nil || id < 0 || id >= len(s.artifacts) || req.Header.Get("Authorization") != "" {
		http.Error(w, "no such file, or credentials were sent", http.StatusBadRequest)
		return
	}
	if s.options.PrivateBucket {
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		return
	}
	ok([]byte(s.artifacts[id].content)).Write(w)
}
