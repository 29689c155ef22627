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
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

type fixFlags struct {
	changeFlags
	diff, restore bool
}

func newFix() *cobra.Command {
	var f fixFlags
	cmd := f.attach(&cobra.Command{
		Use:   "fix",
		Short: "Repair the changelog, or resolve its conflict",
		Long: "Restore the changelog's old entries, and put this change's entries after them. This also resolves a conflict.\n" +
			"With --pr, it fills in the link, or names the entry file.\n" +
			"If an old entry was edited, it shows the edit, changes nothing and exits with 1. --restore undoes the edit.",
		Args: cobra.NoArgs,
	}, f.run, "base", "pr")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "show the change, and write nothing")
	cmd.Flags().BoolVar(&f.restore, "restore", false, "undo edits to old entries too")
	return cmd
}

func (f *fixFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	w, err := f.workingChangelog(ctx)
	if err != nil {
		return err
	}
	if w.folder == "" && !w.Head.Has(w.path) && !w.Base.Has(w.path) {
		return fmt.Errorf("found no %s; `sweepgate entry` creates it, or name yours under paths.changelog in the settings", w.path)
	}
	branch, err := f.branch(ctx, out, w)
	if err != nil {
		return err
	}
	return f.fix(ctx, out, w, branch)
}

func (f *fixFlags) fix(ctx context.Context, out io.Writer, w *workingChangelog, branch changelog.Branch) error {
	result, err := branch.Fix()
	if fault, ok := err.(*yamlx.Error); ok { //nolint:errorlint // a wrapped error is about another version of the file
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
			say(out, "%s: this entry file was already merged, and the change edits it.", file.file)
		}
	}
	keepsName := slices.DeleteFunc(w.unlinkedEntryFiles(), func(file string) bool {
		return slices.ContainsFunc(files, func(fix entryFileFix) bool { return fix.from == file })
	})
	for _, file := range keepsName {
		say(out, "%s was not renamed, as it may belong to another pull request. If it belongs to this one, move its entry to %s.", file, w.entryFile())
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
	switch err = w.apply(out, files, f.diff); {
	case err != nil:
		return err
	case bytes.Equal(list, w.head):
		if len(files)+len(keepsName) == 0 {
			say(out, "%s needs no fix.", w.path)
		}
	case f.diff:
		fmt.Fprint(out, udiff.Unified("a/"+oneLine(w.path), "b/"+oneLine(w.path), string(w.head), string(list)))
	default:
		if err := w.write(w.path, list); err != nil {
			return err
		}
		say(out, "Rewrote %s: it is now the base's file, followed by this change's entries.", w.path)
	}
	if f.pr > 0 && w.link() == "" && w.folder == "" {
		return errors.New("no link in the changelog has the repository's address; fill in pr-link by hand")
	}
	hasOwnFile := w.Head.Has(w.entryFile()) || slices.ContainsFunc(files, func(fix entryFileFix) bool { return fix.file == w.entryFile() })
	if len(keepsName) > 0 && !hasOwnFile {
		return fmt.Errorf("no entry file is named for this pull request; rename yours to %s", w.entryFile())
	}
	return nil
}
