package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/app/web"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/sarif"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

func newCheck() *cobra.Command {
	change := changeFlags{skipInputs: true}
	var quiet bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Review a change to the matrix and the changelog",
		Long: "Review the working tree, --staged or --head against its merge base with --base.\n" +
			"Exits with 1 when there is an error finding, and with 2 when it could not run.",
		Args: cobra.NoArgs,
	}
	change.addRange(cmd)
	change.addPR(cmd)
	cmd.Flags().StringVar(&change.recipes, "recipes", "", "compare vLLM launches with the copy of the official recipes in `DIR`")
	cmd.Flags().StringVar(&change.cookbook, "cookbook", "", "compare SGLang launches with the cookbook in the checkout of SGLang at `DIR`")
	cmd.Flags().BoolVar(&change.staged, "staged", false, "read what git commit would record, as a hook must")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the errors and warnings, a line each")
	format := addFormat(cmd, "text", "json", "markdown", "github", "html", "sarif")
	cmd.MarkFlagsMutuallyExclusive("staged", "head")
	cmd.MarkFlagsMutuallyExclusive("quiet", "format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if change.staged && change.hasNoCommit(cmd.Context()) {
			return nil // a hook must let the very first commit through
		}
		report, err := change.review(cmd.Context())
		if err != nil {
			return err
		}
		if quiet {
			printFindings(cmd.OutOrStdout(), report, config.Warning)
			return failOnErrors(report)
		}
		view := phrase.Review{Report: report, WorkingTree: change.head == ""}
		if len(report.Conflicts) > 0 {
			if view.Target, err = change.syncTarget(cmd.Context()); err != nil {
				return err
			}
		}
		if format.value == "html" {
			view.RepoURL = change.webURL(cmd.Context(), report)
			err = web.WriteChange(cmd.OutOrStdout(), view)
		} else {
			err = writeReport(cmd.OutOrStdout(), format.value, view)
		}
		if err != nil {
			return err
		}
		return failOnErrors(report)
	}
	return cmd
}

func failOnErrors(report *review.Report) error {
	if report.Count(config.Error) > 0 {
		return errFindings
	}
	return nil
}

// printFindings prints a line for each finding of the given level or above.
func printFindings(w io.Writer, report *review.Report, least config.Level) {
	for _, finding := range report.Findings {
		if !finding.Severity.Below(least) {
			say(w, "%s", terminal.FindingLine(finding))
		}
	}
}

func writeReport(w io.Writer, format string, view phrase.Review) error {
	switch format {
	case "json":
		return writeJSON(w, view.Report)
	case "sarif":
		return writeJSON(w, sarif.New(view.Report, describeVersion(), terminal.ConflictText(view, false)))
	case "markdown":
		return writeText(w, markdown.Summary(view))
	case "github":
		if err := appendStepSummary(markdown.Summary(view)); err != nil {
			return err
		}
		return writeText(w, terminal.ConflictAnnotation(view)+terminal.WorkflowCommands(view.Report))
	default:
		return writeColoured(w, func(coloured bool) string {
			return terminal.Text(view.Report, coloured) + terminal.ConflictText(view, coloured)
		})
	}
}

func appendStepSummary(markdown string) error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return fmt.Errorf("write the step summary: %w", err)
	}
	_, err = file.WriteString(escapeControls(markdown))
	return errors.Join(err, file.Close())
}

// hasNoCommit reports whether the repository is sound, and its branch is yet to get a commit.
func (f *changeFlags) hasNoCommit(ctx context.Context) bool {
	unborn := false
	_ = f.withGit(func(git *repo.Git) error { // the review will meet the same error, and tell it
		if _, err := git.Resolve(ctx, "HEAD"); err != nil {
			_, err = git.TopLevel(ctx)
			unborn = err == nil
		}
		return nil
	})
	return unborn
}

// syncTarget says how this clone gets the branch that the change is aimed at.
func (f *changeFlags) syncTarget(ctx context.Context) (phrase.Target, error) {
	target := phrase.Target{Name: f.base, Fetch: []string{"--all"}, Rev: f.base, PR: f.pr}
	if f.base != "" {
		return target, nil
	}
	err := f.withGit(func(git *repo.Git) error {
		ref, err := git.DefaultBranch(ctx)
		name, isRemote := strings.CutPrefix(ref, "refs/remotes/")
		if isRemote {
			remote, _, _ := strings.Cut(name, "/")
			target.Fetch = []string{remote}
		} else {
			name, target.Fetch = strings.TrimPrefix(ref, "refs/heads/"), nil
		}
		target.Name, target.Rev = name, name
		return err
	})
	return target, err
}

// webURL returns the repository's web address, from its remote or else from the
// change's own link. The working tree's lines are on no web page.
func (f *changeFlags) webURL(ctx context.Context, report *review.Report) (address string) {
	if f.head == "" {
		return ""
	}
	_ = f.withGit(func(git *repo.Git) error { // the review has just opened it
		address = git.WebURL(ctx)
		return nil
	})
	for _, entry := range report.Changelog.Entries {
		if _, isLink := changelog.LinkNumber(entry.Link()); isLink && address == "" {
			address, _, _ = strings.Cut(entry.Link(), "/pull/")
		}
	}
	return address
}
