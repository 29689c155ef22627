package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// fixture is a repository whose App may write contents.
type fixture struct {
	*Repo
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	hub := standin.Must(New())
	t.Cleanup(func() { _ = hub.Close() })
	hub.Configure(func(o *Options) { o.Hold, hub.tokens["token"] = true, true })
	hub.Grant("contents", "write")
	f := fixture{standin.Must(hub.NewRepo("example", "benchmarks")), t}
	f.SetBranch(DefaultBranch, f.Commit("Start", Files{"log": "a\n", "dir/old": "old\n", workflowFolder + "ci.yml": "on: push\n"}))
	return f
}

// decoded has the fields of all answers that these tests read.
type decoded struct {
	SHA            string
	Statuses       []struct{ State string }
	Object, Tree   struct{ SHA string }
	Mergeable      *bool
	MergeableState string `json:"mergeable_state"`
	MergeCommit    string `json:"merge_commit_sha"`
	CheckRuns      []struct {
		Name       string
		DetailsURL string `json:"details_url"`
	} `json:"check_runs"`
}

// call makes a call such as "GET pulls/1", which must get the status.
func (f fixture) call(status int, route string, body object) (got decoded) {
	f.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req := standin.Must(http.NewRequestWithContext(f.t.Context(), method, f.hub.URL+"/repos/"+f.FullName()+"/"+path, bytes.NewReader(standin.JSON(body))))
	req.Header.Set("Authorization", "Bearer token")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		f.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != status {
		f.t.Fatalf("%s %v: status %d, want %d", route, body, response.StatusCode, status)
	}
	_ = json.NewDecoder(response.Body).Decode(&got) // some answers have no body
	return got
}

func (f fixture) open(files Files) *Pull {
	return f.Open(PullSpec{Title: "Change", Author: "author", Head: f.Commit("Work", files, f.Tip(DefaultBranch))})
}

