package results

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestMatching(t *testing.T) {
	const tp8 = "{tp: 8, conc-list: [4]}"
	const roles = `"is_multinode": true, "tp": 24, "prefill_num_workers": 2, "prefill_tp": 4, "decode_num_workers": 1,
		"decode_tp": 16, "decode_dp_attention": "true"`
	const blocks = "{prefill: {num-worker: 2, tp: 4}, decode: {num-worker: 1, tp: 16, dp-attn: true}, conc-list: [4]}"
	one, twins := fixed("a", tp8), fixed("a", tp8)+fixed("b", tp8)
	offloaded := agentic("{tp: 8, kv-offloading: dram, kv-offload-backend: {name: cache, version: '1'}, conc-list: [4, 8]}")
	type rows = []string
	for name, test := range map[string]struct {
		master string
		rows   rows
		// counts are those of the missing, ambiguous and unexpected points, and of the curves.
		counts [4]int
		reason string
	}{
		"whole":          {one, rows{row(4, 1)}, [4]int{0, 0, 0, 1}, ""},
		"another conc":   {one, rows{row(8, 1)}, [4]int{1, 0, 1, 0}, "no row"},
		"another image":  {one, rows{row(4, 1, `"image": "engine:1"`)}, [4]int{1, 0, 1, 0}, "the image `engine:1`"},
		"another runner": {one, rows{row(4, 1, `"hw": "h200"`)}, [4]int{1, 0, 1, 0}, "no row"},
		"another method": {one, rows{row(4, 1, `"spec_decoding": "mtp"`)}, [4]int{1, 0, 1, 0}, "no row"},
		"another dcp":    {one, rows{row(4, 1, `"dcp_size": 2`)}, [4]int{1, 0, 1, 0}, "no row"},
		"a full layout": {fixed("a", "{tp: 8, ep: 8, pp: 2, pcp-size: 2, dp-attn: true, conc-list: [4]}"),
			rows{row(4, 1, `"ep": 8, "pp": 2, "pcp_size": 2, "dp_attention": "true"`)}, [4]int{0, 0, 0, 1}, ""},
		"no throughput":      {one, rows{row(4, math.NaN())}, [4]int{1, 0, 0, 0}, "no throughput"},
		"no output":          {one, rows{row(4, 1, `"output_tput_per_gpu": 0`)}, [4]int{1, 0, 0, 0}, "no token was generated: `output_tput_per_gpu`"},
		"no interactivity":   {one, rows{row(4, 1, `"median_intvty": 0`)}, [4]int{1, 0, 0, 0}, "no token was generated: `median_intvty`"},
		"failed":             {one, rows{row(4, 1, `"benchmark_outcome": {"status": "failed"}`)}, [4]int{1, 0, 0, 0}, "benchmark failed"},
		"measured twice":     {one, rows{row(4, 1), row(4, 2)}, [4]int{0, 0, 1, 1}, ""},
		"twins":              {twins, rows{row(4, 1), row(4, 2)}, [4]int{0, 2, 0, 0}, ""},
		"a copy is no twin":  {twins, rows{row(4, 1), row(4, 1)}, [4]int{1, 1, 0, 0}, "only 1 of 2"},
		"a rerun is no twin": {twins, rows{row(4, 1, `"recipe_fingerprint": "f"`), row(4, 2, `"recipe_fingerprint": "f"`)}, [4]int{1, 1, 1, 0}, "only 1 of 2"},
		"told by the image":  {strings.Replace(twins, "engine:2", "engine:3", 1), rows{row(4, 1), row(4, 2, `"image": "engine:3"`)}, [4]int{0, 0, 0, 2}, ""},
		"multi-node":         {multiNode(fixed("a", blocks)), rows{row(4, 1, roles, `"num_decode_gpu": 3`)}, [4]int{0, 0, 0, 1}, ""},
		"other workers":      {multiNode(fixed("a", blocks)), rows{row(4, 1, roles, `"prefill_num_workers": 3`)}, [4]int{1, 0, 1, 0}, "no row"},
		"no decode workers": {multiNode(fixed("a", strings.Replace(blocks, "num-worker: 1", "num-worker: 0", 1))),
			rows{row(4, 1, roles, `"decode_num_workers": 0, "decode_tp": 0`)}, [4]int{0, 0, 0, 1}, ""},
		"one kind of worker": {multiNode(fixed("a", "{worker: {num-worker: 2, tp: 4}, conc-list: [4]}")),
			rows{row(4, 1, roles, `"decode_num_workers": 0`)}, [4]int{0, 0, 0, 1}, ""},
		"agentic multi-node": {multiNode(agentic(blocks)), rows{agenticRow(4, 3600, roles)}, [4]int{0, 0, 0, 1}, ""},
		"no backend": {agentic("{tp: 8, conc-list: [4, 8]}"),
			rows{agenticRow(4, 3600, `"kv_offload_backend": ""`), agenticRow(8, 3600, `"kv_offload_backend": null`)}, [4]int{0, 0, 0, 1}, ""},
		"backends": {offloaded, rows{agenticRow(4, 3600, `"kv_offloading": "dram", "kv_offload_backend": "cache"`),
			agenticRow(8, 3600, `"kv_offloading": "dram", "kv_offload_backend": {"name": "cache"}`)}, [4]int{0, 0, 0, 1}, ""},
		"not offloaded":      {offloaded, rows{agenticRow(4, 3600)}, [4]int{2, 0, 1, 0}, "no row"},
		"no success":         {agentic(tp8), rows{agenticRow(4, 3600, `"num_requests_successful": 0`)}, [4]int{1, 0, 0, 0}, "none of its requests"},
		"many errors":        {agentic(tp8), rows{agenticRow(4, 3600, `"request_accounting": {"records_error_dropped": 161}`)}, [4]int{1, 0, 0, 0}, "over 10%"},
		"failed, then rerun": {agentic(tp8), rows{agenticRow(4, 3600), agenticRow(4, 0, `"num_requests_successful": 0`)}, [4]int{0, 0, 0, 1}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := inputOf(test.master, setOf(test.rows...)).report()
			if got := [4]int{len(report.Missing), len(report.Ambiguous), len(report.Unexpected), len(report.Curves)}; got != test.counts ||
				report.Passed() != (got[0] == 0) {
				t.Fatalf("got %v, want %v: %+v", got, test.counts, report)
			}
			for _, point := range report.Missing {
				wantText(t, []string{point.Reason}, test.reason)
			}
		})
	}
}

