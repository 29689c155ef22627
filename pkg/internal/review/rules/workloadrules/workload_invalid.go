// Package workloadrules has the rules about the workloads of a repository in the format of vllm-project/perf-eval.
package workloadrules

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// WorkloadInvalid reports what would make a workload's job fail.
func WorkloadInvalid(p *rules.Pass) {
	w := &p.Workloads
	if len(w.Head.Paths) > 0 && !p.Head.Has(workload.ProfilesPath) {
		p.Report(workload.ProfilesPath, 1, "no profiles", "The GPU profiles are removed, and no workload can run without them. Restore the file.").
			IsAbout("no profiles")
	}
	inProfiles := map[string]bool{}
	for _, file := range w.Head.Paths {
		if fault := w.Head.Parsed[file].Fault; fault == nil {
			reportErrors(p, file, inProfiles)
		} else if p.Faults[file] == nil && len(p.Plan.Workloads) > 0 {
			p.Report(file, fault.Line, file, "This file does not parse, at the base either, and that fails every build. %s", fault.Message).
				IsAbout(file).Severity = config.Warning
		}
	}
}

// reportErrors records the problems of GPU profiles in inProfiles, so that a profile which many workloads use is reported once.
func reportErrors(p *rules.Pass, file string, inProfiles map[string]bool) {
	isChanged := slices.ContainsFunc(p.Workloads.Diff.Changes, func(c workload.Change) bool { return c.Path == file })
	if char := workload.UnsafeCharacter(file); char != "" && isChanged {
		p.Report(file, 1, file, "The path has %s, so a build cannot be told to run it. Rename the file, with only letters, digits, `_`, `.` and `-`.",
			yamlx.Quote(strconv.Quote(char))).IsAbout(file)
	}
	old := subjectsAtBase(p, file, workload.File.Errors)
	editsScripts := slices.ContainsFunc([]string{workload.ParserPath, workload.BenchPath, workload.GeneratorPath}, func(script string) bool {
		return p.Base.Has(script) && p.Edits(script)
	})
	for _, problem := range p.Workloads.Head.File(file).Errors() {
		ofProfile, willFail := problem.Path == workload.ProfilesPath, isChanged && problem.Certain
		if ofProfile && inProfiles[problem.Subject] || old[problem.Subject] && !willFail {
			continue
		}
		inProfiles[problem.Subject] = inProfiles[problem.Subject] || ofProfile
		switch f := reportProblem(p, problem); {
		case old[problem.Subject]:
			f.Severity, f.Message = config.Warning, f.Message+" The base has this too."
		case editsScripts && !problem.Certain:
			f.Severity, f.Message = config.Warning, f.Message+" If the edited scripts accept it, leave it."
		}
	}
}

// subjectsAtBase returns the subjects of the problems that a workload had at base, with the names that its bench configs have now.
func subjectsAtBase(p *rules.Pass, file string, find func(workload.File) []*workload.Problem) map[string]bool {
	w, old := &p.Workloads, p.BasePath(file)
	for _, gone := range w.Base.Paths { // a file that was renamed and edited still has its model and GPU
		if old == "" && !p.Head.Has(gone) && w.Base.File(gone).Model() == w.Head.File(file).Model() && w.Base.File(gone).GPU() == w.Head.File(file).GPU() {
			old = gone
		}
	}
	if !w.Base.Parses(old) {
		return nil
	}
	renames := w.Head.File(file).RenamesSince(w.Base.File(old))
	return group.Set(find(w.Base.File(old)), func(problem *workload.Problem) string { return renames.Replace(problem.Subject) })
}

func reportProblem(p *rules.Pass, problem *workload.Problem) *finding.Finding {
	lines := p.Head.Lines(problem.Path)
	below := slices.IndexFunc(lines[min(max(problem.Line-1, 0), len(lines)):], func(text []byte) bool { return bytes.Contains(text, []byte(problem.Word)) })
	f := p.Report(problem.Path, problem.Line+max(below, 0), problem.Path+" "+problem.Subject, "%s", problem.Message).IsAbout(problem.Path, problem.Subject)
	if problem.Meant != "" {
		f.Suggest(finding.Replace(problem.Misspelt, problem.Meant))
	}
	return f
}
