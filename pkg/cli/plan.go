package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

// planJSON is made for strategy.matrix.include: canary and jobs are both lists of jobs.
type planJSON struct {
	Version   int               `json:"version"`
	Base      string            `json:"base"`
	Head      string            `json:"head"`
	Canary    []matrix.Job      `json:"canary"`
	Jobs      []matrix.Job      `json:"jobs"`
	Evals     []string          `json:"evals"`
	Workloads []matrix.Workload `json:"workloads,omitempty"`
}

func newPlan() *cobra.Command {
	var change changeFlags
	var trim, noCanary, evalsOnly bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Print the jobs that a sweep of a change would run",
		Long: "Print the jobs that the change's new changelog entries or changed workloads select, with the canary set apart.\n" +
			"Error findings go to standard error. Exits with 1, and prints no plan, when a file does not parse.",
		Args: cobra.NoArgs,
	}
	change.addRange(cmd)
	cmd.Flags().BoolVar(&trim, "trim", false, "keep only the lowest concurrency of each set of equal settings")
	cmd.Flags().BoolVar(&noCanary, "no-canary", false, "leave the canary among the other jobs")
	cmd.Flags().BoolVar(&evalsOnly, "evals-only", false, "drop the throughput jobs")
	format := addFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := change.review(cmd.Context())
		if err != nil {
			return err
		}
		// A maintainer may have waived these, so they do not stop a sweep here.
		for _, finding := range report.Findings[:report.Count(config.Error)] {
			fmt.Fprintln(cmd.ErrOrStderr(), render.FindingLine(finding))
		}
		if report.Partial {
			fmt.Fprintln(cmd.ErrOrStderr(), "There is no plan, because a file cannot be read.")
			return errFindings
		}
		plan := report.Plan
		if trim {
			plan = plan.Trim()
		}
		if evalsOnly {
			plan.Points = nil
		}
		out := planJSON{Version: 1, Base: report.Base, Head: report.Head, Canary: []matrix.Job{}, Jobs: plan.Jobs(), Evals: plan.Evals, Workloads: plan.Workloads}
		if canary, rest := plan.SplitCanary(); canary != nil && !noCanary {
			out.Canary, out.Jobs = []matrix.Job{*canary}, rest
		}
		if format.value == "json" {
			return writeJSON(cmd.OutOrStdout(), out)
		}
		text := render.Jobs(out.Canary, out.Jobs, out.Evals, out.Workloads)
		if plan.Empty() && render.OnlyWorkloads(report) {
			text = "Nothing to run: no workload is added or changed.\n"
		}
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}