func TestOtherScenariosAreNotJudged(t *testing.T) {
	video := strings.Replace(agentic("{gpus: 8, conc-list: [1]}"), matrix.AgenticCoding, matrix.VideoGeneration, 1)
	report := inputOf(video, read()).report()
	if wantText(t, report.Notes, "did not judge"); !report.Passed() || report.Planned != 0 {
		t.Errorf("got %+v", report)
	}
}

func floorsOf(t *testing.T, path string, files map[string]string) Floors {
	t.Helper()
	all := config.Default()
	all.Results.Floors = path
	return must(LoadFloors(t.Context(), example.Commit("main", files), all))
}

func TestEvalsByRow(t *testing.T) {
	limits := floorsOf(t, "", map[string]string{"utils/evals/thresholds.yaml": "default: {gsm8k: 0.5}\nmodels: {heron: {gsm8k: 0.93}}"})
	good, low, gpqa := evalRow("0.95", "0.95"), evalRow("0.1", "0.1"), evalRow("0.9", "0.9", `"task": "gpqa"`)
	type rows = []string
	for name, test := range map[string]struct {
		rows rows
		jobs int
		want string
	}{
		"at the floor":                   {rows{evalRow("0.93", "0.93")}, 1, "good"},
		"strict is low":                  {rows{evalRow("0.92", "0.99")}, 1, "low"},
		"flexible is low":                {rows{evalRow("0.99", "0.92")}, 1, "low"},
		"accuracy":                       {rows{evalRow("null", "null", `"score": 0.93`)}, 1, "good"},
		"no score":                       {rows{evalRow("null", "null")}, 1, "unreadable"},
		"NaN":                            {rows{evalRow("NaN", "0.99")}, 1, "unreadable"},
		"in percent":                     {rows{evalRow("12", "12")}, 1, "unreadable"},
		"broke down":                     {rows{evalRow("1", "1", `"infrastructure_success": false`)}, 1, "unreadable"},
		"the workflow ran none":          {nil, 0, "not judged"},
		"no row":                         {nil, 1, "evals-1-of-1"},
		"too few":                        {rows{good}, 3, "evals-2-of-3"},
		"two jobs that tie":              {rows{good, good}, 2, "good"},
		"a job with two tasks":           {rows{good, gpqa}, 1, "good"},
		"a second task is no second job": {rows{good, gpqa}, 2, "evals-1-of-2"},
		"another model":                  {rows{evalRow("1", "1", `"model_prefix": "egret"`)}, 1, "evals-1-of-1"},
		"another GPU":                    {rows{evalRow("1", "1", `"hw": "B200"`)}, 1, "evals-1-of-1"},
		"other lengths":                  {rows{evalRow("1", "1", `"isl": 1024`)}, 1, "evals-1-of-1"},
		"another model's low score":      {rows{good, evalRow("0", "0", `"model_prefix": "egret"`)}, 1, "good"},
		"the prefix in another case":     {rows{evalRow("0.91", "0.91", `"model_prefix": "Heron"`)}, 1, "low"},
		"the task in another case":       {rows{evalRow("0.91", "0.91", `"task": "GSM8K"`)}, 1, "low"},
		"no settings":                    {rows{`{"task": "gsm8k", "score": 0.91}`}, 1, "low"},
		"low beside good":                {rows{good, low}, 1, "low"},
		"low at another concurrency":     {rows{good, evalRow("0", "0", `"conc": 8`)}, 2, "low"},
		"one sample":                     {rows{evalRow("1", "1", `"n_eff": 1`)}, 1, "evals-1-of-1"},
		"one sample, jobs unknown":       {rows{evalRow("1", "1", `"n_eff": 1`)}, 0, "evals-1-of-1"},
	} {
		in := inputOf(onePoint, setOf(append(test.rows, row(4, 1))...))
		in.Floors, in.evalJobs = limits, test.jobs
		if got := in.verdicts(); got != "good, "+test.want {
			t.Errorf("%s: got %s in %+v", name, got, in.report())
		}
	}
}

