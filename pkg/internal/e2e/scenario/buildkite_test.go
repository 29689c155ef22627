package scenario

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/buildkitetest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// building opens a pull request that changes both workloads, and starts its build.
func (w kiteWorld) building() (request, build) {
	w.t.Helper()
	pr, _ := w.sweeping()
	return pr, w.builds("running")[0]
}

// builds is runs, with what only a build has.
func (w kiteWorld) builds(want ...string) []build {
	w.t.Helper()
	var builds []build
	for _, run := range w.runs(want...) {
		b, ok := run.(build)
		if !ok {
			w.t.Fatalf("%T is no build", run)
		}
		builds = append(builds, b)
	}
	return builds
}

func (w kiteWorld) end(b build, failing failures) { w.do(func() { b.end(failing) }) }

func measured(name string, throughput, score float64) files {
	return example.WorkloadResults(matrix.Workload{Name: name, Benchmarks: []string{"1k-1k-conc-16", "1k-1k-conc-64"}, Tasks: []string{"gsm8k"}},
		throughput, score)
}

func TestANewWorkloadFailsIsMendedWaitsForAPodAndPasses(t *testing.T) {
	const floors = "results:\n  enabled: true\n  workload-floors:\n    '*': {scores: {gsm8k: 0.90}}\n    kite-b200: {throughput-per-gpu: {'*-conc-64': 1500}}\n"
	w := newKiteWorld(t, files{config.Path: kiteSettings()[config.Path] + floors})
	workload := func(field string) files {
		return files{"workloads/kite_b200.yaml": example.Workload("kite-b200", "B200", 8,
			"Heron-70B-FP8", "Kite-K2-FP4", "--max-model-len 4096", `--compilation-config {"`+field+`":true}`)}
	}
	pr := w.open(workload("fuse_everything"))
	pr.shows(reviewCheck, "success")
	pr.says("workloads/kite_b200.yaml", fullSweep)
	pr.label(maintainer, fullSweep)

	first := w.builds("running")[0]
	w.end(first, failures{"kite_b200": {Log: `--- Starting the server
vllm serve: error: argument --compilation-config/-cc: 1 validation error for CompilationConfig
fuse_everything
  Unexpected keyword argument [type=unexpected_keyword_argument, input_value=True, input_type=bool]
vLLM server exited before becoming healthy
Error: The command exited with status 1`}})
	pr.wait(2)
	w.paidFor(1)
	pr.shows(sweepCheck, "failure", "**workload**", "CompilationConfig", "Fix it and push", first.Job("kite_b200").ID)

	pr.push(workload("fuse_allreduce"))
	second := w.builds("failure", "running")[1]
	w.end(second, failures{"kite_b200": buildkitetest.PodPending})
	w.paidFor(3)
	pr.shows(sweepCheck, "in_progress", "**infrastructure**", "Pending state")

	third := w.builds("failure", "failure", "running")[2]
	w.do(func() { third.Generate()[0].Pass(measured("kite-b200", 16000, 0.94)) })
	pr.shows(sweepCheck, "success", "2,000", "0.94", "0.9", "1,500")
	pr.says("Passed", third.WebURL(), "2,000", "0.94")

	w.do(func() {
		w.Repo.Push(main, "Ask for more", files{config.Path: kiteSettings()[config.Path] + strings.Replace(floors, "0.90", "0.95", 1)})
	})
	pr.shows(sweepCheck, "failure", "floor", "0.95")
}

func TestABuildGetsTheChangedWorkloadsAndOnlyTheDefaultBranchsVariables(t *testing.T) {
	w := newKiteWorld(t, kiteSettings("env: {VLLM_IMAGE: 'vllm/vllm-openai:v1'}"))
	change := with(kiteSettings("env: {VLLM_IMAGE: 'other/image:v2', GPU_QUEUE: mine}"),
		files{example.WrenWorkload: example.Workload("wren-b200", "B200", 4, "vllm:\n", "vllm:\n  env: {OWN: '1'}\n")})
	pr := w.open(change, fork, func(spec *githubtest.PullSpec) { spec.Branch = main })
	pr.label(maintainer, fullSweep)
	got := w.builds("running")[0]
	if want := (map[string]string{"WORKLOADS": example.WrenWorkload, "VLLM_IMAGE": "vllm/vllm-openai:v1"}); !maps.Equal(got.Env, want) {
		t.Errorf("the variables are %v, want %v", got.Env, want)
	}
	if got.Commit != pr.Head() || got.Branch != author+":main" || got.PullRequestID != pr.Number {
		t.Errorf("the build is %+v", got.BuildSpec)
	}
	pr.push(w.bump("v0.22.0"))
	pr.unlabel(maintainer, fullSweep)
	pr.label(maintainer, fullSweep)
	if got := w.builds("cancelled", "running")[1].Env["WORKLOADS"]; got != example.HeronWorkload+","+example.WrenWorkload {
		t.Errorf("WORKLOADS is %q", got)
	}
}

