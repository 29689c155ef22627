package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

func newInit() *cobra.Command {
	var change changeFlags
	cmd := &cobra.Command{Use: "init", Short: "Write a commented " + config.Path + " that fits the repository", Args: cobra.NoArgs}
	change.addDir(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return change.withGit(func(git *repo.Git) error {
			top, err := git.TopLevel(ctx)
			if err != nil {
				return err
			}
			tree, err := git.WorkingTree(ctx)
			if err != nil {
				return err
			}
			settings, err := setup.Starter(ctx, tree)
			if err != nil {
				return err
			}
			err = createFile(filepath.Join(top, config.Path), settings, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s is already there; edit it, or remove it first", config.Path)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Read it, and commit it to the default branch.\n", config.Path)
			return nil
		})
	}
	return cmd
}
