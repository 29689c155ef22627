package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

type describedPath struct {
	form *regexp.Regexp
	path string
	item *openapi3.PathItem
}

type description struct {
	doc   *openapi3.T
	paths []describedPath
}

var githubDescription = sync.OnceValues(func() (*description, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(filepath.Join(os.Getenv("SWEEPGATE_TEST_REFERENCE"), "github-openapi.json"))
	if err != nil {
		return nil, err
	}
	d := &description{doc: doc}
	for _, path := range doc.Paths.InMatchingOrder() {
		form := regexp.MustCompile(`\{(\w+)\}`).ReplaceAllString(path, `(?P<$1>[^/]+)`)
		if strings.Contains(path, "/git/ref") {
			form = strings.Replace(form, `(?P<ref>[^/]+)`, `(?P<ref>.+)`, 1)
		}
		d.paths = append(d.paths, describedPath{regexp.MustCompile("^" + form + "$"), path, doc.Paths.Value(path)})
	}
	// The description tells a check's two forms apart by a discriminator that has no mapping.
	doc.Paths.Value("/repos/{owner}/{repo}/check-runs").Post.RequestBody.Value.Content.Get("application/json").Schema.Value.Discriminator = nil
	return d, nil
})

// checkAgainstOpenAPI holds every request that a test caused to GitHub's published
// description, where SWEEPGATE_TEST_REFERENCE names its folder.
func checkAgainstOpenAPI(t *testing.T, calls []githubtest.Call) {
	t.Helper()
	if os.Getenv("SWEEPGATE_TEST_REFERENCE") == "" {
		return
	}
	d, err := githubDescription()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[githubtest.Call]bool{}
	for _, call := range calls {
		// The description is older than the endpoint for stacks.
		if !seen[call] && !strings.Contains(call.Path, "/merge-async") {
			if err := d.check(call); err != nil {
				t.Errorf("%s %s: %.200v", call.Method, call.Path, err)
			}
		}
		seen[call] = true
	}
}

func (d *description) check(call githubtest.Call) error {
	var body io.Reader = http.NoBody
	if call.Body != "" {
		body = strings.NewReader(call.Body)
	}
	request := httptest.NewRequestWithContext(context.Background(), call.Method, call.Path, body)
	request.Header.Set("Content-Type", "application/json")
	for _, path := range d.paths {
		match, operation := path.form.FindStringSubmatch(request.URL.EscapedPath()), path.item.GetOperation(call.Method)
		if match == nil || operation == nil {
			continue
		}
		input := &openapi3filter.RequestValidationInput{
			Request: request, PathParams: map[string]string{}, Options: &openapi3filter.Options{SkipSettingDefaults: true},
			Route: &routers.Route{Spec: d.doc, Path: path.path, PathItem: path.item, Method: call.Method, Operation: operation},
		}
		for i, name := range path.form.SubexpNames() {
			input.PathParams[name] = match[i]
		}
		return errors.Join(openapi3filter.ValidateRequest(context.Background(), input), undeclared(operation, request.URL.Query(), call.Body))
	}
	return errors.New("GitHub has no such endpoint")
}

// undeclared finds the parameters and fields that GitHub would ignore.
func undeclared(operation *openapi3.Operation, query url.Values, body string) error {
	for name := range query {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("there is no parameter %q", name)
		}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(body), &fields) // most calls have no body
	for name := range fields {
		if operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties[name] == nil {
			return fmt.Errorf("there is no field %q", name)
		}
	}
	return nil
}