func TestWithoutAWorkloadToRunNoBuildStarts(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr := w.open(files{"lib/run.sh": "echo\n", example.HeronWorkload: "# A comment\n" + example.WorkloadFiles()[example.HeronWorkload]})
	pr.label(maintainer, fullSweep)
	pr.say(maintainer, "/sweep rerun all")
	pr.push(files{example.WrenWorkload: githubtest.Deleted})
	w.runs()
	pr.says("Nothing ran")
}

func TestWhyNoBuildStarts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings    files
		label, says string
	}{
		"another's pipeline": {files{config.Path: "sweep: {buildkite: example/other}"}, fullSweep, "`--buildkite-pipeline example/benchmarks=example/other`"},
		"a trimmed sweep":    {nil, "sweep-enabled", "cannot be trimmed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newKiteWorld(t, c.settings)
			pr := w.openSound()
			pr.label(maintainer, c.label)
			pr.say(maintainer, "/sweep rerun all")
			if pr.says("Nothing ran", c.says); len(w.kite.Calls()) > 0 {
				t.Errorf("Buildkite was called: %+v", w.kite.Calls())
			}
		})
	}
}

func TestHowABuildEnds(t *testing.T) {
	t.Parallel()
	failing := func(how failures) func(build) { return func(b build) { b.end(how) } }
	for name, c := range map[string]struct {
		end         func(build)
		attempts    int
		check, says string
	}{
		"a broken step":            {failing(failures{wren: buildkitetest.Broken}), 1, "failure", "did not run"},
		"no steps":                 {func(b build) { b.Job("").Pass(nil) }, 1, "failure", "did not run"},
		"a soft failure":           {failing(failures{wren: {SoftFailed: true, Log: outOfMemory}}), 1, "failure", outOfMemory},
		"a generator that fails":   {func(b build) { b.Job("").Fail(buildkitetest.Failure{Log: "KeyError: 'gpu'"}) }, 1, "failure", "`generate steps`"},
		"a generator that is lost": {func(b build) { b.Job("").Fail(buildkitetest.AgentLost) }, 2, "in_progress", "being rerun"},
		"skipped for a newer one":  {func(b build) { b.Skip() }, 1, "cancelled", "/sweep rerun"},
		"a missing image":          {failing(failures{wren: buildkitetest.ImageMissing}), 1, "failure", "**workload**"},
		"a lost agent":             {failing(failures{wren: buildkitetest.AgentLost}), 2, "in_progress", "was lost"},
		"a timeout":                {failing(failures{wren: buildkitetest.TimedOut}), 1, "failure", "timeout"},
		"no agent":                 {failing(failures{wren: buildkitetest.Expired}), 1, "failure", "No agent took"},
		"two pending pods":         {failing(failures{heron: buildkitetest.PodPending, wren: buildkitetest.PodPending}), 2, "in_progress", "0 of 2 jobs done"},
		"a lost agent and a crash": {failing(failures{heron: buildkitetest.AgentLost, wren: {Log: outOfMemory}}), 1, "failure", "2 failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newKiteWorld(t, nil)
			pr, b := w.building()
			w.do(func() { c.end(b) })
			pr.wait(1)
			w.paidFor(c.attempts)
			pr.shows(sweepCheck, c.check, c.says)
		})
	}
}

func TestAPodThatStaysPendingTwiceIsNotTheAuthorsFault(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.end(b, failures{wren: buildkitetest.PodPending})
	w.end(w.builds("failure", "running")[1], failures{wren: buildkitetest.PodPending})
	w.paidFor(2)
	pr.shows(sweepCheck, "failure", "**infrastructure**", "/sweep rerun")
	lacks(t, pr.summary(), "points at the change")
}

