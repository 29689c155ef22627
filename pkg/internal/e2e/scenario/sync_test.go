package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const masterHeading = "# Main's heading.\n"

const ownEntry = "config-keys:\n  - " + example.SingleNode + "\ndescription:\n  - \"Update the image\"\n"

// entryFolder has each pull request keep its entry in a file of its own.
func entryFolder() files {
	return files{"perf-changelog/README.md": "One file for each pull request.\n"}
}

// bumpWithFile is bump, with its entry in the named file.
func bumpWithFile(name string) files {
	return files{example.Master: bump()[example.Master], "perf-changelog/" + name: ownEntry}
}

// mergingWorld lets the App write, and has both commands on. more is laid over that.
func mergingWorld(t *testing.T, more files) *world {
	t.Helper()
	w := newIdleWorld(t, with(mergeSettings("sweep: {workflow: sweep.yml}", ""), more))
	w.Hub.Grant("contents", "write")
	w.Hub.Grant("statuses", "read")
	w.start()
	return w
}

func mergeSettings(sweep, merge string) files {
	return files{config.Path: sweep + "\nmerge: {sync: true, method: squash, " + merge + "}\n"}
}

// unlinked is bump, with a placeholder for its link.
func unlinked() files {
	change := bump()
	change[example.Changelog] = strings.Replace(change[example.Changelog], "pull/8", "pull/XXX", 1)
	return change
}

// moveMain appends an entry on main, and edits the master elsewhere than any test's change.
func (w *world) moveMain(more files) string {
	tip := w.Repo.Tip(main)
	w.do(func() {
		w.Repo.Push(main, "Another change", with(files{
			example.Master:    masterHeading + w.Repo.File(tip, example.Master),
			example.Changelog: w.Repo.File(tip, example.Changelog) + example.Entry(5, "Another change", example.MultiNode),
		}, more))
	})
	return w.Repo.Tip(main)
}

// swept opens a change, and has its sweep pass.
func (w *world) swept(change files, options ...func(*githubtest.PullSpec)) request {
	pr := w.open(change, options...)
	pr.label(maintainer, fullSweep)
	runs := w.Repo.Runs()
	w.pass(runs[len(runs)-1])
	return pr
}

// ready is swept, and signed off too.
func (w *world) ready(change files, options ...func(*githubtest.PullSpec)) request {
	pr := w.swept(change, options...)
	pr.sign(pull.ReviewBody, owner, checklist())
	return pr
}

func (w *world) hasNoScratchBranch() {
	w.t.Helper()
	if branches := w.Repo.Branches(); slices.ContainsFunc(branches, func(name string) bool { return strings.HasPrefix(name, "sweepgate-") }) {
		w.t.Errorf("the branches are %v", branches)
	}
}

// pollUntil lets time pass, for what waits on no event.
func (w *world) pollUntil(what string, holds func() bool) {
	w.t.Helper()
	for range 30 {
		if holds() {
			return
		}
		w.Hub.Advance(10 * time.Second)
		w.must(w.PollNow(w.t.Context()))
	}
	w.t.Fatal("gave up waiting until " + what)
}

