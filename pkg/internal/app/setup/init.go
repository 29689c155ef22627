package setup

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/deploy"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Where the sample files go in a new repository.
const (
	LaunchScript    = "benchmarks/launch.sh"
	sampleMaster    = "configs/gpu-master.yaml"
	sampleChangelog = "perf-changelog.yaml"
	// These two are in the folder of workflows.
	sampleSweep = "sweep.yml"
	sampleJobs  = "sweep-jobs.yml"
)

// File is one that `sweepgate init` writes.
type File struct{ Path, Content string }

// MissingFiles returns the files that a repository lacks for a sweep. A repository that sweeps in its own way lacks at most the settings.
func MissingFiles(ctx context.Context, tree *repo.Commit) ([]File, error) {
	settings, err := config.Load(ctx, tree, review.RuleIDs())
	if err != nil {
		return nil, err
	}
	all, err := readWorkflows(ctx, tree, settings.Sweep)
	if err != nil {
		return nil, err
	}
	var files []File
	add := func(target, sample string) {
		if content, _ := deploy.Samples.ReadFile(path.Base(sample)); !tree.Has(target) { // every sample is embedded
			files, tree = append(files, File{target, string(content)}), tree.With(target, content)
		}
	}
	hasSettings := tree.Has(config.Path)
	if !hasSettings {
		settings.Paths = strayPaths(tree)
	}
	if (!hasSettings || settings.Sweep.Workflow == sampleSweep) && !hasWorkloads(tree) && !all.haveOwnSweep(settings.Sweep) {
		for _, file := range []string{actions.WorkflowFolder + sampleSweep, actions.WorkflowFolder + sampleJobs, LaunchScript} {
			add(file, file)
		}
		layout := settings.Paths.Locate(tree)
		if len(layout.Masters) == 0 && len(settings.Paths.Masters) == 0 {
			add(path.Join(layout.Root, sampleMaster), sampleMaster)
		}
		if layout.EntryFolder == "" {
			add(settings.Paths.ChangelogUnder(layout.Root), sampleChangelog)
		}
	}
	if hasSettings {
		return files, nil
	}
	text, err := Starter(ctx, tree)
	return append(files, File{config.Path, text}), err
}

// haveOwnSweep reports whether a workflow acts on the sweep labels, takes sweepgate's inputs, or has a sample's name. The samples do not count.
func (all workflows) haveOwnSweep(settings config.Sweep) bool {
	sweep := all.likeliestSweep(settings).file
	return slices.ContainsFunc(all, func(w workflow) bool {
		hasSampleName := w.file == sampleSweep || w.file == sampleJobs
		isSample := hasSampleName && strings.Contains(w.text, results.JobFileName)
		return w.label != "" || !isSample && (hasSampleName || w.file == sweep)
	})
}
