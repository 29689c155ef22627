package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	EvalJobs  []matrix.Job      `json:"eval_jobs,omitempty"`
	Workloads []matrix.Workload `json:"workloads,omitempty"`
}

type planFlags struct {
	changeFlags
	options  plan.Options
	noCanary bool
}

func newPlan() *cobra.Command {
	var f planFlags
	cmd := f.attach(&cobra.Command{
		Use:   "plan",
		Short: "Print the jobs that a sweep of a change would run",
		Long: "Print the jobs that the new changelog entries or the changed workloads select.\n" +
			"Review errors go to standard error, and do not stop the plan. Exits with 1 if a file does not parse.",
		Args: cobra.NoArgs,
	}, f.run, "base", "head")
	cmd.Flags().StringVar(&f.settings, "settings", "", "read the settings from the commit `REV` (default: --base)")
	cmd.Flags().BoolVar(&f.noCanary, "no-canary", false, "do not run a canary job first")
	addPlanOptions(cmd, &f.options)
	addFormat(cmd, &f.format, "text", "json", "batches")
	return cmd
}

// addPlanOptions adds the flags that stand for labels.
func addPlanOptions(cmd *cobra.Command, options *plan.Options) {
	cmd.Flags().BoolVar(&options.Trim, "trim", false, "keep only the lowest concurrency of each set of equal settings")
	cmd.Flags().BoolVar(&options.EvalsOnly, "evals-only", false, "drop the throughput jobs")
	cmd.Flags().BoolVar(&options.AllEvals, "all-evals", false, "evaluate every point, instead of one point on each curve")
}

func (f *planFlags) run(cmd *cobra.Command, _ []string) error {
	w, format := cmd.OutOrStdout(), f.format
	f.skipInputs = format != "batches" // no other format shows an ID
	_, report, err := f.review(cmd.Context())
	if err != nil {
		return err
	}
	// A maintainer may have waived these, so they do not stop a sweep here.
	printFindings(cmd.ErrOrStderr(), report, config.Error)
	if report.Partial {
		say(cmd.ErrOrStderr(), "There is no plan, because a file cannot be read.")
		return errFindings
	}
	points, evalsToChoose := plan.Of(report).Points(f.options), []string(nil)
	if format != "batches" && !report.SendsPlan {
		if f.options.AllEvals {
			return errors.New("--all-evals needs --format batches, as the sweep workflow chooses its own evals")
		}
		points, evalsToChoose = plan.WithoutEvals(points), report.Plan.Evals
	}
	canary, rest := []plan.Job(nil), plan.Jobs(points)
	if !f.noCanary {
		canary, rest = plan.SplitCanary(rest, nil)
	}
	switch {
	case format == "json":
		return writeJSON(w, planJSON{
			Version: 1, Base: report.Base, Head: report.Head, Evals: report.Plan.Evals, Workloads: report.Plan.Workloads,
			Canary: specsOf(canary, plan.Throughput), Jobs: specsOf(rest, plan.Throughput), EvalJobs: specsOf(rest, plan.Eval),
		})
	case format == "batches" && len(report.Plan.Workloads) > 0:
		return errors.New("batches hold no workloads; use --format json")
	case format == "batches":
		return writeJSON(w, plan.InBatches(canary, rest))
	case len(points) == 0 && phrase.OnlyWorkloads(report):
		return writeText(w, "Nothing to run: no workload is added or changed.\n")
	default:
		return writeText(w, terminal.Jobs(canary, rest, evalsToChoose))
	}
}

// specsOf returns the jobs of one kind. The result is never nil.
func specsOf(jobs []plan.Job, kind plan.Kind) []matrix.Job {
	return group.Map(group.Filter(jobs, func(job plan.Job) bool { return job.Kind() == kind }), plan.Job.Spec)
}
