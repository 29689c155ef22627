package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

func newMergeDriver() *cobra.Command {
	var f changeFlags
	var install bool
	cmd := &cobra.Command{
		Use:   "merge-driver ANCESTOR OURS THEIRS",
		Short: "Merge the changelog for git, so that appended entries never conflict",
		Long: "A git merge driver for the changelog. Install it in a clone with `sweepgate merge-driver --install`.\n" +
			"The default branch's entries come first, and this branch's after them. Other edits are merged as git would.",
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.withGit(func(git *repo.Git) error {
				if install {
					return installDriver(cmd, git)
				}
				if len(args) < 3 {
					return errors.New("git calls this with three files; to set that up, run `sweepgate merge-driver --install`")
				}
				return mergeChangelog(cmd.Context(), cmd.ErrOrStderr(), git, args[0], args[1], args[2])
			})
		},
	}
	f.addDir(cmd)
	cmd.Flags().BoolVar(&install, "install", false, "set the driver up in this clone")
	return cmd
}

func installDriver(cmd *cobra.Command, git *repo.Git) error {
	// Without it, git would report a conflict in a file that lacks the other side.
	if _, err := exec.LookPath("sweepgate"); err != nil {
		return errors.New("git could not run the driver, as sweepgate is not on your PATH; put it there first")
	}
	tree, err := git.WorkingTree(cmd.Context())
	if err != nil {
		return err
	}
	settings, err := config.Load(cmd.Context(), tree, review.RuleIDs())
	if err != nil {
		return err
	}
	// By name alone, so that it outlasts a move.
	name := path.Base(cmp.Or(settings.Paths.Changelog, "perf-changelog.yaml"))
	if err := git.InstallMergeDriver(cmd.Context(), "sweepgate", "sweepgate merge-driver %O %A %B", name); err != nil {
		return err
	}
	say(cmd.OutOrStdout(), "git now merges %s with sweepgate, which must stay on your PATH.", name)
	return nil
}

func mergeChangelog(ctx context.Context, stderr io.Writer, git *repo.Git, ancestorFile, oursFile, theirsFile string) error {
	ancestor, ancestorErr := os.ReadFile(ancestorFile)
	ours, oursErr := os.ReadFile(oursFile)
	theirs, theirsErr := os.ReadFile(theirsFile)
	if err := errors.Join(ancestorErr, oursErr, theirsErr); err != nil {
		return err
	}
	sides := changelog.Sides{Ancestor: ancestor, Target: ours, Change: theirs}
	if theirsIsUpstream(ctx, git) {
		sides.Target, sides.Change = theirs, ours
	} else if step, rebasing := git.RebaseStep(ctx); rebasing {
		// Without the history, the three files still give a sound merge or a conflict.
		history := versions{git, driverPaths(ctx, git)}
		if widened, err := history.rebased(ctx, sides, step); err == nil {
			sides = widened
		}
	}
	merged, doubt := sides.Merge()
	if doubt == nil {
		return os.WriteFile(oursFile, merged, 0o644)
	}
	conflicts, err := git.MergeFile(ctx, ancestorFile, oursFile, theirsFile)
	if conflicts {
		say(stderr, "sweepgate left the changelog's conflict to you. In this change's version: %v", doubt)
		return errFindings
	}
	return err
}

// theirsIsUpstream reports whether the default branch is being merged into a
// change. In a rebase or a cherry-pick, upstream is ours.
func theirsIsUpstream(ctx context.Context, git *repo.Git) bool {
	for _, entry := range os.Environ() {
		// Only `git merge` names the other side in the environment.
		if rest, merging := strings.CutPrefix(entry, "GITHEAD_"); merging {
			theirs, _, _ := strings.Cut(rest, "=")
			return git.IsUpstream(ctx, theirs)
		}
	}
	return false
}

// driverPaths returns the paths of HEAD's settings, or else the usual ones.
func driverPaths(ctx context.Context, git *repo.Git) config.Paths {
	head, err := commitAt(ctx, git, "HEAD")
	if err != nil {
		return config.Paths{}
	}
	settings, err := config.Load(ctx, head, review.RuleIDs())
	if err != nil {
		return config.Paths{}
	}
	return settings.Paths
}