func TestABlockedBuildIsNoPassUntilItGoesOn(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"passed", "failed", "running"} {
		t.Run(state, func(t *testing.T) {
			w := newKiteWorld(t, nil)
			w.pipeline.Configure(func(s *buildkitetest.Settings) { s.BlockedState = state })
			w.withoutWebhooks()
			pr, b := w.building()
			b.Generate()
			b.Block()
			w.poll()
			pr.shows(sweepCheck, "action_required", "waits for a person", "proves nothing")
			b.Unblock()
			w.poll()
			pr.shows(sweepCheck, "in_progress")
			b.pass()
			w.poll()
			pr.shows(sweepCheck, "success", "2 of 2")
		})
	}
}

func TestALoneExpiredJobIsRerunAsANewBuild(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.end(b, failures{wren: buildkitetest.Expired})
	pr.shows(sweepCheck, "failure", "No agent took", "/sweep rerun")
	pr.say(maintainer, "/sweep rerun")
	next := w.builds("failure", "running")[1]
	if got := next.Env["WORKLOADS"]; got != example.WrenWorkload {
		t.Errorf("WORKLOADS is %q", got)
	}
	w.pass(next)
	pr.shows(sweepCheck, "success", "2 of 2")
}

func TestAnExpiredTokenOnlyDelaysADispatchAndACancel(t *testing.T) {
	w := newKiteWorld(t, nil)
	expireAt := func(at time.Time) { w.kite.Configure(func(o *buildkitetest.Options) { o.TokenExpiresAt = at }) }
	expireAt(w.Hub.Now().Add(-time.Hour))
	pr := w.openSound()
	pr.label(maintainer, fullSweep)
	pr.wait(30)
	w.runs()
	pr.shows(sweepCheck, "in_progress", "the token has expired", "SWEEPGATE_BUILDKITE_TOKEN")
	expireAt(time.Time{})
	w.poll()
	w.runs("running")

	expireAt(w.Hub.Now().Add(-time.Hour))
	pr.Unlabel(maintainer, fullSweep)
	w.eventually("the cancel is refused", func() bool {
		return slices.ContainsFunc(w.kite.Calls(), func(c githubtest.Call) bool { return c.Method == http.MethodPut && c.Status == http.StatusUnauthorized })
	})
	expireAt(time.Time{})
	pr.waitFor("it is cancelled", 2*time.Second, func() bool { return w.allRuns()[0].standing() == "cancelled" })
}

func TestAPrivateBucketIsNotBlamedOnTheToken(t *testing.T) {
	w := newKiteWorld(t, files{config.Path: kiteSettings()[config.Path] + "results: {enabled: true}\n"})
	w.kite.Configure(func(o *buildkitetest.Options) { o.PrivateBucket = true })
	pr := w.open(files{"workloads/kite_b200.yaml": example.Workload("kite-b200", "B200", 8)})
	pr.label(maintainer, fullSweep)
	w.builds("running")[0].Generate()[0].Pass(measured("kite-b200", 16000, 0.94))
	w.eventually("the download is given up", func() bool { return pr.Check(sweepCheck).Conclusion != "" })
	pr.shows(sweepCheck, "failure", "the artifact store", "without credentials")
	lacks(t, pr.Check(sweepCheck).Output.Summary, "Buildkite answered")

	w.kite.Configure(func(o *buildkitetest.Options) { o.PrivateBucket = false })
	pr.say(maintainer, "/sweep recheck")
	pr.shows(sweepCheck, "success")
}

func TestANewBuildHasOnlyTheWorkloadsThatLackAMeasurement(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	latest := func(count int, workloads ...string) build {
		t.Helper()
		last := build{w.pipeline.Builds()[count-1]}
		if w.paidFor(count); last.Env["WORKLOADS"] != strings.Join(workloads, ",") {
			t.Fatalf("build %d has %s", count, last.Env["WORKLOADS"])
		}
		return last
	}
	w.end(b, failures{wren: buildkitetest.TimedOut})
	pr.say(maintainer, "/sweep rerun")
	w.pass(latest(2, example.WrenWorkload))
	pr.shows(sweepCheck, "success", "2 of 2")

	pr.push(files{example.HeronWorkload: w.bump("v0.22.0")[example.HeronWorkload]})
	w.pass(latest(3, example.HeronWorkload))
	pr.say(maintainer, "/sweep rerun wren-b200")
	latest(4, example.WrenWorkload)
	pr.say(maintainer, "/sweep rerun all")
	latest(5, example.HeronWorkload, example.WrenWorkload)
	w.runs("failure", "success", "success", "cancelled", "running")
}

