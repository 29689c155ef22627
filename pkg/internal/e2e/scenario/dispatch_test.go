package scenario

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestALabelDispatchesOnceForTheExactHead(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr := w.openSound()
		w.Repo.Push(main, "Move on", files{"README.md": "text"})
		labeled := w.unheard(func() { pr.Label(maintainer, fullSweep) })[0]
		w.send(labeled, labeled, &githubtest.Delivery{GUID: "another", Event: labeled.Event, Body: labeled.Body})
		run := w.runs("running")[0]
		if pr.says(run.WebURL()); run.head() != pr.Head() {
			t.Errorf("it sweeps %s", run.head())
		}

		w.fail(run, outOfMemory)
		w.send(labeled, &githubtest.Delivery{GUID: "a third", Event: labeled.Event, Body: labeled.Body})
		w.runs("failure")
	})
}

func TestTheInputsOfADispatch(t *testing.T) {
	w := newWorld(t, nil)
	base := w.Repo.Tip(main)
	pr := w.open(bump())
	w.Repo.Push(main, "Move on", files{"README.md": "text"})
	pr.label(maintainer, fullSweep)
	run := w.runs("running")[0]
	want := map[string]string{
		"ref": pr.Head(), "changelog-base-ref": base, "source-pr-number": "8", "test-name": "PR #8 " + ci.CorrelationIDIn(run.Title),
		"trim-conc": "false", "canary": "true", "fail-fast": "true", "evals-only": "false",
	}
	if !maps.Equal(run.Inputs, want) || run.Ref != main {
		t.Errorf("on %s with %v, want %v", run.Ref, run.Inputs, want)
	}
	pr.says("[Results](https://results.example/?run=")
}

func TestTheSummarySaysWhyNothingRan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		main files
		says string
	}{
		"no workflow": {files{config.Path: "sweep: {workflow: gone.yml}"}, "not on the default branch"},
		"cannot trim": {files{example.Workflow: example.Edit(example.Workflow, "trim-conc", "other")}, "no `trim-conc` input"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.main)
			pr := w.open(bump())
			pr.label(maintainer, "sweep-enabled")
			w.runs()
			pr.says("Nothing ran", c.says)
		})
	}
}

func TestSettingsMapInputsAndNameLabels(t *testing.T) {
	w := newWorld(t, with(sweepSettings("inputs: {sha: ref, tags: pr-labels-json}",
		"labels: {Quick: {trim: true}}", "modifiers: {fast: agentx-fast, more: all-evals}"),
		files{example.Workflow: "on:\n  workflow_dispatch:\n    inputs: {sha: {}, tags: {}, trim-conc: {}, agentx-fast: {}}\n"}))
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	pr.label(maintainer, "fast")
	pr.label(triager, "more")
	w.runs()
	pr.label(maintainer, "quick")
	want := map[string]string{"sha": pr.Head(), "tags": `["full-sweep-fail-fast","fast","quick"]`, "trim-conc": "true", "agentx-fast": "true"}
	if got := w.runs("running")[0].Inputs; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAHeldLabelTakesEffectByItself(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.open(w.mistaken(), draft)
		pr.label(maintainer, "sweep-enabled")
		pr.label(maintainer, fullSweep)
		pr.says("2 sweep labels", "Remove `")
		pr.unlabel(maintainer, "sweep-enabled")
		pr.says("is a draft")
		w.do(pr.Ready)
		w.do(func() { pr.Push("Fix [skip-sweep]", w.bump("v0.21.0")) })
		pr.says("[skip-sweep]")
		pr.shows(sweepCheck, "queued")
		w.runs()
		pr.push(files{"README.md": "text"})
		w.runs("running")
	})
}

func TestDraftsCanBeAllowed(t *testing.T) { newWorld(t, sweepSettings("drafts: true")).sweeping(draft) }

