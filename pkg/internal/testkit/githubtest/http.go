package githubtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const basePath = "/api/v3"

type (
	object = standin.Object
	answer = standin.Answer
)

var ok, reply, refuse, notFound = standin.OK, standin.Reply, standin.Refuse, standin.NotFound

func created(body any) answer { return reply(http.StatusCreated, body) }

func invalid(format string, args ...any) answer {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// request is a call being answered, with the things that its path names.
type request struct {
	*http.Request
	hub    *Hub
	repo   *Repo
	pull   *Pull
	run    *Run
	header http.Header // of the answer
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
	r.pullRoutes()
	r.commentRoutes()
	r.checkRoutes()
	r.actionRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { h.serve(w, req, r.mux) })
}

// serve adds latency and the installation's quota to a call.
func (h *Hub) serve(w http.ResponseWriter, req *http.Request, routes http.Handler) {
	options := h.currentOptions()
	time.Sleep(options.Latency)
	var metered, overQuota bool
	h.Change(func() {
		metered = h.tokens[credential(req)]
		overQuota = metered && options.Quota > 0 && h.remainingQuota() == 0
	})
	if overQuota {
		routes = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			refuse(http.StatusForbidden, "API rate limit exceeded for installation ID %d.", InstallationID).Write(w)
		})
	}
	h.Serve(w, req, routes, options.Intercept, func(call *Call) {
		if call.Paid = metered && !overQuota && call.Status != http.StatusNotModified; call.Paid {
			h.quotaUsed++
		}
		if metered {
			h.showQuota(w.Header())
		}
	})
}

func credential(req *http.Request) string {
	_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return token
}

// withETag answers 304 if the client has the body already. With a quota, each token has its own ETags.
func (r *request) withETag(a answer) answer {
	if r.Method != http.MethodGet || a.Status != http.StatusOK {
		return a
	}
	body, salt := a.Bytes(), ""
	if r.hub.currentOptions().Quota > 0 {
		salt = credential(r.Request)
	}
	r.header.Set("ETag", `"`+standin.Sign(salt, body)+`"`)
	if r.Header.Get("If-None-Match") == r.header.Get("ETag") {
		return reply(http.StatusNotModified, nil)
	}
	return ok(body)
}

// handle adds an endpoint that runs under the hub's lock. A ~ in the pattern
// stands for a repository's path.
func (r router) handle(pattern, needs string, do endpoint) {
	r.handleUnlocked(pattern, needs, func(req *request) answer { return standin.Locked(r.hub, func() answer { return do(req) }) })
}

func (r router) handleUnlocked(pattern, needs string, do endpoint) {
	r.mux.HandleFunc(strings.Replace(pattern, "~", "/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, raw *http.Request) {
		req := &request{Request: raw, hub: r.hub, header: w.Header()}
		a := standin.Locked(r.hub, func() answer { return req.admit(needs) })
		if a.Status == 0 {
			a = do(req)
		}
		req.withETag(a).Write(w)
	})
}

// admit checks the credentials and finds what the path names. It returns a refusal, or the zero answer.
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
	if sha := r.PathValue("sha"); sha != "" && !shaForm.MatchString(sha) {
		return notFound()
	}
	if r.PathValue("number") != "" {
		if r.pull = find(r.repo.pulls, func(p *Pull) bool { return int64(p.Number) == r.id("number") }); r.pull == nil {
			return notFound()
		}
		r.pull = r.pull.asRead(r)
	}
	if r.PathValue("run") != "" {
		if r.run = find(r.repo.runs, func(run *Run) bool { return run.ID == r.id("run") }); r.run == nil || r.run.missing() {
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
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil && !errors.Is(err, io.EOF) {
			return invalid("Invalid request: %v", err)
		}
		return do(r, body)
	}
}

// page returns the page that was asked for, and links the next.
func page[T any](r *request, items []T, show func(T) object) []object {
	items, next := standin.Page(items, cmp.Or(r.query("page"), r.query("cursor")), r.query("per_page"))
	if next != "" {
		query, parameter := r.URL.Query(), "page"
		if strings.HasSuffix(r.URL.Path, "/hook/deliveries") {
			parameter = "cursor"
		}
		query.Set(parameter, next)
		r.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, r.hub.URL, r.URL.Path, query.Encode()))
	}
	return group.Map(items, show)
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}
