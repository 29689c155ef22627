package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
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

type planFlags struct {
	change                              changeFlags
	trim, noCanary, evalsOnly, allEvals bool
}

func newPlan() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Print the jobs that a sweep of a change would run",
		Long: "Print the jobs that the change's new changelog entries or changed workloads select, with the canary set apart.\n" +
			"Error findings go to standard error. Exits with 1, and prints no plan, when a file does not parse.",
		Args: cobra.NoArgs,
	}
	f.change.addRange(cmd)
	cmd.Flags().StringVar(&f.change.settings, "settings", "", "read the settings from the commit `REV` (default: --base)")
	cmd.Flags().BoolVar(&f.trim, "trim", false, "keep only the lowest concurrency of each set of equal settings")
	cmd.Flags().BoolVar(&f.noCanary, "no-canary", false, "leave the canary among the other jobs")
	cmd.Flags().BoolVar(&f.evalsOnly, "evals-only", false, "drop the throughput jobs")
	cmd.Flags().BoolVar(&f.allEvals, "all-evals", false, "in batches, evaluate every point and not one of each curve")
	format := addFormat(cmd, "text", "json", "batches")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.allEvals && format.value != "batches" {
			return errors.New("--all-evals needs --format batches, as no other format has eval jobs")
		}
		report, err := f.change.review(cmd.Context())
		if err != nil {
			return err
		}
		// A maintainer may have waived these, so they do not stop a sweep here.
		printFindings(cmd.ErrOrStderr(), report, config.Error)
		if report.Partial {
			say(cmd.ErrOrStderr(), "There is no plan, because a file cannot be read.")
			return errFindings
		}
		return f.write(cmd.OutOrStdout(), format.value, report)
	}
	return cmd
}

func (f *planFlags) write(w io.Writer, format string, report *review.Report) error {
	selected := report.Plan
	if f.trim {
		selected = selected.Trim()
	}
	if f.evalsOnly {
		selected.Points = nil
	}
	canary, jobs := []matrix.Job{}, selected.Jobs()
	if first, rest := selected.SplitCanary(); first != nil && !f.noCanary {
		canary, jobs = []matrix.Job{*first}, rest
	}
	switch {
	case format == "json":
		return writeJSON(w, planJSON{Version: 1, Base: report.Base, Head: report.Head, Canary: canary, Jobs: jobs, Evals: selected.Evals, Workloads: selected.Workloads})
	case format == "batches" && len(selected.Workloads) > 0:
		return errors.New("batches hold no workloads; use --format json")
	case format == "batches":
		return writeJSON(w, plan.InBatches(f.jobs(report)))
	case selected.Empty() && phrase.OnlyWorkloads(report):
		return writeText(w, "Nothing to run: no workload is added or changed.\n")
	default:
		return writeText(w, terminal.Jobs(canary, jobs, selected.Evals, selected.Workloads))
	}
}

// jobs returns the canary and the other jobs, evals included.
func (f *planFlags) jobs(report *review.Report) (canary, rest []plan.Job) {
	rest = plan.Jobs(plan.Of(report).Points(plan.Options{Trim: f.trim, EvalsOnly: f.evalsOnly, AllEvals: f.allEvals}))
	if f.noCanary {
		return nil, rest
	}
	return plan.SplitCanary(rest, nil)
}
