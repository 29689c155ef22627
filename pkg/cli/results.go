package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

type resultsFlags struct {
	change              changeFlags
	artifacts, baseline string
	options             plan.Options
	benchOnly           bool
}

func newResults() *cobra.Command {
	var flags resultsFlags
	cmd := &cobra.Command{
		Use:   "results --artifacts DIR",
		Short: "Hold a sweep's results against its plan, the eval floors and a baseline",
		Long: "Read a run's artifacts, as `gh run download` leaves them, and say whether they are complete, correct, and slower or faster.\n" +
			"For a change to workloads, give the build's `results` folder.\n" +
			"Exits with 1 when they are incomplete or under a floor, and with 2 when it could not run. Speed only advises.",
		Args: cobra.NoArgs,
	}
	flags.change.addRange(cmd)
	cmd.Flags().StringVar(&flags.artifacts, "artifacts", "", "read the run's artifacts from `DIR`")
	cmd.Flags().StringVar(&flags.baseline, "baseline", "", "compare with an earlier run's artifacts in `DIR`")
	cmd.Flags().BoolVar(&flags.options.Trim, "trim", false, "expect only the points of a trimmed sweep")
	cmd.Flags().BoolVar(&flags.options.EvalsOnly, "evals-only", false, "expect only the evals")
	cmd.Flags().BoolVar(&flags.benchOnly, "bench-only", false, "expect no evals of the workloads, as the build skipped them")
	format := addFormat(cmd, "text", "markdown", "json", "html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.artifacts == "" {
			return errors.New("give --artifacts, the folder that `gh run download` filled")
		}
		change, floors, err := flags.change.reviewWithFloors(cmd.Context(), cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		report, err := flags.judge(cmd.Context(), change, floors)
		if err != nil {
			return err
		}
		if err := writeResults(cmd.OutOrStdout(), format.value, report, phrase.Review{Report: change, WorkingTree: flags.change.head == ""}.Subject()); err != nil {
			return err
		}
		if !report.Passed() {
			return errFindings
		}
		return nil
	}
	return cmd
}

// reviewWithFloors reviews the change. It reads the floors from the base branch, so that a change cannot lower its own floors.
func (f *changeFlags) reviewWithFloors(ctx context.Context, stderr io.Writer) (change *review.Report, floors results.Floors, err error) {
	err = f.withGit(func(git *repo.Git) error {
		in, err := f.input(ctx, git)
		if err != nil {
			return err
		}
		// A review may go on with the default settings. A verdict on results may not.
		if in.Settings, err = config.Load(ctx, in.Tip, review.RuleIDs()); err != nil {
			return err
		}
		if change, err = review.Run(ctx, in); err != nil {
			return err
		}
		if change.Partial {
			printFindings(stderr, change, config.Error)
			return errors.New("there is no plan to hold the results against, because a file cannot be read")
		}
		floors, err = results.LoadFloors(ctx, in.Tip, in.Settings)
		return err
	})
	return change, floors, err
}

func (f *resultsFlags) judge(ctx context.Context, change *review.Report, floors results.Floors) (results.Report, error) {
	points := plan.Of(change).Points(f.options)
	if len(points) == 0 && f.options.EvalsOnly && !change.Plan.Empty() {
		return results.Report{}, errors.New("the new changelog entries select no evals; leave out --evals-only")
	}
	if len(points) == 0 {
		return results.Report{}, errors.New("no new changelog entry selects a point, so there is no plan to hold the results against; check --base and --head")
	}
	set, err := readArtifacts(ctx, change, "--artifacts", f.artifacts)
	if err != nil {
		return results.Report{}, err
	}
	matching := results.MatchFolder(points, set)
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
	if report.Passed() && len(report.Evals) == 0 && slices.ContainsFunc(points, func(p plan.Point) bool { return p.Kind == plan.Eval }) {
		report.Notes = append(report.Notes, "The entries allow evals, but the folder has no scores for their configs, so accuracy is not judged.")
	}
	return report, nil
}

func readArtifacts(ctx context.Context, change *review.Report, flag, dir string) (set results.Set, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return set, fmt.Errorf("%s: %q is no folder; give the one that `gh run download` filled, or a build's `results` folder", flag, dir)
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
