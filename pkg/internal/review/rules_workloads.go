package review

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var workloadInvalid = Rule{
	ID: "workload-invalid", Level: config.Error,
	Doc: "A [workload](workloads.md) has something that its job would refuse, mostly after its wait for a GPU: an unknown profile, field or category, a missing field, or a value of the wrong kind. " +
		"It is only a warning where the change edits the scripts, and these may now accept it.",
	run: func(p *ruleRun) {
		w := &p.workloadReview
		if len(w.head.files) > 0 && !p.Head.Has(workload.ProfilesPath) {
			p.report(workload.ProfilesPath, 1, "no profiles", "The GPU profiles are removed, and no workload can run without them. Restore the file.").isAbout("no profiles")
		}
		inProfiles := map[string]bool{}
		for _, file := range w.head.paths() {
			p.reportInvalid(file, inProfiles)
		}
	},
}

// reportInvalid notes the problems of profiles in inProfiles, as many workloads share one.
func (p *ruleRun) reportInvalid(file string, inProfiles map[string]bool) {
	w := &p.workloadReview
	if !w.head.parses(file) {
		if p.faults[file] == nil && len(w.planned) > 0 {
			fault := w.head.files[file].fault
			p.report(file, fault.Line, file, "This file does not parse, at the base either, and that fails every build. %s", fault.Message).isAbout(file).Severity = config.Warning
		}
		return
	}
	isChanged := slices.ContainsFunc(w.diff.Changes, func(c WorkloadChange) bool { return c.Path == file })
	if char := workload.Unnameable(file); char != "" && isChanged {
		p.report(file, 1, file, "The path has %s, so a build cannot be told to run it. Rename the file, with only letters, digits, `_`, `.` and `-`.", quote(strconv.Quote(char))).isAbout(file)
	}
	old := p.problemsAtBase(file, workload.File.Refusals)
	editsScripts := slices.ContainsFunc([]string{workload.ParserPath, workload.BenchPath, workload.GeneratorPath}, func(script string) bool {
		return p.Base.Has(script) && p.Base.BlobID(script) != p.Head.BlobID(script)
	})
	for _, problem := range w.head.file(file).Refusals() {
		isTold := problem.Path == workload.ProfilesPath && inProfiles[problem.Subject]
		willFail := isChanged && problem.Proved
		if isTold || old[problem.Subject] && !willFail {
			continue
		}
		inProfiles[problem.Subject] = inProfiles[problem.Subject] || problem.Path == workload.ProfilesPath
		finding := p.reportProblem(problem)
		switch {
		case old[problem.Subject]:
			finding.Severity, finding.Message = config.Warning, finding.Message+" The base has this too."
		case editsScripts && !problem.Proved:
			finding.Severity, finding.Message = config.Warning, finding.Message+" If the edited scripts accept it, leave it."
		}
	}
}

var workloadMistake = Rule{
	ID: "workload-mistake", Level: config.Warning,
	Doc: "A [workload](workloads.md#warnings) has something that its job accepts, and that is seldom meant: a field that does nothing, idle GPUs, a wrong precision on the dashboard, " +
		"quotes in `serve_args`, an image that the build overrides, more repetitions in the same time, or another workload's name.",
	run: func(p *ruleRun) {
		w := &p.workloadReview
		if !w.touched {
			return
		}
		p.reportStrayWorkloads()
		tasks := w.base.tasks()
		for _, file := range w.head.paths() {
			if w.head.parses(file) {
				p.reportMistakes(file, tasks)
			}
		}
		p.reportSharedNames()
		p.reportRepeats(workload.ProfilesPath, yamlx.NewDuplicates(w.base.profiles.Duplicates, w.head.profiles.Duplicates))
	},
}

func (p *ruleRun) reportMistakes(file string, tasks []string) {
	w, basePath := &p.workloadReview, p.basePath(file)
	old, now := p.problemsAtBase(file, workload.File.Mistakes), w.head.file(file)
	for _, problem := range slices.Concat(now.Mistakes(), now.MoreRepetitions(w.base.file(basePath)), now.MisspeltTasks(tasks)) {
		if !old[problem.Subject] {
			p.reportProblem(problem)
		}
	}
	var repeats []yamlx.Duplicate
	if w.base.parses(basePath) {
		repeats = w.base.files[basePath].Duplicates
	}
	p.reportRepeats(file, yamlx.NewDuplicates(repeats, w.head.files[file].Duplicates))
}

// tasks returns those of lm-eval that any workload names.
func (s *workloadSide) tasks() []string {
	var tasks []string
	for file := range s.files {
		for _, task := range s.file(file).Root.Get("lm_eval", "tasks").Elements() {
			tasks = append(tasks, task.Get("name").Str())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(tasks)))
}

func (p *ruleRun) reportStrayWorkloads() {
	w := &p.workloadReview
	for _, file := range p.changed {
		isNew := p.Head.Entry(file).ID != "" && (p.Base.Entry(file).ID == "" || w.base.files[file] != nil)
		if !workload.LooksLikeOne(file) || w.head.files[file] != nil || !isNew {
			continue
		}
		if p.Head.Has(file) {
			p.report(file, 1, file, "No build runs this file, as builds look only for `workloads/*.yaml`. If it is a workload, move or rename it.").isAbout(file)
		} else {
			p.report(file, 1, file, "This is a link, so it is neither reviewed nor swept. Make it a file.").isAbout(file, "link")
		}
	}
}

// reportSharedNames points at the workloads that have newly taken a name.
func (p *ruleRun) reportSharedNames() {
	w := &p.workloadReview
	isNewcomer := func(f workload.File) bool {
		return w.base.file(p.basePath(f.Path)).Root.Get("name").Str() != f.Root.Get("name").Str()
	}
	holders := map[string]string{}
	var newcomers []workload.File
	for _, path := range w.head.paths() {
		switch file := w.head.file(path); {
		case file.Root.Get("name").Str() == "":
		case isNewcomer(file):
			newcomers = append(newcomers, file)
		default:
			holders[file.Name()] = path
		}
	}
	for _, file := range newcomers {
		if holder := holders[file.Name()]; holder != "" {
			p.reportProblem(file.SharesName(holder))
		}
		holders[file.Name()] = cmp.Or(holders[file.Name()], file.Path)
	}
}

// problemsAtBase returns the subjects of what the file had wrong before, wherever it then was.
func (c *change) problemsAtBase(file string, find func(workload.File) []*workload.Problem) map[string]bool {
	subjects := map[string]bool{}
	if base, path := &c.workloadReview.base, c.basePath(file); base.parses(path) {
		for _, problem := range find(base.file(path)) {
			subjects[problem.Subject] = true
		}
	}
	return subjects
}

func (p *ruleRun) reportProblem(problem *workload.Problem) *Finding {
	line := problem.Line
	if problem.Word != "" {
		lines := slices.Collect(bytes.Lines(p.reader.text(p.Head, problem.Path)))
		line += max(slices.IndexFunc(lines[min(line-1, len(lines)):], func(text []byte) bool { return bytes.Contains(text, []byte(problem.Word)) }), 0)
	}
	finding := p.report(problem.Path, line, problem.Path+" "+problem.Subject, "%s", problem.Message).isAbout(problem.Path, problem.Subject)
	if problem.Meant != "" {
		finding.fix = replacing(problem.Misspelt, problem.Meant)
	}
	return finding
}
