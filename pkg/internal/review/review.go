// Package review compares two commits of a benchmark repository: what happens to
// its matrix and changelog, what a sweep would run, and what is wrong.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/official"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

type (
	// Input is what a review is made from.
	Input = change.Input
	// Finding is one mistake that a review found.
	Finding = finding.Finding
	// Cache keeps parsed files between reviews.
	Cache = change.Cache
)

// NewCache returns a cache of about the given number of bytes.
func NewCache(bytes int) *Cache { return change.NewCache(bytes) }

// Run reviews a change. Mistakes in the files are findings. An error means that the files could not be read.
func Run(ctx context.Context, in Input) (*Report, error) {
	var conflicts conflict.Files
	search := pool.New().WithErrors()
	if in.Tip != nil && in.Tip != in.Base {
		search.Go(func() (err error) {
			conflicts, err = conflict.Find(ctx, in.Base, in.Tip, in.Head)
			return err
		})
	}
	report, err := run(ctx, in)
	if limit, past := errors.AsType[*change.LimitError](err); past {
		report, err = stoppedReport(in, limit), nil
	}
	if err = cmp.Or(err, search.Wait()); err != nil {
		return report, err
	}
	report.Conflicts = conflicts.Sure
	if in.Unmergeable && len(conflicts.Sure) == 0 {
		report.Conflicts, report.ConflictsUnsure = conflicts.Possible, len(conflicts.Possible) > 0
	}
	return report, nil
}

func run(ctx context.Context, in Input) (*Report, error) {
	c, err := change.Load(ctx, in)
	if err != nil {
		return nil, err
	}
	defer c.Head.Close()
	entriesUnread := !c.Log.Parses && (c.Faults[c.Head.Changelog] != nil || len(c.Log.AddedFiles) > 0)
	compared := official.Compare(ctx, c)
	report := &Report{
		Version: 1, Base: in.Base.SHA, Head: in.Head.SHA, Settings: in.Settings, SweepKey: c.SweepKey(),
		Alignments: compared.Alignments, Diff: c.Diff, Plan: c.Plan, Workloads: c.Workloads.Diff,
		Unread: c.Unread, Partial: !c.MastersParse || entriesUnread || c.Workloads.Partial,
		replacesCurves: c.ReplacesCurves(), BaseMatrix: c.Base.Matrix, HeadMatrix: c.Head.Matrix, ChangedFiles: map[string][]string{},
		Changelog: Changelog{
			Path: c.Head.Changelog, Appended: c.Log.Parses && c.Log.Appended() && len(c.Log.RewrittenFiles) == 0,
			NewEntries: len(c.Log.New), AppendOnly: slices.ContainsFunc(c.Log.New, changelog.Entry.AppendOnly), Entries: c.Log.New,
		},
	}
	if report.SendsPlan = c.SendsPlan(); report.SendsPlan {
		report.Plan.EvalJobs = matrix.Plan{Points: report.EvalPoints(false)}.Jobs()
	}
	report.BasePoints = c.Base.Matrix.CountPoints()
	report.HeadPoints = report.BasePoints + len(c.Diff.Added) - len(c.Diff.Removed)
	for _, rows := range group.By(matrix.RowsOf(c.Diff.Touched), (*matrix.Row).ConfigKey) {
		report.ChangedFiles[rows[0].Config] = group.Unique(group.Map(group.FlatMap(rows, c.EditedFiles), path.Base), group.Self)
	}
	report.Findings, report.Ignored = rules.Apply(Rules, c, compared)
	report.Relevant = len(report.Findings)+len(report.Alignments) > 0 || !c.Diff.Empty() || c.EditsKnownFiles()
	if !in.SkipInputs {
		report.inputs, report.mayRun = c.PlanInputs(), c.Head.LauncherTest()
	}
	return report, c.Head.Err()
}

// stoppedReport is the report of a review that a limit stopped.
func stoppedReport(in Input, limit *change.LimitError) *Report {
	none := matrix.New()
	found := Finding{Rule: LimitRule, Severity: config.Error, Path: limit.Path, Line: 1, Message: limit.Message, ID: digest.Of(limit.Message)[:16]}
	return &Report{
		Version: 1, Base: in.Base.SHA, Head: in.Head.SHA, Relevant: true, Partial: true, Settings: in.Settings, SweepKey: in.Head.SHA,
		Findings: []Finding{found}, Ignored: []Finding{}, Alignments: []official.Alignment{}, Unread: []string{},
		BaseMatrix: none, HeadMatrix: none, Diff: matrix.Compare(none, none, nil), stopped: true,
	}
}

// ReadMatrix reads the masters of one commit.
func ReadMatrix(ctx context.Context, commit *repo.Commit, settings config.Settings) (*matrix.Matrix, error) {
	side := change.OpenTree(ctx, nil, commit).Side(settings.Paths)
	defer side.Close()
	if len(side.Masters) == 0 {
		return nil, fmt.Errorf("found no configs/*-master.yaml; name the masters under paths.masters in %s", config.Path)
	}
	masters := side.ReadMasters()
	for _, name := range side.Masters {
		if _, file := side.Master(name); file.Fault != nil {
			return nil, fmt.Errorf("%s:%d: %s", name, file.Fault.Line, file.Fault.Message)
		}
	}
	return matrix.New(masters...), cmp.Or(side.Err(), matrix.CheckTogether(masters...))
}
