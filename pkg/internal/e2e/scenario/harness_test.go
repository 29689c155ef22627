package scenario

import (
	"cmp"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

const (
	author, maintainer, triager, admin = demo.Author, demo.Maintainer, "triager", "admin"

	fullSweep               = "full-sweep-fail-fast"
	reviewCheck, sweepCheck = "sweepgate / review", "sweepgate / sweep"
	main                    = githubtest.DefaultBranch
)

type files = githubtest.Files

// world is the real server, on a real database, serving the example repository
// on the stand-in.
type world struct {
	*demo.Stage
	t *testing.T
	// kite is nil unless sweeps run on Buildkite.
	kite *buildkitetest.Server
	// speaksOfWorkflows is set where a world with Buildkite uses Actions too.
	speaksOfWorkflows bool
}

// keptWhenShort names the tests that still run under -short.
var keptWhenShort = []string{
	"TestAFindingIsPostedOnceAndThenMarkedFixed",
	"TestALabelDispatchesOnceForTheExactHead",
	"TestAPullRequestsOwnCodeOwnersHaveNoSay",
}

func skipIfShort(t testing.TB) {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	if testing.Short() && !slices.Contains(keptWhenShort, test) {
		t.Skip("-short leaves out most tests that start a server or a browser")
	}
}

// newWorld lays changes over the example's default branch, and starts the server.
func newWorld(t *testing.T, changes files) *world {
	t.Helper()
	w := newIdleWorld(t, changes)
	w.start()
	return w
}

func newIdleWorld(t *testing.T, changes files) *world {
	t.Helper()
	return newIdleWorldOf(t, with(example.Files(), changes))
}

func newIdleWorldOf(t *testing.T, repository files) *world {
	t.Helper()
	skipIfShort(t)
	t.Parallel()
	database := migratedSQLite
	if os.Getenv(onPostgres) != "" {
		database = storetest.Postgres
	}
	location := database(t)
	stage, err := demo.NewStage(slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := stage.Close(); err != nil {
			t.Error(err)
		}
		checkAgainstOpenAPI(t, stage.Hub.Calls())
	})
	stage.Config.Database = location
	stage.Repo.SetRole(triager, "triage")
	stage.Repo.SetRole(admin, "admin")
	stage.Repo.SetBranch(main, stage.Repo.Commit("Start", repository))
	return &world{Stage: stage, t: t}
}

func with(base, changes files) files {
	all := maps.Clone(base)
	maps.Copy(all, changes)
	return all
}

// sweepSettings adds lines under `sweep`, beside the example's workflow.
func sweepSettings(lines ...string) files {
	return files{config.Path: "sweep:\n  workflow: sweep.yml\n  " + strings.Join(lines, "\n  ") + "\n"}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) start() {
	w.t.Helper()
	w.must(w.Start(w.t.Context()))
	if w.Config.BuildkiteSecret != "" {
		w.kite.Configure(func(o *buildkitetest.Options) { o.WebhookURL = w.URL + "/webhook/buildkite" })
	}
}

func (w *world) settle() {
	w.t.Helper()
	w.must(w.Settle(w.t.Context()))
}

// do settles after each step.
func (w *world) do(steps ...func()) {
	w.t.Helper()
	for _, step := range steps {
		step()
		w.settle()
	}
}

// eventually waits for what no delivery announces.
func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatal("gave up waiting until " + what)
		}
	}
}

// failNext spoils the next calls whose method and path hold the given text.
func (w *world) failNext(count int64, call string, fault githubtest.Fault) {
	var seen atomic.Int64
	method, path, _ := strings.Cut(call, " ")
	w.Hub.Configure(func(o *githubtest.Options) {
		o.Intercept = func(c githubtest.Call) githubtest.Fault {
			if c.Method == method && strings.Contains(c.Path, path) && seen.Add(1) <= count {
				return fault
			}
			return githubtest.Fault{}
		}
	})
}

func (w *world) hold(on bool) { w.Hub.Configure(func(o *githubtest.Options) { o.Hold = on }) }

// unheard loses the deliveries of what do does.
func (w *world) unheard(do func()) []*githubtest.Delivery {
	w.hold(true)
	defer w.hold(false)
	do()
	return w.Hub.TakeUnsent()
}

func (w *world) send(deliveries ...*githubtest.Delivery) {
	w.t.Helper()
	for _, delivery := range deliveries {
		if status := w.Hub.Send(delivery, w.URL+"/webhook"); status >= 300 || status == 0 {
			w.t.Fatalf("a delivery was answered with %d", status)
		}
	}
	w.settle()
}

