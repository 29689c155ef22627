package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

type resultsFlags struct {
	changeFlags
	artifacts, baseline string
	options             plan.Options
	benchOnly           bool
}

func newResults() *cobra.Command {
	var f resultsFlags
	cmd := f.attach(&cobra.Command{
		Use:   "results --artifacts DIR",
		Short: "Check a sweep's results against its plan, the eval floors and a baseline",
		Long: "Read a run's artifacts, as `gh run download` leaves them, and say whether they are complete, correct, and slower or faster.\n" +
			"For workloads, give the build's `results` folder. The floors and the settings come from --base.\n" +
			"Exits with 1 if a point is missing or an eval is under its floor. A slower curve does not fail.",
		Args: cobra.NoArgs,
	}, f.run, "base", "head")
	cmd.Flags().StringVar(&f.artifacts, "artifacts", "", "read the run's artifacts from `DIR`")
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "compare with an earlier run's artifacts in `DIR`")
	cmd.Flags().BoolVar(&f.options.Trim, "trim", false, "expect only the points of a trimmed sweep")
	cmd.Flags().BoolVar(&f.options.EvalsOnly, "evals-only", false, "expect only the evals")
	cmd.Flags().BoolVar(&f.benchOnly, "bench-only", false, "expect no evals of the workloads, as the build skipped them")
	addFormat(cmd, &f.format, "text", "markdown", "json", "html")
	return cmd
}

func (f *resultsFlags) run(cmd *cobra.Command, _ []string) error {
	if f.artifacts == "" {
		return errors.New("give --artifacts, the folder that `gh run download` filled")
	}
	change, floors, err := f.reviewWithFloors(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	report, err := f.judge(cmd.Context(), change, floors)
	if err != nil {
		return err
	}
	subject := phrase.Review{Report: change, WorkingTree: f.head == ""}.Subject()
	return cmp.Or(writeResults(cmd.OutOrStdout(), f.format, report, subject), failIf(!report.Passed()))
}

// reviewWithFloors reviews the change. It reads the floors from the base branch, so that a change cannot lower its own floors.
func (f *changeFlags) reviewWithFloors(ctx context.Context, stderr io.Writer) (change *review.Report, floors results.Floors, err error) {
	in, change, err := f.review(ctx)
	if err == nil {
		// A review may go on with the default settings if the real ones have a mistake. A verdict on results may not.
		_, err = config.Load(ctx, in.Tip, review.RuleIDs())
	}
	if err != nil {
		return nil, floors, err
	}
	if change.Partial {
		printFindings(stderr, change, config.Error)
		return nil, floors, errors.New("there is no plan, because a file cannot be read")
	}
	floors, err = results.LoadFloors(ctx, in.Tip, in.Settings)
	return change, floors, err
}

func (f *resultsFlags) judge(ctx context.Context, change *review.Report, floors results.Floors) (results.Report, error) {
	points := plan.Of(change).Points(f.options)
	if len(points) == 0 && f.options.EvalsOnly && !change.Plan.Empty() {
		return results.Report{}, errors.New("the new changelog entries select no evals; leave out --evals-only")
	}
	if len(points) == 0 {
		return results.Report{}, errors.New("no new changelog entry selects a point, so there is no plan; check --base and --head")
	}
	set, err := readArtifacts(ctx, change, "--artifacts", f.artifacts)
	if err != nil {
		return results.Report{}, err
	}
	evals := group.Filter(points, func(p plan.Point) bool { return p.Kind == plan.Eval })
	var matching results.Matching
	if change.SendsPlan && len(set.Jobs) == 0 {
		// Such a workflow runs every planned eval. Any other chooses its evals, and a folder does not tell how many ran.
		matching = results.MatchByRow(points, set, len(plan.Jobs(evals)))
	} else {
		matching = results.MatchFolder(points, set)
	}
	judge := results.Judge{Head: change.HeadMatrix, Floors: floors, Settings: change.Settings.Results, BenchOnly: f.benchOnly}
	if f.baseline != "" {
		earlier, err := readArtifacts(ctx, change, "--baseline", f.baseline)
		if err != nil {
			return results.Report{}, err
		}
		var notes []string
		judge.Baselines, notes = results.BaselinesFrom(earlier, points, change.BaseMatrix, change.HeadMatrix, "the run in "+filepath.Clean(f.baseline))
		matching.Add(results.Matching{Notes: notes})
	}
	report := judge.Report(points, matching)
	if report.Passed() && len(report.Evals) == 0 && len(evals) > 0 {
		report.Notes = append(report.Notes, "The entries allow evals, but the folder has no scores for their configs, so accuracy is not judged.")
	}
	return report, nil
}

func readArtifacts(ctx context.Context, change *review.Report, flag, dir string) (set results.Set, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return set, fmt.Errorf("%s: %q is not a folder; give the one that `gh run download` filled, or a build's `results` folder", flag, dir)
	}
	if len(change.Plan.Workloads) > 0 {
		set, err = results.ReadWorkloadFolder(ctx, change.Settings.Results, os.DirFS(dir))
	} else {
		set, err = results.ReadFolder(change.Settings.Results, os.DirFS(dir))
	}
	if err != nil {
		return set, fmt.Errorf("%s %q: %w", flag, dir, err)
	}
	return set, nil
}

func writeResults(w io.Writer, format string, report results.Report, subject string) error {
	switch format {
	case "json":
		return writeJSON(w, report)
	case "html":
		return web.WriteResults(w, report, subject)
	case "markdown":
		return writeText(w, markdown.ResultsSection(report, nil)+"\n")
	default:
		return writeColoured(w, func(coloured bool) string { return terminal.ResultsText(report, coloured) })
	}
}
