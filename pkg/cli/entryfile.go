package cli

import (
	"context"
	"errors"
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
)

// entryFile is where this change's entry belongs, or "" if that is the list.
func (w *workingChangelog) entryFile() string {
	if w.folder == "" {
		return ""
	}
	return path.Join(w.folder, changelog.FileName(w.PR))
}

// ownEntryFiles returns those that the working tree adds.
func (w *workingChangelog) ownEntryFiles() []string {
	var files []string
	for _, file := range repo.Changed(w.Base, w.Head) {
		if changelog.IsEntryFile(w.folder, file) && !w.Base.Has(file) {
			files = append(files, file)
		}
	}
	return files
}

// unlinkedEntryFiles returns the new entry files that are not named after --pr. It leaves out files that have been merged meanwhile.
func (w *workingChangelog) unlinkedEntryFiles() []string {
	return slices.DeleteFunc(w.ownEntryFiles(), func(file string) bool {
		return w.PR == 0 || file == w.entryFile() || w.Tip.BlobID(file) == w.Head.BlobID(file)
	})
}

// hasEarlierNumber reports whether an entry file may be that of a pull request which this one is stacked on.
func (w *workingChangelog) hasEarlierNumber(file string) bool {
	number, err := strconv.Atoi(strings.TrimSuffix(path.Base(file), ".yaml"))
	return err == nil && number < w.PR
}

func (w *workingChangelog) writeEntryFile(file string, content []byte) error {
	file = filepath.Join(w.top, file)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644))
}

// entryFileFix is one file that fix writes. from is the file that it replaces, or "".
type entryFileFix struct {
	file, from, says string
	content          []byte
	// undoes is set where text of the author's is lost.
	undoes bool
}

// entryFileFixes moves the list's new entry into its file, names that, and restores the merged ones.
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
		fixes = append(fixes, entryFileFix{file: target, content: moved, says: "takes the new entry, as the list is frozen"})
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
	for _, file := range repo.Changed(w.Base, w.Head) {
		if changelog.IsEntryFile(w.folder, file) && w.Base.Has(file) {
			content, err := w.Base.Read(ctx, file)
			if err != nil {
				return nil, nil, err
			}
			fixes = append(fixes, entryFileFix{file: file, content: content, undoes: w.Head.Has(file), says: "is put back as it was merged"})
		}
	}
	return fixes, list, nil
}

func (w *workingChangelog) apply(out io.Writer, fixes []entryFileFix, onlyShow bool) error {
	for _, fix := range fixes {
		say(out, "%s %s.", fix.file, fix.says)
		if onlyShow {
			continue
		}
		err := w.writeEntryFile(fix.file, fix.content)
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
