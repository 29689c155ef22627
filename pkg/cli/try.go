package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// stopTimeout is how long an interrupted launch script gets to stop its server.
const stopTimeout = 30 * time.Second

// localRun runs jobs on this machine, as the sample workflow does on a runner.
type localRun struct {
	changeFlags
	options plan.Options
	// top is the working tree's folder. folder gets a folder bmk_ID for each job.
	top, folder string
}

func newTry() *cobra.Command {
	var r localRun
	cmd := r.attach(&cobra.Command{
		Use:   "try [CONFIG|JOB...]",
		Short: "Run the working tree's plan on this machine, and judge the results",
		Long: "Run each planned job through " + setup.LaunchScript + ", one at a time, and stop at the first that fails.\n" +
			"To run only some, give config keys or job names, in which `*` is any text.\n" +
			"Exits with 1 if a job or its results fail.",
	}, r.run, "base")
	addPlanOptions(cmd, &r.options)
	cmd.Flags().BoolVar(&r.options.FastAgentic, "agentx-fast", false, "shorten the agentic jobs")
	return cmd
}

func (r *localRun) run(cmd *cobra.Command, patterns []string) error {
	ctx := cmd.Context()
	report, floors, err := r.reviewWithFloors(ctx, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	printFindings(cmd.ErrOrStderr(), report, config.Warning)
	jobs, err := r.selectJobs(report, patterns)
	if err != nil {
		return err
	}
	if r.top, err = r.git.TopLevel(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(r.top, setup.LaunchScript)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; `sweepgate init` writes a sample", setup.LaunchScript)
	}
	if r.folder, err = os.MkdirTemp("", "sweepgate-try-"); err != nil {
		return err
	}
	return r.runJobs(ctx, cmd.OutOrStdout(), jobs, results.Judge{Head: report.HeadMatrix, Floors: floors, Settings: report.Settings.Results})
}

// selectJobs returns the jobs that fit a pattern, or all of them, with the canary first.
func (r *localRun) selectJobs(report *review.Report, patterns []string) ([]plan.Job, error) {
	jobs := plan.Jobs(plan.Of(report).Points(r.options))
	switch {
	case len(report.Plan.Workloads) > 0:
		return nil, errors.New("try cannot run workloads, as their pipeline starts them")
	case len(jobs) == 0:
		return nil, errors.New("nothing to run: append a changelog entry that names the configs to try; `sweepgate entry` writes it for a changed config")
	}
	fits := func(job plan.Job, pattern string) bool {
		return matrix.Fits(pattern, job.Points[0].Config()) || matrix.Fits(pattern, job.Name())
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(jobs, func(job plan.Job) bool { return fits(job, pattern) }) {
			return nil, fmt.Errorf("%q matches no planned config or job; `sweepgate plan` lists the jobs, such as %q", pattern, jobs[0].Name())
		}
	}
	canary, rest := plan.SplitCanary(group.Filter(jobs, func(job plan.Job) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return fits(job, pattern) })
	}), nil)
	return append(canary, rest...), nil
}

// runJobs judges each job as soon as it ends, so that a wrong row costs only one job.
func (r *localRun) runJobs(ctx context.Context, out io.Writer, jobs []plan.Job, judge results.Judge) error {
	say(out, "Running %s. The results go to %s", wording.Plural(len(jobs), "job"), r.folder)
	var points []plan.Point
	var report results.Report
	for i, job := range jobs {
		progress, start := fmt.Sprintf("[%d/%d]", i+1, len(jobs)), time.Now()
		say(out, "%s %s", progress, job.Name())
		err := r.launch(ctx, job, filepath.Join(r.folder, "bmk_"+job.ID))
		if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
			say(out, "%s Failed: %s ended with %v.", progress, setup.LaunchScript, err)
			return errFindings
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		set, err := results.ReadFolder(judge.Settings, os.DirFS(r.folder))
		if err != nil {
			return err
		}
		points = append(points, job.Points...)
		if report = judge.Report(points, results.MatchByJob(jobs[:i+1], set)); !report.Passed() {
			say(out, "%s Failed: its results do not pass.", progress)
			return cmp.Or(writeResults(out, "text", report, ""), errFindings)
		}
		say(out, "%s Passed in %s.", progress, time.Since(start).Round(time.Second))
	}
	return writeResults(out, "text", report, "")
}

// launch gives the script the argument and the variables that sweep-jobs.yml does.
func (r *localRun) launch(ctx context.Context, job plan.Job, folder string) error {
	spec, err := json.Marshal(job.Spec())
	if err = cmp.Or(err, os.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	script := exec.CommandContext(ctx, "bash", setup.LaunchScript, string(spec))
	script.Dir, script.Stdout, script.Stderr = r.top, os.Stderr, os.Stderr
	script.Env = append(script.Environ(), "RESULTS="+folder, fmt.Sprint("EVAL=", job.Kind() == plan.Eval), fmt.Sprint("AGENTX_FAST=", r.options.FastAgentic))
	script.Cancel, script.WaitDelay = func() error { return script.Process.Signal(syscall.SIGTERM) }, stopTimeout
	if err := script.Run(); err != nil {
		return err
	}
	// With this file, the folder can be the baseline of a later run whose jobs have other settings.
	item, err := json.Marshal(job.Numbered(0))
	return cmp.Or(err, os.WriteFile(filepath.Join(folder, results.JobFileName), item, 0o600))
}
