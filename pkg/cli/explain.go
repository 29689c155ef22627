package cli

import (
	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/ruledoc"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Explain a rule with a failing and a passing example, or list the rules",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: review.RuleIDs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return writeText(cmd.OutOrStdout(), ruledoc.List())
			}
			text, err := ruledoc.Explain(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return writeText(cmd.OutOrStdout(), text)
		},
	}
}
