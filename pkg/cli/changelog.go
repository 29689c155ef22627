package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/review"
)

// workingChangelog is the working tree's changelog, as git would commit it.
type workingChangelog struct {
	review.Input
	path       string // from the repository's top
	file       string // on this machine
	base, head []byte
	// folder is that of the entry files, or "" where the base has none.
	top, folder string
}

func (f *changeFlags) workingChangelog(ctx context.Context, git *repo.Git) (*workingChangelog, error) {
	in, err := f.input(ctx, git)
	if err != nil {
		return nil, err
	}
	basePath, headPath := in.Settings.Paths.Locate(in.Base).Changelog, in.Settings.Paths.Locate(in.Head).Changelog
	w := &workingChangelog{Input: in, path: cmp.Or(headPath, basePath)}
	if w.folder = in.Settings.Paths.Locate(in.Base).EntryFolder; w.path == "" && w.folder == "" {
		return nil, errors.New("found no perf-changelog.yaml; create it, or name it under paths.changelog in the settings")
	}
	top, err := git.TopLevel(ctx)
	w.top, w.file = top, filepath.Join(top, w.path)
	if err == nil && basePath != "" {
		w.base, err = in.Base.Read(ctx, basePath)
	}
	if err == nil && headPath != "" {
		w.head, err = in.Head.Read(ctx, headPath)
	}
	return w, err
}

// link returns the pull request's address, with XXX for an unknown number. It is
// "" if no link in the changelog tells the repository's address.
func (w *workingChangelog) link() string {
	address := cmp.Or(changelog.RepositoryURL(w.base), changelog.RepositoryURL(w.head))
	switch {
	case address == "":
		return ""
	case w.PR == 0:
		return address + "/pull/XXX"
	}
	return fmt.Sprintf("%s/pull/%d", address, w.PR)
}

// write replaces the file in one step, keeping line ends that git converts on checkout.
func (w *workingChangelog) write(content []byte) error {
	crlf := []byte("\r\n")
	if onDisk, _ := os.ReadFile(w.file); bytes.Contains(onDisk, crlf) && !bytes.Contains(w.head, crlf) {
		content = bytes.ReplaceAll(content, []byte("\n"), crlf)
	}
	mode := os.FileMode(0o644)
	if info, err := os.Stat(w.file); err == nil {
		mode = info.Mode()
	}
	draft := w.file + ".sweepgate"
	if err := os.WriteFile(draft, content, mode); err != nil {
		return err
	}
	return os.Rename(draft, w.file)
}
