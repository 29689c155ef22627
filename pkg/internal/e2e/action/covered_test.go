package action

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	head    = "0123456789abcdef0123456789abcdef01234567"
	labeled = `{"pull_request": {"number": 7, "head": {"sha": "` + head + `"}, "labels": [{"name": "Full"}, {"name": "$(exit 1) \"x\""}]}}`
	green   = `<!-- sweepgate:coverage {"run":32123456789,"with":["full"],"without":["evals-only"]} -->`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type reply struct {
	status int
	body   string
}

func check(id int, app string, number int, summary string) string {
	return fmt.Sprintf(`{"id": %d, "name": %q, "app": {"slug": %q}, "external_id": %q, "output": {"summary": %q}}`,
		id, pull.SweepCheck, app, pull.CheckID{Number: number, Digest: "d"}, summary)
}

func checks(all ...string) reply {
	return reply{http.StatusOK, fmt.Sprintf(`{"total_count": %d, "check_runs": [%s]}`, len(all), strings.Join(all, ","))}
}

// ours is a list with one check, whose summary is the green one after some edits.
func ours(oldAndNew ...string) reply {
	return checks(check(1, "gate", 7, "Passed.\n\n"+strings.NewReplacer(oldAndNew...).Replace(green)+"\n"))
}

// runStep runs the action's step as a runner would, and returns its outputs and its log.
func runStep(t *testing.T, event string, inputs map[string]string, api string) (outputs, log string) {
	t.Helper()
	folder, err := filepath.Abs("../../../../.github/actions/covered")
	must(t, err)
	data, err := os.ReadFile(filepath.Join(folder, "action.yml"))
	must(t, err)
	action, err := yamlx.Parse(data)
	must(t, err)
	step, dir := action.Root.Get("runs", "steps").Elements()[0], t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "event"), []byte(event), 0o600))
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", step.Get("run").Str())
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_ACTION_PATH=" + folder, "GITHUB_API_URL=" + api, "GITHUB_REPOSITORY=o/r",
		"GITHUB_RUN_ID=99", "GITHUB_EVENT_PATH=event", "GITHUB_OUTPUT=outputs",
	}
	for _, variable := range step.Get("env").Fields() {
		cmd.Env = append(cmd.Env, variable.Key+"="+inputs[strings.TrimPrefix(strings.Trim(variable.Value.Str(), "${} "), "inputs.")])
	}
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("the step failed: %v\n%s", err, printed)
	}
	written, err := os.ReadFile(filepath.Join(dir, "outputs"))
	must(t, err)
	return string(written), string(printed)
}

func TestCovered(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs curl and jq")
	}
	for _, tool := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	const late = "No verdict"
	for name, c := range map[string]struct {
		replies          []reply // the last one repeats
		event, app, wait string
		covered          bool
		says             string
	}{
		"green":                  {replies: []reply{ours()}, covered: true},
		"judged late":            {replies: []reply{checks(), ours()}, wait: "600", covered: true},
		"labels judged late":     {replies: []reply{ours("32123456789", "5", "full", "trim"), ours()}, wait: "600", covered: true},
		"after a server error":   {replies: []reply{{502, ""}, ours()}, wait: "600", covered: true},
		"beside others' checks":  {replies: []reply{checks(check(3, "other", 7, ""), check(1, "gate", 7, green), check(2, "gate", 8, ""))}, covered: true},
		"not covered":            {replies: []reply{ours("32123456789", "0"), ours()}, wait: "600", says: "No other green"},
		"covered by this run":    {replies: []reply{ours("32123456789", "99")}, says: "No other green"},
		"a label was removed":    {replies: []reply{ours(`["full"]`, `["full","all-evals"]`)}, says: late},
		"a label was added":      {replies: []reply{ours(`["full"]`, "[]", "evals-only", "full")}, says: late},
		"never judged":           {replies: []reply{checks()}, wait: "1", says: late},
		"another App":            {replies: []reply{checks(check(1, "github-actions", 7, green))}, says: late},
		"another pull request":   {replies: []reply{checks(check(1, "gate", 77, green))}, says: late},
		"a newer check is mute":  {replies: []reply{checks(check(2, "gate", 7, "Stuck."), check(1, "gate", 7, green))}, says: late},
		"not the last line":      {replies: []reply{ours("-->", "-->\nMore.")}, says: late},
		"not a whole line":       {replies: []reply{ours("<!--", "Log: <!--")}, says: late},
		"a broken verdict":       {replies: []reply{ours("}", "")}, says: late},
		"a verdict of no labels": {replies: []reply{ours(`"without"`, `"other"`)}, says: late},
		"a run that is no id":    {replies: []reply{ours("32123456789", `"1\ncovered=true"`)}, says: late},
		"a list that is cut":     {replies: []reply{{200, strings.Replace(ours().body, ": 1,", ": 101,", 1)}}, says: late},
		"no JSON":                {replies: []reply{{200, "<html>"}}, says: late},
		"a lasting error":        {replies: []reply{{500, ours().body}}, says: "500"},
		"a dropped connection":   {replies: []reply{{}}, says: "failed"},
		"no permission":          {replies: []reply{{403, ""}}, wait: "600", says: "checks: read"},
		"a push":                 {replies: []reply{ours()}, event: "{}", says: "not a pull request's"},
		"a bad wait":             {replies: []reply{ours()}, wait: "1m", says: "'wait'"},
		"a bad slug":             {replies: []reply{ours()}, app: "My App", says: "'app'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int64
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/repos/o/r/commits/"+head+"/check-runs" || r.FormValue("check_name") != pull.SweepCheck ||
					r.Header.Get("Authorization") != "Bearer the-token" {
					t.Errorf("asked for %s with %v", r.URL, r.Header)
				}
				next := c.replies[min(int(calls.Add(1)), len(c.replies))-1]
				if next.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(next.status)
				fmt.Fprint(w, next.body)
			}))
			defer api.Close()
			outputs, log := runStep(t, cmp.Or(c.event, labeled),
				map[string]string{"app": cmp.Or(c.app, "gate"), "wait": cmp.Or(c.wait, "0"), "token": "the-token"}, api.URL)
			want := "covered=false\nrun-id=\n"
			if c.covered {
				want = "covered=true\nrun-id=32123456789\n"
			}
			if outputs != want || !strings.Contains(log, c.says) || strings.Contains(log, "the-token") {
				t.Errorf("the outputs are %q, and the log:\n%s", outputs, log)
			}
		})
	}
}