func (in input) verdicts() string {
	return verdictsOf(in.Judge, in.points, MatchByRow(in.points, in.set, in.evalJobs))
}

func verdictsOf(judge Judge, points []plan.Point, m Matching) string {
	reportOf(judge, points, m)
	var words []string
	for _, point := range points {
		switch verdict := judge.Point(point, m.Results[point.ID]); {
		case !verdict.Judged:
			words = append(words, "not judged")
		case verdict.UnderFloor:
			words = append(words, "low")
		case verdict.Unreadable:
			words = append(words, "unreadable")
		case len(verdict.Gaps) > 0 && strings.HasPrefix(verdict.Gaps[0], "evals-"):
			words = append(words, verdict.Gaps[0])
		case len(verdict.Gaps) > 0:
			words = append(words, "missing")
		default:
			words = append(words, "good")
		}
	}
	return strings.Join(words, ", ")
}

func TestWhichPointsAnEvalCountsFor(t *testing.T) {
	low := evalRow("0.1", "0.1")
	in := inputOf(onePoint+fixed("b", "{tp: 8, spec-decoding: mtp, conc-list: [4]}"), setOf(row(4, 1), row(4, 1, `"spec_decoding": "mtp"`), low))
	if got := in.verdicts(); got != "good, good, low, not judged" {
		t.Errorf("beside a sibling config: got %s", got)
	}
	in.points = ofKind(in.points, plan.Throughput)
	if got := in.verdicts(); got != "low, good" {
		t.Errorf("without eval points: got %s", got)
	}
	in = inputOf(strings.Replace(onePoint, "prefix: heron", "prefix: Heron", 1), setOf(evalRow("0.91", "0.91")))
	in.Floors = floorsOf(t, "", map[string]string{"utils/evals/thresholds.yaml": "models: {heron: {gsm8k: 0.93}}"})
	if got := in.verdicts(); got != "missing, low" {
		t.Errorf("with the config's prefix in another case: got %s", got)
	}
}

