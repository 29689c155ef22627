package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

type doctorFlags struct {
	changeFlags
	services serviceFlags
}

func newDoctor() *cobra.Command {
	var f doctorFlags
	cmd := f.attach(&cobra.Command{
		Use:   "doctor [OWNER/NAME]",
		Short: "Check that a repository is ready to be served",
		Long: "Check the App, and the repository's settings, labels, rulesets, CODEOWNERS, and workflows or pipeline.\n" +
			"Without OWNER/NAME, it checks only the working tree, and needs no App.\n" +
			"It changes nothing, and exits with 1 if it finds an error. It reads the same variables as serve.",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: flagsFromEnvironment,
	}, f.run)
	f.services.add(cmd)
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command, args []string) error {
	remarks, err := f.examine(cmd.Context(), args)
	return cmp.Or(err, printRemarks(cmd.OutOrStdout(), remarks))
}

func (f *doctorFlags) examine(ctx context.Context, args []string) ([]setup.Remark, error) {
	if len(args) == 0 {
		if _, err := f.git.TopLevel(ctx); err != nil {
			return nil, fmt.Errorf("give OWNER/NAME, or run doctor in a checkout (%w)", errors.Unwrap(err))
		}
		tree, err := f.git.WorkingTree(ctx)
		if err != nil {
			return nil, err
		}
		return setup.ExamineCheckout(ctx, tree)
	}
	owner, name, _ := strings.Cut(args[0], "/")
	if !allowedForm.MatchString(args[0]) || name == "*" {
		return nil, fmt.Errorf("%q is not a repository; give OWNER/NAME", args[0])
	}
	if err := f.services.load(); err != nil {
		return nil, err
	}
	app, appErr := github.NewApp(f.services.github)
	kite, kiteErr := buildkite.New(f.services.buildkite)
	if err := cmp.Or(appErr, kiteErr); err != nil {
		return nil, err
	}
	return setup.Examine(ctx, app, kite, owner, name)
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
