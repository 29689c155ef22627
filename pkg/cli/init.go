package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
)

func newInit() *cobra.Command {
	var f changeFlags
	return f.attach(&cobra.Command{
		Use:   "init",
		Short: "Write the files that a sweep needs",
		Long: "Write the settings, the workflows, a launch script, a small matrix and the changelog. It never replaces a file.\n" +
			"A repository with workloads, or with its own sweep workflow, gets only the settings.",
		Args: cobra.NoArgs,
	}, f.initialize)
}

func (f *changeFlags) initialize(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	top, err := f.git.TopLevel(ctx)
	if err != nil {
		return fmt.Errorf("init needs a git working tree; run `git init` first (%w)", errors.Unwrap(err))
	}
	tree, err := f.git.WorkingTree(ctx)
	if err != nil {
		return err
	}
	files, err := setup.MissingFiles(ctx, tree)
	if err != nil {
		return err
	}
	return writeMissing(cmd.OutOrStdout(), top, files)
}

const stepsWithSample = "\nNext:\n" +
	"1. Commit these files to the default branch, and push it.\n" +
	"2. On a new branch, put your model and your runners' label into the matrix, and run `sweepgate entry`.\n" +
	"3. On a machine with a GPU, Docker and jq, run `sweepgate try`.\n" +
	"4. Create the App with `sweepgate setup --public-url URL`, install it, and start `sweepgate serve`.\n" +
	"5. Run `sweepgate doctor OWNER/NAME`, and then the command that it prints for the labels.\n" +
	"6. Open a pull request, and apply the label `full-sweep-fail-fast`.\n"

func writeMissing(out io.Writer, top string, files []setup.File) error {
	next := "Nothing is missing.\n"
	if len(files) > 0 {
		next = "\nNext: read what was written, check it with `sweepgate doctor`, and commit it to the default branch.\n"
	}
	for _, file := range files {
		mode := os.FileMode(0o644)
		if file.Path == setup.LaunchScript {
			mode, next = 0o755, stepsWithSample
		}
		switch err := createFile(filepath.Join(top, file.Path), file.Content, mode); {
		case errors.Is(err, fs.ErrExist):
			say(out, "Kept %s, which git does not list as a file. Check .gitignore.", file.Path)
		case err != nil:
			return err
		default:
			say(out, "Wrote %s", file.Path)
		}
	}
	return writeText(out, next)
}
