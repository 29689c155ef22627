package action

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sweepgate/sweepgate/pkg/cli"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sweepgate": func() { os.Exit(cli.Main()) }})
}

// launch hands in the rows that $ROWS has for the job, and loses its node at $BROKEN.
const launch = `
[[ $1 =~ \"config\":\"([^\"]+)\".*\"concs\":\[([0-9]+)\].*\"image\" ]] || exit 2
config=${BASH_REMATCH[1]} conc=${BASH_REMATCH[2]}
echo "fast: $AGENTX_FAST" > "$RESULTS/server.log"
echo "fast: $AGENTX_FAST"
if [ "$config-$conc" = "$BROKEN" ]; then
  echo '{"hw": "half a row"' > "$RESULTS/row.json"
  echo "srun: error: Node failure on h200-01"
  exit 1
elif [ "$EVAL" = true ]; then
  echo '{"task": "gsm8k", "model_prefix": "heron", "conc": '"$conc"', "score": 0.95}' > "$RESULTS/score.json"
else
  echo "$(<"$ROWS/$config-$conc.json")" > "$RESULTS/row.json"
fi
`

const (
	wide, agent = "heron-fp8-h200-vllm-wide", "heron-fp8-h200-vllm-agentic"
	widePoints  = 300
	agenticRow  = `{"hw": "h200", "infmax_model_prefix": "heron", "framework": "vllm", "precision": "fp8", "tp": 8, "conc": 16,
		"scenario_type": "agentic-coding", "request_metrics": {"throughput": {"per_gpu": {"total_tput_tps": 900}}}}`
)

func sampleMaster() string {
	const fields = "image: 'vllm/vllm-openai:v0.20.0', model: example/Heron-70B-FP8, model-prefix: heron, runner: h200, precision: fp8, framework: vllm"
	concs := make([]string, widePoints)
	for i := range concs {
		concs[i] = fmt.Sprint(i + 5)
	}
	return example.Files()[example.Master] +
		fmt.Sprintf("%s: {%s, scenarios: {fixed-seq-len: [{isl: 1024, osl: 1024, search-space: [{tp: 2, conc-list: [%s]}]}]}}\n", wide, fields, strings.Join(concs, ", ")) +
		fmt.Sprintf("%s: {%s, scenarios: {agentic-coding: [{search-space: [{tp: 8, conc-list: [16]}]}]}}\n", agent, fields)
}

// writeRows makes the folder that launch takes its rows from.
func writeRows(t *testing.T) string {
	folder := t.TempDir()
	for _, key := range []string{wide, example.MultiNode} {
		var rows []json.RawMessage
		must(t, json.Unmarshal([]byte(example.Rows(sampleMaster(), example.UsualSpeed, key)), &rows))
		for _, row := range rows {
			var point struct{ Conc int }
			must(t, json.Unmarshal(row, &point))
			writeFile(t, filepath.Join(folder, fmt.Sprintf("%s-%d.json", key, point.Conc)), string(row))
		}
	}
	writeFile(t, filepath.Join(folder, agent+"-16.json"), agenticRow)
	return folder
}

func readShipped(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../../..", file))
	must(t, err)
	return string(content)
}

// site is the real server, on a repository with the sample workflows and the settings that init writes for them.
type site struct {
	*demo.Stage
	t    *testing.T
	pull *githubtest.Pull
}