func TestARerunReplacesAScore(t *testing.T) {
	good, low := evalRow("0.95", "0.95"), evalRow("0.1", "0.1")
	type rows = []string
	for name, test := range map[string]struct {
		first, second rows
		jobs          int
		want          string
	}{
		"low, then good":                {rows{low}, rows{low, good}, 1, "good"},
		"good, then low":                {rows{good}, rows{good, low}, 1, "low"},
		"the first was never read":      {nil, rows{good, low}, 1, "low"},
		"one of two like jobs is rerun": {rows{good, low}, rows{good, low, evalRow("1", "1")}, 2, "good"},
		"each is from a job of its own": {rows{low}, rows{low, good}, 2, "low"},
		"another concurrency":           {rows{low}, rows{low, evalRow("1", "1", `"conc": 8`)}, 1, "low"},
		"a slice, then the whole task":  {rows{evalRow("1", "1", `"n_eff": 1`)}, rows{evalRow("1", "1", `"n_eff": 1`), good}, 1, "good"},
	} {
		second := setOf(test.second...)
		read := stored(second.OfAttempt(2, setOf(test.first...).OfAttempt(1, Set{})))
		for _, set := range []Set{read, second.OfAttempt(2, read)} {
			in := inputOf(onePoint, set)
			if in.evalJobs = test.jobs; in.verdicts() != "missing, "+test.want {
				t.Errorf("%s: got %s", name, in.verdicts())
			}
		}
	}
}

func TestScoresOfUnknownOrder(t *testing.T) {
	good, low := evalRow("0.95", "0.95"), evalRow("0.1", "0.1")
	unordered := setOf(good, low).OfAttempt(2, Set{})
	ofFormat4 := setOf(good, low)
	ofFormat4.Rerun = true
	for name, test := range map[string]struct {
		set  Set
		want string
	}{
		"another job is rerun":       {setOf(good, low).OfAttempt(3, unordered), "low"},
		"the eval is rerun":          {setOf(good, low, evalRow("1", "1")).OfAttempt(3, unordered), "good"},
		"an upgrade changes nothing": {ofFormat4, "good"},
	} {
		in := inputOf(onePoint, test.set)
		if in.evalJobs = 1; in.verdicts() != "missing, "+test.want {
			t.Errorf("%s: got %s", name, in.verdicts())
		}
	}
}

func TestLoadFloors(t *testing.T) {
	for _, test := range []struct {
		set, path, content string
		floor              float64
		problem            string
	}{
		{"", "bench/infx/evals/thresholds.yaml", "gsm8k: 0.1", 0.1, ""},
		{"", "utils/evals/thresholds.json", `{"gsm8k": 0.2}`, 0.2, ""},
		{"own.yaml", "own.yaml", "gsm8k: 0.3", 0.3, ""},
		{"", "own.yaml", "gsm8k: 0.3", 0.85, ""},
		{"gone.yaml", "own.yaml", "", 0.85, "`gone.yaml` does not exist"},
		{"own.yaml", "own.yaml", "a: 1\nb: [", 0.85, "`own.yaml` cannot be used"},
		{"own.yaml", "own.yaml", "a: 1\nb: 2", 0.85, "at line 2"},
	} {
		limits := floorsOf(t, test.set, map[string]string{"bench/perf-changelog.yaml": "", test.path: test.content})
		in := inputOf(onePoint, setOf(evalRow("1", "1")))
		in.Floors = limits
		report := in.report()
		if wantText(t, report.Problems, test.problem); report.Evals[0].Floor != test.floor || test.floor != 0.85 && !slices.Contains(limits.Paths(), test.path) {
			t.Errorf("%+v gives %+v and %v", test, report.Evals, limits.Paths())
		}
		in.set = setOf(row(4, 1))
		wantText(t, in.report().Problems, "")
	}
}

