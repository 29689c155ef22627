package released

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// The pull requests, by their state. Recorded databases hold these numbers.
const (
	findings = iota + 11
	waived
	unlabelled
	blocked
	running
	failed
	rerun
	passed
	cancelled
	signed
	rejected
	// queued has a command that no pass has carried out, and filled has every field set.
	queued
	filled
	brokenSettings
	// Format 1 has none of these. The rows of merged are the baseline of the others.
	merged
	followed
	trimmed
	waivedResults
	// ordered has a green sweep and an order to merge, and lacks only its sign-off.
	ordered
)

const (
	author, maintainer, codeOwner = "contributor", "maintainer", "code-owner"

	sweepLabel            = "full-sweep-fail-fast"
	master, changelog     = "configs/example-master.yaml", "perf-changelog.yaml"
	script                = "benchmarks/single_node/heron_fp8_h200.sh"
	singleNode, multiNode = "heron-fp8-h200-vllm", "heron-fp4-gb200-dynamo"
	waiveCommand          = "/sweep waive changelog-position It is moved at the merge"
)

func entry(number int, keys ...string) string {
	return fmt.Sprintf("- config-keys: [%s]\n  description: [\"Retune\"]\n  pr-link: https://github.example/example/benchmarks/pull/%d\n",
		strings.Join(keys, ", "), number)
}

// sound is a faultless change with six jobs and an edited script.
func sound(t *testing.T, number int) githubtest.Files {
	files := repository(t)
	return githubtest.Files{
		master:    replaced(t, files[master], "v0.20.0", "v0.21.0"),
		script:    files[script] + "echo done\n",
		changelog: files[changelog] + "\n" + entry(number, singleNode),
	}
}

// misplaced is sound with an error.
func misplaced(t *testing.T, number int) githubtest.Files {
	change := sound(t, number)
	change[changelog] = entry(number, singleNode) + "\n" + repository(t)[changelog]
	return change
}

// jobs are those of a sound change. With a log, the last one failed.
func jobs(log string) []githubtest.Job {
	var all []githubtest.Job
	for _, name := range []string{"canary / tp4 c4", "single-node / tp4 c8", "single-node / tp4 c16",
		"single-node / tp4 c32", "single-node eval / tp4", "single-node / tp8 c4", "single-node / tp8 c8"} {
		all = append(all, githubtest.Job{Name: name, Conclusion: "success", Runner: "h200-00", Label: "h200", Duration: 20 * time.Minute})
	}
	if last := &all[len(all)-1]; log != "" {
		last.Conclusion, last.Log = "failure", "Loading weights\n"+log+"\n"
	}
	return all
}

func checklist(t *testing.T) string {
	form := strings.Split(repository(t)["docs/PR_REVIEW_CHECKLIST.md"], "```\n")[1]
	return strings.NewReplacer("[ ]", "[x]", "Reasons and links go here.", "Recipe: https://recipes.vllm.ai/example/Heron-70B").Replace(form)
}

// open titles a pull request by its state, which also names its file in testdata/wording.
func (w *world) open(number int, state string, change githubtest.Files) (pr *githubtest.Pull) {
	w.t.Helper()
	head := w.Repo.Commit("Retune Heron", change, w.Repo.Tip("main"))
	w.do(func() {
		pr = w.Repo.Open(githubtest.PullSpec{Number: number, Title: state, Author: author, Head: head, Fork: number == failed})
	})
	return pr
}

func (w *world) sweeping(number int, state string) (*githubtest.Pull, *githubtest.Run) {
	w.t.Helper()
	pr := w.open(number, state, sound(w.t, number))
	w.do(func() { pr.Label(maintainer, sweepLabel) })
	return pr, w.run(number)
}

func (w *world) swept(number int, state string) *githubtest.Pull {
	w.t.Helper()
	pr, run := w.sweeping(number, state)
	w.do(func() { run.Finish("success", jobs("")...) })
	return pr
}

func (w *world) addPeople() {
	w.Repo.SetRole(maintainer, "maintain")
	w.Repo.SetRole(codeOwner, "write")
	w.Hub.SetTeam("example/maintainers", map[string]string{maintainer: "active"})
}

