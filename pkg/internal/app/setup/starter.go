package setup

import (
	"context"
	_ "embed" // for the template
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

//go:embed starter.yaml.tmpl
var starterTemplate string

type starterData struct {
	config.Layout
	// Paths holds the files that would not be found by themselves.
	Paths config.Paths
	// Workflow can be dispatched, and Follow start on the labels by themselves.
	Workflow string
	Follow   []string
	// Batched is set if Workflow cuts its plan into batches, and so has no limit of 256 jobs.
	Batched bool
	// Named are the runs that a privileged workflow dispatches for the labels.
	Named []config.NamedRun
	// Repeating are those of Follow that sweep again on every push.
	Repeating []string
	// Waiter is the place that waits for every check, or "".
	Waiter string
	// Rivals are all that act on the labels.
	Rivals []string
	// VLLM and SGLang are set where the repository launches them.
	VLLM, SGLang bool
	// Buildkite is a guess at the ORG/PIPELINE of a repository that runs its workloads there, or "".
	Buildkite string
	// Results is set where the workflows upload results under the default names.
	Results bool
	// ReuseCommands are those that the workflows show, unless they show all.
	ReuseCommands []string
	// Publishers are the merge workflows that publish the run which a reuse command names.
	Publishers []string
}

// Starter writes commented settings that fit a repository, and that start no
// sweep where the repository already does.
func Starter(ctx context.Context, commit *repo.Commit) (string, error) {
	data := starterData{Paths: strayPaths(commit)}
	data.Layout = data.Paths.Locate(commit)
	settings := config.Default().Sweep
	workflows, err := readWorkflows(ctx, commit, settings)
	if err != nil {
		return "", err
	}
	for _, w := range workflows {
		if w.label != "" {
			data.addRival(w, workflows)
		}
	}
	sweep := workflows.likeliestSweep(settings)
	data.Workflow, data.Batched = sweep.file, len(data.Rivals) == 0 && strings.Contains(sweep.text, "--format batches")
	if data.Waiter, err = findWaiter(ctx, commit); err != nil {
		return "", err
	}
	data.Results = workflows.upload(config.Default().Results.Benchmarks)
	commands, err := reuseCommandsIn(ctx, commit, workflows, settings.ReuseCommands)
	if err != nil {
		return "", err
	}
	if len(commands) < len(settings.ReuseCommands) {
		data.ReuseCommands = commands
	}
	for _, w := range workflows {
		if len(w.publishes) > 0 {
			// Its scripts may take more commands than it mentions, and one that is left out would never be judged.
			data.ReuseCommands = group.Unique(slices.Concat(w.publishes, settings.ReuseCommands), group.Self)
			data.Publishers = append(data.Publishers, w.file)
		}
	}
	data.VLLM = hasWorkloads(commit)
	if data.VLLM && len(data.Rivals) == 0 {
		if data.Buildkite, err = findPipeline(ctx, commit); err != nil {
			return "", err
		}
	}
	for _, master := range data.Masters {
		content, err := commit.Read(ctx, master)
		if err != nil {
			return "", err
		}
		data.VLLM = data.VLLM || strings.Contains(string(content), "vllm")
		data.SGLang = data.SGLang || strings.Contains(string(content), "sglang")
	}
	var out strings.Builder
	functions := template.FuncMap{"list": flowList, "quote": strconv.Quote}
	err = template.Must(template.New("").Funcs(functions).Parse(starterTemplate)).Execute(&out, data)
	return out.String(), err
}

// likeliestSweep returns the workflow that takes the most of our inputs, or the zero value.
func (all workflows) likeliestSweep(settings config.Sweep) workflow {
	var best workflow
	mostInputs := 2 // a `ref` alone is too common to tell a sweep from a release
	for _, w := range all {
		if count := len(w.Takes(settings)); count > mostInputs && w.Problem(settings) == "" {
			best, mostInputs = w, count
		}
	}
	return best
}

func (data *starterData) addRival(w workflow, all workflows) {
	data.Rivals = append(data.Rivals, w.file)
	for _, r := range w.relays {
		named := config.NamedRun{Workflow: r.target, Name: r.nameOfRuns(all.named(r.target).RunName)}
		if named.Name != "" && !slices.Contains(data.Named, named) {
			data.Named = append(data.Named, named)
		}
	}
	if w.privileged {
		return
	}
	data.Follow = append(data.Follow, w.file)
	if w.repeatsSweeps() {
		data.Repeating = append(data.Repeating, w.file)
	}
}

// strayPaths looks for a changelog and masters that are not in their usual places.
func strayPaths(commit *repo.Commit) (paths config.Paths) {
	for _, file := range commit.Paths() {
		if path.Base(file) == "perf-changelog.yaml" && paths.Locate(commit).Changelog == "" {
			paths.Changelog = file
		}
	}
	if len(paths.Locate(commit).Masters) == 0 {
		for _, file := range commit.Paths() {
			isMaster := strings.HasSuffix(file, "-master.yaml") && !strings.Contains(file, "deprecated/")
			pattern := path.Join(path.Dir(file), "*-master.yaml")
			if isMaster && !slices.Contains(paths.Masters, pattern) {
				paths.Masters = append(paths.Masters, pattern)
			}
		}
	}
	return paths
}

func flowList(items []string) string {
	return "[" + strings.Join(group.Map(items, strconv.Quote), ", ") + "]"
}

func hasWorkloads(commit *repo.Commit) bool {
	return slices.ContainsFunc(commit.Paths(), func(file string) bool { return path.Dir(file) == "workloads" })
}
