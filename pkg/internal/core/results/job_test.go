package results

import (
	"context"
	"encoding/json"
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
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

const (
	minimalRow  = `{"tput_per_gpu": 900, "median_intvty": 40}`
	minimalEval = `{"task": "gsm8k", "score": 0.95}`
)

// with adds fields to a JSON object. Later fields replace earlier ones.
func with(object, fields string) string { return strings.TrimSuffix(object, "}") + ", " + fields + "}" }

// benchServe has the fields that `vllm bench serve --save-result` writes.
const benchServe = `{"date": "20260301-102030", "endpoint_type": "vllm", "backend": "vllm", "label": null, "model_id": "example/Heron", "num_prompts": 40,
	"request_rate": "inf", "burstiness": 1.0, "max_concurrency": 4, "duration": 51.2, "completed": 40, "failed": 0, "total_input_tokens": 327680,
	"total_output_tokens": 40960, "request_goodput": null, "output_throughput": 800.0, "total_token_throughput": 7200.0, "median_tpot_ms": 25.0}`

// lmEvalFile has the fields of lm-eval's results_*.json.
func lmEvalFile(strict float64, samples int) string {
	return fmt.Sprintf(`{"results": {"gsm8k_cot": {"alias": "gsm8k_cot", "exact_match,strict-match": %v, "exact_match_stderr,strict-match": "N/A",
		"exact_match,flexible-extract": 0.96}}, "group_subtasks": {"gsm8k_cot": []}, "higher_is_better": {"gsm8k_cot": {"exact_match": true}},
		"n-samples": {"gsm8k_cot": {"original": 1319, "effective": %d}}, "config": {"model": "local-completions"}, "date": 1772360430.1}`, strict, samples)
}

var twoConcs = multiNode(fixed("a", "{prefill: {num-worker: 2, tp: 4}, decode: {num-worker: 1, tp: 8}, conc-list: [4, 8]}"))

func jobsOf(master string) []plan.Job { return plan.Jobs(pointsOf(expand(master))) }

func readByJob(artifacts ...stub) Set {
	return stored(must(readStubs(context.Background(), defaults, artifacts, ReadOptions{ByJob: true})))
}

func sentencesOf(r Report) []string { return slices.Concat(r.Problems, reasons(r)) }

func TestWhatAJobMayWrite(t *testing.T) {
	type files = []string
	const throughput, eval = 0, 1
	mmlu := `{"results": {"mmlu": {"acc,none": 0.9}, "mmlu_law": {"acc,none": 0.5}}, "group_subtasks": {"mmlu": ["mmlu_law"]},
		"n-samples": {"mmlu_law": {"original": 100, "effective": 100}}}`
	for name, test := range map[string]struct {
		master     string
		job        int
		files      files
		want, says string
	}{
		"only measurements": {onePoint, throughput, files{"r.json", minimalRow}, "good", ""},
		"all settings":      {onePoint, throughput, files{"r.json", row(4, 900)}, "good", ""},
		"an agentic row":    {agentic("{tp: 8, conc-list: [4]}"), throughput, files{"r.json", agenticRow(4, 3600)}, "good", ""},
		"another file":      {onePoint, throughput, files{"r.json", minimalRow, "env.json", `{"tp": 2}`, JobFileName, "{}"}, "good", ""},
		"a wrong field": {onePoint, throughput, files{"r.json", `{"throughput": 900}`}, "missing",
			"/r.json`, there is no throughput: `tput_per_gpu` must be a number above 0, as in `{"},
		"no interactivity": {onePoint, throughput, files{"r.json", `{"tput_per_gpu": 900}`},
			"missing", "/r.json`, there is no interactivity: give `median_intvty`"},
		"only the job's file": {onePoint, throughput, files{JobFileName, "{}"}, "missing", "must write a JSON file with `tput_per_gpu`, such as `{"},
		"another layout": {onePoint, throughput, files{"r.json", with(minimalRow, `"tp": 4`)},
			"unreadable", "/r.json` is refused: its `tp` is `4`, but its job has `8`. Correct"},
		"another image":       {onePoint, throughput, files{"r.json", with(minimalRow, `"image": "engine:1"`)}, "unreadable", "its `image` is `engine:1`"},
		"another concurrency": {onePoint, throughput, files{"r.json", with(minimalRow, `"conc": 8`)}, "unreadable", "its `conc` is `8`"},
		"a method it lacks":   {onePoint, throughput, files{"r.json", with(minimalRow, `"spec_decoding": "mtp"`)}, "unreadable", "its job has `none`"},
		"other spellings": {onePoint, throughput,
			files{"r.json", with(minimalRow, `"tp": "8.0", "precision": "FP8", "dp_attention": false, "ep": null`)}, "good", ""},
		"invalid JSON":        {onePoint, throughput, files{"r.json", "{'a': 1}"}, "unreadable", "/r.json` cannot be read: it is not valid JSON"},
		"a low score with it": {onePoint, throughput, files{"r.json", list(minimalRow, with(minimalEval, `"score": 0.1`))}, "low", ""},
		"vLLM":                {onePoint, throughput, files{"r.json", benchServe}, "good", ""},
		"vLLM, other load":    {onePoint, throughput, files{"r.json", with(benchServe, `"max_concurrency": 2`)}, "unreadable", "its `conc` is `2`"},
		"vLLM, failed":        {onePoint, throughput, files{"r.json", with(benchServe, `"failed": 3`)}, "missing", "/r.json`, 3 requests failed"},
		"vLLM, no tokens":     {onePoint, throughput, files{"r.json", with(benchServe, `"output_throughput": 0.0`)}, "missing", "no token was generated"},
		"vLLM, appended":      {twoConcs, throughput, files{"r.json", benchServe + "\n" + with(benchServe, `"max_concurrency": 8`)}, "good, good", ""},
		"one of two":          {twoConcs, throughput, files{"r.json", with(minimalRow, `"conc": 8`)}, "missing, good", "its job wrote no row"},
		"conc in the path":    {twoConcs, throughput, files{"conc4/r.json", minimalRow, "r_conc8.json", minimalRow}, "good, good", ""},
		"no conc":             {twoConcs, throughput, files{"r.json", minimalRow}, "unreadable, unreadable", "`conc` must name one of them, as in `\"conc\": 4`"},
		"other workers": {twoConcs, throughput, files{"r.json", with(minimalRow, `"conc": 4, "decode_tp": 4`)},
			"unreadable, unreadable", "its `decode_tp` is `4`"},
		"only a score": {onePoint, eval, files{"e.json", minimalEval}, "good", ""},
		"a low score":  {onePoint, eval, files{"e.json", list(minimalEval, with(minimalEval, `"score": 0.1`))}, "low", ""},
		"in percent": {onePoint, eval, files{"e.json", with(minimalEval, `"score": 95`)},
			"unreadable", "/e.json`, `score` of `gsm8k` must be a number from 0 to 1, as in `{"},
		"no task":              {onePoint, eval, files{"e.json", `{"score": 0.95}`}, "missing", "/e.json` has no `task`. An eval looks like `{"},
		"another model's eval": {onePoint, eval, files{"e.json", with(minimalEval, `"model_prefix": "egret"`)}, "unreadable", "`egret`, but its job has `heron`"},
		"one sample":           {onePoint, eval, files{"e.json", with(minimalEval, `"n_eff": 1`)}, "missing", "only some of the task's samples"},
		"lm-eval":              {onePoint, eval, files{"m/results_1.json", lmEvalFile(0.95, 1319)}, "good", ""},
		"lm-eval, as text":     {onePoint, eval, files{"m/results_1.json", strings.Replace(lmEvalFile(0.95, 1319), "0.95", `"0.95"`, 1)}, "good", ""},
		"an empty file":        {onePoint, eval, files{"e.json", ""}, "unreadable", "a file of its job cannot be read"},
		"lm-eval, strict low":  {onePoint, eval, files{"m/results_1.json", lmEvalFile(0.5, 1319)}, "low", ""},
		"lm-eval, limited":     {onePoint, eval, files{"m/results_1.json", lmEvalFile(1, 10)}, "missing", "only some"},
		"lm-eval, a group":     {onePoint, eval, files{"results_1.json", mmlu}, "good", ""},
		"a limited group":      {onePoint, eval, files{"results_1.json", strings.Replace(mmlu, `"effective": 100`, `"effective": 5`, 1)}, "missing", "only some"},
	} {
		t.Run(name, func(t *testing.T) {
			job, judge := jobsOf(test.master)[test.job], Judge{Settings: defaults}
			m := MatchByJob([]plan.Job{job}, readByJob(upload("bmk_"+job.ID, 1, zipped(test.files...))))
			report := judge.Report(job.Points, m)
			if wantText(t, sentencesOf(report), test.says); verdictsOf(judge, job.Points, m) != test.want {
				t.Errorf("got %s in %+v", verdictsOf(judge, job.Points, m), report)
			}
		})
	}
}

func TestVLLMsThroughputIsDividedByTheJobsGPUs(t *testing.T) {
	job := jobsOf(onePoint)[0]
	m := MatchFolder(job.Points, must(ReadFolder(defaults, fstest.MapFS{"bmk_" + job.ID + "/a/r.json": {Data: []byte(benchServe)}})))
	want := Measurement{Conc: 4, Layout: "tp8", Throughput: 900, Interactivity: 40}
	if got := (Judge{}).Report(job.Points, m).Curves[0].Points[0].Measurement; got != want {
		t.Errorf("got %+v", got)
	}
}

func TestEachJobIsJudgedByItsOwnArtifact(t *testing.T) {
	video := strings.Replace(strings.Replace(agentic("{gpus: 8, conc-list: [1]}"), matrix.AgenticCoding, matrix.VideoGeneration, 1), "a:", "v:", 1)
	points := ofKind(pointsOf(expand(fixed("a", "{tp: 8, conc-list: [1, 2, 4, 8, 16]}")+video)), plan.Throughput)
	jobs := plan.Jobs(points)
	of := func(job int, content string) stub { return upload("bmk_"+jobs[job].ID, int64(job), content) }
	expired, broken := of(2, minimalRow), failing(io.ErrUnexpectedEOF)
	expired.Expired, broken.Name = true, of(3, "").Name
	artifacts := []stub{of(0, minimalRow), of(1, "PK"), expired, broken, of(5, "anything"), failing(errors.New("results_bmk was opened"))}
	set := stored(must(readStubs(t.Context(), defaults, artifacts,
		ReadOptions{ByJob: true, GiveUp: func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }})))
	if got := verdictsOf(Judge{}, points, MatchByJob(jobs, set)); got != "good, unreadable, unreadable, unreadable, missing, not judged" {
		t.Errorf("got %s", got)
	}
	if !set.HasJob(jobs[0].ID) || set.HasJob(jobs[2].ID) || set.HasJob(jobs[4].ID) {
		t.Errorf("got %+v", set.Jobs)
	}
	gone, notListed := readByJob().OrEarlier(set), Set{Problems: []string{"The list could not be read."}}.OrEarlier(set)
	if verdictsOf(Judge{}, points[:1], MatchByJob(jobs, gone)) != "good" || gone.HasJob(jobs[0].ID) || !notListed.HasJob(jobs[0].ID) {
		t.Errorf("got %+v and %+v", gone, notListed)
	}
}