func TestAForksLabelCoversOneCommit(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound(fork)
		approved := pr.Head()
		w.send(w.unheard(func() {
			pr.Label(maintainer, fullSweep)
			pr.Push("Something else", w.bump("v0.22.0"))
		})...)
		pr.says("covers only the commit", approved[:7])
		w.do(func() { pr.ForcePush(approved) })
		w.runs()

		pr.unlabel(maintainer, fullSweep)
		pr.label(maintainer, fullSweep)
		pr.push(files{"README.md": "text"})
		w.runs("running")
		pr.push(w.bump("v0.23.0"))
		w.do(func() { pr.Close(author) }, func() { pr.Reopen(author) })
		w.runs("cancelled")
	})
}

func TestPushesKeepOrReplaceTheSweep(t *testing.T) {
	onBoth(t, func(t *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		first := pr.Head()
		pr.push(files{"docs/guide.md": "text"})
		pr.label(triager, "documentation")
		w.runs("running")
		pr.shows(sweepCheck, "in_progress", "it is kept")
		if old := w.Repo.Checks(first, sweepCheck); old[len(old)-1].Status != "completed" {
			t.Error("the old head's check hangs")
		}
		w.pass(run)
		green := pr.Head()
		pr.push(files{"README.md": "text"})
		pr.shows(sweepCheck, "success")

		pr.push(files{w.script(): "echo\n"})
		pr.push(files{w.script(): githubtest.Executable + "echo\n"})
		w.runs("success", "cancelled", "running")
		w.do(func() { pr.ForcePush(green) })
		w.runs("success", "cancelled", "cancelled")
		pr.shows(sweepCheck, "success")
	})
}

func TestRewordingAnEntryAndMergingMainKeepTheSweep(t *testing.T) {
	w := newWorld(t, nil)
	pr, _ := w.sweeping()
	pr.push(files{example.Changelog: strings.Replace(bump()[example.Changelog], "Update", "Bump", 1)})
	history := example.Files()[example.Changelog] + example.Entry(7, "Other", example.MultiNode)
	tip := w.Repo.Push(main, "Another change", files{example.Changelog: history})
	w.do(func() {
		pr.ForcePush(w.Repo.Commit("Merge main", files{example.Changelog: history + example.Entry(8, "Bump", example.SingleNode)}, pr.Head(), tip))
	})
	w.runs("running")
	pr.shows(sweepCheck, "in_progress", "it is kept")
}

func TestWhatCancelsASweep(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(request){
		"label removed": func(pr request) { pr.Unlabel(triager, fullSweep) },
		"closed":        func(pr request) { pr.Close(author) },
		"retargeted":    func(pr request) { pr.Retarget("release") },
		"command":       func(pr request) { pr.Comment(maintainer, "/sweep cancel") },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w anyWorld) {
				w.Repo.Push(main, "Serve a release", files{config.Path: "branches: [release]\n" + w.settings()[config.Path]})
				w.Repo.SetBranch("release", w.Repo.Tip(main))
				pr, _ := w.sweeping()
				w.do(func() { act(pr) }, pr.poke)
				w.runs("cancelled")
				if strings.Contains(pr.summary(), "Running") {
					t.Error(pr.summary())
				}
			})
		})
	}
}

func TestARunThatIgnoresTheCancelIsForced(t *testing.T) {
	w := newWorld(t, nil)
	pr, run := w.sweeping()
	run.IgnoreCancel()
	pr.unlabel(maintainer, fullSweep)
	pr.poke()
	w.runs("running")
	w.Hub.Advance(7 * time.Minute)
	pr.poke()
	w.runs("cancelled")
}

func TestModifiersNeedAWriter(t *testing.T) {
	w := newWorld(t, nil)
	pr, _ := w.sweeping()
	pr.label(triager, "evals-only")
	pr.says("It does not count")
	pr.unlabel(triager, "evals-only")
	w.runs("running")
	pr.label(maintainer, "evals-only")
	pr.unlabel(triager, "evals-only")
	pr.says("It still counts")
	if run := w.runs("cancelled", "running")[1]; run.Inputs["evals-only"] != "true" {
		t.Errorf("inputs: %v", run.Inputs)
	}
}