func newSite(t *testing.T) *site {
	if _, err := exec.LookPath("jq"); err != nil || testing.Short() {
		t.Skip("the sample workflow needs jq, and is left out under -short")
	}
	t.Parallel()
	files := example.Files()
	files[example.Master], files["benchmarks/launch.sh"] = sampleMaster(), launch
	for _, name := range []string{"sweep.yml", "sweep-jobs.yml"} {
		files[".github/workflows/"+name] = readShipped(t, "deploy/"+name)
	}
	settings, err := setup.Starter(t.Context(), example.Commit("", files))
	must(t, err)
	files[config.Path] = strings.NewReplacer("# reusable:", "reusable:", "\nrecipes:", "\n# recipes:").Replace(settings)

	stage, err := demo.NewStage(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	must(t, err)
	t.Cleanup(func() { must(t, stage.Close()) })
	stage.Repo.SetBranch(githubtest.DefaultBranch, stage.Repo.Commit("Start", files))
	must(t, stage.Start(t.Context()))
	return &site{Stage: stage, t: t}
}

// dispatch labels a fork's pull request that sweeps some configs again.
func (s *site) dispatch(keys []string, labels ...string) *runner {
	change := githubtest.Files{example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Measure again", keys...)}
	head := s.Repo.Commit("Measure again", change, s.Repo.Tip(githubtest.DefaultBranch))
	s.pull = s.Repo.Open(githubtest.PullSpec{Number: 8, Title: "Measure again", Author: demo.Author, Head: head, Fork: true})
	for _, label := range labels {
		s.pull.Label(demo.Maintainer, label)
	}
	must(s.t, s.Settle(s.t.Context()))
	if len(s.Repo.Runs()) != 1 {
		s.t.Fatalf("there are %d runs:\n%s", len(s.Repo.Runs()), s.comments())
	}
	return newRunner(s.t, s.Repo, s.Repo.Runs()[0], "ROWS="+writeRows(s.t))
}

func (s *site) attempt(r *runner) {
	r.attempt()
	must(s.t, s.Settle(s.t.Context()))
}

func (s *site) comments() string {
	var bodies []string
	for _, comment := range s.pull.Written(pull.Conversation, githubtest.BotLogin) {
		bodies = append(bodies, comment.Body)
	}
	return strings.Join(bodies, "\n")
}

func (s *site) ends(conclusion, says string) {
	s.t.Helper()
	check := s.pull.Check(pull.SweepCheck)
	if check.Conclusion != conclusion || !strings.Contains(check.Output.Summary, says) {
		s.t.Fatalf("the check is %q, want %q with %q: %+v", check.Conclusion, conclusion, says, check.Output)
	}
}

// tally counts the attempt's jobs that ended so, by the start of their names.
func (r *runner) tally(conclusion string) map[string]int {
	counts := map[string]int{}
	for _, job := range r.jobs {
		if kind, _, _ := strings.Cut(job.Name, " / "); job.Conclusion == conclusion {
			counts[kind]++
		}
	}
	return counts
}

func (r *runner) wantPassed(want map[string]int) {
	r.t.Helper()
	if got := r.tally("success"); !maps.Equal(got, want) {
		r.t.Errorf("these passed: %v, want %v", got, want)
	}
}

func TestTheDoctorApprovesOfTheSampleWorkflow(t *testing.T) {
	s := newSite(t)
	usual := config.Default().Sweep
	s.Repo.DefineLabels(slices.AppendSeq(slices.Collect(maps.Keys(usual.Labels)), maps.Keys(usual.Modifiers))...)
	app, err := github.NewApp(s.Config.GitHub)
	must(t, err)
	remarks, err := setup.Examine(t.Context(), app, nil, "example", "benchmarks")
	must(t, err)
	isFault := func(remark setup.Remark) bool { return remark.Level != config.Off }
	isOnResults := func(remark setup.Remark) bool { return remark.Topic == "results" }
	if slices.ContainsFunc(remarks, isFault) || !slices.ContainsFunc(remarks, isOnResults) {
		t.Errorf("%+v", remarks)
	}
}

func TestASweepOfOver256JobsIsRerunReadAndReused(t *testing.T) {
	s := newSite(t)
	r := s.dispatch([]string{wide, agent, example.MultiNode}, "full-sweep-fail-fast")
	r.env = append(r.env, "BROKEN="+wide+"-285")
	s.attempt(r)
	r.wantPassed(map[string]int{"plan": 1, "canary": 1, "single-node": 279})
	if attempt, _ := r.run.State(); attempt != 2 {
		t.Fatalf("there is no rerun:\n%s", s.comments())
	}

	r.env = append(r.env, "BROKEN=")
	s.attempt(r)
	r.wantPassed(map[string]int{"single-node": 20, "agentic": 1, "multi-node": 3, "single-node eval": 1, "agentic eval": 1, "multi-node eval": 1, "collect": 1})
	s.ends("success", "304 of 304 points")
	s.pull.Comment(demo.Maintainer, fmt.Sprint("/use ", r.run.ID))
	must(t, s.Settle(t.Context()))
	if !strings.Contains(s.comments(), "is usable") {
		t.Error(s.comments())
	}

	// As `gh run download` leaves them.
	folder := t.TempDir()
	for name := range r.artifacts {
		r.download(name, filepath.Join(folder, name))
	}
	out, err := exec.CommandContext(t.Context(), "sweepgate", "results", "-C", r.checkOut(s.pull.Head()), "--base", "HEAD~", "--artifacts", folder, "--format", "json").Output()
	must(t, err)
	var report struct {
		Measured          int
		Evals, Unexpected []json.RawMessage
	}
	must(t, json.Unmarshal(out, &report))
	if report.Measured != 304 || len(report.Evals) != 3 || len(report.Unexpected) != 0 {
		t.Errorf("%d points, %d evals and %d unexpected rows", report.Measured, len(report.Evals), len(report.Unexpected))
	}
}

func TestTheLabelsShapeTheSweep(t *testing.T) {
	for labels, c := range map[string]struct {
		keys      []string
		passed    map[string]int
		says, log string
	}{
		"sweep-enabled":                           {[]string{wide}, map[string]int{"single-node": 1, "single-node eval": 1}, "1 of 1 point", "fast: false"},
		"evals-only full-sweep-enabled":           {[]string{wide, agent}, map[string]int{"single-node eval": 1, "agentic eval": 1}, "GSM8K 0.95", "fast: false"},
		"all-evals non-canary-full-sweep-enabled": {[]string{example.MultiNode}, map[string]int{"multi-node": 3, "multi-node eval": 3}, "3 of 3 points", "fast: false"},
		"agentx-fast full-sweep-enabled":          {[]string{agent}, map[string]int{"agentic": 1, "agentic eval": 1}, "1 of 1 point", "fast: true"},
	} {
		t.Run(labels, func(t *testing.T) {
			s := newSite(t)
			r := s.dispatch(c.keys, strings.Fields(labels)...)
			s.attempt(r)
			c.passed["plan"], c.passed["collect"] = 1, 1
			r.wantPassed(c.passed)
			s.ends("success", c.says)
			if log := r.jobs[len(r.jobs)-2].Log; !strings.Contains(log, c.log) {
				t.Errorf("the last launch printed %q", log)
			}
		})
	}
}

func TestAFailedCanaryHoldsTheRestBack(t *testing.T) {
	s := newSite(t)
	r := s.dispatch([]string{wide}, "full-sweep-enabled")
	r.env = append(r.env, "BROKEN="+wide+"-5")
	s.attempt(r)
	s.attempt(r)
	r.wantPassed(map[string]int{})
	s.ends("failure", "Node failure")
}

func TestACollectorThatMissesArtifactsHidesNone(t *testing.T) {
	s := newSite(t)
	r := s.dispatch([]string{example.MultiNode}, "full-sweep-enabled")
	r.mostListed = 2
	s.attempt(r)
	if failed := r.tally("failure"); failed["collect"] != 1 {
		t.Errorf("these failed: %v", failed)
	}
	s.ends("success", "3 of 3 points")
	s.ends("success", "GSM8K 0.95")
}
