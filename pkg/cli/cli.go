// Package cli is sweepgate's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// errFindings ends a command that ran, and has already said what is wrong.
var errFindings = errors.New("there are error findings")

// Main runs the process's command line and returns its exit code: 0, or 1 for
// error findings, or 2 when the command could not run.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	putOffFirstCollection()
	root := newRoot()
	root.SetOut(&safeWriter{to: os.Stdout})
	root.SetErr(&safeWriter{to: os.Stderr})
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	default:
		printError(root.ErrOrStderr(), err)
		return 2
	}
}

// putOffFirstCollection lets the heap start at 28 MB and not at 4. A usual check
// then needs no collection, where it would spend a fifth of its time on six.
func putOffFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(700)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "sweepgate",
		Short:         "Review changes to a GPU benchmark matrix, and run their sweeps",
		Version:       describeVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheck(), newMatrix(), newPlan(), newTry(), newResults(), newFix(), newEntry(), newMergeDriver(),
		newExplain(), newDemo(), newServe(), newSetup(), newInit(), newDoctor(), newVersion(),
	)
	return root
}

// addFormat adds a --format flag that takes one of a few values, by default the first.
func addFormat(cmd *cobra.Command, format *string, options ...string) {
	list := strings.Join(options, ", ")
	*format = options[0]
	cmd.Flags().Func("format", "the output's `FORMAT`: "+list+" (default "+*format+")", func(value string) error {
		if *format = value; !slices.Contains(options, value) {
			return errors.New("use one of " + list)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// failIf returns errFindings if a command has found something wrong.
func failIf(wrong bool) error {
	if wrong {
		return errFindings
	}
	return nil
}
