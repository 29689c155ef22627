package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Git reads a local repository, bare or not, through the git program. Reading
// never writes to the repository.
type Git struct {
	dir     string
	objects *catFile
	scratch string // holds the working tree's blobs, once those are asked for
}

// Open returns the repository that dir belongs to. The caller must close it.
func Open(dir string) (*Git, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; give -C the path of a git repository", dir)
	}
	return &Git{dir: dir, objects: &catFile{dir: dir}}, nil
}

// Close ends the git process that serves file contents.
func (g *Git) Close() error {
	g.objects.restart("")
	return os.RemoveAll(g.scratch)
}

func (g *Git) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", g.dir}, args...)...)
}

func (g *Git) run(ctx context.Context, args ...string) (string, error) {
	return output(g.command(ctx, args...))
}

// Exclude keeps `git add` from taking files with these names, in this clone only. It does nothing outside a repository.
func (g *Git) Exclude(ctx context.Context, names ...string) error {
	if dir, _ := g.run(ctx, "rev-parse", "--git-dir"); dir == "" {
		return nil
	}
	return g.addLines(ctx, "info/exclude", names...)
}

// addLines appends the lines that a file in git's own folder lacks. The file need not exist.
func (g *Git) addLines(ctx context.Context, name string, lines ...string) error {
	file, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	old := strings.FieldsFunc(string(content), func(c rune) bool { return c == '\n' })
	text := strings.Join(append(old, group.Introduced(old, lines, group.Self)...), "\n") + "\n"
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
}

// output runs a command, and returns git's own message as the error.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", gitError(exit.Stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func gitError(stderr []byte) error {
	return fmt.Errorf("git: %s", bytes.TrimPrefix(bytes.TrimSpace(stderr), []byte("fatal: ")))
}

// Resolve returns the SHA of the commit that rev names.
func (g *Git) Resolve(ctx context.Context, rev string) (string, error) {
	commit, err := g.object(ctx, rev+"^{commit}")
	if errors.Is(err, errNoObject) {
		return "", fmt.Errorf("%q names no commit in this repository; check the spelling, or fetch it%s", rev, g.shallowHint(ctx))
	}
	return commit.id, err
}

// MergeBase returns the commit at which base and head diverged. Several heads count as a merge of them.
func (g *Git) MergeBase(ctx context.Context, base string, heads ...string) (string, error) {
	sha, err := g.run(ctx, append([]string{"merge-base", "--end-of-options", base}, heads...)...)
	if errors.As(err, new(*exec.ExitError)) { // git answers "none" by failing with no message
		return "", fmt.Errorf("%.12s and %.12s have no merge base%s", base, heads[0], g.shallowHint(ctx))
	}
	return sha, err
}

func (g *Git) shallowHint(ctx context.Context) string {
	if shallow, _ := g.run(ctx, "rev-parse", "--is-shallow-repository"); shallow != "true" {
		return ""
	}
	return ". This clone is shallow: run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`"
}

// DefaultBranch names the remote's default branch as last fetched. A remote
// called upstream is preferred, as origin is then usually a fork.
func (g *Git) DefaultBranch(ctx context.Context) (string, error) {
	out, err := g.run(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes", "refs/heads/main", "refs/heads/master")
	if err != nil {
		return "", err
	}
	remotes, err := g.run(ctx, "remote")
	if err != nil {
		return "", err
	}
	var candidates []string
	for _, remote := range append([]string{"upstream", "origin"}, strings.Fields(remotes)...) {
		for _, branch := range []string{"HEAD", "main", "master"} {
			candidates = append(candidates, "refs/remotes/"+remote+"/"+branch)
		}
	}
	if remotes == "" {
		candidates = append(candidates, "refs/heads/main", "refs/heads/master")
	}
	refs := strings.Fields(out)
	if at := slices.IndexFunc(candidates, func(ref string) bool { return slices.Contains(refs, ref) }); at >= 0 {
		return candidates[at], nil
	}
	return "", fmt.Errorf("cannot tell the remote's default branch; pass --base, or run `git remote set-head origin --auto`%s", g.shallowHint(ctx))
}

var remoteForm = lazy.Regexp(`^(?:https://(?:[^/]*@)?([\w.-]+(?::\d+)?)/|(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/]))([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// WebURL returns the https address, without credentials, of upstream or else of origin. It may be "".
func (g *Git) WebURL(ctx context.Context) string {
	for _, remote := range []string{"upstream", "origin"} {
		address, _ := g.run(ctx, "config", "remote."+remote+".url") // it fails where there is none
		if match := remoteForm().FindStringSubmatch(address); match != nil {
			return "https://" + match[1] + match[2] + "/" + match[3]
		}
	}
	return ""
}

// ReadBlob returns a blob's content.
func (g *Git) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	if strings.HasPrefix(id, oversized) {
		return nil, ErrTooLarge
	}
	blob, err := g.object(ctx, id)
	if errors.Is(err, errNoObject) || err == nil && blob.kind != "blob" {
		return nil, fmt.Errorf("%w: the repository lacks blob %s; run `git fetch`", ErrUnreadable, id)
	}
	return blob.data, err
}

func (g *Git) object(ctx context.Context, name string) (object, error) {
	if strings.Contains(name, "\n") {
		return object{}, errNoObject
	}
	found, err := g.objects.read(ctx, name)
	if err != nil {
		return object{}, err
	}
	return found[0], found[0].err
}
