package action

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// isolation returns the command that runs its arguments in a network namespace with nothing but loopback.
// act must never run outside one: at each start it opens a socket to a public address.
var isolation = sync.OnceValues(func() (command []string, err error) {
	for _, flags := range []string{"-n", "-rn"} { // as root, or in a user namespace
		command = []string{"unshare", flags, "sh", "-c", `ip link set lo up && exec "$@"`, "-"}
		if err = exec.CommandContext(context.Background(), command[0], append(command[1:], "true")...).Run(); err == nil {
			return command, nil
		}
	}
	return nil, err
})

// runner runs a repository's sweep workflow under nektos/act. The actions, gh and Docker are the stand-ins in testdata.
type runner struct {
	t *testing.T
	// origin is the repository's git folder. artifacts has a folder RUN/NAME for each artifact.
	origin, artifacts string
	// env is added to that of every step.
	env []string
}

func newRunner(t *testing.T) *runner {
	if testing.Short() {
		t.Skip("it runs act")
	}
	for _, tool := range []string{"act", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("%s is not on the PATH; .ci/run installs it", tool)
		}
	}
	if _, err := isolation(); err != nil {
		t.Skipf("act runs only in a network namespace, and none can be made here: %v", err)
	}
	t.Parallel()
	return &runner{t: t, artifacts: t.TempDir()}
}