func against(master string, base, head []string) Report {
	in := inputOf(master, setOf(head...))
	in.setBaseline(setOf(base...))
	return stored(in.report())
}

func TestComparison(t *testing.T) {
	master := fixed("a", "{tp: 8, conc-list: [2, 4, 5, 8, 16, 32]}, {tp: 4, conc-list: [5, 8]}")
	curve := func(a, b, c float64) []string { return []string{row(4, a), row(8, b), row(16, c)} }
	base := curve(100, 200, 250) // on a straight line
	for name, test := range map[string]struct {
		head []string
		want string
	}{
		"noise":             {curve(104, 196, 250), "same +0.00 [point point point] moved 0"},
		"at the threshold":  {curve(95, 190, 250), "slower -0.05 [point point point] moved 0"},
		"one point":         {append(curve(101, 202, 100), row(5, 141.4)), "same +0.01 [point frontier point point] moved 1"},
		"a third":           {curve(100, 200, 225), "slower +0.00 [point point point] moved 1"},
		"interactivity":     {[]string{row(4, 100, `"median_intvty": 50`), row(8, 200), row(16, 250)}, "slower +0.00 [point point point] moved 1"},
		"faster":            {curve(108, 216, 250), "faster +0.08 [point point point] moved 0"},
		"up and down":       {append(curve(110, 216, 150), row(5, 151.2)), "same +0.08 [point frontier point point] moved 2"},
		"too good":          {curve(150, 300, 375), "faster +0.50 [point point point] moved 3 too good"},
		"another conc":      {[]string{row(5, 112)}, "slower -0.20 [frontier] moved 1"},
		"off the frontier":  {[]string{row(8, 200), row(8, 20, `"tp": 4`)}, "same +0.00 [ point] moved 0"},
		"out of range":      {[]string{row(32, 900)}, "no-baseline +0.00 [] moved 0"},
		"around a baseline": {[]string{row(2, 10), row(32, 85)}, "slower -0.65 [ ] moved 0"},
	} {
		got := against(master, base, test.head).Curves[0]
		var methods []Method
		moved := 0
		for _, point := range got.Points {
			if methods = append(methods, point.Method); point.Moved {
				moved++
			}
		}
		text := fmt.Sprintf("%s %+.2f %v moved %d", got.Verdict, got.Change, methods, moved)
		if got.TooGood {
			text += " too good"
		}
		if text != test.want || (got.Baseline == nil) != (got.Verdict == NoBaseline) {
			t.Errorf("%s: got %q, want %q", name, text, test.want)
		}
	}
}

