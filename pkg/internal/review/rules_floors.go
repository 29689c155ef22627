package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var evalFloor = Rule{
	ID: "eval-floor", Level: config.Warning,
	Doc: "The change lowers or removes an [eval's floor](results.md#correct), adds one under the floor that applied, or leaves their file unusable.",
	run: func(p *ruleRun) {
		basePath, headPath := p.floorsPath(p.base), p.floorsPath(p.head)
		if p.Base.BlobID(basePath) == p.Head.BlobID(headPath) {
			return
		}
		before, baseFault := p.readFloors(p.base, basePath)
		after, headFault := p.readFloors(p.head, headPath)
		switch {
		case baseFault != nil:
		case headFault != nil:
			if !p.markerStandsIn(headPath) {
				p.report(headPath, headFault.Line, "unusable", "No eval can pass, as the floors cannot be used. %s", headFault.Message).isAbout("unusable")
			}
		case headPath != "":
			p.reportLowered(headPath, before, after)
		case len(before) > 0:
			p.report(basePath, 1, "deleted", "The eval floors are removed, which leaves %v for every task. Restore the file, or say why in the pull request.", floors.Fallback).isAbout("deleted")
		}
	},
}

func (c *change) floorsPath(s *side) string {
	return floors.Find(s.commit, floors.Places(c.Settings.Results.Floors, s.layout.Root))
}

func (c *change) readFloors(s *side, path string) (floors.Table, *yamlx.Error) {
	file := c.reader.yaml(s.commit, path)
	if file.fault != nil {
		return nil, file.fault
	}
	return floors.Read(file.Root)
}

func (p *ruleRun) reportLowered(path string, before, after floors.Table) {
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, key := range slices.SortedFunc(maps.Keys(either), func(a, b floors.Key) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Task, b.Task))
	}) {
		old, now := before.Of(key), after.Of(key)
		name := "The default floor of " + quote(key.Task)
		if key.Model != "" {
			name = fmt.Sprintf("The floor of %s for %s", quote(key.Task), quote(key.Model))
		}
		var change string
		if _, kept := after[key]; !kept {
			change = fmt.Sprintf("was %v and is removed, which leaves %v", old.Score, now.Score)
		} else if now.Score < old.Score {
			change = fmt.Sprintf("falls from %v to %v", old.Score, now.Score)
		} else {
			continue
		}
		p.report(path, now.Line, key.Model+"\x00"+key.Task, "%s %s. Restore it, or say why in the pull request.", name, change).
			isAbout(key.Model, key.Task, fmt.Sprint(now.Score))
	}
}
