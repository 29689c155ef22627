package workloadrules

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules/filerules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// WorkloadMistake reports what a workload's job accepts, but its author is unlikely to mean.
func WorkloadMistake(p *rules.Pass) {
	w := &p.Workloads
	if !w.Edited {
		return
	}
	reportUnusedFiles(p)
	reportDuplicates := func(basePath, headPath string) {
		filerules.ReportDuplicates(p, headPath, cmp.Or(w.Base.Parsed[basePath], &change.File{}).Duplicates, w.Head.Parsed[headPath].Duplicates)
	}
	tasks := group.FlatMap(group.Map(w.Base.Paths, w.Base.File), workload.File.TaskNames)
	tasks = slices.Compact(slices.Sorted(slices.Values(tasks)))
	for _, file := range group.Filter(w.Head.Paths, w.Head.Parses) {
		old, now := subjectsAtBase(p, file, workload.File.Mistakes), w.Head.File(file)
		for _, problem := range slices.Concat(now.Mistakes(), now.MoreRepetitions(w.Base.File(p.BasePath(file))), now.MisspeltTasks(tasks)) {
			if !old[problem.Subject] {
				reportProblem(p, problem)
			}
		}
		reportDuplicates(p.BasePath(file), file)
	}
	reportSharedNames(p)
	reportDuplicates(workload.ProfilesPath, workload.ProfilesPath)
}

// reportUnusedFiles reports the new files that look like workloads, but that no build would run.
func reportUnusedFiles(p *rules.Pass) {
	for _, file := range p.Changed {
		isNew := p.Head.HasEntry(file) && (!p.Base.HasEntry(file) || p.Workloads.Base.Has(file))
		switch {
		case !isNew || !workload.IsYAMLInFolder(file) || p.Workloads.Head.Has(file):
		case p.Head.Has(file):
			p.Report(file, 1, file, "No build runs this file, as builds look only for `workloads/*.yaml`. If it is a workload, move or rename it.").IsAbout(file)
		default:
			p.Report(file, 1, file, "This is a link, so it is neither reviewed nor swept. Make it a file.").IsAbout(file, "link")
		}
	}
}

// reportSharedNames reports the workloads that newly take the name of another.
func reportSharedNames(p *rules.Pass) {
	owners := map[string]string{} // paths, by name
	var renamed []workload.File
	for _, file := range group.Map(p.Workloads.Head.Paths, p.Workloads.Head.File) {
		switch name := file.Root.Get("name").Str(); name {
		case "":
		case p.Workloads.Base.File(p.BasePath(file.Path)).Root.Get("name").Str():
			owners[name] = file.Path
		default:
			renamed = append(renamed, file)
		}
	}
	for _, file := range renamed {
		if owner := owners[file.Name()]; owner != "" {
			reportProblem(p, file.SharesName(owner))
		} else {
			owners[file.Name()] = file.Path
		}
	}
}