// callsDuring returns the calls that the server makes because of do.
func (w *world) callsDuring(do func()) []githubtest.Call {
	before := len(w.Hub.Calls())
	w.do(do)
	return w.Hub.Calls()[before:]
}

func (w *world) count(call string) int {
	method, suffix, _ := strings.Cut(call, " ")
	return len(slices.DeleteFunc(w.Hub.Calls(), func(c githubtest.Call) bool { return c.Method != method || !strings.HasSuffix(c.Path, suffix) }))
}

// runs checks how the runs so far stand: "running", or a conclusion.
func (w *world) runs(want ...string) []*githubtest.Run {
	w.t.Helper()
	runs := w.Repo.Runs()
	got := []string{}
	for _, run := range runs {
		_, conclusion := run.State()
		got = append(got, cmp.Or(conclusion, "running"))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the runs are %v, want %v", got, want)
	}
	return runs
}

// request is a pull request whose steps wait for the server.
type request struct {
	*githubtest.Pull
	w *world
}

func (w *world) open(change files, options ...func(*githubtest.PullSpec)) request {
	w.t.Helper()
	spec := githubtest.PullSpec{Number: 8, Title: "A change", Author: author, Head: w.Repo.Commit("A change", change, w.Repo.Tip(main))}
	for _, option := range options {
		option(&spec)
	}
	pr := request{w.Repo.Open(spec), w}
	w.settle()
	return pr
}

func fork(spec *githubtest.PullSpec)  { spec.Fork = true }
func draft(spec *githubtest.PullSpec) { spec.Draft = true }

func bump() files { return example.Bump(8, "v0.21.0") }

// misplaced is bump with an error finding.
func misplaced() files {
	return with(bump(), files{example.Changelog: example.Entry(8, "Update the image", example.SingleNode) + example.Files()[example.Changelog]})
}

// unknownKey is bump with an error finding that holds the sweep.
func unknownKey() files {
	return with(bump(), files{example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Update the image", example.SingleNode, "gone")})
}

// sweeping opens a sound pull request and starts its sweep.
func (w *world) sweeping(options ...func(*githubtest.PullSpec)) (request, *githubtest.Run) {
	w.t.Helper()
	pr := w.open(bump(), options...)
	pr.label(maintainer, fullSweep)
	return pr, w.runs("running")[0]
}

func (r request) label(actor, name string)   { r.w.do(func() { r.Label(actor, name) }) }
func (r request) unlabel(actor, name string) { r.w.do(func() { r.Unlabel(actor, name) }) }
func (r request) push(change files)          { r.w.do(func() { r.Push("More", change) }) }

// poke makes the server look, as its poll would.
func (r request) poke() { r.w.do(func() { r.Retitle("Another title") }) }

func (r request) say(actor, body string) { r.w.do(func() { r.Comment(actor, body) }) }

func (r request) posted(kind pull.CommentKind) []githubtest.Comment {
	return r.Written(kind, githubtest.BotLogin)
}

func (r request) summary() string {
	r.w.t.Helper()
	summaries := slices.DeleteFunc(r.posted(pull.Conversation), func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Body, "<!-- sweepgate:summary") })
	if len(summaries) != 1 {
		r.w.t.Fatalf("there are %d summaries", len(summaries))
	}
	return summaries[0].Body
}

func (r request) lastComment() string {
	comments := r.posted(pull.Conversation)
	return comments[len(comments)-1].Body
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (r request) says(parts ...string) {
	r.w.t.Helper()
	contains(r.w.t, r.summary(), parts...)
}

// shows checks a check's conclusion or, before it has one, its status.
func (r request) shows(name, state string, parts ...string) {
	r.w.t.Helper()
	check := r.Check(name)
	if got := cmp.Or(check.Conclusion, check.Status); got != state {
		r.w.t.Errorf("%s is %q, want %q: %+v", name, got, state, check.Output)
	}
	contains(r.w.t, check.Output.Title+"\n"+check.Output.Summary, parts...)
}

func job(name, conclusion string) githubtest.Job {
	return githubtest.Job{Name: name, Conclusion: conclusion, Runner: "h200-00", Label: "h200", Duration: 30 * time.Minute}
}

func failedJob(name, log string) githubtest.Job {
	failed := job(name, "failure")
	failed.Log = "2026-01-01T00:00:00.0000000Z starting\n2026-01-01T00:00:01.0000000Z " + log + "\n"
	return failed
}

func (w *world) pass(run *githubtest.Run) { w.do(workflowRun{run}.pass) }
