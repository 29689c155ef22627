package conflict

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

var (
	seed   = flag.Uint64("conflict.seed", 1, "the seed of the random merges")
	merges = flag.Int("conflict.merges", 400, "how many merges to compare with git's")
)

// oracle is a bare repository in which git makes the same merges.
type oracle struct {
	t     *testing.T
	dir   string
	files *repo.Git
}

func newOracle(t *testing.T) oracle {
	o := oracle{t: t, dir: t.TempDir()}
	o.git("", "init", "--quiet", "--bare")
	var err error
	if o.files, err = repo.Open(o.dir); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = o.files.Close() })
	return o
}

// git takes the exit code 1 for an answer, as merge-tree gives it for a conflict.
func (o oracle) git(input string, args ...string) string {
	o.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(o.t.Context(), "git", append([]string{"-C", o.dir}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if exit, is := errors.AsType[*exec.ExitError](err); err != nil && (!is || exit.ExitCode() != 1) {
		o.t.Fatalf("git %s: %v: %s", args, err, &stderr)
	}
	return string(out)
}

// compare gives our answer and git's for one merge, and counts how Merged does.
func (o oracle) compare(sum *tally, base, tip, head string) (found Files, conflicts []string) {
	o.t.Helper()
	var commits [3]*repo.Commit
	var err error
	for i, rev := range []string{base, tip, head} {
		if commits[i], err = o.files.Commit(o.t.Context(), rev); err != nil {
			o.t.Fatal(err)
		}
	}
	if found, err = Find(o.t.Context(), commits[0], commits[1], commits[2]); err != nil {
		o.t.Fatal(err)
	}
	out := o.git("", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", head, tip)
	fields := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	if len(fields) > 1 {
		return found, fields[1:]
	}
	switch merged, err := Merged(o.t.Context(), commits[0], commits[1], commits[2]); {
	case errors.Is(err, ErrNeedsGit):
		sum.needGit++
	case err != nil:
		o.t.Fatal(err)
	case o.hasContents(fields[0], merged, found.Possible):
		sum.mergedAlike++
	default:
		sum.mergedOtherwise++
		o.t.Logf("Merged differs from git for %s and %s", tip, head)
	}
	return found, nil
}

// hasContents reports whether a tree of git's has the same text as merged in the named files.
func (o oracle) hasContents(tree string, merged *repo.Commit, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		if !merged.Has(name) {
			return o.git("", "ls-tree", tree, name) != ""
		}
		text, err := merged.Read(o.t.Context(), name)
		return err != nil || string(text) != o.git("", "cat-file", "blob", tree+":"+name)
	})
}

// tally counts how our answers compare with git's.
type tally struct {
	merges, conflicting, named, possible, files, sureFiles, falseAlarms int
	// These count the merges that git makes without a conflict.
	mergedAlike, mergedOtherwise, needGit int
}

func (s *tally) add(found Files, conflicts []string) (falseAlarms []string) {
	falseAlarms = slices.DeleteFunc(slices.Clone(found.Sure), func(name string) bool { return slices.Contains(conflicts, name) })
	s.merges++
	s.files += len(conflicts)
	s.sureFiles += len(found.Sure) - len(falseAlarms)
	s.falseAlarms += len(falseAlarms)
	if len(conflicts) == 0 {
		return falseAlarms
	}
	if s.conflicting++; len(found.Sure) > 0 {
		s.named++
	} else if len(found.Possible) > 0 {
		s.possible++
	}
	return falseAlarms
}

type file struct {
	mode  string
	lines []string
}

type tree map[string]file

type generator struct{ *rand.Rand }

// lines look like a master's: many are repeated, which lets diffs disagree.
func (g generator) lines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		if lines[i] = fmt.Sprintf("key-%d:\n", g.Uint32()); g.IntN(3) > 0 {
			lines[i] = []string{"\n", "  tp: 4\n", "  tp: 8\n", "  runner: a\n", "  runner: b\n", "  scenarios:\n", "  - isl: 1024\n"}[g.IntN(7)]
		}
	}
	return lines
}

