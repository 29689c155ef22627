package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

var heronWorkload = matrix.Workload{
	Path: "workloads/heron.yaml", Name: "heron", GPU: "H200", GPUs: 8, ServingGPUs: 4,
	Benchmarks: []string{"a-conc-8"}, Tasks: []string{"gsm8k"}, Categories: []string{"multi_turn"},
}

const (
	benchPath    = "results/heron/bench-a-conc-8.json"
	taskPath     = "results/heron/gsm8k/example__Heron/results_2026-03-02.json"
	categoryPath = "results/heron/bfcl-multi_turn/results_2026-03-02.json"
	memberPath   = "results/heron/bfcl-multi_turn_base/results_2026-03-02.json"
)

func uploads(files map[string]string) (artifacts []stub) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		artifacts = append(artifacts, upload(name, 1, files[name]))
	}
	return artifacts
}

// heronInput has the files of a good job, and some newer files.
func heronInput(t *testing.T, newer ...stub) input {
	t.Helper()
	artifacts := slices.Concat(newer, uploads(example.WorkloadResults(heronWorkload, 8000, 0.9)))
	return input{Judge: Judge{Settings: defaults}, points: []plan.Point{workloadPoint(heronWorkload)}, set: read(artifacts...)}
}

func workloadPoint(w matrix.Workload) plan.Point {
	return plan.Point{ID: plan.ID(w.Path), Kind: plan.Workload, Workload: &w}
}

func TestWorkloadsWithoutFloorsInTheSettings(t *testing.T) {
	for name, test := range map[string]struct {
		newer map[string]string
		want  string
	}{
		"GSM8K at the default floor": {example.TaskFiles("heron", "gsm8k", 0.85), "good"},
		"GSM8K under it":             {example.TaskFiles("heron", "gsm8k", 0.84), "low"},
		"a hard task":                {example.CategoryFiles("heron", "multi_turn", 0.3), "good"},
		"a zero":                     {example.CategoryFiles("heron", "multi_turn", 0), "low"},
		"a member's zero":            {example.CategoryFiles("heron", "multi_turn_base", 0), "low"},
	} {
		newer := uploads(test.newer)
		for i := range newer {
			newer[i].CreatedAt = newer[i].CreatedAt.Add(time.Hour)
		}
		in := heronInput(t, newer...)
		if byJob := verdictsOf(in.Judge, in.points, MatchByJob(plan.Jobs(in.points), in.set)); in.verdicts() != test.want || byJob != test.want {
			t.Errorf("%s: got %s by row, and %s by job", name, in.verdicts(), byJob)
		}
	}
}

func TestAWorkloadIsComparedWithItsBaseline(t *testing.T) {
	in := heronInput(t)
	merged := in.report().Curves[0]
	in.Baselines = map[matrix.Curve]Baseline{merged.Curve: stored(Baseline{Name: "before", Points: merged.NextBaseline()})}
	in.set = read(uploads(example.WorkloadResults(heronWorkload, 5600, 0.9))...)
	report := in.report()
	if curve := report.Curves[0]; !report.Passed() || curve.Verdict != Slower ||
		curve.Curve != (matrix.Curve{Config: "heron", Scenario: "a"}) || curve.Points[0].Conc != 8 {
		t.Errorf("got %+v", report)
	}
	in.points[0].Workload.GPU = "B200"
	wantText(t, in.report().Notes, "duration or GPU")
}

func reasons(r Report) (all []string) {
	for _, point := range r.Missing {
		all = append(all, point.Scenario+": "+point.Reason)
	}
	return all
}

