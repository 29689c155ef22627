package cli

import (
	"cmp"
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
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
	"github.com/sweepgate/sweepgate/pkg/internal/view/sarif"
	"github.com/sweepgate/sweepgate/pkg/internal/view/terminal"
)

type checkFlags struct {
	changeFlags
	quiet bool
}

func newCheck() *cobra.Command {
	f := checkFlags{changeFlags: changeFlags{skipInputs: true}}
	cmd := f.attach(&cobra.Command{
		Use:   "check",
		Short: "Review a change to the matrix and the changelog",
		Long: "Review a change against its merge base with --base. The settings come from --base.\n" +
			"Exits with 1 if it finds an error. A merge conflict is shown, but is not an error.\n" +
			"The format `github` prints annotations, and appends the summary to $GITHUB_STEP_SUMMARY.",
		Args: cobra.NoArgs,
	}, f.run, "base", "head", "pr")
	cmd.Flags().StringVar(&f.recipes, "recipes", "", "compare vLLM launches with the official recipes in the checkout `DIR`")
	cmd.Flags().StringVar(&f.cookbook, "cookbook", "", "compare SGLang launches with the cookbook in SGLang's checkout `DIR`")
	cmd.Flags().BoolVar(&f.staged, "staged", false, "review only what git commit would record")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print only the errors and warnings, a line each")
	addFormat(cmd, &f.format, "text", "json", "markdown", "github", "html", "sarif")
	cmd.MarkFlagsMutuallyExclusive("staged", "head")
	cmd.MarkFlagsMutuallyExclusive("quiet", "format")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	if f.staged && f.hasNoCommit(ctx) {
		return nil // a hook must let the very first commit through
	}
	_, report, err := f.review(ctx)
	if err != nil {
		return err
	}
	if f.quiet {
		printFindings(out, report, config.Warning)
	} else {
		err = f.write(ctx, out, report)
	}
	return cmp.Or(err, failIf(report.Count(config.Error) > 0))
}

// printFindings prints a line for each finding of the given level or above.
func printFindings(w io.Writer, report *review.Report, least config.Level) {
	for _, finding := range report.Findings {
		if !finding.Severity.Below(least) {
			say(w, "%s", terminal.FindingLine(finding))
		}
	}
}

func (f *checkFlags) write(ctx context.Context, w io.Writer, report *review.Report) error {
	view := phrase.Review{Report: report, WorkingTree: f.head == ""}
	if len(report.Conflicts) > 0 {
		view.Target = f.syncTarget(ctx)
	}
	switch f.format {
	case "html":
		view.RepoURL = f.webURL(ctx, report)
		return web.WriteChange(w, view)
	case "json":
		return writeJSON(w, report)
	case "sarif":
		return writeJSON(w, sarif.New(report, describeVersion(), terminal.ConflictText(view, false)))
	case "markdown":
		return writeText(w, markdown.Summary(view))
	case "github":
		if err := appendStepSummary(markdown.Summary(view)); err != nil {
			return err
		}
		return writeText(w, terminal.ConflictAnnotation(view)+terminal.WorkflowCommands(report))
	default:
		return writeColoured(w, func(coloured bool) string {
			return terminal.Text(report, coloured) + terminal.ConflictText(view, coloured)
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

// syncTarget says how this clone gets the branch that the change is aimed at.
func (f *changeFlags) syncTarget(ctx context.Context) phrase.Target {
	name, fetch := f.base, []string{"--all"}
	if f.base == "" {
		ref, _ := f.git.DefaultBranch(ctx) // the review has just found it
		name, fetch = strings.TrimPrefix(ref, "refs/heads/"), nil
		if branch, isRemote := strings.CutPrefix(ref, "refs/remotes/"); isRemote {
			name, fetch = branch, strings.Split(branch, "/")[:1]
		}
	}
	return phrase.Target{Name: name, Fetch: fetch, Rev: name, PR: f.pr}
}

// webURL returns the repository's web address, from its remote or else from the
// change's own link. It is "" for the working tree, whose lines are on no web page.
func (f *changeFlags) webURL(ctx context.Context, report *review.Report) string {
	if f.head == "" {
		return ""
	}
	links := group.Map(report.Changelog.Entries, changelog.Entry.Link)
	return cmp.Or(f.git.WebURL(ctx), changelog.RepositoryURL([]byte(strings.Join(links, " "))))
}
