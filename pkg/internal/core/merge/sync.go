package merge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// syncDraft is the commit that a sync would make, and what prevents it.
type syncDraft struct {
	target Target
	spec   SyncSpec

	pr              pull.PullRequest
	paths           config.Paths
	base, tip, head *repo.Commit
	// entryFolder is "" unless the target branch keeps one entry file for each pull request.
	entryFolder string
	// misplaced is set if a new entry is in the wrong place, and nobody has waived that.
	misplaced bool
}

// PlanSync compares a pull request with its target branch, and describes the commit that would sync the two.
func PlanSync(ctx context.Context, f SyncFacts) (_ Target, _ SyncSpec, err error) {
	pr, settings, entries := f.Pull, f.Input.Settings, f.Report.Changelog.Entries
	d := syncDraft{pr: pr, paths: settings.Paths, base: f.Input.Base, tip: f.Tip, head: f.Input.Head, entryFolder: settings.Paths.Locate(f.Tip).EntryFolder}
	d.misplaced = slices.ContainsFunc(f.Report.Findings, func(found review.Finding) bool { return found.SyncRepairs && f.Waivers.Blocks(found) })
	d.spec = SyncSpec{Head: pr.Head, Message: d.repairMessage()}
	d.target.Moved = d.tip.SHA != d.base.SHA
	if d.target.Moved {
		d.spec.Tip, d.spec.Message = d.tip.SHA, fmt.Sprintf("Merge %s into %s", pr.BaseRef, pr.HeadBranch)
	}
	if f.SkipsSweep {
		d.spec.Message += "\n\n" + pull.SkipSweep // or the sync would start the sweep
	}
	reviewed := f.Input
	reviewed.Tip = f.Tip
	if d.target.ChangesPlan, err = f.Report.TipChangesPlan(ctx, reviewed); err != nil {
		return Target{}, SyncSpec{}, err
	}
	err = errors.Join(d.findOverlap(ctx), d.nameEntryFile(ctx, entries), d.mergeChangelog(ctx))
	if err == nil && d.target.Moved && settings.Merge.Method == config.Rebase {
		err = d.linkFirst(ctx, entries)
	}
	if err == nil && f.WantsMerge {
		err = d.findHolds(ctx, f)
	}
	return d.target, d.spec, err
}

// repairMessage is the message of a commit that only repairs the changelog.
func (d *syncDraft) repairMessage() string {
	if d.misplaced {
		return "Move the changelog entry to its place"
	}
	return "Fill in the changelog's link"
}

// linkFirst fills in the link, or renames the entry file, in a plain commit before the merge commit. A rebase drops merge commits with their edits.
func (d *syncDraft) linkFirst(ctx context.Context, entries []changelog.Entry) error {
	link := *d
	link.tip, link.target, link.spec = d.base, Target{}, SyncSpec{Head: d.pr.Head, Message: d.repairMessage()}
	err := errors.Join(link.nameEntryFile(ctx, entries), link.mergeChangelog(ctx))
	d.target.ChangelogProblem = cmp.Or(d.target.ChangelogProblem, link.target.ChangelogProblem)
	if link.target.LinkMissing {
		d.spec.First, d.spec.Writes = &link.spec, nil
	}
	return err
}

// findOverlap looks further than the review, which names only the files that surely conflict.
func (d *syncDraft) findOverlap(ctx context.Context) error {
	files, err := conflict.Find(ctx, d.base, d.tip, d.head)
	d.target.Overlap, d.target.Conflicts = slices.Concat(files.Sure, files.Possible), files.Sure
	return err
}

func (d *syncDraft) entryFile() string {
	return path.Join(d.entryFolder, changelog.FileName(d.pr.Number))
}

// entryFileTaken says why the entry cannot have the pull request's number for its name, or is "".
func (d *syncDraft) entryFileTaken() string {
	if !d.tip.Has(d.entryFile()) && !d.base.Has(d.entryFile()) {
		return ""
	}
	return fmt.Sprintf("`%s` already has a file `%s`, which this entry would overwrite; give the entry another name", d.pr.BaseRef, d.entryFile())
}