func TestRowsOfPointsThatAreNoLongerPlannedAreIgnored(t *testing.T) {
	job := jobsOf(twoConcs)[0]
	job.Points = job.Points[1:]
	for content, want := range map[string]string{
		list(with(minimalRow, `"conc": 4`), with(minimalRow, `"conc": 8`)): "good", with(minimalRow, `"conc": 4`): "missing", minimalRow: "unreadable",
	} {
		m := MatchByJob([]plan.Job{job}, readByJob(upload("bmk_"+job.ID, 1, content)))
		if got := verdictsOf(Judge{}, job.Points, m); got != want || len(m.Unexpected) > 0 {
			t.Errorf("%s: got %s and %v", content, got, m.Unexpected)
		}
	}
}

func TestAnOldRunsProblemFailsOnlyThePointsThatStillRestOnIt(t *testing.T) {
	jobs := jobsOf(onePoint)[:1]
	m, old := MatchByJob(jobs, readByJob(upload("bmk_"+jobs[0].ID, 1, minimalRow))), MatchByJob(jobs, readByJob(upload("bmk_"+jobs[0].ID, 1, "{")))
	if m.Add(old); len(m.Problems) != 1 || !reportOf(Judge{}, jobs[0].Points, m).Passed() {
		t.Errorf("got %+v", m)
	}
}

