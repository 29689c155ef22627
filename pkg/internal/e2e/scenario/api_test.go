package scenario

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

func (w *world) get(address, authorization string) (status int, header http.Header, body string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, address, nil)
	w.must(err)
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, response.Header, string(content)
}

// forbidUndescribed makes a schema refuse the fields that it does not name.
func forbidUndescribed(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	if len(ref.Value.Properties) > 0 {
		ref.Value.AdditionalProperties.Has = new(false)
	}
	forbidUndescribed(ref.Value.Items)
	for _, property := range ref.Value.Properties {
		forbidUndescribed(property)
	}
}

// api asks about a repository or one of its pull requests, and holds the answer to docs/openapi.yaml.
func (w *world) api(path, token string, wantStatus int) string {
	w.t.Helper()
	doc, err := openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml")
	w.must(err)
	w.must(doc.Validate(w.t.Context()))
	status, header, body := w.get(w.URL+"/api/v1/repos/"+path, "Bearer "+token)
	if status != wantStatus {
		w.t.Fatalf("%s was answered with %d: %s", path, status, body)
	}
	route, _, _ := strings.Cut(strings.SplitN(path, "/", 3)[2], "?")
	if strings.HasPrefix(route, "pulls/") {
		route = "pulls/{number}"
	}
	schema := doc.Paths.Value("/api/v1/repos/{owner}/{repo}/" + route).Get.Responses.Status(status).Value.Content.Get(header.Get("Content-Type")).Schema
	forbidUndescribed(schema)
	var value any
	w.must(json.Unmarshal([]byte(body), &value))
	w.must(schema.Value.VisitJSON(value))
	return body
}

func TestTheAPITellsOfAPullRequest(t *testing.T) {
	w := newWorld(t, nil)
	ask := func() string { return w.api("Example/Benchmarks/pulls/8", w.Config.APIToken, http.StatusOK) }
	pr := w.open(misplaced())
	contains(t, ask(), `"head":"`+pr.Head(), `"rule":"changelog-position"`, `"sweeps":[]`, `"verdict":"unsigned"`, `"pending":false`)

	pr.say(maintainer, "/sweep waive changelog-position moved on merge")
	pr.label(maintainer, fullSweep)
	run := w.runs("running")[0]
	w.do(func() { run.Finish("failure", failedJob("single-node / b", "srun: Node failure")) })
	w.pass(run)
	pr.say(maintainer, "/use 1")
	pr.sign(pull.ReviewBody, owner, checklist())
	contains(t, ask(), `"state":"passed"`, `"cause":"infrastructure"`, `"line":"srun: Node failure"`, `"action":"waive"`, "moved on merge",
		`"verdict":"passed"`, `"id":"sweep","status":"passed"`, run.WebURL())

	w.api("example/benchmarks/pulls/8", "wrong", http.StatusUnauthorized)
	w.api("example/benchmarks/pulls/9", "", http.StatusUnauthorized)
	for _, path := range []string{"example/benchmarks/pulls/9", "example/benchmarks/pulls/x", "example/other%27--/pulls/8"} {
		w.api(path, w.Config.APIToken, http.StatusNotFound)
	}
}

func TestWithoutATokenTheAPIIsOff(t *testing.T) {
	w := newIdleWorld(t, nil)
	w.Config.APIToken = ""
	w.start()
	w.open(bump())
	if status, _, _ := w.get(w.URL+"/api/v1/repos/example/benchmarks/pulls/8", "Bearer "); status != http.StatusNotFound {
		t.Errorf("the status is %d", status)
	}
}