func TestLabelsDeliveredInReverse(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound()
		deliveries := w.unheard(func() {
			pr.Label(maintainer, fullSweep)
			w.Hub.Advance(5 * time.Second)
			pr.Unlabel(maintainer, fullSweep)
			w.Hub.Advance(5 * time.Second)
			pr.Label(triager, fullSweep)
		})
		for _, delivery := range slices.Backward(deliveries) {
			w.send(delivery)
		}
		w.runs()
	})
}

func TestApplyingTheLabelAgainRetriesOnlyASweepThatDidNotPass(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr, run := w.sweeping()
		toggle := func() {
			pr.unlabel(maintainer, fullSweep)
			pr.label(maintainer, fullSweep)
		}
		w.fail(run, "exit 1")
		toggle()
		w.pass(w.runs("failure", "running")[1])
		toggle()
		w.runs("failure", "success")
		pr.shows(sweepCheck, "success")
	})
}

func TestTurningDispatchOnStartsNothingForOldLabels(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound()
		pr.label(maintainer, fullSweep)
		w.do(func() { w.Repo.Push(main, "Dispatch", w.settings()) })
		w.runs()
		pr.push(w.bump("v0.22.0"))
		w.runs("running")
	}, "dispatch: none")
}

func TestAnUnsureDispatch(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault        githubtest.Fault
		listingDelay time.Duration
		sends        int
		runs         []string
	}{
		"is found, late":         {githubtest.Fault{Drop: true, AfterEffect: true}, 40 * time.Second, 1, []string{"running"}},
		"is sent again":          {githubtest.Fault{Status: http.StatusBadGateway}, 0, 2, []string{"running"}},
		"has its twin cancelled": {githubtest.Fault{Status: http.StatusBadGateway, AfterEffect: true}, 90 * time.Second, 2, []string{"running", "cancelled"}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, w anyWorld) {
				pr := w.openSound()
				w.lag(c.listingDelay)
				w.spoilNext(1, postDispatch, c.fault)
				pr.label(maintainer, fullSweep)
				w.must(w.Stop())
				w.start()
				w.lag(c.listingDelay)
				for elapsed := 35; elapsed < 200; elapsed += 35 {
					w.Hub.Advance(35 * time.Second)
					pr.poke()
					if sends := len(w.calls(postDispatch)); elapsed < 60 && sends != 1 || elapsed > 60 && sends != c.sends {
						t.Fatalf("%d dispatches after %d s", sends, elapsed)
					}
				}
				runs := w.runs(c.runs...)
				if pr.says(runs[0].WebURL()); runs[0].correlationID() != runs[len(runs)-1].correlationID() {
					t.Error("the token changed")
				}
			})
		})
	}
}

func TestAnUnsureDispatchThatCannotBeFoundIsLeftToAPerson(t *testing.T) {
	w := newWorld(t, files{example.Workflow: example.Edit(example.Workflow, "run-name", "name")})
	pr := w.open(bump())
	w.failNext(1, "POST /dispatches", githubtest.Fault{Status: http.StatusBadGateway})
	pr.label(maintainer, fullSweep)
	w.Hub.Advance(2 * time.Minute)
	pr.poke()
	w.runs()
	pr.says("cannot be found")
	pr.say(maintainer, "/sweep rerun")
	w.runs("running")
}

func TestEnterpriseServerWithoutRunDetails(t *testing.T) {
	w := newWorld(t, nil)
	w.Hub.Configure(func(o *githubtest.Options) { o.Enterprise = true })
	pr, run := w.sweeping()
	pr.says(run.WebURL())
}

func TestARefusedDispatchIsReportedAndNotRepeated(t *testing.T) {
	onBoth(t, func(_ *testing.T, w anyWorld) {
		pr := w.openSound()
		w.spoilNext(1, postDispatch, githubtest.Fault{Status: http.StatusForbidden, Message: "Resource not accessible by integration"})
		pr.label(maintainer, fullSweep)
		w.Hub.Advance(2 * time.Minute)
		pr.poke()
		w.runs()
		pr.shows(sweepCheck, "failure", "Resource not accessible")
	})
}