func TestARerunOfACancelledBuildIsANewOne(t *testing.T) {
	t.Parallel()
	for when, early := range map[string]bool{"asked afterwards": false, "asked while it ran": true} {
		t.Run(when, func(t *testing.T) {
			w := newKiteWorld(t, nil)
			pr, b := w.building()
			if early {
				pr.say(maintainer, "/sweep rerun")
				w.runs("running")
			}
			if w.do(func() { b.cancelAfter(outOfMemory) }); !early {
				pr.say(maintainer, "/sweep rerun")
			}
			pr.wait(1)
			next := w.runs("cancelled", "running")[1]
			pr.shows(sweepCheck, "in_progress", next.WebURL())
			w.fail(next, outOfMemory)
			w.paidFor(2)
			pr.shows(sweepCheck, "failure", next.WebURL())
		})
	}
}

func TestABuildThatWasRunAgainProvesNothing(t *testing.T) {
	w := newIdleKiteWorld(t)
	w.Hub.Grant("contents", "write")
	w.Hub.Grant("statuses", "read")
	signing := files{example.Checklist: example.Files()[example.Checklist], ".github/CODEOWNERS": "* @" + maintainer + "\n"}
	w.unheard(func() {
		w.Repo.Push(main, "Configure", with(mergeSettings("sweep: {buildkite: example/perf-eval}", ""), signing))
	})
	w.start()
	pr, b := w.building()
	w.pass(b)
	pr.sign(pull.ReviewBody, maintainer, checklist())
	pr.shows(signOffCheck, "success")

	pr.say(maintainer, "/sweep rerun all")
	pr.say(maintainer, "/sweep merge")
	w.fail(w.paidFor(2), outOfMemory)
	pr.shows(signOffCheck, "failure", "a rerun took its place")
	pr.unlabel(triager, fullSweep)
	pr.shows(sweepCheck, "failure")
	pr.isMerged(false)
	w.Hub.Advance(time.Minute)
	pr.label(maintainer, fullSweep)
	w.runs("success", "failure", "running")
}

func TestAModifierThatChangesNoBuildBuysNone(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	pr.label(maintainer, "all-evals")
	w.pass(b)
	pr.label(maintainer, "agentx-fast")
	w.runs("success")
	pr.shows(sweepCheck, "success")
}

func TestAScoreCountsAlsoOnceTheSettingsSkipEvals(t *testing.T) {
	const floors = "results:\n  enabled: true\n  workload-floors:\n    '*': {scores: {gsm8k: 0.90}}\n"
	w := newKiteWorld(t, files{config.Path: kiteSettings()[config.Path] + floors})
	pr := w.open(files{"workloads/kite_b200.yaml": example.Workload("kite-b200", "B200", 8)})
	pr.label(maintainer, fullSweep)
	b := w.builds("running")[0]
	w.do(func() { b.Generate()[0].Pass(measured("kite-b200", 16000, 0.10)) })
	pr.shows(sweepCheck, "failure", "floor")
	w.do(func() {
		w.Repo.Push(main, "Skip evals", files{config.Path: kiteSettings("env: {BENCH_ONLY: '1'}")[config.Path] + floors})
	})
	pr.poke()
	pr.shows(sweepCheck, "failure", "floor")
}

func TestClosingStopsAPersonsRetryOfAnUnlabelledBuild(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.fail(b, outOfMemory)
	pr.unlabel(maintainer, fullSweep)
	w.do(func() { b.Job(heron).Retry() })
	w.runs("running")
	w.do(func() { pr.Close(author) })
	w.runs("cancelled")
}

func TestAPersonsRetryIsFollowedAndTheirBuildIsNot(t *testing.T) {
	t.Parallel()
	for name, webhooks := range map[string]bool{"by webhook": true, "by polling": false} {
		t.Run(name, func(t *testing.T) {
			w := newKiteWorld(t, nil)
			look := w.settle
			if !webhooks {
				w.withoutWebhooks()
				look = w.poll
			}
			pr, b := w.building()
			b.fail(outOfMemory)
			build{w.pipeline.Create(buildkitetest.BuildSpec{Commit: b.Commit, Branch: b.Branch, Env: b.Env})}.pass()
			look()
			pr.shows(sweepCheck, "failure", b.WebURL())
			b.Job(heron).Retry()
			look()
			pr.shows(sweepCheck, "in_progress", "attempt 2")
			b.pass()
			look()
			pr.shows(sweepCheck, "success", b.WebURL())
		})
	}
}

