package review

import (
	"context"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
)

// TipChangesPlan reports whether in.Tip has changed, since in.Base, a config that the report's
// entries select, or a file behind its points or workloads. A sweep of in.Head then says
// nothing sure of what a merge would land. The report must be that of in.
func (r *Report) TipChangesPlan(ctx context.Context, in Input) (bool, error) {
	if in.Tip == nil || in.Tip.SHA == in.Base.SHA {
		return false, nil
	}
	c := &change{Input: in, reader: newReader(ctx, in.Cache), memo: runMemo{siblings: map[string][]string{}}}
	defer c.reader.close()
	head, tip, entries := newSide(in.Head, in.Settings.Paths), newSide(in.Tip, in.Settings.Paths), r.Changelog.Entries
	var files []string
	for _, planned := range r.Plan.Workloads {
		files = append(files, planned.Path, workload.ProfilesPath)
	}
	for _, row := range rowsOf(slices.Collect(maps.Values(pointsNamed(r.HeadMatrix, entries)))) {
		// The tip may have added a script or a shared block that the row would take up.
		files = slices.Concat(files, head.recipeFiles(row), c.scriptsRun(head, row), tip.recipeFiles(row), tip.files.Of(row))
	}
	fileChanged := slices.ContainsFunc(files, func(file string) bool { return in.Base.BlobID(file) != in.Tip.BlobID(file) })
	if fileChanged || len(entries) == 0 {
		return fileChanged, c.reader.err()
	}
	// Everybody edits the masters, so they count config by config.
	var masters []*matrix.Master
	for _, file := range tip.layout.Masters {
		masters = append(masters, c.reader.master(in.Tip, file).master)
	}
	masters = slices.DeleteFunc(masters, func(master *matrix.Master) bool { return master == nil })
	before, after := pointsNamed(r.BaseMatrix, entries), pointsNamed(matrix.New(masters...), entries)
	samePoints := maps.EqualFunc(before, after, func(matrix.Point, matrix.Point) bool { return true })
	return !samePoints, c.reader.err()
}

// pointsNamed returns the points of the configs and scenarios that some entries name.
func pointsNamed(m *matrix.Matrix, entries []changelog.Entry) map[matrix.ID]matrix.Point {
	points := map[matrix.ID]matrix.Point{}
	for _, entry := range entries {
		for _, cfg := range selected(m, entry) {
			for _, point := range cfg.Points() {
				if SelectsScenario(entry, point.Row.Scenario) {
					points[point.ID()] = point
				}
			}
		}
	}
	return points
}
