package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// oversized is the prefix of the made-up id of a file that is too large to hash.
const oversized = "oversized:"

// TopLevel returns the folder at the top of the working tree.
func (g *Git) TopLevel(ctx context.Context) (string, error) {
	top, err := g.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("there is no working tree here; name a commit with --head (%w)", err)
	}
	return top, nil
}

// WorkingTree returns the files as `git add --all` would record them, under
// the SHA of HEAD, which is "" before the first commit. So line ends are converted as git is set up to convert them.
func (g *Git) WorkingTree(ctx context.Context) (*Commit, error) {
	top, err := g.TopLevel(ctx)
	if err != nil {
		return nil, err
	}
	head, err := g.object(ctx, "HEAD^{commit}")
	if err != nil && !errors.Is(err, errNoObject) {
		return nil, err
	}
	index, err := g.run(ctx, "-C", top, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	differing, err := g.run(ctx, "-C", top, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	entries := readIndex(index)
	var unhashed []string
	for path := range strings.SplitSeq(differing, "\x00") {
		switch info, err := os.Lstat(filepath.Join(top, path)); {
		case err == nil && !info.Mode().IsRegular() && !entries[path].isFile(): // a link or submodule stays as in the index
		case err != nil || !info.Mode().IsRegular():
			delete(entries, path)
		case info.Size() > MaxFileSize:
			entries[path] = Entry{ID: oversized + path}
		default:
			unhashed = append(unhashed, path)
		}
	}
	if err := g.hashInto(ctx, entries, top, unhashed); err != nil {
		return nil, err
	}
	return NewCommit(head.id, entries, g.ReadBlob), nil
}

// hashInto stores files as blobs in a scratch folder, and puts their ids in entries.
func (g *Git) hashInto(ctx context.Context, entries map[string]Entry, top string, paths []string) (err error) {
	if len(paths) == 0 {
		return nil
	}
	if g.scratch == "" {
		if g.scratch, err = os.MkdirTemp("", "sweepgate-objects-"); err != nil {
			return err
		}
		g.objects.restart(g.scratch)
	}
	var list strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, path := range paths {
		list.WriteString(`"` + escape.Replace(path) + "\"\n")
	}
	cmd := g.command(ctx, "-C", top, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths")
	cmd.Env = append(os.Environ(), "GIT_OBJECT_DIRECTORY="+g.scratch)
	cmd.Stdin = strings.NewReader(list.String())
	out, err := output(cmd)
	if err != nil {
		return err
	}
	for i, id := range strings.Fields(out) {
		entries[paths[i]] = Entry{ID: id, Mode: cmp.Or(entries[paths[i]].Mode, "100644")}
	}
	return nil
}

// readIndex reads a listing of "MODE ID STAGE<tab>PATH" records.
func readIndex(listing string) map[string]Entry {
	entries := map[string]Entry{}
	for record := range strings.SplitSeq(listing, "\x00") {
		if about, path, isEntry := strings.Cut(record, "\t"); isEntry {
			fields := strings.Fields(about)
			entries[path] = Entry{ID: fields[1], Mode: fields[0]}
		}
	}
	return entries
}

// Staged returns the files as `git commit` would record them, under the SHA of
// HEAD. In a hook, git names the index of that commit in GIT_INDEX_FILE.
func (g *Git) Staged(ctx context.Context) (*Commit, error) {
	sha, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	head, err := g.Commit(ctx, sha)
	if err != nil {
		return nil, err
	}
	// A listing of the index would also have the files of `git add --intent-to-add`.
	changes, err := g.run(ctx, "diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=none", sha, "--")
	if err != nil {
		return nil, err
	}
	entries := maps.Clone(head.entries)
	// A change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", and then its path.
	for change := range slices.Chunk(strings.FieldsFunc(changes, func(r rune) bool { return r == 0 }), 2) {
		fields, path := strings.Fields(change[0]), change[1]
		switch fields[4] {
		case "U":
			return nil, fmt.Errorf("%q is still in conflict; resolve it, and stage it with `git add`", path)
		case "D":
			delete(entries, path)
		default:
			entries[path] = Entry{ID: fields[3], Mode: fields[1]}
		}
	}
	return NewCommit(sha, entries, g.ReadBlob), nil
}
