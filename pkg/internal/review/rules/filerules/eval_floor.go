package filerules

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// EvalFloor reports the eval floors that are lowered or removed.
func EvalFloor(p *rules.Pass) {
	find := func(s *change.Side) string {
		return floors.Find(s.Commit, floors.Places(p.Settings.Results.Floors, s.Root))
	}
	basePath, headPath := find(p.Base), find(p.Head)
	if !p.Differs(basePath, headPath) {
		return
	}
	before, baseFault := readFloors(p.Base.YAML(basePath))
	after, headFault := readFloors(p.Head.YAML(headPath))
	switch {
	case baseFault != nil || headFault != nil && reportsMarker(p, headPath):
	case headFault != nil:
		p.Report(headPath, headFault.Line, "unusable", "No eval can pass, as the floors cannot be used. %s", headFault.Message).IsAbout("unusable")
	case headPath != "":
		reportLowered(p, headPath, before, after)
	case len(before) > 0:
		p.Report(basePath, 1, "deleted", "The eval floors are removed, which leaves %v for every task. Restore the file, or say why in the pull request.",
			floors.Fallback).IsAbout("deleted")
	}
}

func readFloors(file *change.File) (floors.Table, *yamlx.Error) {
	table, fault := floors.Read(file.Root)
	return table, cmp.Or(file.Fault, fault)
}

func reportLowered(p *rules.Pass, path string, before, after floors.Table) {
	either := maps.Clone(before)
	maps.Copy(either, after)
	byName := func(a, b floors.Key) int { return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Task, b.Task)) }
	for _, key := range slices.SortedFunc(maps.Keys(either), byName) {
		old, now := before.Of(key), after.Of(key)
		name, what := "The default floor of "+quote(key.Task), fmt.Sprintf("falls from %v to %v", old.Score, now.Score)
		if key.Model != "" {
			name = fmt.Sprintf("The floor of %s for %s", quote(key.Task), quote(key.Model))
		}
		if _, kept := after[key]; !kept {
			what = fmt.Sprintf("was %v and is removed, which leaves %v", old.Score, now.Score)
		} else if now.Score >= old.Score || isNewTask(p, before, key.Task) {
			continue
		}
		p.Report(path, now.Line, key.Model+"\x00"+key.Task, "%s %s. Restore it, or say why in the pull request.", name, what).
			IsAbout(key.Model, key.Task, fmt.Sprint(now.Score))
	}
}

// isNewTask reports whether the base has floors, but neither a floor for the task nor a file that is named after it.
func isNewTask(p *rules.Pass, before floors.Table, task string) bool {
	return len(before) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(key floors.Key) bool { return key.Task == task }) &&
		!slices.ContainsFunc(p.Base.Paths(), func(file string) bool { return strings.EqualFold(path.Base(file), task+".yaml") })
}