// addJob puts a job's folder into a downloaded run.
func addJob(run fstest.MapFS, parent string, job plan.Job, date, rows string) {
	item := plan.InBatches([]plan.Job{job}, nil).Canary[0]
	run[parent+"bmk_"+job.ID+"/"+JobFileName] = &fstest.MapFile{Data: []byte(with(string(must(json.Marshal(item))), `"run": 7, "date": "`+date+`"`))}
	run[parent+"bmk_"+job.ID+"/r.json"] = &fstest.MapFile{Data: []byte(rows)}
}

func TestADownloadedRunThatWasSentAPlan(t *testing.T) {
	head, base := expand(twoConcs), expand(strings.Replace(twoConcs, "engine:2", "engine:1", 1))
	points, both := pointsOf(head), list(with(minimalRow, `"conc": 4`), with(minimalRow, `"conc": 8`))
	run, earlier := fstest.MapFS{}, fstest.MapFS{}
	addJob(run, "results_bmk/", plan.Jobs(points)[0], "2026-03-01", both)
	addJob(run, "", plan.Jobs(points[1:2])[0], "2026-03-02", `{"conc": 8, "tput_per_gpu": 450, "median_intvty": 40}`)
	addJob(run, "", plan.Jobs(points)[1], "2026-03-02", minimalEval)
	addJob(earlier, "results_bmk/", plan.Jobs(pointsOf(base))[0], "2026-02-01", both)
	earlier["bmk_0123456789ab/r.json"] = &fstest.MapFile{Data: []byte(minimalRow)}

	set, before := must(ReadFolder(defaults, run)), must(ReadFolder(defaults, earlier))
	baselines, notes := BaselinesFrom(before, points, base, head, "before")
	wantText(t, notes, "`bmk_0123456789ab` is left out")
	report := reportOf(Judge{Settings: defaults, Baselines: baselines}, points, MatchFolder(points, set))
	if !report.Passed() || report.Measured != 3 || report.Curves[0].Change != -0.25 || len(notes) != 1 || !slices.Equal(set.ModelPrefixes(), []string{"heron"}) {
		t.Errorf("got %+v", report)
	}
	if got := verdictsOf(Judge{}, points, MatchFolder(points, before)); got != "missing, missing, missing" {
		t.Errorf("the rows of another image are %s", got)
	}
}

