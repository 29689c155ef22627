package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// WorkloadDiff is what a change does to a repository's workloads.
type WorkloadDiff struct {
	Changes []WorkloadChange `json:"changes"`
	// SharedFiles are the changed files that every workload runs through. They select none.
	SharedFiles []string `json:"shared_files"`
}

// WorkloadChange is one workload that is added, changed or removed.
type WorkloadChange struct {
	// Workload is the head's, or the base's if it is removed.
	matrix.Workload
	Kind WorkloadKind `json:"kind"`
	// Differences are those of its own file, and ProfileDifferences those of its GPU's profile.
	Differences        []matrix.Difference `json:"differences,omitempty"`
	ProfileDifferences []matrix.Difference `json:"profile_differences,omitempty"`
}

// WorkloadKind is what happens to a workload.
type WorkloadKind string

// The kinds.
const (
	WorkloadAdded   WorkloadKind = "added"
	WorkloadChanged WorkloadKind = "changed"
	WorkloadRemoved WorkloadKind = "removed"
)

// workloadSide is the workloads of the base or the head.
type workloadSide struct {
	workload.Setup
	profiles *parsed
	files    map[string]*parsed
}

// workloadReview is empty in a repository without GPU profiles.
type workloadReview struct {
	base, head workloadSide
	diff       *WorkloadDiff
	planned    []matrix.Workload
	// touched is set when the change edits a workload, or what runs it.
	touched bool
	// partial is set when it is not known what a sweep would run.
	partial bool
}

func isSharedByWorkloads(file string) bool {
	inFolder := strings.HasPrefix(file, "lib/") || strings.HasPrefix(file, ".buildkite/")
	return inFolder && file != workload.ProfilesPath && !isMarkdown(file)
}

func (c *change) loadWorkloads() {
	if !c.Base.Has(workload.ProfilesPath) && !c.Head.Has(workload.ProfilesPath) {
		return
	}
	w := &c.workloadReview
	w.diff = &WorkloadDiff{Changes: []WorkloadChange{}, SharedFiles: []string{}}
	for _, file := range c.changed {
		if isSharedByWorkloads(file) {
			w.diff.SharedFiles = append(w.diff.SharedFiles, file)
		}
		w.touched = w.touched || isSharedByWorkloads(file) || file == workload.ProfilesPath || workload.LooksLikeOne(file)
	}
	if !w.touched {
		return
	}
	w.base, w.head = c.readWorkloads(c.Base), c.readWorkloads(c.Head)
	for _, file := range w.head.paths() {
		c.compareWorkload(file)
	}
	for _, file := range w.base.paths() {
		if w.head.files[file] == nil {
			w.diff.Changes = append(w.diff.Changes, WorkloadChange{Workload: w.base.file(file).Describe(), Kind: WorkloadRemoved})
		}
	}
	needsProfiles := len(w.planned) > 0 || slices.Contains(c.changed, workload.ProfilesPath)
	if fault := w.head.profiles.fault; fault != nil && needsProfiles {
		c.noteUnreadWorkload(workload.ProfilesPath, fault)
	}
	slices.Sort(c.unread)
	c.plan.Workloads = w.planned
}

func (c *change) readWorkloads(commit *repo.Commit) workloadSide {
	text := func(file string) string { return string(c.reader.text(commit, file)) }
	parse := func(file *string) *parsed {
		return c.reader.parse(commit, *file, "workload "+commit.BlobID(*file), func(data []byte) (*parsed, error) {
			doc, err := workload.Parse(data)
			if err != nil {
				return nil, err
			}
			return &parsed{Document: *doc}, nil
		})
	}
	s := workloadSide{profiles: parse(new(workload.ProfilesPath)), files: map[string]*parsed{}}
	s.Scripts = workload.ReadScripts(text(workload.ParserPath), text(workload.BenchPath), text(workload.GeneratorPath))
	s.Profiles, s.Env = s.profiles.Root, c.Settings.Sweep.Env
	if s.Profiles == nil && s.profiles.fault == nil && commit.Has(workload.ProfilesPath) {
		s.Profiles = &yamlx.Node{Kind: yamlx.Map}
	}
	paths := slices.DeleteFunc(slices.Clone(commit.Paths()), func(file string) bool { return !s.Scripts.Finds(file) })
	for i, file := range (iter.Mapper[string, *parsed]{MaxGoroutines: parallelReads}).Map(paths, parse) {
		s.files[paths[i]] = file
	}
	return s
}

func (s *workloadSide) paths() []string { return slices.Sorted(maps.Keys(s.files)) }

// file has no root where the side lacks it, or it does not parse.
func (s *workloadSide) file(path string) workload.File {
	file := workload.File{Setup: &s.Setup, Path: path}
	if s.parses(path) {
		file.Root = s.files[path].Root
	}
	return file
}

func (s *workloadSide) parses(path string) bool {
	return s.files[path] != nil && s.files[path].fault == nil
}

func (c *change) noteUnreadWorkload(file string, fault *yamlx.Error) {
	c.faults[file], c.unread, c.workloadReview.partial = fault, append(c.unread, file), true
}

// compareWorkload puts one of the head's in the diff and the plan, if what it runs has changed.
func (c *change) compareWorkload(file string) {
	w := &c.workloadReview
	isNew := w.base.files[file] == nil
	if fault := w.head.files[file].fault; fault != nil {
		if isNew || c.Base.BlobID(file) != c.Head.BlobID(file) {
			c.noteUnreadWorkload(file, fault)
		}
		return
	}
	before, after := w.base.file(file), w.head.file(file)
	edit := WorkloadChange{Workload: after.Describe(), Kind: WorkloadChanged}
	if isNew {
		edit.Kind = WorkloadAdded
	} else if w.base.parses(file) {
		if old := w.base.Profiles.Get(after.GPU()); old != nil && after.Profile() != nil {
			edit.ProfileDifferences = workload.Differences(old, after.Profile())
		}
		if len(edit.ProfileDifferences) == 0 && workload.Meaning(before.Root) == workload.Meaning(after.Root) {
			return
		}
		edit.Differences = workload.Differences(before.Root, after.Root)
	}
	w.diff.Changes = append(w.diff.Changes, edit)
	if workload.Unnameable(file) != "" {
		w.partial = true
	} else {
		w.planned = append(w.planned, edit.Workload)
	}
}

// keyLines names what the planned workloads run, and marks the files that this accounts for.
func (w *workloadReview) keyLines(accounted map[string]bool) []string {
	if !w.touched {
		return nil
	}
	accounted[workload.ProfilesPath] = w.head.Profiles != nil
	for _, file := range slices.Concat(w.base.paths(), w.head.paths()) {
		accounted[file] = workload.Unnameable(file) == ""
	}
	var lines []string
	for _, planned := range w.planned {
		file := w.head.file(planned.Path)
		lines = append(lines, fmt.Sprintf("workload %q %s", file.Path, digest([]string{workload.Meaning(file.Root) + workload.Meaning(file.Profile())})))
	}
	return lines
}