func TestAThirdOfThePointsMakeACurveSlower(t *testing.T) {
	master := fixed("a", "{tp: 8, conc-start: 1, conc-end: 64}")
	curve := func(changed int, fields string) (rows []string) {
		for i := range 7 {
			rows = append(rows, row(1<<i, 100))
			if i < changed {
				rows[i] = row(1<<i, 100, fields)
			}
		}
		return rows
	}
	for _, test := range []struct {
		changed int
		fields  string
		want    Verdict
	}{
		{3, `"tput_per_gpu": 40`, Slower}, {3, `"tput_per_gpu": 90`, Slower}, {3, `"tput_per_gpu": 91`, Same}, {2, `"tput_per_gpu": 40`, Same},
		{3, `"median_intvty": 50`, Slower}, {2, `"median_intvty": 50`, Same}, {7, `"median_intvty": 900`, Same},
	} {
		if got := against(master, curve(0, ""), curve(test.changed, test.fields)).Curves[0].Verdict; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestOnlyTheSameWorkloadIsCompared(t *testing.T) {
	master, base := agentic("{tp: 8, conc-list: [4]}"), []string{agenticRow(4, 3590)}
	if got := against(master, base, []string{agenticRow(4, 3700)}).Curves[0]; got.Verdict != Same || got.Points[0].Interactivity != 20 {
		t.Errorf("got %+v", got)
	}
	for _, head := range []string{agenticRow(4, 1210), agenticRow(4, 3600, `"dataset": {"hf_dataset_name": "other"}`)} {
		report := against(master, base, []string{head})
		if wantText(t, report.Notes, "another dataset, duration"); report.Curves[0].Verdict != NoBaseline || len(report.Curves[0].NextBaseline()) != 1 {
			t.Errorf("got %+v", report.Curves)
		}
	}
}

func TestTheNextBaselineKeepsWhatWasNotPlannedAgain(t *testing.T) {
	in := inputOf(fixed("a", "{tp: 8, conc-list: [2, 4, 8]}"), setOf(row(4, 5)))
	in.setBaseline(setOf(row(2, 1), row(4, 1), row(8, 2), row(16, 3)))
	in.points = slices.DeleteFunc(in.points, func(p plan.Point) bool { return p.Conc == 8 })
	// 2 is missing, 4 was measured again, and 16 is gone.
	want := []Measurement{{Conc: 4, Layout: "tp8", Throughput: 5, Interactivity: 100}, {Conc: 8, Layout: "tp8", Throughput: 2, Interactivity: 50}}
	if got := stored(in.report()).Curves[0].NextBaseline(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func published(conc int, throughput float64, run int, fields ...string) string {
	return fmt.Sprintf(`{"id": "7", "hardware": "h200", "model": "gptoss120b", "framework": "mori-sglang", "precision": "fp8",
		"spec_method": "none", "image": null,
		"prefill_tp": 8, "decode_tp": 8, "prefill_num_workers": 0, "isl": 8192, "osl": 1024, "conc": %d, "metrics": {"tput_per_gpu": %v,
			"median_intvty": %v, "note": "x"},
		"date": "2026-03-01", "run_url": "https://example.com/o/r/actions/runs/%d/attempts/1"%s}`,
		conc, throughput, 400/float64(conc), run, strings.Join(append([]string{""}, fields...), ", "))
}

func TestPublishedRowsFillGaps(t *testing.T) {
	respell := strings.NewReplacer("heron", "gptoss", "vllm", "sglang-disagg").Replace
	rows := must(ParsePublished(strings.NewReader(list(
		published(4, 100, 7), published(8, 200, 7), published(4, 1, 7, `"hardware": "b200"`), published(4, 1, 7, `"benchmark_type": "agentic_traces"`),
	))))
	kept := func(url string) map[matrix.Curve]Baseline {
		curve := matrix.Curve{Config: "a", Scenario: matrix.FixedSeqLen, ISL: 8192, OSL: 1024}
		return map[matrix.Curve]Baseline{curve: {Name: "kept", URL: url, Points: []Measurement{{Conc: 4, Layout: "tp8", Throughput: 40}}}}
	}
	for name, test := range map[string]struct {
		throughput float64
		run        int64
		baselines  map[matrix.Curve]Baseline
		want       string
	}{
		"a gap":               {50, 8, nil, "slower the dashboard, 2026-03-01"},
		"a kept one wins":     {50, 8, kept(""), "faster kept"},
		"its own, kept":       {50, 8, kept("https://example.com/o/r/actions/runs/8"), "slower the dashboard, 2026-03-01"},
		"its own, by id":      {50, 7, nil, "no-baseline"},
		"its own, by numbers": {100, 0, nil, "no-baseline"},
	} {
		in := inputOf(respell(fixed("a", "{tp: 8, conc-list: [4]}")), stored(setOf(respell(row(4, test.throughput))).WithPublished(rows).WithPublished(rows)))
		in.RunID, in.Baselines = test.run, test.baselines
		curve := in.report().Curves[0]
		got := string(curve.Verdict)
		if curve.Baseline != nil {
			got += " " + curve.Baseline.Name
		}
		if got != test.want || len(in.set.Published) != 2 {
			t.Errorf("%s: got %q from %d rows, want %q", name, got, len(in.set.Published), test.want)
		}
	}
}

func TestTheLineIsSteffens(t *testing.T) {
	// By hand: the secants are -4 and -1, so the slopes are -5, -2 and -0.5.
	line := NewLine([]Measurement{{Interactivity: 1, Throughput: 6}, {Interactivity: 2, Throughput: 2}, {Interactivity: 3, Throughput: 1}})
	var got []float64
	for x := 1.0; x <= 3; x += 0.5 {
		y, _ := line.At(x)
		got = append(got, y)
	}
	if want := []float64{6, 3.625, 2, 1.3125, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheLineFallsAndNoPointBeatsIt(t *testing.T) {
	point := rapid.Custom(func(t *rapid.T) Measurement {
		return Measurement{Throughput: float64(rapid.IntRange(1, 5000).Draw(t, "y")), Interactivity: float64(rapid.IntRange(1, 200).Draw(t, "x"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.SliceOfN(point, 1, 20).Draw(t, "points")
		line, frontier := NewLine(points), Frontier(points)
		first, last := frontier[0], frontier[len(frontier)-1]
		for x, before := first.Interactivity+0.25, first.Throughput; x <= last.Interactivity; x += 0.25 {
			y, _ := line.At(x)
			if y >= before {
				t.Fatalf("it does not fall at %v: %v", x, frontier)
			}
			before = y
		}
		for _, p := range points {
			if y, inRange := line.At(p.Interactivity); inRange && y < p.Throughput || inRange != (p.Interactivity >= first.Interactivity) {
				t.Fatalf("at %v it gives %v, %v", p, y, inRange)
			}
		}
	})
}

func TestTheLostRowsAreTheMissingPoints(t *testing.T) {
	master := fixed("a", "{tp: 8, conc-start: 1, conc-end: 64}, {tp: 4, conc-start: 1, conc-end: 64}")
	rapid.Check(t, func(t *rapid.T) {
		var base, head, lost []string
		factor := rapid.Float64Range(0.1, 3).Draw(t, "factor")
		for _, point := range expand(master).Points() {
			tp, throughput := `"tp": `+point.Row.Settings.Get("tp").Str(), rapid.Float64Range(1, 1e4).Draw(t, "throughput")
			base = append(base, row(point.Conc, throughput, tp))
			if rapid.Bool().Draw(t, "failed attempt") {
				head = append(head, row(point.Conc, 0, tp))
			}
			if rapid.Bool().Draw(t, "lost") {
				lost = append(lost, point.ID().String())
			} else {
				head = append(head, row(point.Conc, throughput*factor, tp))
			}
		}
		report := against(master, base, head)
		if shuffled := against(master, base, rapid.Permutation(head).Draw(t, "order")); !reflect.DeepEqual(report, shuffled) {
			t.Fatalf("the order matters: %+v, %+v", report, shuffled)
		}
		if !slices.EqualFunc(report.Missing, lost, func(p Point, id string) bool { return p.ID == id }) {
			t.Fatalf("%v are lost, and %v missing", lost, report.Missing)
		}
		for _, curve := range report.Curves {
			if math.Abs(curve.Change-(factor-1)) > 1e-9 || len(curve.NextBaseline()) != len(base)-len(lost) {
				t.Fatalf("got %+v", curve)
			}
		}
	})
}
