package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

type fixFlags struct {
	changeFlags
	diff, restore bool
}

func newFix() *cobra.Command {
	var f fixFlags
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Rewrite the changelog as the base's bytes plus this change's entries",
		Long: "Rewrite the working tree's changelog as the base's bytes plus this change's entries, and fill in the link with --pr.\n" +
			"It mends misplaced entries, reformatted history, conflicts and badly resolved merges. Where an old entry was edited,\n" +
			"it shows the edit, changes nothing and exits with 1, unless --restore is given.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withGit(func(git *repo.Git) error {
				w, err := f.workingChangelog(cmd.Context(), git)
				if err != nil {
					return err
				}
				if w.folder == "" && !w.Head.Has(w.path) && !w.Base.Has(w.path) {
					return fmt.Errorf("found no %s; `sweepgate entry` creates it, or name yours under paths.changelog in the settings", w.path)
				}
				branch, err := f.branch(cmd.Context(), cmd.OutOrStdout(), git, w)
				if err != nil {
					return err
				}
				return f.fix(cmd.Context(), cmd.OutOrStdout(), w, branch)
			})
		},
	}
	f.addDir(cmd)
	f.addBase(cmd)
	f.addPR(cmd)
	cmd.Flags().BoolVar(&f.diff, "diff", false, "show the change, and write nothing")
	cmd.Flags().BoolVar(&f.restore, "restore", false, "undo edits to old entries too")
	return cmd
}

func (f *fixFlags) fix(ctx context.Context, out io.Writer, w *workingChangelog, branch changelog.Branch) error {
	result, err := branch.Fix()
	if fault, ok := err.(*yamlx.Error); ok { //nolint:errorlint // a wrapped one is another version's, and says so
		return fmt.Errorf("%s:%d: %s", w.path, fault.Line, fault.Message)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	list := result.Text
	var files []entryFileFix
	if w.folder != "" {
		if files, list, err = w.entryFileFixes(ctx, list); err != nil {
			return err
		}
	}
	undoesEdits := len(result.Losses) > 0
	for _, file := range files {
		if file.undoes {
			undoesEdits = true
			say(out, "%s: this merged entry file is edited.", file.file)
		}
	}
	keepsName := slices.DeleteFunc(w.unlinkedEntryFiles(), func(file string) bool {
		return slices.ContainsFunc(files, func(fix entryFileFix) bool { return fix.from == file })
	})
	for _, file := range keepsName {
		say(out, "%s keeps its name, as it may be another pull request's. If it is this one's, move its entry to %s.", file, w.entryFile())
	}
	for _, note := range result.Notes {
		say(out, "%s", note)
	}
	for _, loss := range result.Losses {
		say(out, "%s:%d: a fix would drop this edit:", w.path, loss.Line)
		fmt.Fprintln(out, udiff.Unified("base", "yours", loss.Base, loss.Head))
	}
	if undoesEdits && !f.restore {
		say(out, "Nothing was changed. Move what you want to keep into a new entry, then run `sweepgate fix --restore` to undo these edits.")
		return errFindings
	}
	if err := w.apply(out, files, f.diff); err != nil {
		return err
	}
	if !bytes.Equal(list, w.head) {
		if err := f.rewrite(out, w, list); err != nil {
			return err
		}
	} else if len(files)+len(keepsName) == 0 {
		say(out, "%s needs no fix.", w.path)
	}
	if f.pr > 0 && w.link() == "" && w.folder == "" {
		return errors.New("no link in the changelog tells the repository's address; fill in pr-link by hand")
	}
	return nil
}

func (f *fixFlags) rewrite(out io.Writer, w *workingChangelog, list []byte) error {
	if f.diff {
		name := oneLine(w.path)
		return writeText(out, udiff.Unified("a/"+name, "b/"+name, string(w.head), string(list)))
	}
	if err := w.write(list); err != nil {
		return err
	}
	say(out, "Rewrote %s as the base's bytes plus this change's entries.", w.path)
	return nil
}