func TestASoundWorkload(t *testing.T) {
	in := heronInput(t, uploads(example.CategoryFiles("heron", "multi_turn_base", 0.5))...)
	in.evalJobs = 1
	report := stored(in.report())
	want := []Workload{{
		Path: "workloads/heron.yaml", Name: "heron", GPU: "H200", ServingGPUs: 4,
		Benchmarks: []Benchmark{{Run: "a-conc-8", Speed: Speed{8000, 1000, 420.5, 18.25}, PerGPU: 2000, Passed: true}},
		Scores: []Score{
			{"gsm8k", Metric{"exact_match,flexible-extract", 0.9}, new(0.85), true}, {"gsm8k", Metric{"exact_match,strict-match", 0.9}, new(0.85), true},
			{"bfcl_multi_turn", Metric{"acc", 0.9}, nil, true}, {"bfcl_multi_turn_base", Metric{"acc", 0.5}, nil, true},
		},
	}}
	if !report.Passed() || report.Planned != 3 || report.Measured != 3 || len(report.Notes) > 0 || !reflect.DeepEqual(report.Workloads, want) {
		t.Errorf("got %+v", report)
	}
}

func TestAnUnsoundFileIsAMissingPoint(t *testing.T) {
	bench := func(fields string) string {
		return `{"num_prompts": 10, "completed": 10, "total_token_throughput": 5, ` + fields + "}"
	}
	task := func(score string) string { return `{"results": {"gsm8k": {"f1,none": 1, "acc,none": ` + score + "}}}" }
	for _, c := range []struct{ path, content, want string }{
		{benchPath, "{\n“completed”: 1}", "not valid JSON in row 1, as line 2 has a quote"},
		{benchPath, "", "a-conc-8: its file cannot be read: it is empty"},
		{benchPath, bench(`"x": 1`) + "{}", "more than one result"},
		{benchPath, "[7]", "is not an object"},
		{benchPath, "null", "none of its requests"},
		{benchPath, strings.Repeat(" ", maxZipped+1), "past the limit of 16 MiB"},
		{benchPath, bench(`"failed": 2`), "2 requests failed"},
		{benchPath, bench(`"num_failed_requests": 1`), "1 request failed"},
		{benchPath, bench(`"failed": NaN`), "not a valid measurement"},
		{benchPath, bench(`"completed": 9`), "only 9 of its 10 requests"},
		{benchPath, bench(`"total_token_throughput": Infinity`), "not a valid measurement"},
		{benchPath, bench(`"total_token_throughput": -1`), "not a valid measurement"},
		{benchPath, bench(`"total_token_throughput": null`), "no throughput"},
		{benchPath, bench(`"output_throughput": 0`), "no token was generated"},
		{benchPath, bench(`"median_tpot_ms": NaN`), "not a valid measurement"},
		{taskPath, task("NaN"), "gsm8k: `acc` is not a valid measurement"},
		{taskPath, task("null"), "not a valid measurement"},
		{taskPath, task("95"), "not a valid measurement"},
		{taskPath, `{"results": {"gsm8k": {"bleu,none": Infinity}}}`, "not a valid measurement"},
		{taskPath, `{"results": {"gsm8k": {"alias": "gsm8k", "acc_stderr,none": 0.1}}}`, "has no score"},
		{taskPath, `{"results": {"` + strings.Repeat("x", 600) + `": {}}}`, "has no score"},
		{categoryPath, task("1"), "bfcl_multi_turn: its file has no score"},
	} {
		report := heronInput(t, upload(c.path, 2, c.content)).report()
		wantText(t, reasons(report), c.want)
		w := report.Workloads[0]
		shown := map[string]int{benchPath: 3, taskPath: 2, categoryPath: 3}[c.path]
		if report.Passed() || report.Measured != 2 || len(report.Problems) > 0 || len(w.Benchmarks)+len(w.Scores) != shown {
			t.Errorf("%s: got %+v", c.want, report)
		}
	}
}

func TestWhichMetricsCount(t *testing.T) {
	for content, want := range map[string][]Metric{
		`{"results": {"gsm8k": {"acc,none": 0.8}, "part": {"acc,none": 0.1}}}`:                                {{"acc", 0.8}},
		`{"results": {"gsm8k": {" ": " "}, "b": {"acc,none": 0.1}, "a": {"bleu,none": 30}}}`:                  {{"b acc", 0.1}, {"a bleu", 30}},
		`{"results": {"gsm8k": {"bits,none": 0.5}}, "higher_is_better": {"gsm8k": {"bits": false}}}`:          {{"bits", 0.5}},
		`{"results": {"gsm8k": {"bits,none": 0, "f1,x": 1}}, "higher_is_better": {"gsm8k": {"bits": false}}}`: {{"f1,x", 1}},
	} {
		if got := decodeWorkloadFile(sourceOf(taskPath), []byte(content)); !slices.Equal(got.Metrics, want) {
			t.Errorf("%s: got %+v", content, got)
		}
	}
}

