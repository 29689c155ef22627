package change

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Log is what a change does to the changelog. New includes the entries of AddedFiles.
type Log struct {
	changelog.Change
	// Parses is false if the new entries are not known, because a file does not parse or is too large.
	Parses bool
	// LineWithoutDash is the line of the first new entry that lacks its `- `, or 0.
	LineWithoutDash int

	// The other fields are set only if the base has a folder of entry files.
	// AddedFiles are paths at head. RewrittenFiles are the base's paths of the files that are edited, renamed or deleted.
	AddedFiles, RewrittenFiles []string
	// InFrozenList are the new entries that were put in the list instead of in a file.
	InFrozenList []changelog.Entry
}

// readChangelog runs beside the other reads of readFiles, none of which writes to c.
func (c *Change) readChangelog() {
	file := c.Head.Changelog
	if !c.Differs(c.Base.Changelog, file) {
		c.Log.Parses = true
		return
	}
	head, headErr := c.Head.read(file, nil)
	base, baseErr := c.Base.read(c.Base.Changelog, nil)
	if errors.Is(headErr, repo.ErrTooLarge) {
		c.markUnread(file, tooLarge())
		return
	}
	if errors.Is(baseErr, repo.ErrTooLarge) {
		c.Log.BaseUnreadable = true
		return
	}
	log, err := changelog.Compare(base, head)
	if fault, ok := errors.AsType[*yamlx.Error](err); ok {
		c.markUnread(file, fault)
		return
	}
	c.Log = Log{Change: *log, Parses: true}
	if len(log.Duplicates) > 0 {
		c.Log.LineWithoutDash = cmp.Or(changelog.LinesWithoutDash(head, log.Duplicates)...)
	}
}

func (c *Change) markUnread(file string, fault *yamlx.Error) {
	c.Faults[file], c.Unread = fault, append(c.Unread, file)
}

// readEntryFiles matches the files of both sides by name, as the whole folder may have moved.
func (c *Change) readEntryFiles() {
	before, after := c.Base.EntryFolder, c.Head.EntryFolder
	if before == "" {
		return
	}
	c.Log.InFrozenList = slices.Clone(c.Log.New)
	for _, file := range c.Changed {
		atBase, atHead := path.Join(before, path.Base(file)), path.Join(cmp.Or(after, before), path.Base(file))
		switch {
		case changelog.IsEntryFile(before, file) && c.Base.Has(file) && c.Differs(file, atHead):
			c.Log.RewrittenFiles = append(c.Log.RewrittenFiles, file)
		case changelog.IsEntryFile(after, file) && c.Head.Has(file) && !c.Base.Has(atBase):
			c.Log.AddedFiles = append(c.Log.AddedFiles, file)
		}
	}
	for _, file := range c.Log.AddedFiles {
		parsed := c.Head.YAML(file)
		if parsed.Fault != nil {
			c.markUnread(file, parsed.Fault)
			c.Log.Parses = false
			continue
		}
		source := cmp.Or(parsed.Root, &yamlx.Node{})
		c.Log.New = append(c.Log.New, changelog.Entry{Line: max(source.Line, 1), Source: source, File: file})
	}
}

// FileOf returns the path of the file that holds a new entry.
func (c *Change) FileOf(entry changelog.Entry) string { return cmp.Or(entry.File, c.Head.Changelog) }

// EntryPath returns the file in which this pull request's entry belongs. The file may not exist yet.
func (c *Change) EntryPath() string {
	if c.Base.EntryFolder == "" {
		return c.Settings.Paths.ChangelogUnder(c.Head.Root)
	}
	return path.Join(cmp.Or(c.Head.EntryFolder, c.Base.EntryFolder), changelog.FileName(c.PR))
}

// selectPlan gathers the points and evals that the new entries select.
func (c *Change) selectPlan() {
	var points []matrix.Point
	var evals []string
	for _, entry := range c.Log.New {
		selected := c.PointsOf(entry)
		if entry.RunsThroughput() {
			points = append(points, selected...)
		}
		if entry.RunsEvals() {
			evals = append(evals, slices.Compact(group.Map(selected, matrix.Point.ConfigKey))...)
		}
	}
	c.Plan = matrix.NewPlan(points, evals)
}

// PointsOf returns the points that a new entry runs, for throughput or for evals.
func (c *Change) PointsOf(entry changelog.Entry) []matrix.Point {
	switch {
	case entry.Has("retired"):
		return nil
	case entry.AppendOnly():
		return group.Introduced(entry.Points(c.Base.Matrix), entry.Points(c.Head.Matrix), matrix.Point.ID)
	}
	return entry.Points(c.Head.Matrix)
}

// ReplacesCurves reports whether publishing a sweep of the change replaces whole curves, as InferenceX's dashboard does.
// The signs of that dashboard are its ingest workflow and `srt-recipe` rows. So are `sweep.reusable` and a level for curve-shrinks.
func (c *Change) ReplacesCurves() bool {
	level := c.Settings.Rules["curve-shrinks"]
	saidInSettings := level != "" && level != config.Off || len(c.Settings.Sweep.Reusable) > 0
	usesDashboard := saidInSettings || c.Trusted.Has(".github/workflows/merge-ingest.yml") ||
		slices.ContainsFunc(c.Head.Matrix.AllRows(), func(row *matrix.Row) bool { return row.Setting("srt-recipe") != "" })
	return usesDashboard && !slices.ContainsFunc(c.Log.New, changelog.Entry.AppendOnly)
}
