package action

import (
	"cmp"
	"encoding/json"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// GitHub's limits. Outputs are counted as UTF-16.
const (
	maxMatrix  = 256
	maxOutputs = 1 << 20 / 2
)

// runner plays GitHub Actions for one run of the stand-in. It runs the shell steps
// for real, one job at a time, and knows only the syntax that the samples use.
type runner struct {
	t    *testing.T
	repo *githubtest.Repo
	run  *githubtest.Run
	// env is added to that of every step.
	env []string
	// mostListed cuts the list of artifacts that a download sees, unless it is 0.
	mostListed int

	artifacts  map[string]githubtest.Files
	workspaces map[string]string // by commit
	// passed holds the step outputs of the jobs that need no rerun, by name.
	passed map[string]values
	// jobs are those of the latest attempt.
	jobs []githubtest.Job
	// failedFast is set once fail-fast cancels the jobs that are left.
	failedFast bool
}

// values holds what expressions can name, such as "inputs.ref".
type values map[string]string

func newRunner(t *testing.T, repo *githubtest.Repo, run *githubtest.Run, env ...string) *runner {
	return &runner{t: t, repo: repo, run: run, env: env, artifacts: map[string]githubtest.Files{}, workspaces: map[string]string{}, passed: map[string]values{}}
}

// attempt runs the jobs that have not passed yet, and ends the run.
func (r *runner) attempt() {
	r.jobs, r.failedFast = nil, false
	known := values{}
	for name, value := range r.run.Inputs {
		known["inputs."+name] = value
	}
	conclusion := r.workflow(".github/workflows/"+r.run.Workflow, "", known)
	r.run.Finish(conclusion, r.jobs...)
}

func (r *runner) workflow(file, prefix string, known values) (conclusion string) {
	doc, err := yamlx.Parse([]byte(r.repo.File(r.repo.Tip(githubtest.DefaultBranch), file)))
	must(r.t, err)
	conclusion = "success"
	for _, job := range doc.Root.Get("jobs").Fields() {
		result := "skipped"
		if r.mayStart(job.Value, known) {
			result = r.matrix(job, prefix, known)
		} else {
			r.jobs = append(r.jobs, githubtest.Job{Name: prefix + cmp.Or(job.Value.Get("name").Str(), job.Key), Conclusion: result})
		}
		known["needs."+job.Key+".result"] = result
		if result == "failure" && !job.Value.Get("continue-on-error").True() {
			conclusion = result
		}
	}
	return conclusion
}

var operand = regexp.MustCompile(`'[^']*'|cancelled\(\)|[a-z][\w.-]*`)

// mayStart works a job's `if` out as a constant of Go's.
func (r *runner) mayStart(job *yamlx.Node, known values) bool {
	condition := job.Get("if").Str()
	if !strings.Contains(condition, "cancelled()") {
		for _, need := range append([]*yamlx.Node{job.Get("needs")}, job.Get("needs").Elements()...) {
			if need.Str() != "" && known["needs."+need.Str()+".result"] != "success" {
				return false
			}
		}
	}
	if condition == "" {
		return true
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, operand.ReplaceAllStringFunc(condition, func(word string) string {
		switch {
		case word == "cancelled()":
			return "false"
		case word[0] == '\'':
			return strconv.Quote(strings.Trim(word, "'"))
		default:
			return strconv.Quote(known[word])
		}
	}))
	must(r.t, err)
	return result.Value.String() == "true"
}

var expression = regexp.MustCompile(`\$\{\{ (!?)(?:(?:to|from)JSON\()?([\w.-]+)\)? \}\}`)

func (r *runner) expand(node *yamlx.Node, known values) string {
	return expression.ReplaceAllStringFunc(node.Str(), func(text string) string {
		match := expression.FindStringSubmatch(text)
		value, isKnown := known[match[2]]
		if !isKnown {
			r.t.Fatalf("%s has no value", text)
		}
		if match[1] == "!" {
			return strconv.FormatBool(value != "true")
		}
		return value
	})
}

func (r *runner) matrix(job yamlx.Pair, prefix string, known values) (result string) {
	axes := job.Value.Get("strategy", "matrix").Fields()
	if len(axes) == 0 {
		return r.job(job, prefix, known)
	}
	var items []map[string]json.RawMessage
	must(r.t, json.Unmarshal([]byte(r.expand(axes[0].Value, known)), &items))
	if len(items) == 0 || len(items) > maxMatrix {
		r.t.Fatalf("the matrix of %s has %d jobs", job.Key, len(items))
	}
	result = "success"
	for _, item := range items {
		own := maps.Clone(known)
		for key, raw := range item {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // what is no string stays JSON
			own["matrix."+axes[0].Key+"."+key] = text
		}
		if r.job(job, prefix, own) == "failure" {
			result = "failure"
			r.failedFast = r.failedFast || r.expand(job.Value.Get("strategy", "fail-fast"), known) == "true"
		}
	}
	return result
}

func (r *runner) job(job yamlx.Pair, prefix string, known values) (result string) {
	name := prefix + cmp.Or(r.expand(job.Value.Get("name"), known), job.Key)
	if called := job.Value.Get("uses").Str(); called != "" {
		inputs := values{}
		for _, input := range job.Value.Get("with").Fields() {
			inputs["inputs."+input.Key] = r.expand(input.Value, known)
		}
		return r.workflow(path.Clean(called), name+" / ", inputs)
	}
	if r.failedFast {
		r.jobs = append(r.jobs, githubtest.Job{Name: name, Conclusion: "cancelled"})
		return "cancelled"
	}
	if r.passed[name] == nil {
		own := maps.Clone(known)
		log, passed := r.steps(job.Value.Get("steps").Elements(), own)
		ended := githubtest.Job{Name: name, Conclusion: "success", Runner: "machine-00", Label: r.expand(job.Value.Get("runs-on"), known), Log: log}
		if !passed {
			r.t.Logf("%s failed:\n%s", name, log)
			ended.Conclusion = "failure"
			r.jobs = append(r.jobs, ended)
			return ended.Conclusion
		}
		r.passed[name], r.jobs = own, append(r.jobs, ended)
	}
	for _, output := range job.Value.Get("outputs").Fields() {
		known["needs."+job.Key+".outputs."+output.Key] = r.expand(output.Value, r.passed[name])
	}
	return "success"
}

func (r *runner) steps(steps []*yamlx.Node, known values) (log string, passed bool) {
	known["runner.temp"] = r.t.TempDir()
	workspace, tip := known["runner.temp"], r.repo.Tip(githubtest.DefaultBranch)
	for _, step := range steps {
		with := func(name string) string { return r.expand(step.Get("with", name), known) }
		action, _, _ := strings.Cut(step.Get("uses").Str(), "@")
		switch {
		case action == "actions/setup-go", strings.HasPrefix(step.Get("run").Str(), "go install "):
			continue // sweepgate is on the PATH
		case action == "actions/checkout":
			workspace = r.checkOut(cmp.Or(with("ref"), tip))
		case action == "actions/upload-artifact":
			r.upload(with("name"), with("path"), step.Get("with", "overwrite").True())
		case action == "actions/download-artifact":
			r.download(cmp.Or(with("name"), with("pattern")), with("path"))
		default:
			printed, err := r.shell(step, workspace, known)
			log += printed
			if err != nil {
				return log, false
			}
		}
	}
	return log, true
}

func (r *runner) shell(step *yamlx.Node, workspace string, known values) (log string, err error) {
	outputFile := filepath.Join(known["runner.temp"], "step-outputs")
	cmd := exec.CommandContext(r.t.Context(), "bash", "-e", "-c", step.Get("run").Str())
	cmd.Dir = workspace
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + known["runner.temp"], "GITHUB_OUTPUT=" + outputFile, "GITHUB_SHA=" + r.repo.Tip(githubtest.DefaultBranch),
	}, r.env...)
	for _, variable := range step.Get("env").Fields() {
		cmd.Env = append(cmd.Env, variable.Key+"="+r.expand(variable.Value, known))
	}
	printed, err := cmd.CombinedOutput()
	outputs, _ := os.ReadFile(outputFile) // most steps write none
	if len(outputs) > maxOutputs {
		r.t.Fatalf("a step has %d bytes of outputs", len(outputs))
	}
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		known["steps."+step.Get("id").Str()+".outputs."+name] = value
	}
	return string(printed), err
}