func TestOnlyTheNeededFilesAreOpened(t *testing.T) {
	artifacts := uploads(example.WorkloadResults(heronWorkload, 8000, 0.9))
	for _, name := range []string{
		taskPath, benchPath, "results/heron/bench-a-conc-8-run-12.json", "results/heron/.bfcl_work/score/results_a.json",
		"results/heron/results_a.json", "results/heron/gsm8k/x.json", "results/\x00/bench-a.json",
	} {
		artifacts = append(artifacts, upload(name, 2, "{}"))
	}
	artifacts = append(artifacts, upload("results/heron/bfcl-multi_turn/results_2027.json", 0, "{}"), upload(categoryPath, 1, "{}"))
	var lock sync.Mutex
	var opened []string
	for i, artifact := range artifacts {
		artifacts[i].Open = func(ctx context.Context) (io.ReadCloser, error) {
			lock.Lock()
			defer lock.Unlock()
			opened = append(opened, fmt.Sprint(artifact.ID, " ", artifact.Name))
			return artifact.Open(ctx)
		}
	}
	must(readStubs(t.Context(), config.Results{Benchmarks: []string{"*"}}, artifacts, ReadOptions{}))
	if slices.Sort(opened); !slices.Equal(opened, []string{"1 " + categoryPath, "2 " + benchPath, "2 " + taskPath}) {
		t.Errorf("opened %q", opened)
	}
}

func TestWorkloadFilesThatDoNotOpen(t *testing.T) {
	busy := errors.New("too many calls")
	refused := stub{Name: benchPath, Open: func(context.Context) (io.ReadCloser, error) { return nil, busy }}
	if _, err := readStubs(t.Context(), defaults, []stub{refused}, ReadOptions{}); !errors.Is(err, busy) {
		t.Errorf("got %v", err)
	}
	var many []stub
	for i := range maxWorkloadFiles + 1 {
		refused.Name = fmt.Sprintf("results/heron/bench-a-conc-%d.json", i)
		many = append(many, refused)
	}
	wantText(t, must(readStubs(t.Context(), defaults, many, ReadOptions{})).Problems, "1,000 artifacts")
	wantText(t, heronInput(t, stub{Name: benchPath, CreatedAt: time.Now(), Expired: true}).report().Problems, "has expired")
}

func TestWorkloadFloors(t *testing.T) {
	for _, c := range []struct {
		floors string
		under  int
		note   string
	}{
		{"{}", 0, ""},
		{"{'*': {scores: {gsm8k: 0.9, mmlu: 1}, throughput-per-gpu: {'*': 2000}}}", 0, ""},
		{"{'*': {scores: {gsm8k: 0.91}}}", 2, ""},
		{"{'*': {scores: {gsm8k: 0.91}}, heron: {scores: {gsm8k: 0.5}}}", 0, ""},
		{"{egret: {scores: {'*': 1}}}", 0, ""},
		{"{'her*': {throughput-per-gpu: {'*-conc-8': 2000.5}}}", 1, ""},
		{"{heron: {scores: {bfcl_multi_turn_base: 0.6}}}", 1, ""},
		{"{heron: {throughput-per-gpu: {b-conc-8: 9000}}}", 0, "`b-conc-8` matches nothing"},
		{"{heron: {scores: {gsm9k: 1}}}", 0, "`gsm9k` matches nothing"},
	} {
		in := heronInput(t, uploads(example.CategoryFiles("heron", "multi_turn_base", 0.5))...)
		in.Settings = must(config.Parse([]byte("results: {workload-floors: "+c.floors+"}"), nil)).Results
		report := stored(in.report())
		if wantText(t, report.Notes, c.note); report.WorkloadsUnderFloor() != c.under || report.Passed() != (c.under == 0) {
			t.Errorf("%s: got %+v", c.floors, report)
		}
	}
	for floors, want := range map[string]string{
		"{a: {scores: {gsm8k: 90}}}": "from 0 to 1", "{a: {scores: {gsm8k: NaN}}}": "from 0 to 1", "{a: {throughput-per-gpu: {b: -1}}}": "tokens a second",
		"{a: {throughput-per-gpu: 5}}": "a mapping", "{a: {score: {gsm8k: 1}}}": "Did you mean `scores`",
	} {
		_, err := config.Parse([]byte("results: {workload-floors: "+floors+"}"), nil)
		wantText(t, []string{fmt.Sprint(err)}, want)
	}
}

