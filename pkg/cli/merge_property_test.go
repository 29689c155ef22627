package cli

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var (
	firstSeed = flag.Int("merges.seed", 1, "the first seed of TestNoTextIsLostDoubledOrRelinked")
	seeds     = flag.Int("merges.checks", 18, "how many seeds it tries")
)

const (
	logFile = "perf-changelog.yaml"
	ownPull = "500"
)

// logEntry is the model of an entry. It is compared as text, never through the code under test.
type logEntry struct{ key, words, pull, comment string }

func logText(entries ...[]logEntry) string {
	text := "# Append only.\n"
	for _, e := range slices.Concat(entries...) {
		text += fmt.Sprintf("\n%s- config-keys:\n    - %s\n  description:\n    - %q\n  pr-link: https://github.example/example/benchmarks/pull/%s\n",
			e.comment, e.key, e.words, e.pull)
	}
	return text
}

// story is a repository in which main and a change edit the changelog at random.
type story struct {
	*testing.T
	*rand.Rand
	dir, script string
	count       int

	main, seen  []logEntry        // main's entries now, and as the change has them
	parent, own []logEntry        // the change's: of the pull request it is stacked on, and its own
	corrected   map[string]string // by the change: the new number by the old one
	exactTwin   bool              // main has an entry of the change's, placeholder and all
}

func (s *story) try(args ...string) (string, bool) {
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=Example", "GIT_AUTHOR_EMAIL=example@example.com", "GIT_COMMITTER_NAME=Example", "GIT_COMMITTER_EMAIL=example@example.com")
	out, err := cmd.CombinedOutput()
	s.script += fmt.Sprintf("$ %s\n%s", strings.Join(args, " "), out)
	return string(out), err == nil
}

func (s *story) run(args ...string) string {
	out, ok := s.try(args...)
	if !ok {
		s.Fatalf("%s\nwith the changelog\n%s", s.script, s.read())
	}
	return out
}

func (s *story) read() string {
	text, err := os.ReadFile(filepath.Join(s.dir, logFile))
	if err != nil {
		s.Fatal(err)
	}
	return string(text)
}