// playStates starts the server, and takes one pull request into each main state.
func (w *world) playStates() {
	t := w.t
	files := repository(t)
	w.addPeople()
	w.Repo.SetBranch("main", w.Repo.Commit("Start", files))
	must(t, w.Start(t.Context()))

	mistakes := replaced(t, files[master], "{ tp: 8, conc-list: [4, 8] }", "{ tp: 8, dp-atn: true, conc-list: [4, 16] }", "[1200]", "[300]")
	pr := w.open(findings, "findings", githubtest.Files{
		master:    replaced(t, mistakes, "v0.20.0", "nightly"),
		changelog: entry(findings, singleNode, multiNode) + "\n" + files[changelog],
	})
	w.do(
		func() { pr.Push("Pin the image", githubtest.Files{master: mistakes}) },
		func() { pr.Comment(maintainer, "/sweep help") },
		func() {
			pr.Comment(codeOwner, replaced(t, checklist(t), "As a PR reviewer and CODEOWNER, I have reviewed this and have", "I have"))
		},
	)

	pr = w.open(waived, "waived", misplaced(t, waived))
	w.do(func() { pr.Comment(maintainer, waiveCommand) })

	w.open(unlabelled, "waiting-for-a-label", sound(t, unlabelled))

	unknownKey := misplaced(t, blocked)
	unknownKey[changelog] = replaced(t, unknownKey[changelog], "["+singleNode+"]", "["+singleNode+", gone]")
	pr = w.open(blocked, "blocked", unknownKey)
	w.do(func() { pr.Label(maintainer, "all-evals") }, func() { pr.Label(maintainer, sweepLabel) })

	_, run := w.sweeping(running, "running")
	w.do(func() { run.Report(jobs("")[:3]...) })

	_, run = w.sweeping(failed, "failed")
	w.do(func() { run.Finish("failure", jobs("torch.OutOfMemoryError: CUDA out of memory")...) })

	_, run = w.sweeping(rerun, "rerun")
	w.do(func() { run.Finish("failure", jobs("srun: error: Node failure on h200-00")...) })

	pr = w.swept(passed, "passed")
	w.do(func() { pr.Comment(maintainer, "/sweep recheck") })

	pr, _ = w.sweeping(cancelled, "cancelled")
	w.do(func() { pr.Comment(maintainer, "/sweep cancel") })

	pr = w.swept(signed, "signed")
	w.do(func() { pr.Say("review", codeOwner, checklist(t)) })

	pr = w.swept(rejected, "rejected")
	w.do(func() { pr.Comment(codeOwner, replaced(t, checklist(t), "- [x] Read the matrix diff", "Read")) })
}

func TestWhatIsPostedInEachState(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "sweepgate.db")
	w := newWorld(t, database)
	w.playStates()
	w.lookAtAll()
	db := connect(t, database)
	var pins []string
	check := func(github githubtest.Snapshot, pr githubtest.SavedPull) {
		checkWording(t, pr.Title, wording(github, pr))
		own := identifiers(github, pr)
		own = append(own, fmt.Sprint("snapshot ", query(t, db, `SELECT snapshot FROM pulls WHERE number = $1`, pr.Number)[0]["snapshot"]))
		for _, line := range own {
			pins = append(pins, pr.Title+": "+normalised(line))
		}
	}
	github := w.Repo.Snapshot()
	for _, pr := range github.Pulls {
		check(github, pr)
	}

	// Last, as it changes what every pull request shows.
	w.Repo.SetBranch("main", w.Repo.Commit("Cap the jobs",
		githubtest.Files{".github/sweepgate.yaml": "sweep:\n  workflow: sweep.yml\n  max-job: 100\n"}, w.Repo.Tip("main")))
	pr := w.open(brokenSettings, "broken-settings", sound(t, brokenSettings))
	w.do(func() { pr.Label(maintainer, sweepLabel) })
	github = w.Repo.Snapshot()
	check(github, github.Pulls[len(github.Pulls)-1])
	checkPinned(t, "posted.txt", pins)
}

// posted returns the App's comments, reviews and inline comments.
func posted(pr githubtest.SavedPull) []*githubtest.Comment {
	return slices.DeleteFunc(slices.Clone(pr.Comments), func(c *githubtest.Comment) bool { return c.Author != githubtest.BotLogin })
}

