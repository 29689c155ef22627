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
	"github.com/spf13/pflag"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// changeFlags say which change of which local repository a command is about.
type changeFlags struct {
	dir, base, head, recipes, cookbook string
	pr                                 int
	// settings names the commit to read the settings from, in place of base.
	settings string
	// staged takes the index for the head, in place of the working tree.
	staged     bool
	skipInputs bool
	// format is the value of --format.
	format string
	// git is the repository. It is open while the command runs.
	git *repo.Git
}

// attach gives cmd the flag -C and the named flags (base, head or pr). cmd then calls run with the repository open.
func (f *changeFlags) attach(cmd *cobra.Command, run func(*cobra.Command, []string) error, flags ...string) *cobra.Command {
	var optional pflag.FlagSet
	optional.StringVar(&f.base, "base", "", "the target branch, as a `REV` (default: the remote's default branch)")
	optional.StringVar(&f.head, "head", "", "read the commit `REV` (default: the working tree)")
	optional.IntVar(&f.pr, "pr", 0, "the pull request's number `N`, for the changelog link")
	for _, name := range flags {
		cmd.Flags().AddFlag(optional.Lookup(name))
	}
	cmd.Flags().StringVarP(&f.dir, "dir", "C", ".", "run in the git repository at `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if f.git, err = repo.Open(f.dir); err != nil {
			return err
		}
		return errors.Join(run(cmd, args), f.git.Close())
	}
	return cmd
}

// review reviews the change, and also returns what was reviewed.
func (f *changeFlags) review(ctx context.Context) (review.Input, *review.Report, error) {
	in, err := f.input(ctx)
	if err != nil {
		return in, nil, err
	}
	report, err := review.Run(ctx, in)
	return in, report, err
}

func (f *changeFlags) input(ctx context.Context) (review.Input, error) {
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
	err := f.readCommits(ctx, &in)
	if err == nil && f.settings != "" {
		in.Trusted, err = f.commitAt(ctx, f.settings)
	}
	if err != nil {
		return in, err
	}
	in.Settings, err = config.Load(ctx, cmp.Or(in.Trusted, in.Tip), review.RuleIDs())
	if _, mistaken := errors.AsType[config.Mistakes](err); mistaken && in.EditsSettings() {
		return in, nil
	}
	return in, err
}

// readCommits fills in the head, the target branch's tip and their merge base.
func (f *changeFlags) readCommits(ctx context.Context, in *review.Input) error {
	head, err := f.git.Resolve(ctx, cmp.Or(f.head, "HEAD"))
	if err != nil && f.head == "" && f.hasNoCommit(ctx) {
		return errors.New("this branch has no commit yet, so there is no change; commit the files, and make the change on a new branch")
	}
	target := f.base
	if err == nil && target == "" {
		target, err = f.git.DefaultBranch(ctx)
	}
	if err != nil {
		return err
	}
	tip, err := f.git.Resolve(ctx, target)
	if err != nil {
		return err
	}
	heads := f.parents(ctx, head)
	var base string
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() (err error) {
		in.Head, err = f.headCommit(ctx)
		return err
	})
	reads.Go(func() (err error) {
		in.Tip, err = f.git.Commit(ctx, tip)
		return err
	})
	reads.Go(func() (err error) {
		base, err = f.git.MergeBase(ctx, tip, heads...)
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	in.Base = in.Tip
	if base != tip {
		in.Base, err = f.git.Commit(ctx, base)
	}
	return err
}

// hasNoCommit reports whether the repository is valid, but its branch has no commit yet.
func (f *changeFlags) hasNoCommit(ctx context.Context) bool {
	if _, err := f.git.Resolve(ctx, "HEAD"); err == nil {
		return false
	}
	_, err := f.git.TopLevel(ctx)
	return err == nil
}

// parents returns the commits that the change builds on. During a merge,
// the working tree and the index already hold the other side's changes.
func (f *changeFlags) parents(ctx context.Context, head string) []string {
	if f.head == "" {
		if merging, err := f.git.Resolve(ctx, "MERGE_HEAD"); err == nil {
			return []string{head, merging}
		}
	}
	return []string{head}
}

func (f *changeFlags) headCommit(ctx context.Context) (*repo.Commit, error) {
	switch {
	case f.staged:
		return f.git.Staged(ctx)
	case f.head == "":
		return f.git.WorkingTree(ctx)
	}
	return f.commitAt(ctx, f.head)
}

// headWithSettings returns the head with its own settings, for a command that looks at no change.
func (f *changeFlags) headWithSettings(ctx context.Context) (*repo.Commit, config.Settings, error) {
	head, err := f.headCommit(ctx)
	if err != nil {
		return nil, config.Settings{}, err
	}
	settings, err := config.Load(ctx, head, review.RuleIDs())
	return head, settings, err
}

func (f *changeFlags) commitAt(ctx context.Context, rev string) (*repo.Commit, error) {
	sha, err := f.git.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	return f.git.Commit(ctx, sha)
}
