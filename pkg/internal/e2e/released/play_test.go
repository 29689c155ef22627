package released

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const (
	settingsFile, ownWorkflow = ".github/sweepgate.yaml", "run-sweep.yml"
	// recordedSettings takes the value of sweep.dispatch.
	recordedSettings = "sweep: {workflow: sweep.yml, dispatch: %s, follow: [" + ownWorkflow + "]}\nresults: {enabled: true}\nmerge: {sync: true, method: squash}\n"
)

// point is one of the single-node config's.
type point struct{ tp, conc int }

var (
	allPoints     = []point{{4, 4}, {4, 8}, {4, 16}, {4, 32}, {8, 4}, {8, 8}}
	trimmedPoints = []point{{4, 4}, {8, 4}}
)

// upload gives a run a result row for each point, and a GSM8K score. The numbers are made up.
func (w *world) upload(run *githubtest.Run, head string, points []point) {
	const shared = `"model": "example/Heron-70B-FP8", "framework": "vllm", "precision": "fp8", "spec_decoding": "none", "isl": 1024, "osl": 1024,
		"ep": 1, "dp_attention": "false", "disagg": false, "is_multinode": false`
	image := regexp.MustCompile(`vllm/vllm-openai:\S+`).FindString(w.Repo.File(head, master))
	var rows []string
	for _, p := range points {
		interactivity := 100 - 8*p.conc/p.tp
		output := interactivity * p.conc / p.tp
		rows = append(rows, fmt.Sprintf(`{%s, "hw": "h200", "infmax_model_prefix": "heron", "image": %q, "tp": %d, "conc": %d,
			"median_intvty": %d, "tput_per_gpu": %d, "input_tput_per_gpu": %d, "output_tput_per_gpu": %[7]d}`,
			shared, image, p.tp, p.conc, interactivity, 2*output, output))
	}
	run.Upload("results_bmk", githubtest.Files{"agg_bmk.json": "[" + strings.Join(rows, ",") + "]"})
	run.Upload("eval_results_all", githubtest.Files{"agg_eval_all.json": `[{` + shared + `, "hw": "H200", "model_prefix": "heron", "tp": 4, "conc": 32,
		"task": "gsm8k", "em_strict": 0.95, "em_flexible": 0.96, "score": 0.95, "n_eff": 1319}]`})
}

// judgesResults reports whether the repository's settings ask for results. Those of format 1 do not.
func (w *world) judgesResults() bool {
	return strings.Contains(w.Repo.File(w.Repo.Tip("main"), settingsFile), "results:")
}

// pass ends a pull request's dispatched run well, with the jobs that are left.
func (w *world) pass(number int, left ...githubtest.Job) {
	run := w.run(number)
	if w.judgesResults() {
		w.upload(run, run.Inputs["ref"], allPoints)
	}
	run.Finish("success", left...)
}

// letMerge gives the App the permissions that merging needs.
func (w *world) letMerge() {
	w.Hub.Grant("contents", "write")
	w.Hub.Grant("statuses", "read")
}

// untilMerged lets time pass, as a merge waits for no delivery.
func (w *world) untilMerged(pr *githubtest.Pull) {
	w.t.Helper()
	for range 10 {
		if pr.Merged() {
			return
		}
		w.Hub.Advance(30 * time.Second)
		must(w.t, w.PollNow(w.t.Context()))
	}
	w.t.Fatalf("pull request %d is not merged: %+v", pr.Number, pr.Written("comment", githubtest.BotLogin))
}

// bump is a faultless change to the default branch as it is now, with an image that only this pull request has.
func (w *world) bump(number int) githubtest.Files {
	tip := w.Repo.Tip("main")
	return githubtest.Files{
		master:    regexp.MustCompile(`(vllm-openai):\S+`).ReplaceAllString(w.Repo.File(tip, master), fmt.Sprintf("$1:v0.21.%d", number)),
		changelog: w.Repo.File(tip, changelog) + "\n" + entry(number, singleNode),
	}
}

// misplacedBump is bump with an error.
func (w *world) misplacedBump(number int) githubtest.Files {
	change := w.bump(number)
	change[changelog] = entry(number, singleNode) + "\n" + w.Repo.File(w.Repo.Tip("main"), changelog)
	return change
}

// playForRecording starts the server, and takes pull requests into the states that an upgrade must keep.
func (w *world) playForRecording() {
	t := w.t
	w.addPeople()
	w.letMerge()
	files := repository(t)
	files[settingsFile] = fmt.Sprintf(recordedSettings, "all")
	w.Repo.SetBranch("main", w.Repo.Commit("Start", files))
	must(t, w.Start(t.Context()))

	labelled := func(number int, state, label string) *githubtest.Pull {
		pr := w.open(number, state, w.bump(number))
		w.do(func() { pr.Label(maintainer, label) })
		return pr
	}
	green := func(number int, state string) *githubtest.Pull {
		pr := labelled(number, state, sweepLabel)
		w.do(func() { w.pass(number, jobs("")...) })
		return pr
	}
	say := func(pr *githubtest.Pull, body string) { w.do(func() { pr.Comment(maintainer, body) }) }
	sign := func(pr *githubtest.Pull) { w.do(func() { pr.Say("review", codeOwner, checklist(t)) }) }
	dispatch := func(whose string) {
		w.do(func() {
			w.Repo.Push("main", "Dispatch "+whose, githubtest.Files{settingsFile: fmt.Sprintf(recordedSettings, whose)})
		})
	}

	pr := green(merged, "merged")
	sign(pr)
	say(pr, "/sweep merge")
	w.untilMerged(pr)

	dispatch("forks")
	pr = labelled(followed, "followed", sweepLabel)
	w.do(func() {
		run := pr.StartRun(ownWorkflow)
		w.upload(run, pr.Head(), allPoints)
		run.Finish("success", jobs("")...)
	})
	dispatch("all")

	pr = w.open(waived, "waived", w.misplacedBump(waived))
	say(pr, waiveCommand)

	pr = w.open(blocked, "blocked", w.misplacedBump(blocked))
	w.do(func() { pr.Label(maintainer, sweepLabel) })

	labelled(running, "running", sweepLabel)
	w.do(func() { w.run(running).Report(jobs("")[:3]...) })

	labelled(failed, "failed", sweepLabel)
	w.do(func() { w.run(failed).Finish("failure", jobs("torch.OutOfMemoryError: CUDA out of memory")...) })

	labelled(rerun, "rerun", sweepLabel)
	w.do(func() { w.run(rerun).Finish("failure", jobs("srun: error: Node failure on h200-00")...) })

	say(labelled(cancelled, "cancelled", sweepLabel), "/sweep cancel")
	sign(green(signed, "signed"))
	say(green(ordered, "ordered"), "/sweep merge")

	pr = labelled(trimmed, "trimmed", "sweep-enabled")
	w.do(func() {
		all := jobs("")
		all[0].Name = "single-node / tp4 c4"
		w.upload(w.run(trimmed), pr.Head(), trimmedPoints)
		w.run(trimmed).Finish("success", all[0], all[4], all[5])
	})

	pr = labelled(waivedResults, "waived-results", sweepLabel)
	w.do(func() {
		w.upload(w.run(waivedResults), pr.Head(), allPoints[:5])
		w.run(waivedResults).Finish("success", jobs("")...)
	})
	say(pr, "/sweep recheck")
	say(pr, "/sweep waive results-missing The runner cannot hold tp8 c8")
}