func TestASyncIsOneMergeCommitThatKeepsTheSweepAndTheSignOff(t *testing.T) {
	notes := strings.Repeat("A line of the notes.\n", 20)
	w := mergingWorld(t, files{"notes.md": notes, "old.md": "old\n", "tool.sh": "echo\n"})
	pr := w.ready(with(unlinked(), files{"notes.md": notes + "Mine.\n"}))
	head := pr.Head()
	tip := w.moveMain(files{"notes.md": githubtest.Deleted, "docs/notes.md": notes, "old.md": githubtest.Deleted, "tool.sh": githubtest.Executable + "echo\n"})
	pr.say(maintainer, "/sweep sync")

	synced := pr.Head()
	if parents := w.Repo.Parents(synced); !slices.Equal(parents, []string{head, tip}) {
		t.Fatalf("the head has the parents %v. The last comment is %s", parents, pr.lastComment())
	}
	for path, want := range (files{
		example.Changelog: w.Repo.File(tip, example.Changelog) + example.Entry(8, "Update the image", example.SingleNode),
		example.Master:    masterHeading + bump()[example.Master],
		"docs/notes.md":   notes + "Mine.\n", "notes.md": "", "old.md": "",
	}) {
		if got := w.Repo.File(synced, path); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	if mode := w.Repo.Mode(synced, "tool.sh"); mode != "100755" {
		t.Errorf("the mode is %s", mode)
	}
	w.runs("success")
	w.hasNoScratchBranch()
	pr.shows(sweepCheck, "success")
	pr.shows(signOffCheck, "success")
	pr.says("`/sweep merge` merges it")
	pr.say(maintainer, "/sweep sync")
	contains(t, pr.lastComment(), "nothing to sync")
}

func TestASyncFollowsAChangelogThatMainHasMoved(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.open(unlinked())
	moved, history := files{}, example.Files()[example.Changelog]
	for path, content := range example.Files() {
		if !strings.HasPrefix(path, ".github/") && !strings.HasPrefix(path, "docs/") {
			moved[path], moved["e2e/"+path] = githubtest.Deleted, content
		}
	}
	w.do(func() { w.Repo.Push(main, "Move it all", moved) })
	pr.say(maintainer, "/sweep sync")
	if got := w.Repo.File(pr.Head(), "e2e/"+example.Changelog); got != history+example.Entry(8, "Update the image", example.SingleNode) ||
		w.Repo.File(pr.Head(), example.Changelog) != "" {
		t.Errorf("the changelog is %q. The last comment is %s", got, pr.lastComment())
	}
}

func TestASyncThatCannotBeMadeChangesNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		main files
		fork bool
		says string
	}{
		"a real conflict": {main: files{example.Master: example.Edit(example.Master, "v0.20.0", "v0.30.0")}, says: "conflict in `" + example.Master + "`"},
		"a fork":          {fork: true, says: "no fork"},
		"a workflow":      {main: files{".github/workflows/lint.yml": "on: push\n"}, says: "lacks the permission Workflows: write"},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, nil)
			pr := w.open(unlinked(), func(spec *githubtest.PullSpec) { spec.Fork = test.fork })
			head := pr.Head()
			w.moveMain(test.main)
			pr.say(maintainer, "/sweep sync")
			pr.poke()
			contains(t, pr.lastComment(), "@maintainer Nothing was changed", test.says, "sweepgate fix --pr 8")
			if w.hasNoScratchBranch(); pr.Head() != head || len(pr.posted(pull.Conversation)) != 2 {
				t.Errorf("the head is %s, with the comments %v", pr.Head(), pr.posted(pull.Conversation))
			}
		})
	}
}

func TestASyncGivesWayToAPush(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"POST /merges", "PATCH /git/refs/heads/change-8"} {
		t.Run(call, func(t *testing.T) {
			w := mergingWorld(t, nil)
			pr := w.open(unlinked())
			w.moveMain(nil)
			push := sync.OnceValue(func() string { return pr.Push("More", files{"README.md": "text"}) })
			method, path, _ := strings.Cut(call, " ")
			w.Hub.Configure(func(o *githubtest.Options) {
				o.Intercept = func(c githubtest.Call) githubtest.Fault {
					if c.Method == method && strings.HasSuffix(c.Path, path) {
						push()
					}
					return githubtest.Fault{}
				}
			})
			pr.say(maintainer, "/sweep sync")
			w.pollUntil("it is told", func() bool { return strings.Contains(pr.lastComment(), "a push came in between") })
			if w.hasNoScratchBranch(); pr.Head() != push() {
				t.Errorf("the head is %s", pr.Head())
			}
		})
	}
}