func TestWhatAWorkloadMustHave(t *testing.T) {
	onlyBench := must(readStubs(t.Context(), defaults, uploads(example.BenchFiles("heron", "a-conc-8", 1, 0)), ReadOptions{}))
	nothing := read()
	twin := heronWorkload
	twin.Path = "workloads/twin.yaml"
	for name, c := range map[string]struct {
		edit                  func(*input)
		missing               int
		reason, problem, note string
	}{
		"no evals":      {func(in *input) { in.set = onlyBench }, 2, "gsm8k: no result file", "", ""},
		"evals skipped": {func(in *input) { in.set, in.BenchOnly = onlyBench, true }, 0, "", "", "skipped the evals"},
		"no files":      {func(in *input) { in.set = nothing }, 3, "no result file", "under `results/`", ""},
		"nothing to run": {func(in *input) {
			in.set, in.BenchOnly, in.points[0].Workload.Benchmarks = nothing, true, nil
		}, 0, "", "", "skipped the evals"},
		"a task's prefix": {func(in *input) { in.points[0].Workload.Tasks = []string{"gsm", "gsm"} }, 1, "gsm: no result file", "", ""},
		"one name twice":  {func(in *input) { in.points = append(in.points, workloadPoint(twin)) }, 6, "the same `name`", "", ""},
		"a broken member": {func(in *input) { *in = heronInput(t, upload(memberPath, 1, "{")) }, 0, "", "", "is left out"},
		"a broken member with a floor": {func(in *input) {
			*in = heronInput(t, upload(memberPath, 1, "{"))
			in.Settings.WorkloadFloors = []config.WorkloadFloors{{Workload: "*", Scores: []config.Floor{{Name: "bfcl_*", Least: 0.1}}}}
		}, 1, "bfcl_multi_turn_base: its file", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := heronInput(t)
			c.edit(&in)
			report, ids := in.report(), map[string]bool{}
			wantText(t, reasons(report), c.reason)
			wantText(t, report.Problems, c.problem)
			wantText(t, report.Notes, c.note)
			for _, point := range report.Missing {
				ids[point.ID] = true
			}
			if len(ids) != c.missing || report.Planned != report.Measured+c.missing || report.Passed() != (c.missing == 0) {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestAWorkloadFolderReadsLikeItsArtifacts(t *testing.T) {
	for _, top := range []string{"", "results/"} {
		folder := fstest.MapFS{}
		for name, content := range example.WorkloadResults(heronWorkload, 8000, 0.9) {
			folder[strings.TrimPrefix(name, top)] = &fstest.MapFile{Data: []byte(content)}
		}
		if got, want := must(ReadWorkloadFolder(t.Context(), defaults, folder)), heronInput(t).set; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func FuzzWorkloadFile(f *testing.F) {
	for name, content := range example.WorkloadResults(heronWorkload, 8000, 0.9) {
		f.Add(name, content)
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		report := heronInput(t, upload(name, 2, content)).report()
		if kept := stored(report); !reflect.DeepEqual(kept.Workloads, report.Workloads) ||
			report.Measured+len(report.Missing) != 3 || report.Measured < 2 && len(report.Problems) == 0 {
			t.Errorf("got %+v", report)
		}
	})
}
