package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/review"
)

func newDemo() *cobra.Command {
	var change changeFlags
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a pull request through the real server, with no account",
		Long: "Start the real server against a local stand-in for GitHub, play a pull request, and print what is posted.\n" +
			"With -C, --base or --head, play that local change instead of the example. Its head is a commit, by default HEAD.",
		Args: cobra.NoArgs,
	}
	change.addRange(cmd)
	change.addPR(cmd)
	cmd.Flags().Lookup("head").Usage = "play the commit `REV`"
	cmd.Flags().BoolVar(&serve, "serve", false, "stay up afterwards, and print the links to the pages")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		stage, err := demo.NewStage(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.Close()) }()
		if err := stage.Start(ctx); err != nil {
			return err
		}
		if !cmd.Flags().Changed("dir") && change.base == "" && change.head == "" {
			err = stage.PlayExample(ctx, out)
			if err == nil && serve {
				err = stage.PlayOthers(ctx)
			}
		} else if local, localErr := change.local(ctx); localErr != nil {
			return localErr
		} else {
			err = stage.PlayLocal(ctx, out, local)
		}
		if err == nil && serve {
			stage.PrintLinks(out)
			<-ctx.Done()
		}
		return err
	}
	return cmd
}

// local resolves the change for the demo. Without --pr it takes the number from
// the change's own entry, so that the link is not faulted for naming another.
func (f *changeFlags) local(ctx context.Context) (demo.Local, error) {
	f.head = cmp.Or(f.head, "HEAD")
	local := demo.Local{Dir: f.dir, Number: f.pr}
	err := f.withGit(func(git *repo.Git) error {
		target, err := f.targetCommit(ctx, git)
		if err != nil {
			return err
		}
		in, err := f.input(ctx, git)
		if err != nil {
			return err
		}
		local.Base, local.Head = target.SHA, in.Head.SHA
		report, err := review.Run(ctx, in)
		if err == nil && local.Number == 0 && len(report.Changelog.Entries) > 0 {
			local.Number, _ = changelog.LinkNumber(report.Changelog.Entries[0].Link())
		}
		return err
	})
	return local, err
}