// nameEntryFile renames an entry file from a placeholder to the pull request's number.
func (d *syncDraft) nameEntryFile(ctx context.Context, entries []changelog.Entry) error {
	if len(entries) != 1 || !changelog.HasPlaceholderName(entries[0].File) || path.Dir(entries[0].File) != d.entryFolder {
		return nil
	}
	if taken := d.entryFileTaken(); taken != "" {
		d.target.LinkMissing, d.target.ChangelogProblem = true, taken
		return nil
	}
	content, err := d.head.Read(ctx, entries[0].File)
	d.target.LinkMissing, d.spec.Writes = true, map[string][]byte{entries[0].File: nil, d.entryFile(): content}
	return err
}

type changelogFile struct {
	commit *repo.Commit
	path   string
	repo.Entry
}

func (d *syncDraft) changelogOf(commit *repo.Commit) changelogFile {
	file := d.paths.Locate(commit).Changelog
	return changelogFile{commit, file, commit.Entry(file)}
}

func (d *syncDraft) mergeChangelog(ctx context.Context) (err error) {
	ancestor, theirs, ours := d.changelogOf(d.base), d.changelogOf(d.tip), d.changelogOf(d.head)
	if ancestor.ID == "" || theirs.ID == "" || ours.ID == "" || ours.ID == ancestor.ID {
		return nil // git can tell what becomes of it
	}
	var texts [3][]byte
	for i, log := range []changelogFile{ancestor, theirs, ours} {
		if texts[i], err = log.commit.Read(ctx, log.path); err != nil {
			return err
		}
	}
	ancestorText, theirText, ourText := texts[0], texts[1], texts[2]
	target := &d.target
	isChangelog := func(path string) bool { return path == ancestor.path || path == theirs.path || path == ours.path }
	target.Overlap, target.Conflicts = slices.DeleteFunc(target.Overlap, isChangelog), slices.DeleteFunc(target.Conflicts, isChangelog)
	target.ChangelogOverlaps = theirs.ID != ancestor.ID

	merged, problem := changelog.Sides{Ancestor: ancestorText, Target: theirText, Change: ourText, Link: d.pr.URL(), MovesEntries: d.misplaced}.Merge()
	listIsFrozen := d.entryFolder != ""
	if listIsFrozen && problem == nil {
		merged, problem = d.moveToEntryFile(theirText, merged)
	}
	switch {
	case problem != nil && (target.ChangelogOverlaps || listIsFrozen || d.misplaced):
		target.ChangelogProblem = problem.Error()
	case problem == nil:
		onlyLinkDiffers := !target.ChangelogOverlaps && !bytes.Equal(merged, ourText)
		target.LinkMissing = target.LinkMissing || onlyLinkDiffers
		d.spec.Own = &OwnMerge{
			HeadPath: ours.path, Ancestor: ancestor.Entry, Content: merged,
			Path: changedSide(ancestor.path, theirs.path, ours.path), Mode: changedSide(ancestor.Mode, theirs.Mode, ours.Mode),
		}
	}
	return nil
}

// moveToEntryFile moves the change's entry from a frozen list to its own file, and returns the list without it.
func (d *syncDraft) moveToEntryFile(frozen, merged []byte) ([]byte, error) {
	moved, problem := changelog.ToEntryFile(frozen, merged)
	switch taken := d.entryFileTaken(); {
	case moved == nil:
		return merged, problem
	case taken != "":
		d.target.LinkMissing = true // or a merge would put the entry in the frozen list
		return nil, errors.New(taken)
	case d.head.Has(d.entryFile()):
		return nil, errors.New("the change has an entry both in the frozen list and in a file of its own")
	}
	d.spec.Writes = map[string][]byte{d.entryFile(): moved}
	return append([]byte{}, frozen...), problem
}

// changedSide merges a value that at most one side has changed.
func changedSide(ancestor, theirs, ours string) string {
	if ours == ancestor {
		return theirs
	}
	return ours
}
