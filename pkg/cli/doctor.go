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
)

func newDoctor() *cobra.Command {
	var flags appFlags
	var kiteFlags buildkiteFlags
	cmd := &cobra.Command{
		Use:     "doctor OWNER/NAME",
		Short:   "Check that a repository is ready to be served",
		Long:    "Check the App's credentials, permissions and events, and the repository's settings, labels, and workflows or pipeline.\nIt writes nothing, and exits with 1 when it finds an error. Its flags are also variables, as for serve.",
		Args:    cobra.ExactArgs(1),
		PreRunE: flagsFromEnvironment,
	}
	flags.add(cmd)
	kiteFlags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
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
