package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// workingChangelog is the working tree's changelog, as git would commit it.
type workingChangelog struct {
	review.Input
	top        string // the working tree's folder on this machine
	path       string // of the list, from top
	folder     string // of the entry files, or "" where the base has none
	remoteURL  string // the repository's web address, or ""
	base, head []byte // the list's content
}

func (f *changeFlags) workingChangelog(ctx context.Context) (*workingChangelog, error) {
	in, err := f.input(ctx)
	if err != nil {
		return nil, err
	}
	base, head := in.Settings.Paths.Locate(in.Base), in.Settings.Paths.Locate(in.Head)
	list := cmp.Or(head.Changelog, base.Changelog, in.Settings.Paths.ChangelogUnder(head.Root))
	w := &workingChangelog{Input: in, path: list, folder: base.EntryFolder, remoteURL: f.git.WebURL(ctx)}
	var errs [3]error
	w.top, errs[0] = f.git.TopLevel(ctx)
	w.base, errs[1] = changelogOf(ctx, in.Base, in.Settings.Paths)
	w.head, errs[2] = changelogOf(ctx, in.Head, in.Settings.Paths)
	return w, cmp.Or(errs[:]...)
}

// changelogOf reads a commit's changelog, from the path that it has in that commit. It is nil if there is none.
func changelogOf(ctx context.Context, commit *repo.Commit, paths config.Paths) ([]byte, error) {
	path := paths.Locate(commit).Changelog
	if path == "" {
		return nil, nil
	}
	return commit.Read(ctx, path)
}

// link returns the pull request's address, with XXX for an unknown number. It is
// "" if neither a link in the changelog nor a remote tells the repository's address.
func (w *workingChangelog) link() string {
	address := cmp.Or(changelog.RepositoryURL(w.base), changelog.RepositoryURL(w.head), w.remoteURL)
	switch {
	case address == "":
		return ""
	case w.PR == 0:
		return address + "/pull/XXX"
	}
	return fmt.Sprintf("%s/pull/%d", address, w.PR)
}

// write replaces the list or an entry file in one step. It keeps the list's line ends, which git may convert on checkout.
func (w *workingChangelog) write(path string, content []byte) error {
	file, crlf := filepath.Join(w.top, path), []byte("\r\n")
	onDisk, _ := os.ReadFile(file) // it may not exist
	if path == w.path && bytes.Contains(onDisk, crlf) && !bytes.Contains(w.head, crlf) {
		content = bytes.ReplaceAll(content, []byte("\n"), crlf)
	}
	mode := os.FileMode(0o644)
	if info, err := os.Stat(file); err == nil {
		mode = info.Mode()
	}
	draft := file + ".sweepgate"
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(draft, content, mode)); err != nil {
		return err
	}
	return os.Rename(draft, file)
}
