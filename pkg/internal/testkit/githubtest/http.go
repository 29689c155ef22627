package githubtest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const basePath = "/api/v3"

// object is a JSON object in an answer or an event.
type object = map[string]any

// request is a call being answered.
type request struct {
	*http.Request
	hub    *Hub
	repo   *Repo
	body   []byte
	header http.Header // of the answer
}

// answer is a status with a body: bytes as they are, anything else as JSON.
type answer struct {
	status int
	body   any
}

func ok(body any) answer      { return answer{http.StatusOK, body} }
func created(body any) answer { return answer{http.StatusCreated, body} }

func refuse(status int, format string, args ...any) answer {
	return answer{status, object{"message": fmt.Sprintf(format, args...)}}
}

func notFound() answer { return refuse(http.StatusNotFound, "Not Found") }

func invalid(format string, args ...any) answer {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

type endpoint func(*request) answer

// The credentials that an endpoint wants, when not a permission such as "checks:write".
const (
	appJWT = "jwt"
	nobody = "none"
)

type router struct {
	hub *Hub
	mux *http.ServeMux
}

func (h *Hub) handler() http.Handler {
	r := router{h, http.NewServeMux()}
	r.appRoutes()
	r.gitRoutes()
	r.objectRoutes()
	r.refRoutes()
	r.mergeRoutes()
	r.ownersRoutes()
	r.pullRoutes()
	r.commentRoutes()
	r.checkRoutes()
	r.actionRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { h.serve(w, req, r.mux) })
}

// serve wraps every call in latency, faults and the log of calls.
func (h *Hub) serve(w http.ResponseWriter, req *http.Request, routes http.Handler) {
	body, _ := io.ReadAll(req.Body) // a body cut short fails as JSON
	req.Body = io.NopCloser(bytes.NewReader(body))
	call := Call{Method: req.Method, Path: req.URL.RequestURI(), Body: string(body)}
	options := locked(h, func() Options { return h.options })
	time.Sleep(options.Latency)
	var fault Fault
	if options.Intercept != nil {
		fault = options.Intercept(call)
	}
	if !h.hold(req.Context(), call, fault.Delay) {
		fault = Fault{Drop: true}
	}
	metered := locked(h, func() bool { return h.tokens[credential(req)] })
	if metered && locked(h, h.quotaSpent) {
		fault, metered = Fault{Status: http.StatusForbidden, Message: fmt.Sprintf("API rate limit exceeded for installation ID %d.", InstallationID)}, false
		h.act(func() { h.showQuota(w.Header()) })
	}
	spoilt := fault.Status != 0 || fault.Drop
	recorder := httptest.NewRecorder()
	if !spoilt || fault.AfterEffect {
		routes.ServeHTTP(recorder, req.WithContext(context.WithValue(req.Context(), ageKey{}, fault.Age)))
	}
	if spoilt {
		recorder = httptest.NewRecorder()
		write(recorder, req, fault.answer(), "")
	}
	call.Status, call.Paid = recorder.Code, metered && recorder.Code != http.StatusNotModified
	h.act(func() {
		h.calls = append(h.calls, call)
		if call.Paid {
			h.quota.used++
		}
		if metered {
			h.showQuota(w.Header())
		}
	})
	if fault.Drop {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), recorder.Header())
	for name, value := range fault.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(recorder.Code)
	_, _ = w.Write(recorder.Body.Bytes()) // the caller may be gone
}

func (f Fault) answer() answer {
	body := object{"message": cmp.Or(f.Message, http.StatusText(f.Status))}
	if f.Code != "" {
		body["errors"] = []object{{"code": f.Code}}
	}
	return answer{cmp.Or(f.Status, http.StatusBadGateway), body}
}

func credential(req *http.Request) string {
	_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return token
}

func write(w http.ResponseWriter, req *http.Request, a answer, etagSalt string) {
	body, isRaw := a.body.([]byte)
	if !isRaw && a.body != nil {
		body = mustJSON(a.body)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	if req.Method == http.MethodGet && a.status == http.StatusOK {
		etag := fmt.Sprintf(`"%x%s"`, sha256.Sum256(body), etagSalt)
		w.Header().Set("ETag", etag)
		if req.Header.Get("If-None-Match") == etag {
			a.status, body = http.StatusNotModified, nil
		}
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(body) // to a recorder
}

func mustJSON(value any) []byte { return must(json.Marshal(value)) }

// handle adds an endpoint that runs under the hub's lock. A ~ in the pattern
// stands for a repository's path.
func (r router) handle(pattern, needs string, do endpoint) {
	r.handleUnlocked(pattern, needs, func(req *request) answer { return locked(r.hub, func() answer { return do(req) }) })
}

func (r router) handleUnlocked(pattern, needs string, do endpoint) {
	r.mux.HandleFunc(strings.Replace(pattern, "~", "/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, raw *http.Request) {
		req := &request{Request: raw, hub: r.hub, header: w.Header()}
		req.body, _ = io.ReadAll(raw.Body) // from memory
		a := locked(r.hub, func() answer { return req.admit(needs) })
		if a.status == 0 {
			a = do(req)
		}
		write(w, raw, a, locked(r.hub, func() string { return r.hub.etagSalt(credential(raw)) }))
	})
}

// admit checks the credentials and finds the repository. It returns a refusal, or nothing.
func (r *request) admit(needs string) answer {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	permission, level, _ := strings.Cut(needs, ":")
	switch granted := r.hub.options.Permissions[permission]; {
	case needs == nobody:
	case needs == appJWT:
		if scheme != "Bearer" || !r.hub.validJWT(token) {
			return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
	case !r.hub.tokens[token]:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case granted != "write" && granted != level:
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	if name := r.PathValue("repo"); name != "" {
		r.repo = find(r.hub.repos, func(repo *Repo) bool { return strings.EqualFold(repo.FullName(), r.PathValue("owner")+"/"+name) })
		if r.repo == nil {
			return notFound()
		}
	}
	return answer{}
}

func (h *Hub) validJWT(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &h.key.PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	return err == nil && claims.Issuer == strconv.Itoa(AppID) && claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func find[T any](items []*T, is func(*T) bool) *T {
	for _, item := range items {
		if is(item) {
			return item
		}
	}
	return nil
}

func (r *request) id(name string) int64 {
	id, _ := strconv.ParseInt(r.PathValue(name), 10, 64) // nothing has the id 0
	return id
}

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// withBody decodes the request before it calls do.
func withBody[T any](do func(*request, T) answer) endpoint {
	return func(r *request) answer {
		var body T
		if err := json.Unmarshal(r.body, &body); err != nil {
			return invalid("Invalid request: %v", err)
		}
		return do(r, body)
	}
}

// page returns the page that was asked for, and links the next.
func page[T any](r *request, items []T, show func(T) object) []object {
	size, _ := strconv.Atoi(r.query("per_page"))
	size = min(cmp.Or(size, 30), 100)
	number, _ := strconv.Atoi(cmp.Or(r.query("page"), r.query("cursor")))
	number = max(number, 1)
	if number*size < len(items) {
		query := r.URL.Query()
		if strings.HasSuffix(r.URL.Path, "/hook/deliveries") {
			query.Set("cursor", strconv.Itoa(number+1))
		} else {
			query.Set("page", strconv.Itoa(number+1))
		}
		r.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, r.hub.URL, r.URL.Path, query.Encode()))
	}
	shown := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		shown = append(shown, show(item))
	}
	return shown
}

func asIs(o object) object { return o }

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}