func TestAPersonsRetryWhileTheBuildRunsCanStillBeCancelled(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.do(func() { b.Generate() }, func() { b.Job(heron).Fail(buildkitetest.AgentLost) })
	pr.shows(sweepCheck, "in_progress", "1 failed")
	b.Job(heron).Retry() // which sweepgate does not hear of before the command
	w.withoutWebhooks()
	b.Job(heron).Fail(buildkitetest.AgentLost)
	w.Hub.Advance(time.Minute)
	b.Job(heron).Retry()
	pr.say(maintainer, "/sweep cancel")
	pr.wait(1)
	w.runs("cancelled")
	pr.shows(sweepCheck, "cancelled", "/sweep cancel")
}

func (w kiteWorld) withoutWebhooks() {
	w.kite.Configure(func(o *buildkitetest.Options) { o.WebhookURL = "" })
}

// poll lets the server look as it would by itself.
func (w kiteWorld) poll() {
	w.t.Helper()
	w.Hub.Advance(30 * time.Second)
	w.must(w.PollNow(w.t.Context()))
}

func TestPollingAloneFollowsABuildAtOneCallALook(t *testing.T) {
	w := newIdleKiteWorld(t)
	w.Config.BuildkiteSecret = ""
	w.start()
	if status := w.kite.Send(&buildkitetest.Delivery{Event: "ping", Body: []byte("{}")}, w.URL+"/webhook/buildkite"); status/100 != 4 {
		t.Errorf("without a secret, a delivery was answered with %d", status)
	}
	pr, b := w.building()
	b.Generate()
	b.Job(heron).Pass(nil)
	w.poll()
	pr.shows(sweepCheck, "in_progress", "1 of 2 jobs done")
	before := len(w.kite.Calls())
	if toGitHub, toBuildkite := w.callsDuring(w.poll), w.kite.Calls()[before:]; len(toGitHub) > 0 || len(toBuildkite) != 1 {
		t.Errorf("a look without news cost %+v and %+v", toGitHub, toBuildkite)
	}
	b.Job(wren).Fail(buildkitetest.AgentStopped)
	w.poll()
	w.paidFor(2).pass()
	w.poll()
	pr.shows(sweepCheck, "success", "2 of 2")
	before = len(w.kite.Calls())
	if w.poll(); len(w.kite.Calls()) != before {
		t.Error("a build that passed is still polled")
	}
}

func TestOnlyAFreshSignedDeliveryIsHeard(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	w.kite.Configure(func(o *buildkitetest.Options) { o.Hold = true })
	b.pass()
	deliveries := w.kite.TakeUnsent()
	send := func(secret string, plain bool, age time.Duration) int {
		sender := buildkitetest.New(func() time.Time { return w.Hub.Now().Add(-age) })
		defer sender.Close()
		sender.Configure(func(o *buildkitetest.Options) { o.WebhookSecret, o.PlainToken = secret, plain })
		defer w.settle()
		return sender.Send(deliveries[len(deliveries)-1], w.URL+"/webhook/buildkite")
	}
	secret := w.Config.BuildkiteSecret
	for what, status := range map[string]int{
		"another secret": send("another", false, 0), "the plain token": send(secret, true, 0), "an old timestamp": send(secret, false, 6*time.Minute),
	} {
		if status != http.StatusUnauthorized {
			t.Errorf("%s was answered with %d", what, status)
		}
	}
	pr.shows(sweepCheck, "in_progress")
	if status := send(secret, false, time.Minute); status != http.StatusAccepted {
		t.Errorf("a sound delivery was answered with %d", status)
	}
	pr.shows(sweepCheck, "success")
}

