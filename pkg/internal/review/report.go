package review

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/official"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Report is the outcome of a review. Its JSON is the output of `sweepgate check`.
type Report struct {
	Version  int         `json:"version"`
	Base     string      `json:"base"`
	Head     string      `json:"head"`
	Findings []Finding   `json:"findings"`
	Diff     matrix.Diff `json:"diff"`
	Plan     matrix.Plan `json:"plan"`
	// Workloads is nil in a repository that has none.
	Workloads *workload.Diff `json:"workloads,omitempty"`
	// Ignored holds the findings that a `sweepgate:ignore` comment silences.
	Ignored    []Finding            `json:"ignored"`
	Alignments []official.Alignment `json:"alignments"`
	// Relevant is false if the change touches no file that the review reads.
	Relevant bool `json:"relevant"`
	// Unread lists the files that do not parse at base or head. The diff and the plan leave their content out.
	Unread []string `json:"unread"`
	// Partial is true when the head's changelog, a master or a changed workload cannot be used.
	Partial    bool      `json:"partial"`
	BasePoints int       `json:"base_points"`
	HeadPoints int       `json:"head_points"`
	Changelog  Changelog `json:"changelog"`
	// Conflicts lists the files in which the head conflicts with Input.Tip. Conflicts are not findings.
	// If ConflictsUnsure is set, at least one of the files conflicts, but it is not known which.
	Conflicts       []string `json:"conflicts,omitempty"`
	ConflictsUnsure bool     `json:"conflicts_unsure,omitempty"`

	// BaseMatrix and HeadMatrix are what Diff compares.
	BaseMatrix *matrix.Matrix `json:"-"`
	HeadMatrix *matrix.Matrix `json:"-"`
	// ChangedFiles maps the key of each config with touched points to the names of the edited files that they run.
	ChangedFiles map[string][]string `json:"-"`
	// SweepKey is equal for two heads if a sweep of either is valid for both.
	SweepKey string `json:"-"`
	// SendsPlan is set if the workflow is sent the jobs to run. Evals are then jobs like any other.
	SendsPlan bool `json:"-"`
	// Settings are the settings that the review used.
	Settings config.Settings `json:"-"`

	inputs map[string]Inputs
	mayRun func(file string, row *matrix.Row) bool
	// replacesCurves is set if publishing a sweep of this change replaces whole curves.
	replacesCurves bool
	// stopped is set if a limit ended the review early.
	stopped bool
}

// Changelog sums up what happened to the changelog.
type Changelog struct {
	// Path is "" in a repository without a changelog.
	Path string `json:"path"`
	// Appended is true when the old entries are proved to be intact.
	Appended   bool `json:"appended"`
	NewEntries int  `json:"new_entries"`
	// AppendOnly is true when a new entry has that option.
	AppendOnly bool              `json:"append_only"`
	Entries    []changelog.Entry `json:"-"`
}

// Count returns the number of findings at a level.
func (r *Report) Count(level config.Level) int {
	return group.CountIf(r.Findings, func(f Finding) bool { return f.Severity == level })
}

// LostByPublishing returns the published points that would disappear if a run with only the measured points were published,
// and how many points their curves have now. Nothing is lost if the change is append-only, or the repository does not publish like that.
func (r *Report) LostByPublishing(measured []matrix.Point) (lost []matrix.Point, published int) {
	if !r.replacesCurves {
		return nil, 0
	}
	return matrix.LostByPublishing(r.BaseMatrix, r.HeadMatrix, measured)
}

// Checked reports whether a rule saw the whole change. It did not if it is off, or if a file does not parse.
func (r *Report) Checked(ruleID string) bool {
	needsNoParse := ruleID == "yaml-syntax" || ruleID == "conflict-marker" || ruleID == LimitRule
	return !r.stopped && r.Settings.Rules[ruleID] != config.Off && (!r.Partial || needsNoParse)
}

// selected returns the points of a matrix that the new entries select, whatever their options.
func (r *Report) selected(m *matrix.Matrix) []matrix.Point {
	return group.FlatMap(r.Changelog.Entries, func(entry changelog.Entry) []matrix.Point { return entry.Points(m) })
}

// TipChangesPlan reports whether the target branch has changed, since the merge base, a config that the entries select or a file
// that the plan runs. If so, a sweep of the head did not measure what a merge would produce. in must be the report's own input.
func (r *Report) TipChangesPlan(ctx context.Context, in Input) (bool, error) {
	if in.Tip == nil || in.Tip.SHA == in.Base.SHA {
		return false, nil
	}
	head, tip := change.OpenTree(ctx, in.Cache, in.Head).Side(in.Settings.Paths), change.OpenTree(ctx, in.Cache, in.Tip).Side(in.Settings.Paths)
	defer head.Close()
	defer tip.Close()
	files := group.FlatMap(r.Plan.Workloads, func(w matrix.Workload) []string { return []string{w.Path, workload.ProfilesPath} })
	for _, row := range matrix.RowsOf(r.selected(r.HeadMatrix)) {
		// The tip may have added a script or a shared block that the row would run after the merge.
		files = append(files, slices.Concat(head.FilesRun(row), tip.RecipeFiles(row), tip.Files.Of(row))...)
	}
	changed := slices.ContainsFunc(files, func(file string) bool { return in.Base.BlobID(file) != in.Tip.BlobID(file) })
	if !changed && len(r.Changelog.Entries) > 0 {
		// Nearly every pull request edits a master, so compare the selected points and not the files.
		before, after := r.selected(r.BaseMatrix), r.selected(matrix.New(tip.ReadMasters()...))
		changed = !maps.Equal(group.Set(before, matrix.Point.ID), group.Set(after, matrix.Point.ID))
	}
	return changed, cmp.Or(head.Err(), tip.Err())
}