func (f fixture) events() string {
	return strings.Join(group.Map(f.hub.TakeUnsent(), func(d *Delivery) string { return strings.TrimSpace(d.Event + " " + d.action) }), ", ")
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACommitIsBuiltAndPushed(t *testing.T) {
	f := newFixture(t)
	p := f.open(Files{"new": "new\n"})
	head := p.Head()
	base := f.call(200, "GET git/commits/"+head, nil).Tree.SHA
	blob := f.call(201, "POST git/blobs", object{"content": "aGkK", "encoding": "base64"}).SHA
	f.call(422, "POST git/trees", object{"base_tree": base, "tree": []object{{"path": "dir/none", "mode": "100644", "sha": nil}}})
	tree := f.call(201, "POST git/trees", object{"base_tree": base, "tree": []object{
		{"path": "bin/run", "mode": "100755", "sha": blob}, {"path": "dir/old", "mode": "100644", "sha": nil},
	}}).SHA
	sha := f.call(201, "POST git/commits", object{"message": "Edit", "tree": tree, "parents": []string{head}}).SHA
	same(t, f.File(sha, "bin/run")+f.File(sha, "log")+f.File(sha, "new")+f.Mode(sha, "bin/run")+f.Mode(sha, "dir"), "hi\na\nnew\n100755")

	f.events()
	f.call(200, "PATCH git/refs/heads/change-1", object{"sha": sha})
	same(t, f.events(), "push, pull_request synchronize")
	same(t, p.Head(), sha)
	f.call(422, "PATCH git/refs/heads/change-1", object{"sha": head})

	workflow := object{"sha": f.Commit("CI", Files{workflowFolder + "ci.yml": "on: fork\n"}, sha)}
	f.call(403, "PATCH git/refs/heads/change-1", workflow)
	f.hub.Grant("workflows", "write")
	f.call(200, "PATCH git/refs/heads/change-1", workflow)
	f.hub.Grant("contents", "read")
	f.call(403, "POST git/blobs", object{"content": ""})

	f.Open(PullSpec{Author: "stranger", Head: head, Fork: true})
	f.call(404, "GET git/ref/heads/change-2", nil)
}

func TestBranchesAreMerged(t *testing.T) {
	f := newFixture(t)
	start := f.Tip(DefaultBranch)
	mine, clash := f.Commit("Mine", Files{"new": "new\n"}, start), f.Commit("Clash", Files{"log": "a\nc\n"}, start)
	tip := f.Push(DefaultBranch, "Theirs", Files{"log": "a\nb\n"})
	f.call(201, "POST git/refs", object{"ref": "refs/heads/scratch", "sha": mine})
	f.call(422, "POST git/refs", object{"ref": "refs/heads/scratch", "sha": mine})
	sha := f.call(201, "POST merges", object{"base": "scratch", "head": DefaultBranch}).SHA
	same(t, fmt.Sprint(f.Parents(sha)), fmt.Sprint([]string{mine, tip}))
	same(t, f.File(f.Tip("scratch"), "log"), "a\nb\n")
	f.call(204, "POST merges", object{"base": "scratch", "head": tip})
	f.call(409, "POST merges", object{"base": "scratch", "head": clash})
	f.call(204, "DELETE git/refs/heads/scratch", nil)
	f.call(422, "DELETE git/refs/heads/scratch", nil)
	same(t, fmt.Sprint(f.Branches()), "[main]")

	f.hub.Configure(func(o *Options) { o.Intercept = func(Call) Fault { return Fault{Age: time.Hour} } })
	same(t, f.call(200, "GET git/ref/heads/main", nil).Object.SHA, start)
}

func TestAPullRequestIsMerged(t *testing.T) {
	for method, subject := range map[string]string{"squash": "Change (#1)", "merge": "Merge pull request #1 from example/change-1", "rebase": "Work"} {
		t.Run(method, func(t *testing.T) {
			f := newFixture(t)
			first, second := f.open(Files{"log": "a\nb\n"}), f.open(Files{"log": "a\nc\n"})
			f.Push(DefaultBranch, "Other", Files{"other": "other\n"})
			f.events()
			f.call(409, "PUT pulls/1/merge", object{"sha": second.Head(), "merge_method": method})
			sha := f.call(200, "PUT pulls/1/merge", object{"sha": first.Head(), "merge_method": method}).SHA
			same(t, f.events(), "pull_request closed, push")
			same(t, fmt.Sprint(f.Log(DefaultBranch)), fmt.Sprint([]string{subject, "Other", "Start"}))
			same(t, f.File(sha, "log")+f.File(sha, "other"), "a\nb\nother\n")
			same(t, f.call(200, "GET pulls/1", nil).MergeCommit, sha)
			same(t, first.Merged(), true)
			f.call(405, "PUT pulls/1/merge", object{"merge_method": method})

			same(t, f.call(200, "GET pulls/2", nil).Mergeable, nil)
			same(t, f.call(200, "GET pulls/2", nil).MergeableState, "dirty")
			f.call(405, "PUT pulls/2/merge", object{"merge_method": method})
			// A rebase drops the merge commit, and meets the conflict again.
			second.ForcePush(f.Commit("Resolve", Files{"log": "a\nb\nc\n", "other": "other\n"}, second.Head(), sha))
			f.call(map[string]int{"squash": 200, "merge": 200, "rebase": 405}[method], "PUT pulls/2/merge", object{"merge_method": method})
		})
	}
}

func TestRulesAndOtherChecks(t *testing.T) {
	f := newFixture(t)
	p := f.open(Files{"new": "new\n"})
	f.Push(DefaultBranch, "Other", Files{"other": "other\n"})
	f.SetRules(Rules{Refusal: "No."})
	f.call(405, "PUT pulls/1/merge", nil)

	f.SetRules(Rules{RequiredChecks: []string{"lint", "test", "legal"}})
	run := p.StartRun("ci.yml")
	run.Finish("success", Job{Name: "test", Conclusion: "success"})
	f.ReportStatus(p.Head(), "legal", "success")
	f.ReportCheck(p.Head(), "lint", "in_progress")
	f.call(405, "PUT pulls/1/merge", nil)
	f.ReportCheck(p.Head(), "lint", "success")
	f.call(200, "PUT pulls/1/merge", nil)

	commit := "GET commits/" + p.Head()
	checks := f.call(200, commit+"/check-runs?filter=latest", nil).CheckRuns
	if len(checks) != 2 || checks[0].Name != "lint" || !strings.HasPrefix(checks[1].DetailsURL, run.WebURL()+"/job/") {
		t.Errorf("the checks are %v", checks)
	}
	same(t, len(f.call(200, fmt.Sprint(commit, "/check-runs?app_id=", AppID), nil).CheckRuns), 0)
	f.call(403, commit+"/status", nil)
	f.hub.Grant("statuses", "read")
	same(t, f.call(200, commit+"/status", nil).Statuses[0].State, "success")

}