func TestBuildkitesRateLimitOnlyDelaysASweep(t *testing.T) {
	t.Parallel()
	limited := githubtest.Fault{Status: http.StatusTooManyRequests, Header: map[string]string{"RateLimit-User-Reset": "1"}}
	for name, call := range map[string]string{"the build": postDispatch, "its log": readLog, "its cancel": postCancel} {
		t.Run(name, func(t *testing.T) {
			w := newKiteWorld(t, nil)
			refused := w.spoilNext(1, call, limited)
			pr := w.openSound()
			pr.Label(maintainer, fullSweep)
			w.eventually("it is built", func() bool { return len(w.allRuns()) > 0 })
			run := w.allRuns()[0]
			run.fail(nodeFailure)
			w.eventually("it is retried", func() bool { return len(w.allRuns()) == 2 })
			pr.Unlabel(maintainer, fullSweep)
			pr.waitFor("it is cancelled", 2*time.Second, func() bool { return w.allRuns()[1].standing() == "cancelled" })
			if w.runs("failure", "cancelled"); refused.Load() < 2 {
				t.Errorf("the call was made %d times", refused.Load())
			}
		})
	}
}

func TestABuildThatHangsAtCancelingIsToldOf(t *testing.T) {
	w := newKiteWorld(t, nil)
	pr, b := w.building()
	b.Generate()
	b.Job(heron).Start()
	b.IgnoreCancel()
	pr.unlabel(maintainer, fullSweep)
	pr.shows(sweepCheck, "in_progress", "Cancelling")
	pr.waitFor("a person is told", 3*time.Minute, func() bool { return len(pr.stuckNotices()) > 0 })
	contains(t, pr.stuckNotices()[0].Body, b.WebURL())
	w.do(b.FinishCancel)
	pr.shows(sweepCheck, "cancelled")
}

func TestASweepStaysWithItsPipelineWhenTheSettingsNameAnother(t *testing.T) {
	t.Parallel()
	// The builds of each are numbered from 1.
	switching := func(t *testing.T) (w kiteWorld, pr request, old build, other *buildkitetest.Pipeline) {
		w = newIdleKiteWorld(t)
		other = w.grantPipeline("other")
		w.start()
		pr, old = w.building()
		w.do(func() { w.Repo.Push(main, "Switch", files{config.Path: "sweep: {buildkite: example/other}"}) })
		return w, pr, old, other
	}
	t.Run("for its cancel, beside a build of the same number", func(t *testing.T) {
		w, pr, old, other := switching(t)
		old.IgnoreCancel()
		pr.push(w.bump("v0.22.0"))
		next := build{other.Builds()[0]}
		pr.wait(1)
		w.do(old.FinishCancel)
		pr.wait(15)
		w.runs("cancelled")
		pr.shows(sweepCheck, "in_progress", "Running", next.WebURL())
		if w.pass(next); len(pr.stuckNotices()) > 0 {
			t.Errorf("it was told: %s", pr.stuckNotices()[0].Body)
		}
		pr.shows(sweepCheck, "success", next.WebURL())

		// What the new build proved, the old one did not.
		w.do(func() { pr.ForcePush(old.Commit) })
		if pr.shows(sweepCheck, "in_progress"); len(other.Builds()) != 2 {
			t.Errorf("the other pipeline has %d builds", len(other.Builds()))
		}
	})
	t.Run("for a rerun of all, beside a pass of the same number", func(t *testing.T) {
		w, pr, old, other := switching(t)
		w.pass(old)
		pr.say(maintainer, "/sweep rerun all")
		next := build{other.Builds()[0]}
		pr.poke()
		pr.shows(sweepCheck, "in_progress", next.WebURL())
		w.fail(next, outOfMemory)
		pr.shows(sweepCheck, "failure", next.WebURL(), "**workload**")
	})
}

func TestASweepStaysWithItsSystemWhenTheSettingsNameTheOther(t *testing.T) {
	w := newKiteWorld(t, nil)
	w.speaksOfWorkflows = true
	pr, _ := w.building()
	w.do(func() {
		w.Repo.Push(main, "To Actions", with(sweepSettings(), files{example.Workflow: example.Files()[example.Workflow]}))
	})
	w.runs("running")
	pr.push(w.bump("v0.22.0"))
	w.runs("cancelled")
	w.world.runs("running")

	w.do(func() { w.Repo.Push(main, "And back", kiteSettings()) })
	pr.push(w.bump("v0.23.0"))
	w.world.runs("cancelled")
	pr.shows(sweepCheck, "in_progress", w.runs("cancelled", "running")[1].WebURL())
}