// command runs a program in dir, and returns its output.
func command(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// checkOut gives a clone that has only the commit's own history.
func checkOut(t *testing.T, origin, sha string) string {
	dir := t.TempDir()
	for _, args := range []string{"init", "remote add origin http://hub.localhost/example/benchmarks", "fetch " + origin + " " + sha, "checkout -B main " + sha} {
		command(t, dir, append([]string{"git"}, strings.Fields(args)...)...)
	}
	return dir
}

// readFolder returns the files below a folder, but for git's own.
func readFolder(t *testing.T, dir string) githubtest.Files {
	t.Helper()
	files := githubtest.Files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, ".git/") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func writeFolder(t *testing.T, dir string, files githubtest.Files) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func (r *runner) folderOf(run int64) string { return filepath.Join(r.artifacts, fmt.Sprint(run)) }

const workflowFile = ".github/workflows/sweep.yml"

var usedAction = regexp.MustCompile(`actions/([a-z-]+)@[0-9a-f]{40}`)

// act runs the workflow of the commit tip, and returns its jobs as GitHub would list them.
func (r *runner) act(tip string, run int64, inputs map[string]string) []githubtest.Job {
	t := r.t
	clone, home := checkOut(t, r.origin, tip), t.TempDir()
	files := readFolder(t, clone)
	// act 0.2.87 refuses this key, which is newer than it.
	writeFolder(t, clone, githubtest.Files{workflowFile: strings.Replace(files[workflowFile], "\ncache-mode: none\n", "\n", 1)})
	event, err := json.Marshal(map[string]map[string]string{"inputs": inputs})
	must(t, err)
	writeFolder(t, home, githubtest.Files{"event.json": string(event)})
	must(t, os.MkdirAll(r.folderOf(run), 0o700))
	testdata, err := filepath.Abs("testdata")
	must(t, err)

	args, _ := isolation() // newRunner has checked it
	args = slices.Concat(args, strings.Fields(`act workflow_dispatch --json -P ubuntu-latest=-self-hosted -P h200=-self-hosted
		--container-daemon-socket - --action-offline-mode --no-cache-server --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1
		--no-skip-checkout --github-instance hub.localhost -s GITHUB_TOKEN=dummy -s SWEEP_HF_TOKEN=hf_secret`),
		[]string{"-W", workflowFile, "--eventpath", home + "/event.json", "--action-cache-path", home + "/cache"})
	for _, used := range usedAction.FindAllStringSubmatch(files[workflowFile]+files[".github/workflows/sweep-jobs.yml"], -1) {
		args = append(args, "--local-repository", used[0]+"="+filepath.Join(testdata, "actions", used[1]))
	}
	for _, variable := range append([]string{"ORIGIN=" + r.origin, "ARTIFACTS=" + r.artifacts, fmt.Sprint("GITHUB_RUN_ID=", run)}, r.env...) {
		args = append(args, "--env", variable)
	}
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = clone, []string{
		"HOME=" + home, "PATH=" + testdata + "/bin:" + os.Getenv("PATH"), "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + home + "/none.sock",
	}
	log, err := cmd.CombinedOutput()
	jobs := jobsIn(log)
	if (err != nil) != (conclusionOf(jobs) == "failure") || len(jobs) == 0 {
		t.Fatalf("act: %v\n%s", err, log)
	}
	return append(jobs, skippedJobs(t, files[workflowFile], jobs)...)
}

// act names a job WORKFLOW/JOB or CALLER/WORKFLOW/JOB, and numbers the callers of a matrix.
var actName = regexp.MustCompile(`^(?:Sweep/|(.*?)(?:-\d+)?/Sweep jobs/)(.*?) *$`)

// jobsIn reads act's log.
func jobsIn(log []byte) (jobs []githubtest.Job) {
	printed := map[string]string{}
	for line := range bytes.Lines(log) {
		var entry struct {
			Job, JobResult, Msg string
			IsOutput            bool `json:"raw_output"`
		}
		if json.Unmarshal(line, &entry) != nil || entry.Job == "" {
			continue
		}
		match := actName.FindStringSubmatch(entry.Job)
		name := strings.TrimPrefix(match[1]+" / "+match[2], " / ")
		if entry.IsOutput || strings.Contains(entry.Msg, "::error::") {
			printed[name] += entry.Msg
		}
		if entry.JobResult != "" {
			jobs = append(jobs, githubtest.Job{Name: name, Conclusion: entry.JobResult, Runner: "machine-00", Log: printed[name]})
		}
	}
	return jobs
}

// skippedJobs returns those that act is silent about. GitHub lists each once, under its name as it is written.
func skippedJobs(t *testing.T, workflow string, ran []githubtest.Job) (skipped []githubtest.Job) {
	doc, err := yamlx.Parse([]byte(workflow))
	must(t, err)
	for _, job := range doc.Root.Get("jobs").Fields() {
		isOwn := func(one githubtest.Job) bool {
			caller, _, isCalled := strings.Cut(one.Name, " / ")
			return caller == job.Key || job.Key == "sweep" && isCalled && caller != "canary"
		}
		if !slices.ContainsFunc(ran, isOwn) {
			skipped = append(skipped, githubtest.Job{Name: cmp.Or(job.Value.Get("name").Str(), job.Key), Conclusion: "skipped"})
		}
	}
	return skipped
}

func conclusionOf(jobs []githubtest.Job) string {
	if slices.ContainsFunc(jobs, func(job githubtest.Job) bool { return job.Conclusion == "failure" }) {
		return "failure"
	}
	return "success"
}

// wantJobs compares the jobs that ran, each as its caller and with a ! if it failed, in alphabetical order.
func wantJobs(t *testing.T, jobs []githubtest.Job, want string) {
	t.Helper()
	var got []string
	for _, job := range jobs {
		caller, _, _ := strings.Cut(job.Name, " / ")
		if job.Conclusion == "failure" {
			t.Logf("%s failed:\n%s", job.Name, job.Log)
			got = append(got, caller+"!")
		} else if job.Conclusion != "skipped" {
			got = append(got, caller)
		}
	}
	if slices.Sort(got); strings.Join(got, ", ") != want {
		t.Fatalf("these jobs ran: %s\nwant: %s", strings.Join(got, ", "), want)
	}
}

// wantLogs checks that each benchmark job printed a text.
func wantLogs(t *testing.T, jobs []githubtest.Job, text string) {
	t.Helper()
	for _, job := range jobs {
		if strings.Contains(job.Name, " / ") && !strings.Contains(job.Log, text) {
			t.Errorf("%s did not print %q:\n%s", job.Name, text, job.Log)
		}
	}
}