func (g generator) edit(files tree) tree {
	files = maps.Clone(files)
	names := slices.Sorted(maps.Keys(files))
	if len(names) == 0 {
		return files
	}
	name, newName := names[g.IntN(len(names))], []string{"new", "other", "place", "place/new"}[g.IntN(4)]
	f := file{files[name].mode, slices.Clone(files[name].lines)}
	from := g.IntN(len(f.lines) + 1)
	to := min(from+g.IntN(5), len(f.lines))
	block := slices.Clone(f.lines[from:to])
	switch kind := g.IntN(30); kind {
	case 0:
		delete(files, name)
		return files
	case 1, 2, 3:
		if kind == 1 {
			delete(files, name)
		} else {
			f.lines = g.lines(g.IntN(4))
		}
		name = newName
		delete(files, "place")
		delete(files, "place/new")
	case 4:
		f.mode = "100755"
	case 5:
		f.lines = append(f.lines, "\x00\n")
	case 6:
		f.lines = []string{strings.TrimSuffix(strings.Join(f.lines, ""), "\n")}
	case 7, 8, 9:
		f.lines = append(f.lines, g.lines(1+g.IntN(4))...)
	case 10, 11:
		f.lines = slices.Insert(f.lines, g.IntN(len(f.lines)+1), block...)
	case 12:
		f.lines = slices.Delete(f.lines, from, to)
		f.lines = slices.Insert(f.lines, g.IntN(len(f.lines)+1), block...)
	default:
		f.lines = slices.Replace(f.lines, from, to, g.lines(g.IntN(4))...)
	}
	files[name] = f
	return files
}

// merge gives a base, a tip and a head. At times both sides start with the same edit.
func (g generator) merge() [3]tree {
	base := tree{"a": {"100644", g.lines(g.IntN(40))}, "b": {"100644", g.lines(g.IntN(12))}}
	common := base
	if g.IntN(4) == 0 {
		common = g.edit(base)
	}
	trees := [3]tree{base, common, common}
	for side := 1; side <= 2; side++ {
		for range 1 + g.IntN(3) {
			trees[side] = g.edit(trees[side])
		}
	}
	return trees
}

func writeCommit(script *strings.Builder, branch, parent string, files tree) {
	fmt.Fprintf(script, "commit refs/heads/%s\ncommitter A <a@example.com> 0 +0000\ndata %d\n%s\n", branch, len(branch), branch)
	if parent != "" {
		fmt.Fprintf(script, "from refs/heads/%s\ndeleteall\n", parent)
	}
	for name, f := range files {
		content := strings.Join(f.lines, "")
		fmt.Fprintf(script, "M %s inline %s\ndata %d\n%s\n", f.mode, name, len(content), content)
	}
}

func TestRandomMergesAgreeWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs git")
	}
	o, g := newOracle(t), generator{rand.New(rand.NewPCG(*seed, 0))}
	cases := make([][3]tree, *merges)
	var script strings.Builder
	for i := range cases {
		cases[i] = g.merge()
		writeCommit(&script, fmt.Sprint("base", i), "", cases[i][0])
		writeCommit(&script, fmt.Sprint("tip", i), fmt.Sprint("base", i), cases[i][1])
		writeCommit(&script, fmt.Sprint("head", i), fmt.Sprint("base", i), cases[i][2])
	}
	o.git(script.String(), "fast-import", "--quiet")
	var sum tally
	for i, trees := range cases {
		found, conflicts := o.compare(&sum, fmt.Sprint("base", i), fmt.Sprint("tip", i), fmt.Sprint("head", i))
		for _, name := range sum.add(found, conflicts) {
			t.Errorf("merge %d: git has no conflict in %s:\nbase %q\ntip  %q\nhead %q", i, name, trees[0][name], trees[1][name], trees[2][name])
		}
		if len(conflicts) > 0 && len(found.Sure)+len(found.Possible) == 0 {
			t.Errorf("merge %d: git's conflict in %q is not even possible: %q", i, conflicts, trees)
		}
	}
	if t.Logf("%+v", sum); sum.named*2 < sum.conflicting {
		t.Error("most conflicts are missed")
	}
	if sum.mergedOtherwise*20 > sum.mergedAlike || sum.needGit*2 > sum.mergedAlike {
		t.Error("Merged too seldom gives what git does")
	}
}

// The history's own merges are made again, the newest first.
func TestRealMergesAgreeWithGit(t *testing.T) {
	history := os.Getenv("SWEEPGATE_TEST_HISTORY")
	if history == "" {
		t.Skip("set SWEEPGATE_TEST_HISTORY to a bare clone of a repository with merges")
	}
	o := newOracle(t)
	if err := os.WriteFile(o.dir+"/objects/info/alternates", []byte(history+"/objects\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	log := oracle{t: t, dir: history}.git("", "log", "--all", "--min-parents=2", "--max-parents=2", "--grep=^Merge.*main", "--format=%P")
	var sum tally
	for line := range strings.Lines(log) {
		parents := strings.Fields(line)
		bases := strings.Fields(o.git("", "merge-base", parents[0], parents[1]))
		if len(bases) == 0 {
			continue
		}
		found, conflicts := o.compare(&sum, bases[0], parents[1], parents[0])
		if falseAlarms := sum.add(found, conflicts); len(falseAlarms) > 0 {
			t.Errorf("git merges %s with no conflict in %q", parents, falseAlarms)
		}
		if sum.merges == *merges {
			break
		}
	}
	if t.Logf("%+v", sum); sum.mergedOtherwise*100 > sum.mergedAlike {
		t.Error("Merged too seldom gives what git does")
	}
}
