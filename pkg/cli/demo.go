package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
)

func newDemo() *cobra.Command {
	var change changeFlags
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a pull request through the real server, with no account",
		Long: "Start the real server against a local stand-in for GitHub, play a pull request, and print what is posted.\n" +
			"With -C, --base or --head, it plays that local change instead of the example.",
		Args: cobra.NoArgs,
	}
	play := func(cmd *cobra.Command, _ []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		stage, err := demo.NewStage(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stage.Close()) }()
		if err := stage.Start(ctx); err != nil {
			return err
		}
		move := func() error { return nil }
		if cmd.Flags().Changed("dir") || change.base != "" || change.head != "" {
			err = change.playLocal(ctx, out, stage)
		} else if err = stage.PlayExample(ctx, out); err == nil && serve {
			move, err = stage.PlayOthers(ctx)
		}
		if err != nil || !serve {
			return err
		}
		stage.PrintLinks(out)
		for err == nil || ctx.Err() != nil { // Ctrl-C during a move is no failure
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(20 * time.Second):
				err = move()
			}
		}
		return err
	}
	change.attach(cmd, play, "base", "head", "pr")
	cmd.Flags().Lookup("head").Usage = "play the commit `REV` (default: HEAD)"
	cmd.Flags().BoolVar(&serve, "serve", false, "stay up afterwards, and print the links to the pages")
	return cmd
}

// playLocal plays the change that the flags name. Without --pr it takes the number
// from the change's own entry, so that the review accepts that entry's link.
func (f *changeFlags) playLocal(ctx context.Context, out io.Writer, stage *demo.Stage) error {
	f.head = cmp.Or(f.head, "HEAD")
	in, report, err := f.review(ctx)
	if err != nil {
		return err
	}
	local := demo.Local{Dir: f.dir, Base: in.Tip.SHA, Head: in.Head.SHA, Number: f.pr}
	if local.Number == 0 && len(report.Changelog.Entries) > 0 {
		local.Number, _ = changelog.LinkNumber(report.Changelog.Entries[0].Link())
	}
	return stage.PlayLocal(ctx, out, local)
}