func TestABaselineKeepsTheRowsOfANewConfig(t *testing.T) {
	for name, base := range map[string]string{"alone": "{}", "beside a config of its series": fixed("old", "{tp: 4, conc-list: [4]}")} {
		in := inputOf(onePoint+strings.TrimPrefix(base, "{}"), setOf(row(4, 70)))
		var notes []string
		in.Baselines, notes = BaselinesFrom(setOf(row(4, 100), row(4, 1, `"hw": "b200"`)), in.points, expand(base), in.Head, "before")
		if wantText(t, notes, "1 row"); in.report().Curves[0].Verdict != Slower {
			t.Errorf("%s: got %+v", name, in.report())
		}
	}
}

func TestThousandsOfArtifactsAreReadAcrossQuotaResets(t *testing.T) {
	const count, quota = 3000, 701
	var lock sync.Mutex
	left, downloads, saved := 0, 0, map[int64]Content{}
	artifacts := make([]stub, count)
	for i := range artifacts {
		artifacts[i] = stub{ID: int64(i), Name: fmt.Sprintf("bmk_%012x", i), Open: func(context.Context) (io.ReadCloser, error) {
			lock.Lock()
			defer lock.Unlock()
			if left--; left < 0 {
				return nil, errors.New("rate limited")
			}
			downloads++
			return io.NopCloser(strings.NewReader(minimalRow)), nil
		}}
	}
	try := func() (Set, error) {
		left = quota
		return readStubs(t.Context(), defaults, artifacts,
			ReadOptions{ByJob: true, Known: stored(saved), Save: func(_ context.Context, id int64, content Content) error {
				lock.Lock()
				defer lock.Unlock()
				saved[id] = content
				return nil
			}})
	}
	for range count / quota {
		if _, err := try(); err == nil {
			t.Fatal("the quota was not used up")
		}
	}
	artifacts[0].Expired = true
	if set, err := try(); err != nil || downloads != count || len(set.Jobs) != count || len(set.Jobs["000000000000"].Records) != 1 {
		t.Errorf("%d downloads gave %d jobs and %v", downloads, len(set.Jobs), err)
	}
}

