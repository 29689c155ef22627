package action

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// These tests hand the workflow plans of their own.

// commit adds files to the runner's repository.
func (r *runner) commit(files githubtest.Files) string {
	if r.origin == "" {
		r.origin = r.t.TempDir()
		command(r.t, r.origin, "git", "init")
		writeFolder(r.t, r.origin, initFiles(r.t))
	}
	writeFolder(r.t, r.origin, files)
	command(r.t, r.origin, "git", "add", "--all")
	command(r.t, r.origin, "git", "-c", "user.name=Example", "-c", "user.email=example@example.com", "commit", "--message=Change")
	return strings.TrimSpace(command(r.t, r.origin, "git", "rev-parse", "HEAD"))
}

const thisRun = 9

func (r *runner) send(ref, plan string) []githubtest.Job {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	fmt.Fprint(writer, plan)
	must(r.t, writer.Close())
	return r.act(ref, thisRun, map[string]string{"ref": ref, "plan": base64.StdEncoding.EncodeToString(zipped.Bytes())})
}

func compact(t *testing.T, text string) string {
	var out bytes.Buffer
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value json.RawMessage
		must(t, decoder.Decode(&value))
		must(t, json.Compact(&out, value))
	}
	return out.String()
}

func TestAJobGetsItsItemAsDataAtItsOwnRef(t *testing.T) {
	r := newRunner(t)
	script := func(name string) githubtest.Files {
		return githubtest.Files{"benchmarks/launch.sh": `printf %s "$1" > "$RESULTS/` + name + `-$EVAL.json"; echo log > "$RESULTS/server.log"`}
	}
	base := r.commit(script("base"))
	head := r.commit(script("head"))
	job := `{"name":"a'\"; $(exit 1) ` + "`exit 1` " + strings.Repeat("x", 100) + `","runner":"h200","settings":{"flags":"$HOME\n\\"}}`
	jobs := r.send(head, fmt.Sprintf(`{"batches": [], "carry": [], "collect": false, "canary": [
		{"id": "aaaaaaaaaaaa", "eval": false, "job": %s}, {"id": "bbbbbbbbbbbb", "eval": true, "job": %[1]s, "ref": %q}]}`, job, base))
	wantJobs(t, jobs, "canary, canary, plan")
	for _, one := range jobs {
		if len(strings.TrimPrefix(one.Name, "canary / ")) > 100 {
			t.Errorf("GitHub would cut %q", one.Name)
		}
	}
	files := readFolder(t, r.folderOf(thisRun))
	if len(files) != 4 || files["bmk_aaaaaaaaaaaa/head-false.json"] != job || files["bmk_bbbbbbbbbbbb/base-true.json"] != job {
		t.Errorf("the artifacts hold %v", files)
	}
	var described struct {
		ID   string
		Eval bool
		Job  json.RawMessage
		Run  int64
		Date time.Time
	}
	must(t, json.Unmarshal([]byte(files["bmk_bbbbbbbbbbbb/sweepgate-job.json"]), &described))
	if described.ID != "bbbbbbbbbbbb" || !described.Eval || compact(t, string(described.Job)) != job || described.Run != thisRun || described.Date.IsZero() {
		t.Errorf("sweepgate-job.json has %+v", described)
	}
}

func TestAJobThatLeavesNoFileFails(t *testing.T) {
	r := newRunner(t)
	head := r.commit(githubtest.Files{"benchmarks/launch.sh": `echo '{}' > "$RESULTS/row.txt"`})
	wantJobs(t, r.send(head, `{"canary": [], "carry": [], "collect": true,
		"batches": [{"name": "video", "jobs": [{"id": "aaaaaaaaaaaa", "eval": false, "job": {"name": "a", "runner": "h200"}}]}]}`), "plan, video!")
}

const onlyCollect = `{"canary": [], "batches": [], "collect": true, "carry": [%s]}`

func TestOnlyTheKeptConcurrenciesAreCarried(t *testing.T) {
	r := newRunner(t)
	writeFolder(t, filepath.Join(r.folderOf(7), "bmk_aaaaaaaaaaaa"), githubtest.Files{
		"sweepgate-job.json":     `{"job": {"concs": [4, 8, 48]}, "run": 7}`,
		"list.json":              `[{"conc": 4}, {"conc": "8"}, {"conc": 48}]`,
		"stream.json":            "\ufeff" + `{"conc": 8, "mean": NaN} {"conc": "4"} {"max_concurrency": 8}`,
		"vllm.json":              `{"max_concurrency": 48, "max": Infinity}`,
		"conc4/a b/lm.json":      `{"results": {}}`,
		"conc-48/lm.json":        `{"results": {}}`,
		"conc8/says other.json":  `{"conc": 4}`,
		"no concurrency in.json": `{"note": "kept"}`,
	})
	writeFolder(t, r.folderOf(7), githubtest.Files{"bmk_cccccccccccc/sweepgate-job.json": "{}"})
	writeFolder(t, r.folderOf(8), githubtest.Files{"bmk_bbbbbbbbbbbb/sweepgate-job.json": "{}", "bmk_bbbbbbbbbbbb/row.json": `{"conc": 8}`})
	carry := `{"run": 7, "jobs": ["aaaaaaaaaaaa"], "concs": {"aaaaaaaaaaaa": [4]}}, {"run": 8, "jobs": ["bbbbbbbbbbbb"]}`
	wantJobs(t, r.send(r.commit(nil), fmt.Sprintf(onlyCollect, carry)), "collect, plan")

	got := readFolder(t, filepath.Join(r.folderOf(thisRun), "results_bmk"))
	for name, content := range got {
		got[name] = compact(t, content)
	}
	if want := (githubtest.Files{
		"bmk_aaaaaaaaaaaa/sweepgate-job.json":     `{"job":{"concs":[4]},"run":7}`,
		"bmk_aaaaaaaaaaaa/list.json":              `[{"conc":4}]`,
		"bmk_aaaaaaaaaaaa/stream.json":            `{"conc":"4"}`,
		"bmk_aaaaaaaaaaaa/conc4/a b/lm.json":      `{"results":{}}`,
		"bmk_aaaaaaaaaaaa/conc8/says other.json":  `{"conc":4}`,
		"bmk_aaaaaaaaaaaa/no concurrency in.json": `{"note":"kept"}`,
		"bmk_bbbbbbbbbbbb/sweepgate-job.json":     `{}`,
		"bmk_bbbbbbbbbbbb/row.json":               `{"conc":8}`,
	}); !maps.Equal(got, want) {
		t.Errorf("results_bmk holds %v", got)
	}
}

func TestAnExpiredArtifactLeavesNoHole(t *testing.T) {
	r := newRunner(t)
	writeFolder(t, r.folderOf(7), githubtest.Files{"bmk_aaaaaaaaaaaa/sweepgate-job.json": "{}"})
	jobs := r.send(r.commit(nil), fmt.Sprintf(onlyCollect, `{"run": 7, "jobs": ["aaaaaaaaaaaa", "bbbbbbbbbbbb"]}`))
	wantJobs(t, jobs, "collect!, plan")
	namesIt := func(job githubtest.Job) bool { return strings.Contains(job.Log, "bmk_bbbbbbbbbbbb is missing") }
	if files := readFolder(t, r.folderOf(thisRun)); len(files) > 0 || !slices.ContainsFunc(jobs, namesIt) {
		t.Errorf("the run uploaded %v", files)
	}
}