// checkRuns returns the head's runs of a check, oldest first.
func checkRuns(github githubtest.Snapshot, pr githubtest.SavedPull, name string) []githubtest.SavedCheck {
	return slices.DeleteFunc(slices.Clone(github.Checks), func(c githubtest.SavedCheck) bool { return c.Head != pr.Head || c.Name != name })
}

// shown returns the newest run of each check that the head has.
func shown(github githubtest.Snapshot, pr githubtest.SavedPull) []githubtest.SavedCheck {
	var checks []githubtest.SavedCheck
	for _, name := range []string{reviewCheck, sweepCheck, signOffCheck} {
		if runs := checkRuns(github, pr, name); len(runs) > 0 {
			checks = append(checks, runs[len(runs)-1])
		}
	}
	return checks
}

func marker(comment *githubtest.Comment) string {
	line, _, _ := strings.Cut(comment.Body, "\n")
	return line
}

func state(check githubtest.SavedCheck) string { return cmp.Or(check.Conclusion, check.Status) }

// identifiers lists what a later build finds its comments, checks and runs by.
func identifiers(github githubtest.Snapshot, pr githubtest.SavedPull) []string {
	var lines []string
	for _, comment := range posted(pr) {
		lines = append(lines, string(comment.Kind)+" "+marker(comment))
	}
	for _, check := range shown(github, pr) {
		lines = append(lines, fmt.Sprintf("check %q %s %s", check.Name, check.ExternalID, check.DetailsURL))
		for _, button := range check.Buttons {
			lines = append(lines, fmt.Sprintf("button %q %s", check.Name, button.Identifier))
		}
	}
	for _, run := range github.Runs {
		if run.Inputs["source-pr-number"] == fmt.Sprint(pr.Number) {
			lines = append(lines, "run "+run.Title)
		}
	}
	return lines
}

// wording is all that people read from sweepgate on a pull request.
func wording(github githubtest.Snapshot, pr githubtest.SavedPull) string {
	var text strings.Builder
	for _, comment := range posted(pr) {
		place := string(comment.Kind)
		if comment.Path != "" {
			place += fmt.Sprintf(" at %s:%d", comment.Path, comment.Line)
		}
		fmt.Fprintf(&text, "==== %s\n%s\n\n", place, comment.Body)
	}
	for _, check := range shown(github, pr) {
		fmt.Fprintf(&text, "==== check %s: %s\ntitle: %s\n", check.Name, state(check), check.Title)
		for _, b := range check.Buttons {
			fmt.Fprintf(&text, "button: %s (%s): %s\n", b.Label, b.Identifier, b.Description)
		}
		for _, a := range check.Annotations {
			fmt.Fprintf(&text, "annotation: %s at %s:%d-%d: %s: %s\n", a.Level, a.Path, a.Line, a.EndLine, a.Title, a.Message)
		}
		fmt.Fprintf(&text, "\n%s\n\n", strings.TrimSpace(check.Summary+"\n\n"+check.Text))
	}
	return normalised(strings.TrimSpace(text.String()) + "\n")
}

// What differs from one play to the next. The recorded databases pin its exact values.
var variable = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\b[0-9a-f]{40}\b`), "SHA"},
	{regexp.MustCompile(`\b[0-9a-f]{7}\b`), "SHORT"},
	{regexp.MustCompile(`/pulls/\d+/(\d+)/[\w-]{24}`), "/pulls/ID/$1/SIGNATURE"},
	{regexp.MustCompile(`(runs/|job/|[Rr]un[ =]|comment-|review-|sweepgate:reply )\d{4,}`), "${1}ID"},
	{regexp.MustCompile(`\bsg-[0-9a-f]{12}\b`), "sg-TOKEN"},
	{regexp.MustCompile(`( \d+):[0-9a-f]{16}\b`), "$1:DIGEST"},
	{regexp.MustCompile(`(sweepgate:sign-off \S+) [0-9a-f]{12}\b`), "$1 KEY"},
	{regexp.MustCompile(`\] \d{10} `), "] TIME "},
}

func normalised(text string) string {
	for _, one := range variable {
		text = one.pattern.ReplaceAllString(text, one.with)
	}
	return text
}