// checkOut gives a clone that has only the commit's own history.
func (r *runner) checkOut(sha string) string {
	if r.workspaces[sha] == "" {
		r.workspaces[sha] = r.t.TempDir()
		for _, args := range [][]string{{"init"}, {"remote", "add", "origin", r.repo.Dir()}, {"fetch", "origin", sha}, {"checkout", sha}} {
			if out, err := exec.CommandContext(r.t.Context(), "git", append([]string{"-C", r.workspaces[sha]}, args...)...).CombinedOutput(); err != nil {
				r.t.Fatalf("git %v: %v: %s", args, err, out)
			}
		}
	}
	return r.workspaces[sha]
}

// upload takes a file, a folder, or FOLDER/**/*.EXTENSION.
func (r *runner) upload(name, source string, overwrite bool) {
	root, extension, _ := strings.Cut(source, "/**/*")
	files := githubtest.Files{}
	must(r.t, filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(file, extension) {
			return err
		}
		content, err := os.ReadFile(file)
		files[strings.TrimPrefix(cmp.Or(strings.TrimPrefix(file, root), entry.Name()), "/")] = string(content)
		return err
	}))
	if len(files) == 0 || r.artifacts[name] != nil && !overwrite {
		r.t.Fatalf("the artifact %s is empty, or is there already", name)
	}
	r.artifacts[name] = files
	r.run.Upload(name, files)
}

// download merges the artifacts that fit into one folder.
func (r *runner) download(pattern, folder string) {
	count := 0
	for name, files := range r.artifacts {
		if fits, _ := path.Match(pattern, name); !fits {
			continue
		}
		count++
		if r.mostListed > 0 && count > r.mostListed {
			return
		}
		for file, content := range files {
			writeFile(r.t, filepath.Join(folder, file), content)
		}
	}
}

func writeFile(t *testing.T, file, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(content), 0o600))
}
