package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// entryFile is where this change's entry belongs, or "" if that is the list.
func (w *workingChangelog) entryFile() string {
	if w.folder == "" {
		return ""
	}
	return path.Join(w.folder, changelog.FileName(w.PR))
}

// changedEntryFiles returns the entry files that the working tree adds, edits or deletes.
func (w *workingChangelog) changedEntryFiles() []string {
	return group.Filter(repo.Changed(w.Base, w.Head), func(file string) bool { return changelog.IsEntryFile(w.folder, file) })
}

// ownEntryFiles returns the entry files that the working tree adds, except those of pull requests that this one may be stacked on.
func (w *workingChangelog) ownEntryFiles() []string {
	return slices.DeleteFunc(w.changedEntryFiles(), func(file string) bool { return w.Base.Has(file) || w.hasEarlierNumber(file) })
}

// unlinkedEntryFiles returns the new entry files that are not named after --pr. It leaves out files that have been merged meanwhile.
func (w *workingChangelog) unlinkedEntryFiles() []string {
	return slices.DeleteFunc(w.changedEntryFiles(), func(file string) bool {
		return w.PR == 0 || w.Base.Has(file) || file == w.entryFile() || w.Tip.BlobID(file) == w.Head.BlobID(file)
	})
}

// hasEarlierNumber reports whether an entry file may be that of a pull request which this one is stacked on.
func (w *workingChangelog) hasEarlierNumber(file string) bool {
	number, err := strconv.Atoi(strings.TrimSuffix(path.Base(file), ".yaml"))
	return err == nil && number < w.PR
}

// entryFileFix is one file that fix writes. from is the file that it replaces, or "".
type entryFileFix struct {
	file, from, says string
	content          []byte
	// undoes is set if the fix drops text that the author wrote.
	undoes bool
}

// entryFileFixes moves a new entry from the list into a file, names that file after --pr, and restores merged entry files.
func (w *workingChangelog) entryFileFixes(ctx context.Context, list []byte) (fixes []entryFileFix, fixedList []byte, err error) {
	own, target := w.ownEntryFiles(), w.entryFile()
	misnamed := slices.DeleteFunc(w.unlinkedEntryFiles(), w.hasEarlierNumber)
	moved, err := changelog.ToEntryFile(w.base, list)
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("%s: %w", w.path, err)
	case moved != nil && len(own) > 0:
		return nil, nil, fmt.Errorf("%s is frozen, and this change also has %s; move the list's new entry there by hand", w.path, own[0])
	case moved != nil:
		fixes = append(fixes, entryFileFix{file: target, content: moved, says: "gets the new entry, because the changelog file is frozen"})
		list = w.base
	case len(misnamed) == 1 && !slices.Contains(own, target):
		content, err := w.Head.Read(ctx, misnamed[0])
		if err != nil {
			return nil, nil, err
		}
		fixes = append(fixes, entryFileFix{file: target, from: misnamed[0], content: content, says: "is the new name of " + misnamed[0]})
	}
	if len(fixes) > 0 && w.Base.Has(target) {
		return nil, nil, fmt.Errorf("%s has been merged already; check --pr", target)
	}
	for _, file := range group.Filter(w.changedEntryFiles(), w.Base.Has) {
		content, err := w.Base.Read(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		fixes = append(fixes, entryFileFix{file: file, content: content, undoes: w.Head.Has(file), says: "is restored to its merged version"})
	}
	return fixes, list, nil
}

func (w *workingChangelog) apply(out io.Writer, fixes []entryFileFix, onlyShow bool) error {
	for _, fix := range fixes {
		say(out, "%s %s.", fix.file, fix.says)
		if onlyShow {
			continue
		}
		err := w.write(fix.file, fix.content)
		if err == nil && fix.from != "" {
			err = os.Remove(filepath.Join(w.top, fix.from))
		}
		if err != nil {
			return err
		}
	}
	if len(fixes) > 0 && !onlyShow {
		say(out, "Stage that with `git add :/%s`.", w.folder)
	}
	return nil
}
