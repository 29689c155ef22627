package scenario

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/buildkite"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// The stems of the example's workloads.
const heron, wren = "heron_h200", "wren_b200"

// kiteWorld serves the repository of workloads, which sweeps on Buildkite.
type kiteWorld struct {
	anyWorld
	pipeline *buildkitetest.Pipeline
}

// newKiteWorld lays changes over the default branch, and starts the server.
func newKiteWorld(t *testing.T, changes files) kiteWorld {
	t.Helper()
	w := newIdleKiteWorld(t)
	if changes != nil {
		w.unheard(func() { w.Repo.Push(main, "Configure", changes) })
	}
	w.start()
	return w
}

// newIdleKiteWorld has webhooks, and no limit on calls.
func newIdleKiteWorld(t *testing.T) kiteWorld {
	t.Helper()
	w := newIdleWorldOf(t, with(example.WorkloadFiles(), kiteSettings()))
	w.kite = buildkitetest.New(w.Hub.Now)
	t.Cleanup(func() {
		w.must(w.Stop())
		w.kite.Close()
		w.checkWording()
	})
	w.Config.Buildkite, w.Config.BuildkiteSecret = buildkite.Config{URL: w.kite.URL, Token: buildkitetest.Token}, "the-token-of-the-webhook"
	w.kite.Configure(func(o *buildkitetest.Options) { o.RateLimit, o.WebhookSecret = 0, w.Config.BuildkiteSecret })
	pipeline := w.grantPipeline("perf-eval")
	return kiteWorld{anyWorld{w, onBuildkite{w, pipeline}}, pipeline}
}

var wordOfActions = regexp.MustCompile(`(?i)changelog|workflow|actions tab|github actions|\bmasters?\b`)

// checkWording looks through all that was ever posted for words that mean nothing to the author of a workload.
func (w *world) checkWording() {
	for _, call := range w.Hub.Calls() {
		if found := wordOfActions.FindString(call.Body); found != "" && !w.speaksOfWorkflows {
			w.t.Errorf("%s %s says %q in: %s", call.Method, call.Path, found, call.Body)
		}
	}
}

// grantPipeline creates one that the repository may use from the server's next start.
func (w *world) grantPipeline(slug string) *buildkitetest.Pipeline {
	pipeline := w.kite.NewPipeline("example", slug, w.Repo.FullName())
	w.Config.Buildkite.Grants = append(w.Config.Buildkite.Grants, buildkite.Grant{Repo: w.Repo.FullName(), Pipeline: pipeline.FullName()})
	return pipeline
}

// configureKite does nothing in a world without Buildkite.
func (w *world) configureKite(change func(*buildkitetest.Options)) {
	if w.kite != nil {
		w.kite.Configure(change)
	}
}

func kiteSettings(lines ...string) files {
	return files{config.Path: "sweep:\n  buildkite: example/perf-eval\n  " + strings.Join(lines, "\n  ") + "\n"}
}

type onBuildkite struct {
	w        *world
	pipeline *buildkitetest.Pipeline
}

func (onBuildkite) settings(lines ...string) files { return kiteSettings(lines...) }
func (onBuildkite) script() string                 { return "lib/run.sh" }

// bump changes both workloads.
func (onBuildkite) bump(tag string) files {
	change := files{}
	for _, path := range []string{example.HeronWorkload, example.WrenWorkload} {
		change[path] = strings.Replace(example.WorkloadFiles()[path], "vllm:\n", "vllm:\n  image: vllm/vllm-openai:"+tag+"\n", 1)
	}
	return change
}

func (onBuildkite) mistaken() files {
	return files{example.HeronWorkload: example.Workload("heron-h200", "H2000", 8)}
}

func (b onBuildkite) allRuns() (runs []anyRun) {
	for _, one := range b.pipeline.Builds() {
		runs = append(runs, build{one})
	}
	return runs
}

func (b onBuildkite) lag(delay time.Duration) {
	b.w.kite.Configure(func(o *buildkitetest.Options) { o.ListingDelay, o.WebhookURL = delay, "" })
}

type build struct{ *buildkitetest.Build }

func (b build) head() string          { return b.Commit }
func (b build) correlationID() string { return b.MetaData["sweepgate"] }

func (b build) standing() string {
	return cmp.Or(map[string]string{"passed": "success", "failed": "failure", "canceled": "cancelled"}[b.State()], "running")
}

// attempts are the tries of the step that had the most.
func (b build) attempts() (most int) {
	tries := map[string]int{}
	for _, job := range b.Jobs() {
		tries[job.Workload]++
		most = max(most, tries[job.Workload])
	}
	return most
}

func (b build) pass() { b.end(nil) }

func (b build) fail(line string) { b.end(failures{heron: {Log: line}}) }

// failures are by the stem of the workload.
type failures = map[string]buildkitetest.Failure

// end passes each open step that is not to fail.
func (b build) end(failing failures) {
	b.Generate()
	for _, job := range b.Jobs() {
		if how, fails := failing[job.Workload]; fails {
			job.Fail(how)
		} else {
			job.Pass(nil)
		}
	}
}

func (b build) cancelAfter(line string) {
	b.Generate()
	b.Job(wren).Start()
	b.Job(heron).Fail(buildkitetest.Failure{Log: line})
	b.Cancel()
}
