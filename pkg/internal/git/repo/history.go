package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Merge is a commit that merged the target branch into a pull request's branch.
type Merge struct {
	SHA         string
	Own, Target string // its parents
}

// MergesSince returns the merges between base and head that have exactly one parent in the history of base, the latest first.
func (g *Git) MergesSince(ctx context.Context, base, head string) ([]Merge, error) {
	out, err := g.run(ctx, "rev-list", "--topo-order", "--parents", "--end-of-options", base+".."+head)
	if err != nil {
		return nil, err
	}
	onBranch := map[string]bool{}
	for line := range strings.Lines(out) {
		onBranch[strings.Fields(line)[0]] = true
	}
	var merges []Merge
	for line := range strings.Lines(out) {
		shas := strings.Fields(line)
		if len(shas) != 3 || onBranch[shas[1]] == onBranch[shas[2]] {
			continue
		}
		if onBranch[shas[2]] {
			slices.Reverse(shas[1:])
		}
		merges = append(merges, Merge{SHA: shas[0], Own: shas[1], Target: shas[2]})
	}
	return merges, nil
}

// LocalDefaultBranch returns the local branch with the name of the remote's default branch. It returns "" if there is none, or if it is checked out.
func (g *Git) LocalDefaultBranch(ctx context.Context) string {
	// Each of these fails only where there is no such branch.
	remote, _ := g.DefaultBranch(ctx)
	remote, _ = g.run(ctx, "rev-parse", "--symbolic-full-name", remote)
	_, name, _ := strings.Cut(strings.TrimPrefix(remote, "refs/remotes/"), "/")
	local := "refs/heads/" + name
	current, _ := g.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if _, err := g.Resolve(ctx, local); err != nil || local == current {
		return ""
	}
	return local
}

// ConflictStages returns the ancestor's, our and their version of a file that is
// in conflict. It is nil if the file is not, or if a side lacks it.
func (g *Git) ConflictStages(ctx context.Context, path string) ([][]byte, error) {
	out, err := g.run(ctx, "ls-files", "-z", "--unmerged", "--", ":(top,literal)"+path)
	records := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	if err != nil || len(records) != 3 {
		return nil, err
	}
	stages := make([][]byte, len(records))
	for i, record := range records {
		if stages[i], err = g.ReadBlob(ctx, strings.Fields(record)[1]); err != nil {
			return nil, err
		}
	}
	return stages, nil
}

// RebaseStep is the commit that a rebase is at.
type RebaseStep struct {
	Commit, Onto string
	Last         string // of the branch before the rebase
	// Uncommitted is set from a conflict until its resolution is committed.
	Uncommitted bool
}

// RebaseStep returns the current step of a rebase. It reads git's state files, as REBASE_HEAD is not yet written when a merge driver runs.
func (g *Git) RebaseStep(ctx context.Context) (step RebaseStep, rebasing bool) {
	dir, err := g.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return step, false
	}
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // most are missing
		return strings.TrimSpace(string(content))
	}
	step = RebaseStep{Commit: read("rebase-apply/original-commit"), Last: read("ORIG_HEAD"), Uncommitted: true}
	if done := read("rebase-merge/done"); done != "" {
		step = RebaseStep{Onto: read("rebase-merge/onto"), Last: read("rebase-merge/orig-head"), Uncommitted: read("MERGE_MSG") != ""}
		// The last line is like "pick SHA subject" or "fixup -C SHA subject".
		for _, word := range strings.Fields(done[strings.LastIndexByte(done, '\n')+1:])[1:] {
			if !strings.HasPrefix(word, "-") {
				step.Commit = word
				break
			}
		}
	}
	if step.Commit != "" && step.Onto == "" {
		// `git rebase --apply` records its base only when it stops.
		step.Onto, _ = g.run(ctx, "rev-list", "-1", "--walk-reflogs", "--grep-reflog=(start): checkout", "--fixed-strings", "HEAD", "--")
	}
	if step.Commit == "" || step.Onto == "" || step.Last == "" {
		return step, false
	}
	step.Commit, err = g.Resolve(ctx, step.Commit)
	return step, err == nil
}