func (s *story) write(text string) {
	if err := os.WriteFile(filepath.Join(s.dir, logFile), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *story) commit(subject, text string) {
	s.write(text)
	s.run("git", "commit", "-qam", subject, "--allow-empty")
}

func (s *story) oneOf(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *story) number() string {
	s.count++
	return fmt.Sprint(s.count)
}

func (s *story) entry(pull string) logEntry {
	return logEntry{s.oneOf("heron", "ibis"), "Change " + s.number(), pull, s.oneOf("", "", "# Append\n", "# Why "+s.number()+"\n")}
}

func (s *story) changeText() string {
	history := slices.Clone(s.seen)
	for i, e := range history {
		if pull, is := s.corrected[e.pull]; is {
			history[i].pull = pull
		}
	}
	return logText(history, s.parent, s.own)
}

// The change corrects only the first entry and main only later ones, so no edits truly collide.
func (s *story) editChange() {
	what := s.oneOf("append", "reword", "comment", "fill in", "remove", "correct")
	if len(s.own) == 0 || what == "remove" && len(s.own) == 1 {
		what = "append"
	}
	i := s.IntN(max(len(s.own), 1))
	switch what {
	case "append":
		s.own = append(s.own, s.entry(s.oneOf("XXX", ownPull)))
	case "reword":
		s.own[i].words = "Reworded " + s.number()
	case "comment":
		s.own[i].comment = map[bool]string{true: "# Append only.\n"}[s.own[i].comment == ""]
	case "fill in":
		s.own[i].pull = ownPull
	case "remove":
		s.own = slices.Delete(s.own, i, i+1)
	case "correct":
		s.corrected[s.seen[0].pull] = s.number()
	}
	s.commit(what, s.changeText())
}

func (s *story) editMain(exactTwins bool) {
	what := s.oneOf("append", "twin", "twin", "correct", "revert")
	last := s.own[len(s.own)-1]
	hasTwin := slices.ContainsFunc(s.main, func(e logEntry) bool { return e.words == last.words })
	if len(s.main) < 3 || what == "twin" && (hasTwin || len(s.parent) > 0) {
		what = "append"
	}
	i := 1 + s.IntN(len(s.main)-1)
	if what != "twin" && s.main[i].pull == "XXX" {
		what = "append"
	}
	switch what {
	case "append":
		s.main = append(s.main, s.entry(s.number()))
	case "twin":
		last.comment = ""
		if exactTwins && last.pull == "XXX" && s.IntN(3) == 0 {
			s.exactTwin = true
		} else {
			last.pull = s.number()
		}
		s.main = append(s.main, last)
	case "correct":
		s.main[i].pull = s.number()
	case "revert":
		s.main = slices.Delete(s.main, i, i+1)
	}
	s.commit(what, logText(s.main))
}

func (s *story) advanceMain(exactTwins bool) {
	s.run("git", "switch", "-q", "main")
	for range 1 + s.IntN(3) {
		s.editMain(exactTwins)
	}
	if len(s.parent) > 0 {
		squashed := s.parent[0]
		if squashed.pull == "XXX" {
			squashed.pull = s.number()
		}
		s.main = append(s.main, squashed)
		s.commit("squash the parent", logText(s.main))
	}
	s.run("git", "switch", "-q", "change")
	s.seen, s.parent = slices.Clone(s.main), nil
}

var markers = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}).*\n`)

// ways are the ways to bring main into the change.
var ways = []struct {
	name   string
	driver bool
	// Git takes two equal entries for one. Only a fix right after a merge can tell.
	exactTwins bool
	do         func(s *story)
}{
	{"merge with the driver", true, true, func(s *story) { s.run("git", "merge", "main") }},
	{"rebase with the driver", true, false, func(s *story) { s.run("git", "rebase", "main") }},
	{"fix in a merge", false, true, func(s *story) {
		s.try("git", "-c", "merge.conflictStyle="+s.oneOf("merge", "diff3"), "merge", "--no-commit", "main")
		if s.IntN(2) == 0 {
			s.run("git", "add", logFile)
		}
		s.run("sweepgate", "fix")
		s.run("git", "commit", "-qam", "merge")
	}},
	{"fix in a rebase", false, false, func(s *story) {
		// Git stops at every step. Left to itself, it may put a comment above the wrong entry unseen.
		s.run("git", "config", "merge.stop.driver", s.oneOf("git merge-file %A %O %B; false", "false"))
		s.run("git", "config", "merge.default", "stop")
		for out, done := s.try("git", "rebase", "main"); !done; out, done = s.try("git", "rebase", "--continue") {
			if !strings.Contains(out, "CONFLICT") {
				s.Fatalf("the rebase is stuck:\n%s", s.script)
			}
			s.run("sweepgate", "fix")
			s.run("git", "add", logFile)
		}
	}},
	{"fix after a bad merge", false, true, func(s *story) {
		s.try("git", "merge", "--no-commit", "main")
		switch how := s.oneOf("HEAD", "MERGE_HEAD", "drop the markers", "keep the markers"); how {
		case "HEAD", "MERGE_HEAD":
			s.run("git", "checkout", how, "--", logFile)
		case "drop the markers":
			s.write(markers.ReplaceAllString(s.read(), ""))
		}
		s.run("git", "commit", "-qam", "merge")
	}},
	{"fix after keeping ours and going on", false, false, func(s *story) {
		s.run("git", "merge", "-s", "ours", "main")
		s.own = append(s.own, s.entry("XXX"))
		s.commit("go on", s.read()+strings.TrimPrefix(logText(s.own[len(s.own)-1:]), logText()))
	}},
}

func (s *story) expect(when string) {
	if got, want := s.read(), s.changeText(); got != want {
		s.Fatalf("%s\n%s, the changelog is wrong:\n%s", s.script, when, udiff.Unified("want", "got", want, got))
	}
}

func TestNoTextIsLostDoubledOrRelinked(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs git")
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		way := ways[seed%len(ways)]
		t.Run(fmt.Sprint(seed, " ", way.name), func(t *testing.T) {
			t.Parallel()
			s := &story{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), dir: t.TempDir(), corrected: map[string]string{}}
			s.start(way.driver)
			for range 1 + s.IntN(2) {
				for range 1 + s.IntN(3) {
					s.editChange()
				}
				s.advanceMain(way.exactTwins)
				way.do(s)
				if way.driver && !s.exactTwin {
					s.expect("after the driver")
				}
				s.run("sweepgate", "fix", "--pr", ownPull)
				for i := range s.own {
					s.own[i].pull = ownPull
				}
				s.expect("after fix")
				s.commit("fix", s.read())
			}
			if out := s.run("sweepgate", "fix", "--pr", ownPull); !strings.Contains(out, "needs no fix") {
				t.Fatalf("a second fix did something:\n%s", s.script)
			}
		})
	}
}

func (s *story) start(driver bool) {
	for range 4 {
		s.main = append(s.main, s.entry(s.number()))
	}
	s.seen = slices.Clone(s.main)
	s.run("git", "init", "-q", "-b", "main")
	s.write("")
	s.run("git", "add", logFile)
	s.commit("start", logText(s.main))
	s.run("git", "switch", "-qc", "change")
	if driver {
		s.run("sweepgate", "merge-driver", "--install")
	}
	if s.IntN(4) == 0 {
		s.parent = []logEntry{s.entry(s.oneOf("XXX", s.number()))}
		s.commit("the parent's entry", s.changeText())
	}
}
