package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Workloads is what a change does to the workloads. It is empty in a repository without GPU profiles.
type Workloads struct {
	Diff *workload.Diff
	// Edited is set if the change edits a workload, or a file that runs workloads. Only then are Base and Head read.
	Edited     bool
	Base, Head WorkloadSide
	// Partial is set if it is not known what a sweep would run.
	Partial bool
}

// WorkloadSide is the workloads of the base or the head.
type WorkloadSide struct {
	workload.Setup
	// Paths lists the workloads in order.
	Paths []string
	// Parsed holds the files of Paths, and the profiles.
	Parsed map[string]*File
}

// Has reports whether a path is one of Paths.
func (s *WorkloadSide) Has(path string) bool {
	return s.Parsed[path] != nil && path != workload.ProfilesPath
}

// Parses reports whether a workload exists and parses.
func (s *WorkloadSide) Parses(path string) bool { return s.Has(path) && s.Parsed[path].Fault == nil }

// File returns a workload. Its Root is nil if it is missing or does not parse.
func (s *WorkloadSide) File(path string) workload.File {
	return workload.File{Setup: &s.Setup, Path: path, Root: cmp.Or(s.Parsed[path], &File{}).Root}
}

// RunsWorkloads reports whether a file is part of the code that every workload uses.
func RunsWorkloads(file string) bool {
	return (strings.HasPrefix(file, "lib/") || strings.HasPrefix(file, ".buildkite/")) && file != workload.ProfilesPath && !isMarkdown(file)
}

func (c *Change) loadWorkloads() {
	if !c.Base.Has(workload.ProfilesPath) && !c.Head.Has(workload.ProfilesPath) {
		return
	}
	w, editsProfiles := &c.Workloads, slices.Contains(c.Changed, workload.ProfilesPath)
	w.Diff = &workload.Diff{Changes: []workload.Change{}, SharedFiles: append([]string{}, group.Filter(c.Changed, RunsWorkloads)...)}
	w.Edited = editsProfiles || len(w.Diff.SharedFiles) > 0 || slices.ContainsFunc(c.Changed, workload.IsYAMLInFolder)
	if !w.Edited {
		return
	}
	w.Base, w.Head = c.readWorkloads(c.Base), c.readWorkloads(c.Head)
	for _, file := range w.Head.Paths {
		c.compareWorkload(file)
	}
	for _, file := range w.Base.Paths {
		if !w.Head.Has(file) {
			w.Diff.Changes = append(w.Diff.Changes, workload.Change{Workload: w.Base.File(file).Describe(), Kind: workload.Removed})
		}
	}
	if fault := w.Head.Parsed[workload.ProfilesPath].Fault; fault != nil && (editsProfiles || len(c.Plan.Workloads) > 0) {
		c.markUnread(workload.ProfilesPath, fault)
		w.Partial = true
	}
}

func (c *Change) readWorkloads(side *Side) WorkloadSide {
	text := func(file string) string { return string(side.Text(file)) }
	parse := func(file string) *File { return side.Parse(file, "workload", workload.Parse) }
	profiles := parse(workload.ProfilesPath)
	s := WorkloadSide{Parsed: map[string]*File{workload.ProfilesPath: profiles}}
	s.Scripts = workload.ReadScripts(text(workload.ParserPath), text(workload.BenchPath), text(workload.GeneratorPath))
	s.Paths, s.Env = group.Filter(side.Paths(), s.Scripts.Finds), c.Settings.Sweep.Env
	if profiles.Fault == nil && side.Has(workload.ProfilesPath) {
		s.Profiles = cmp.Or(profiles.Root, &yamlx.Node{Kind: yamlx.Map})
	}
	for i, file := range ReadEach(s.Paths, parse) {
		s.Parsed[s.Paths[i]] = file
	}
	return s
}

// compareWorkload adds a head workload to the diff and the plan, if it is new or runs something else than at base.
func (c *Change) compareWorkload(file string) {
	w := &c.Workloads
	if fault := w.Head.Parsed[file].Fault; fault != nil {
		if !w.Base.Has(file) || c.Edits(file) {
			c.markUnread(file, fault)
			w.Partial = true
		}
		return
	}
	before, after := w.Base.File(file), w.Head.File(file)
	edit := workload.Change{Workload: after.Describe(), Kind: workload.Changed}
	if !w.Base.Has(file) {
		edit.Kind = workload.Added
	} else if w.Base.Parses(file) {
		if old := w.Base.Profiles.Get(after.GPU()); old != nil && after.Profile() != nil {
			edit.ProfileDifferences = workload.Differences(old, after.Profile())
		}
		if len(edit.ProfileDifferences) == 0 && workload.Canonical(before.Root) == workload.Canonical(after.Root) {
			return
		}
		edit.Differences = workload.Differences(before.Root, after.Root)
	}
	w.Diff.Changes = append(w.Diff.Changes, edit)
	if workload.UnsafeCharacter(file) != "" {
		w.Partial = true
	} else {
		c.Plan.Workloads = append(c.Plan.Workloads, edit.Workload)
	}
}
