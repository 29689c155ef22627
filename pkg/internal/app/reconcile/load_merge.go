package reconcile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
	"github.com/sweepgate/sweepgate/pkg/repo"
)

// loadMergeFacts also returns the commit that a sync would make.
func (t *task) loadMergeFacts(ctx context.Context, in inputs, evidence desired.Facts) (f merge.Facts, sync github.SyncSpec, err error) {
	ctx, cancel := t.stored.Interruptible(ctx)
	defer cancel()
	stored, pr, settings := t.stored.State, in.pull.value, in.policy.value.Settings
	f = merge.Facts{
		Now: t.Now(), Pull: pr, Settings: settings.Merge, Access: map[string]pull.Access{}, Unmet: desired.Unmet(stored, evidence),
		SharedBranch: pr.HeadBranch == pr.DefaultBranch || slices.Contains(settings.Branches, pr.HeadBranch), ReuseCommand: evidence.Reuse.Command,
	}
	f.FollowedRunIsLive, f.PushRestartsSweep = evidence.Sweep.CostOfPush(pr, evidence.Reuse)
	for _, login := range []string{stored.Merge.Sync.Actor, stored.Merge.Order.Actor} {
		if f.Access[login], err = t.accessOf(ctx, login); err != nil {
			return f, sync, err
		}
	}
	if stored.Merge.Order.Exists() {
		if f.Changes, err = t.changesSinceOrder(ctx, in); err != nil {
			return f, sync, err
		}
		if f.Checks, err = t.gh.OtherChecks(ctx, pr.Head); github.Refused(err) {
			f.ChecksRefusal = github.Message(err)
		} else if err != nil {
			return f, sync, err
		}
		// The sweep's own verdict speaks for the jobs of a followed run.
		f.Checks = slices.DeleteFunc(f.Checks, func(check merge.Check) bool {
			run := stored.Sweep.OfRun(check.RunID)
			return check.RunID != 0 && run.RunID != 0 && (run.Attempt().Jobs > 0 || run.Stop != nil)
		})
	}
	f.Target, sync, err = t.loadTarget(ctx, in.change.value, pr, settings.Paths)
	return f, sync, err
}

func (t *task) changesSinceOrder(ctx context.Context, in inputs) (_ []string, err error) {
	covered, rules := t.stored.State.Merge.Order.Head, in.policy.value
	if covered == in.pull.value.Head {
		return nil, nil
	}
	var owners signoff.Owners
	if rules.Checklist != "" {
		if owners, err = t.gh.Owners(ctx, rules.Tip); err != nil {
			return nil, err
		}
	}
	return t.changesSince(ctx, in, covered, owners)
}

func (t *task) loadTarget(ctx context.Context, c change, pr pull.PullRequest, paths config.Paths) (target merge.Target, sync github.SyncSpec, err error) {
	tip, err := t.gh.Commit(ctx, c.baseTip)
	if err != nil {
		return target, sync, err
	}
	base, head := c.input.Base, c.input.Head
	files, err := conflict.Find(ctx, base, tip, head)
	if err != nil {
		return target, sync, err
	}
	sync = github.SyncSpec{Head: pr.Head, Message: "Fill in the changelog's link"}
	if target.Moved = tip.SHA != base.SHA; target.Moved {
		sync.Tip, sync.Message = tip.SHA, fmt.Sprintf("Merge %s into %s", pr.BaseRef, pr.HeadBranch)
	}
	if strings.Contains(strings.ToLower(c.comparison.HeadMessage), skipSweep) {
		sync.Message += "\n\n" + skipSweep // or the sync would start the sweep
	}
	target.Overlap, target.Conflicts = slices.Concat(files.Sure, files.Possible), files.Sure

	folder := paths.Locate(tip).EntryFolder
	entryFile, entries := path.Join(folder, changelog.FileName(pr.Number)), c.report.Changelog.Entries
	if len(entries) == 1 && changelog.HasPlaceholderName(entries[0].File) && path.Dir(entries[0].File) == folder {
		content, err := head.Read(ctx, entries[0].File)
		if err != nil {
			return target, sync, err
		}
		target.LinkMissing, sync.Writes = true, map[string][]byte{entries[0].File: nil, entryFile: content}
	}

	var logs [3]changelogFile
	for i, commit := range []*repo.Commit{base, tip, head} {
		file := paths.Locate(commit).Changelog
		logs[i] = changelogFile{commit, file, commit.Entry(file)}
	}
	ancestor, theirs, ours := logs[0], logs[1], logs[2]
	if ancestor.ID == "" || theirs.ID == "" || ours.ID == "" || ours.ID == ancestor.ID {
		return target, sync, nil // git can tell what becomes of it
	}
	var texts [3][]byte
	for i, log := range logs {
		if texts[i], err = log.commit.Read(ctx, log.path); err != nil {
			return target, sync, err
		}
	}
	isChangelog := func(path string) bool { return path == ancestor.path || path == theirs.path || path == ours.path }
	target.Overlap, target.Conflicts = slices.DeleteFunc(target.Overlap, isChangelog), slices.DeleteFunc(target.Conflicts, isChangelog)
	target.ChangelogOverlaps = theirs.ID != ancestor.ID
	merged, problem := changelog.MergeSides(texts[0], texts[1], texts[2], fmt.Sprintf("%s/pull/%d", pr.RepoURL, pr.Number))
	if listIsFrozen := folder != ""; listIsFrozen && problem == nil {
		var moved []byte
		if moved, problem = changelog.ToEntryFile(texts[1], merged); moved != nil && head.Has(entryFile) {
			problem = errors.New("the change has an entry both in the frozen list and in a file of its own")
		} else if moved != nil {
			merged, sync.Writes = append([]byte{}, texts[1]...), map[string][]byte{entryFile: moved}
		}
	}
	switch {
	case problem != nil && (target.ChangelogOverlaps || folder != ""):
		target.ChangelogProblem = problem.Error()
	case problem == nil:
		target.LinkMissing = target.LinkMissing || !target.ChangelogOverlaps && !bytes.Equal(merged, texts[2])
		sync.Own = &github.OwnMerge{
			HeadPath: ours.path, Ancestor: ancestor.Entry, Content: merged,
			Path: changedSide(ancestor.path, theirs.path, ours.path), Mode: changedSide(ancestor.Mode, theirs.Mode, ours.Mode),
		}
	}
	return target, sync, nil
}

type changelogFile struct {
	commit *repo.Commit
	path   string
	repo.Entry
}

// changedSide merges a value that at most one side has changed.
func changedSide(ancestor, theirs, ours string) string {
	if ours == ancestor {
		return theirs
	}
	return ours
}
