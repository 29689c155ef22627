package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/render"
	"github.com/sweepgate/sweepgate/pkg/review"
)

func newCheck() *cobra.Command {
	var change changeFlags
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Review a change to the matrix and the changelog",
		Long: "Review the working tree, or --head, against its merge base with --base.\n" +
			"Exits with 1 when there is an error finding, and with 2 when it could not run.",
		Args: cobra.NoArgs,
	}
	change.addRange(cmd)
	change.addPR(cmd)
	format := addFormat(cmd, "text", "json", "markdown")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := change.review(cmd.Context())
		if err != nil {
			return err
		}
		if err := writeReport(cmd.OutOrStdout(), format.value, report); err != nil {
			return err
		}
		if report.Count(config.Error) > 0 {
			return errFindings
		}
		return nil
	}
	return cmd
}

func writeReport(w io.Writer, format string, report *review.Report) error {
	var text string
	switch format {
	case "json":
		return writeJSON(w, report)
	case "markdown":
		text = render.Summary(render.View{Report: report})
	default:
		text = render.Text(report, wantsColour(w))
	}
	_, err := io.WriteString(w, text)
	return err
}