// savedForms returns a text as editors and shells on Windows save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"
	return map[string]string{
		"plain": text, "CRLF": crlf, "BOM": "\ufeff" + crlf,
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	}
}

func TestAJobsFilesAsPeopleSaveThem(t *testing.T) {
	points := pointsOf(expand(twoConcs))
	job, clean := plan.Jobs(points[1:2])[0], fstest.MapFS{} // its id is not in the plan, so its job file is needed
	addJob(clean, "", job, "2026-03-02", with(benchServe, `"max_concurrency": 8`))
	judged := func(file, content string) Report {
		run := maps.Clone(clean)
		run[file] = &fstest.MapFile{Data: []byte(content)}
		return Judge{}.Report(points, MatchFolder(points, must(ReadFolder(defaults, run))))
	}
	for file, content := range clean {
		want := judged(file, string(content.Data))
		for form, saved := range savedForms(string(content.Data)) {
			if got := judged(file, saved); got.Measured != 1 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %s: got %+v", file, form, got)
			}
		}
	}
	jobFile := "bmk_" + job.ID + "/" + JobFileName
	for content, want := range map[string]string{
		string(clean[jobFile].Data) + "\n# done": "line 2 has a comment", `{"job": {"concs": ["8"]}}`: "it is cut off, or a field has the wrong type",
		"{}": "the file is missing, or it lacks `job.settings`",
	} {
		wantText(t, judged(jobFile, content).Notes, JobFileName+"` cannot be read: "+want)
	}
}

// FuzzJobFiles reads a job's rows, `vllm bench serve`'s file, lm-eval's file and the job file.
func FuzzJobFiles(f *testing.F) {
	head := expand(twoConcs)
	points := pointsOf(head)
	jobs := plan.Jobs(points)
	for i, rows := range []string{with(minimalRow, `"conc": 4`), minimalEval, benchServe, lmEvalFile(0.95, 1319)} {
		f.Add(rows, string(must(json.Marshal(plan.InBatches(jobs[i%2:i%2+1], nil).Canary[0]))))
	}
	f.Fuzz(func(t *testing.T, rows, jobFile string) {
		run := fstest.MapFS{}
		for _, id := range []string{jobs[0].ID, jobs[1].ID, "0123456789ab"} {
			run["bmk_"+id+"/r.json"], run["bmk_"+id+"/"+JobFileName] = &fstest.MapFile{Data: []byte(rows)}, &fstest.MapFile{Data: []byte(jobFile)}
		}
		set := must(ReadFolder(defaults, run))
		if text := must(json.Marshal(set)); !utf8.Valid(text) {
			t.Errorf("a database would refuse %q", text)
		}
		set = stored(set.WithPublished(nil))
		judge := Judge{Head: head, Settings: defaults}
		judge.Baselines, _ = BaselinesFrom(set, points, head, head, "before")
		if report := stored(reportOf(judge, points, MatchFolder(points, set))); report.Measured+len(report.Missing) != len(points) {
			t.Errorf("got %+v", report)
		}
	})
}
