// Package review compares two commits of a benchmark repository: what happens to
// its matrix and changelog, what a sweep would run, and what is wrong.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// Input is what a review is made from.
type Input struct {
	// Base is the merge base of the target branch and Head.
	Base, Head *repo.Commit
	// Tip is the target branch's. Without it, no conflict is looked for.
	Tip *repo.Commit
	// Trusted is the default branch's tip, which the schemas come from. Without it, they come from Tip or Base.
	Trusted *repo.Commit
	// Unmergeable is true if the host says that Head conflicts with the target branch.
	Unmergeable bool
	Settings    config.Settings
	// PR is the pull request's number, or 0 when it is not known.
	PR int
	// RepoURL is the repository's web address. Without it, the changelog's links tell.
	RepoURL string
	// Recipes gives the official vLLM recipes. It is called only if there is a launch
	// to compare, and may be nil.
	Recipes func(context.Context) (*repo.Commit, error)
	// Cookbook gives the files under one folder of SGLang's repository, or fs.ErrNotExist
	// if it has no such folder. It too is called only for a launch, and may be nil.
	Cookbook func(ctx context.Context, folder string) (*repo.Commit, error)
	// Today is the date by which retirements are judged.
	Today time.Time
	// Cache may be nil.
	Cache *Cache
}

// Report is the outcome of a review. Its JSON is that of `sweepgate check`.
type Report struct {
	Version  int         `json:"version"`
	Base     string      `json:"base"`
	Head     string      `json:"head"`
	Findings []Finding   `json:"findings"`
	Diff     matrix.Diff `json:"diff"`
	Plan     matrix.Plan `json:"plan"`
	// Workloads is nil in a repository that has none.
	Workloads *WorkloadDiff `json:"workloads,omitempty"`
	// Ignored holds the findings that a comment in the file silences.
	Ignored    []Finding   `json:"ignored"`
	Alignments []Alignment `json:"alignments"`
	// Relevant is false for a change that touches nothing that is read here.
	Relevant bool `json:"relevant"`
	// Unread lists the files that do not parse at base or head. The diff and the
	// plan leave out what they hold.
	Unread []string `json:"unread"`
	// Partial is true when the head's changelog, a master or a changed workload cannot be used.
	Partial    bool      `json:"partial"`
	BasePoints int       `json:"base_points"`
	HeadPoints int       `json:"head_points"`
	Changelog  Changelog `json:"changelog"`
	// Conflicts lists the files that keep the head from being merged with Input.Tip. They
	// are no findings. With ConflictsUnsure, it is only known that one of them does.
	Conflicts       []string `json:"conflicts,omitempty"`
	ConflictsUnsure bool     `json:"conflicts_unsure,omitempty"`

	// BaseMatrix and HeadMatrix are what Diff compares.
	BaseMatrix *matrix.Matrix `json:"-"`
	HeadMatrix *matrix.Matrix `json:"-"`
	// ChangedFiles gives, by config key, the names of the files that make its points touched.
	ChangedFiles map[string][]string `json:"-"`
	// SweepKey is equal for two heads when a sweep of one is as good as of the other.
	SweepKey string `json:"-"`
	// FormerSweepKey is the SweepKey of the releases that hashed whole files, which stored sweeps may hold.
	FormerSweepKey string `json:"-"`
	// Settings are those that the review was made with.
	Settings config.Settings `json:"-"`

	// stopped is set when a limit ended the review before any rule ran.
	stopped bool
}

// Changelog sums up what happened to the changelog.
type Changelog struct {
	// Path is "" in a repository that has none.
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
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == level {
			count++
		}
	}
	return count
}

// Checked reports whether a rule's silence can be trusted: a file that does not
// parse hides the mistakes in it, and a rule may be off.
func (r *Report) Checked(ruleID string) bool {
	ran := !r.stopped && r.Settings.Rules[ruleID] != config.Off
	needsNoParse := ruleID == yamlSyntax.ID || ruleID == conflictMarker.ID || ruleID == inputLimit.ID
	return ran && (!r.Partial || needsNoParse)
}

// Run reviews a change. Faults in the files are findings; an error means that
// the files could not be read at all.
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
	if limit, past := errors.AsType[*pastLimit](err); past {
		report, err = limit.report(in), nil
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
	r := newReader(ctx, in.Cache)
	defer r.close()
	c, err := load(r, in)
	if err != nil {
		return nil, err
	}
	var basePoints int
	var counting conc.WaitGroup
	counting.Go(func() { basePoints = c.base.countPoints() })
	entriesUnread := !c.logRead && (c.faults[c.head.layout.Changelog] != nil || len(c.entryFiles.added) > 0)
	report := &Report{
		Version: 1, Base: in.Base.SHA, Head: in.Head.SHA,
		Alignments: c.alignments, Diff: c.diff, Plan: c.plan, Workloads: c.workloadReview.diff, Unread: c.unread,
		Partial: !c.matrixWhole || entriesUnread || c.workloadReview.partial, ChangedFiles: c.changedFiles(), Settings: in.Settings, SweepKey: c.sweepKey(),
		BaseMatrix: c.base.matrix, HeadMatrix: c.head.matrix,
		Changelog: Changelog{
			Path: c.head.layout.Changelog, Appended: c.logRead && c.log.Appended() && len(c.entryFiles.rewritten) == 0,
			NewEntries: len(c.log.New), AppendOnly: len(c.appendOnlyEntries()) > 0, Entries: c.log.New,
		},
	}
	report.FormerSweepKey = c.formerSweepKey()
	report.Findings, report.Ignored = c.readSources(c.applyRules())
	report.Relevant = len(report.Findings)+len(c.alignments) > 0 || !c.diff.Empty() || c.touchesOurFiles() || c.workloadReview.touched
	counting.Wait()
	report.BasePoints, report.HeadPoints = basePoints, basePoints+len(c.diff.Added)-len(c.diff.Removed)
	return report, c.reader.err()
}

// EditsSettings reports whether a change touches the settings file. Such a change
// is reviewed with the defaults when the trusted settings have mistakes, so that
// they cannot block their own repair.
func EditsSettings(base, head *repo.Commit) bool {
	return base.BlobID(config.Path) != head.BlobID(config.Path)
}

// ReadMatrix reads the masters of one commit.
func ReadMatrix(ctx context.Context, commit *repo.Commit, settings config.Settings) (*matrix.Matrix, error) {
	r := newReader(ctx, nil)
	s := &side{commit: commit, layout: settings.Paths.Locate(commit)}
	if len(s.layout.Masters) == 0 {
		return nil, fmt.Errorf("found no configs/*-master.yaml; name the masters under paths.masters in %s", config.Path)
	}
	var masters []*matrix.Master
	for _, path := range s.layout.Masters {
		file := r.master(commit, path)
		if file.fault != nil {
			return nil, fmt.Errorf("%s:%d: %s", path, file.fault.Line, file.fault.Message)
		}
		masters = append(masters, file.master)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	if err := matrix.CheckTogether(masters...); err != nil {
		return nil, err
	}
	return matrix.New(masters...), nil
}