func TestALostReplyGivesNoSecondSync(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"POST /git/refs", "POST /merges", "PATCH /git/refs/", "DELETE /git/refs/"} {
		t.Run(call, func(t *testing.T) {
			w := mergingWorld(t, nil)
			pr := w.open(unlinked())
			head, tip := pr.Head(), w.moveMain(nil)
			w.failNext(1, call, githubtest.Fault{Status: http.StatusBadGateway, AfterEffect: true})
			pr.say(maintainer, "/sweep sync")
			w.pollUntil("it is synced", func() bool {
				return strings.Contains(w.api("example/benchmarks/pulls/8", w.Config.APIToken, http.StatusOK), `"action":"sync"`)
			})
			if w.hasNoScratchBranch(); !slices.Equal(w.Repo.Parents(pr.Head()), []string{head, tip}) || len(pr.posted(pull.Conversation)) != 1 {
				t.Errorf("the parents are %v, and the last comment is %s", w.Repo.Parents(pr.Head()), pr.lastComment())
			}
		})
	}
}

func TestASyncStartsNoSkippedSweep(t *testing.T) {
	w := mergingWorld(t, nil)
	pr := w.open(unlinked())
	head := pr.Push("Not yet [skip-sweep]", files{"README.md": "text"})
	pr.label(maintainer, fullSweep)
	pr.say(maintainer, "/sweep sync")
	if !slices.Equal(w.Repo.Parents(pr.Head()), []string{head}) || w.Repo.File(pr.Head(), example.Changelog) != bump()[example.Changelog] {
		t.Errorf("the link was not filled in: %s", pr.lastComment())
	}
	w.runs()
}

func TestASyncSparesAFollowedRun(t *testing.T) {
	t.Parallel()
	for name, reusable := range map[string]string{"and says what it costs": "", "and waits for the reuse command": ", reusable: [" + ownWorkflow + "]"} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, mergeSettings("sweep: {follow: "+ownWorkflow+reusable+"}", ""))
			pr := w.open(unlinked())
			pr.label(maintainer, fullSweep)
			head, run := pr.Head(), pr.startOwn()
			w.moveMain(nil)
			pr.say(maintainer, "/sweep sync")
			pr.says("It waits for the end of the sweep")
			pr.passWithRows(run)
			if reusable == "" {
				contains(t, pr.lastComment(), "may run all of it again")
			} else {
				pr.says(fmt.Sprintf("It waits for a person to comment `/reuse-sweep-run %d`", run.ID))
				pr.say(maintainer, fmt.Sprint("/use ", run.ID))
			}
			if w.Repo.Parents(pr.Head())[0] != head {
				t.Errorf("it is not synced: %s", pr.summary())
			}
			pr.shows(sweepCheck, "success")
		})
	}
}

func TestBothCommandsAreOffByDefault(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	pr.say(maintainer, "/sweep sync\n/sweep merge")
	contains(t, pr.lastComment(), "`merge.sync: true`", "`merge.method`")
}

func TestASyncGivesAnEntryItsOwnFile(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ before, change files }{
		"from the list":      {nil, unlinked()},
		"from a placeholder": {entryFolder(), bumpWithFile("XXX.yaml")},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, test.before)
			pr := w.swept(test.change)
			tip := w.moveMain(entryFolder())
			pr.say(maintainer, "/sweep sync")
			for path, want := range (files{"perf-changelog/8.yaml": ownEntry, "perf-changelog/XXX.yaml": "", example.Changelog: w.Repo.File(tip, example.Changelog)}) {
				if got := w.Repo.File(pr.Head(), path); got != want {
					t.Errorf("%s is %q, want %q", path, got, want)
				}
			}
			pr.shows(reviewCheck, "success")
			w.runs("success")
		})
	}
}

func TestASyncOverwritesNoEntryFileOfMains(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]files{"from the list": unlinked(), "from a placeholder": bumpWithFile("XXX.yaml")} {
		t.Run(name, func(t *testing.T) {
			w := mergingWorld(t, entryFolder())
			pr := w.open(change)
			head := pr.Head()
			w.do(func() {
				w.Repo.Push(main, "Guess a number", files{"perf-changelog/8.yaml": "# Another's.\n" + ownEntry})
			})
			pr.say(maintainer, "/sweep sync")
			if contains(t, pr.lastComment(), "Nothing was changed", "already has a file `perf-changelog/8.yaml`"); pr.Head() != head {
				t.Error("it was synced")
			}
			pr.say(maintainer, "/sweep merge")
			pr.says("a sync by hand")
		})
	}
}
