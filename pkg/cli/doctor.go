package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

func newDoctor() *cobra.Command {
	var flags appFlags
	var kiteFlags buildkiteFlags
	var change changeFlags
	cmd := &cobra.Command{
		Use:   "doctor [OWNER/NAME]",
		Short: "Check that a repository is ready to be served",
		Long: "Check the App's credentials, permissions and events, and the repository's settings, labels, and workflows or pipeline.\n" +
			"Without OWNER/NAME, check only the files of the working tree, which needs no App.\n" +
			"It writes nothing, and exits with 1 when it finds an error. Its flags are also variables, as for serve.",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: flagsFromEnvironment,
	}
	flags.add(cmd)
	kiteFlags.add(cmd)
	change.addDir(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return change.withGit(func(git *repo.Git) error { return examineCheckout(cmd, git) })
		}
		owner, name, _ := strings.Cut(args[0], "/")
		if !allowedForm.MatchString(args[0]) || name == "*" {
			return fmt.Errorf("%q is not a repository; give OWNER/NAME", args[0])
		}
		credentials, err := flags.load()
		if err != nil {
			return err
		}
		app, err := github.NewApp(credentials)
		if err != nil {
			return err
		}
		kiteConfig, err := kiteFlags.load()
		if err != nil {
			return err
		}
		kite, err := buildkite.New(kiteConfig)
		if err != nil {
			return err
		}
		remarks, err := setup.Examine(cmd.Context(), app, kite, owner, name)
		return cmp.Or(err, printRemarks(cmd.OutOrStdout(), remarks))
	}
	return cmd
}

func examineCheckout(cmd *cobra.Command, git *repo.Git) error {
	tree, err := git.WorkingTree(cmd.Context())
	if err != nil {
		return err
	}
	remarks, err := setup.ExamineCheckout(cmd.Context(), tree)
	return cmp.Or(err, printRemarks(cmd.OutOrStdout(), remarks))
}

// printRemarks returns errFindings if one of them is an error.
func printRemarks(w io.Writer, remarks []setup.Remark) (err error) {
	for _, remark := range remarks {
		verdict := string(remark.Level)
		switch remark.Level {
		case config.Off:
			verdict = "ok"
		case config.Error:
			err = errFindings
		}
		say(w, "%-8s%-13s%s", verdict, remark.Topic, remark.Text)
	}
	return err
}
