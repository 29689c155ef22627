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
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

type driverFlags struct {
	changeFlags
	install bool
}

func newMergeDriver() *cobra.Command {
	var f driverFlags
	cmd := f.attach(&cobra.Command{
		Use:   "merge-driver ANCESTOR OURS THEIRS",
		Short: "Merge the changelog for git, so that appended entries never conflict",
		Long: "A git merge driver for the changelog. Install it in a clone with `sweepgate merge-driver --install`.\n" +
			"It puts the default branch's entries first, and this branch's entries after them. git merges any other edit.",
	}, f.run)
	cmd.Flags().BoolVar(&f.install, "install", false, "set the driver up in this clone")
	return cmd
}

func (f *driverFlags) run(cmd *cobra.Command, files []string) error {
	if f.install {
		return f.installDriver(cmd.Context(), cmd.OutOrStdout())
	}
	if len(files) < 3 {
		return errors.New("git calls this with three files; to set that up, run `sweepgate merge-driver --install`")
	}
	return f.merge(cmd.Context(), cmd.ErrOrStderr(), files[0], files[1], files[2])
}

func (f *driverFlags) installDriver(ctx context.Context, out io.Writer) error {
	// Without it, git would report a conflict in a file that lacks the other side.
	if _, err := exec.LookPath("sweepgate"); err != nil {
		return errors.New("git could not run the driver, as sweepgate is not on your PATH; put it there first")
	}
	_, settings, err := f.headWithSettings(ctx)
	if err != nil {
		return err
	}
	// The driver is set for the file name alone, so that it still applies if the file moves.
	name := path.Base(cmp.Or(settings.Paths.Changelog, "perf-changelog.yaml"))
	if err := f.git.InstallMergeDriver(ctx, "sweepgate", "sweepgate merge-driver %O %A %B", name); err != nil {
		return err
	}
	say(out, "git now merges %s with sweepgate, which must stay on your PATH.", name)
	return nil
}

func (f *driverFlags) merge(ctx context.Context, stderr io.Writer, ancestorFile, oursFile, theirsFile string) error {
	ancestor, ancestorErr := os.ReadFile(ancestorFile)
	ours, oursErr := os.ReadFile(oursFile)
	theirs, theirsErr := os.ReadFile(theirsFile)
	if err := errors.Join(ancestorErr, oursErr, theirsErr); err != nil {
		return err
	}
	sides := changelog.Sides{Ancestor: ancestor, Target: ours, Change: theirs}
	if theirsIsUpstream(ctx, f.git) {
		sides.Target, sides.Change = theirs, ours
	} else if step, rebasing := f.git.RebaseStep(ctx); rebasing {
		// If the settings or the history cannot be read, the three files still give a correct merge or a conflict.
		f.head = "HEAD"
		_, settings, _ := f.headWithSettings(ctx)
		history := versions{f.git, settings.Paths}
		if widened, err := history.rebased(ctx, sides, step); err == nil {
			sides = widened
		}
	}
	merged, mergeErr := sides.Merge()
	if mergeErr == nil {
		return os.WriteFile(oursFile, merged, 0o644)
	}
	conflicts, err := f.git.MergeFile(ctx, ancestorFile, oursFile, theirsFile)
	if conflicts {
		say(stderr, "sweepgate left the changelog's conflict to you. In this change's version: %v", mergeErr)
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
