package repo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openGit(t *testing.T, dir string) *Git {
	t.Helper()
	g, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	return g
}

func TestACommitHasWhatGitLists(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs git")
	}
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		git := func(args ...string) string {
			cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
			cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
			out, err := output(cmd)
			must(t, err)
			return out
		}
		git("init", "--object-format="+format)
		paths := []string{"top", "a b/ü\n\t.yaml", "a/b/c/d/deep", "twin/x", "twin2/x"}
		for i := range 450 { // many trees on one level
			paths = append(paths, fmt.Sprintf("many/%d/file%d", i, i))
		}
		for _, path := range paths {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, path), []byte(filepath.Base(path)), 0o600))
		}
		must(t, os.Symlink("top", filepath.Join(dir, "link")))
		git("add", "-A")
		git("update-index", "--chmod=+x", "top")
		git("update-index", "--add", "--cacheinfo", "160000,"+git("hash-object", "top")+",module")
		git("commit", "-m", "Start")
		git("tag", "-a", "-m", "A tag", "v1")

		g := openGit(t, dir)
		sha, err := g.Resolve(t.Context(), "v1")
		must(t, err)
		commit, err := g.Commit(t.Context(), sha)
		must(t, err)
		if want := readIndex(git("ls-files", "-z", "--stage")); sha != git("rev-parse", "HEAD") || !maps.Equal(commit.entries, want) {
			t.Errorf("%s: %s has %v, want %v", format, sha, commit.entries, want)
		}
		for range 2 {
			if text, err := commit.Read(t.Context(), "twin2/x"); string(text) != "x" {
				t.Errorf("%s: read %q, %v", format, text, err)
			}
		}
		for _, rev := range []string{"nowhere", "a b 1", "HEAD\nHEAD", "HEAD:top", "--all", ""} {
			if _, err := g.Resolve(t.Context(), rev); !strings.Contains(fmt.Sprint(err), "names no commit") {
				t.Errorf("%s: %q gave %v", format, rev, err)
			}
		}
		if _, err := g.ReadBlob(t.Context(), strings.Repeat("1", len(sha))); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s: a missing blob gave %v", format, err)
		}
	}
}

func TestOutsideARepositoryGitsComplaintIsTheError(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	t.Setenv("LC_ALL", "C")
	if _, err := openGit(t, dir).Resolve(t.Context(), "HEAD"); !strings.Contains(fmt.Sprint(err), "git: not a git repository") {
		t.Errorf("got %v", err)
	}
}
