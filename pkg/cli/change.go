package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc/pool"
	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// changeFlags say which change of which local repository a command is about.
type changeFlags struct {
	dir, base, head, recipes, cookbook string
	pr                                 int
	// settings names the commit to read them from, in place of base.
	settings string
	// staged takes the index for the head, in place of the working tree.
	staged     bool
	skipInputs bool
}

func (f *changeFlags) addDir(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.dir, "dir", "C", ".", "run in the git repository at `DIR`")
}

func (f *changeFlags) addBase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.base, "base", "", "the `REV` that the change is aimed at (default: the remote's default branch)")
}

func (f *changeFlags) addHead(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.head, "head", "", "read the commit `REV` (default: the working tree)")
}

func (f *changeFlags) addPR(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.pr, "pr", 0, "the pull request's number `N`, for the changelog link")
}

func (f *changeFlags) addRange(cmd *cobra.Command) {
	f.addDir(cmd)
	f.addBase(cmd)
	f.addHead(cmd)
}

// withGit runs do with the repository open.
func (f *changeFlags) withGit(do func(*repo.Git) error) error {
	git, err := repo.Open(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(do(git), git.Close())
}

func (f *changeFlags) review(ctx context.Context) (report *review.Report, err error) {
	err = f.withGit(func(git *repo.Git) error {
		in, err := f.input(ctx, git)
		if err == nil {
			report, err = review.Run(ctx, in)
		}
		return err
	})
	return report, err
}

func (f *changeFlags) input(ctx context.Context, git *repo.Git) (review.Input, error) {
	in := review.Input{PR: f.pr, Today: time.Now(), SkipInputs: f.skipInputs}
	if f.recipes != "" {
		in.Recipes = func(context.Context) (*repo.Commit, error) { return repo.Folder(f.recipes) }
	}
	if f.cookbook != "" {
		in.Cookbook = func(_ context.Context, folder string) (*repo.Commit, error) {
			return repo.Folder(filepath.Join(f.cookbook, folder))
		}
	}
	if f.pr < 0 {
		return in, fmt.Errorf("--pr is %d; give the pull request's number", f.pr)
	}
	err := f.readEnds(ctx, git, &in)
	if err != nil {
		return in, err
	}
	if f.settings != "" {
		if in.Trusted, err = commitAt(ctx, git, f.settings); err != nil {
			return in, err
		}
	}
	in.Settings, err = config.Load(ctx, cmp.Or(in.Trusted, in.Tip), review.RuleIDs())
	if _, mistaken := errors.AsType[config.Mistakes](err); mistaken && in.EditsSettings() {
		return in, nil
	}
	return in, err
}

func (f *changeFlags) headCommit(ctx context.Context, git *repo.Git) (*repo.Commit, error) {
	if f.staged {
		return git.Staged(ctx)
	}
	if f.head == "" {
		return git.WorkingTree(ctx)
	}
	return commitAt(ctx, git, f.head)
}

// readEnds fills in the head, the target branch's tip and their merge base.
func (f *changeFlags) readEnds(ctx context.Context, git *repo.Git, in *review.Input) error {
	head, err := git.Resolve(ctx, cmp.Or(f.head, "HEAD"))
	if err != nil && f.head == "" && f.hasNoCommit(ctx) {
		return errors.New("this branch has no commit yet, so there is no change; commit the files, and make the change on a new branch")
	}
	if err != nil {
		return err
	}
	tip, err := f.resolveTarget(ctx, git)
	if err != nil {
		return err
	}
	heads := []string{head}
	if f.head == "" {
		heads = nextParents(ctx, git, head)
	}
	var base string
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() (err error) {
		in.Head, err = f.headCommit(ctx, git)
		return err
	})
	reads.Go(func() (err error) {
		in.Tip, err = git.Commit(ctx, tip)
		return err
	})
	reads.Go(func() (err error) {
		base, err = git.MergeBase(ctx, tip, heads...)
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	in.Base = in.Tip
	if base != tip {
		in.Base, err = git.Commit(ctx, base)
	}
	return err
}

func (f *changeFlags) resolveTarget(ctx context.Context, git *repo.Git) (string, error) {
	if f.base != "" {
		return git.Resolve(ctx, f.base)
	}
	branch, err := git.DefaultBranch(ctx)
	if err != nil {
		return "", err
	}
	return git.Resolve(ctx, branch)
}

func commitAt(ctx context.Context, git *repo.Git, rev string) (*repo.Commit, error) {
	sha, err := git.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	return git.Commit(ctx, sha)
}

// nextParents returns the parents of the commit that is being made. During a merge,
// the working tree and the index already hold the other side's changes.
func nextParents(ctx context.Context, git *repo.Git, head string) []string {
	if merging, err := git.Resolve(ctx, "MERGE_HEAD"); err == nil {
		return []string{head, merging}
	}
	return []string{head}
}
