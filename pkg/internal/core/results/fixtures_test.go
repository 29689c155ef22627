package results

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var defaults = config.Default().Results

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expand(master string) *matrix.Matrix {
	return matrix.New(must(new(matrix.Reader).Read("master.yaml", must(yamlx.Parse([]byte(master))).Root)))
}

const heron = "image: 'engine:2', model: example/Heron, model-prefix: heron, runner: 'cluster:h200-east', precision: fp8, framework: vllm"

func fixed(key, rows string) string {
	return fmt.Sprintf("%s: {%s, scenarios: {fixed-seq-len: [{isl: 8192, osl: 1024, search-space: [%s]}]}}\n", key, heron, rows)
}

func multiNode(master string) string {
	return strings.Replace(master, "scenarios:", "multinode: true, disagg: true, scenarios:", 1)
}

func agentic(rows string) string {
	return fmt.Sprintf("a: {%s, scenarios: {agentic-coding: [{search-space: [%s]}]}}\n", heron, rows)
}

// row writes a row of heron. Later fields replace earlier ones.
func row(conc int, throughput float64, fields ...string) string {
	return fmt.Sprintf(`{"hw": "cluster:h200-east", "infmax_model_prefix": "heron", "model": "/mnt/weights", "framework": "vllm", "precision": "fp8",
		"image": "engine:2", "spec_decoding": "none", "isl": 8192, "osl": 1024, "tp": 8, "ep": 1, "dp_attention": "false",
		"conc": %d, "tput_per_gpu": %v, "median_intvty": %v%s}`, conc, throughput, 400/float64(conc), strings.Join(append([]string{""}, fields...), ", "))
}

func agenticRow(conc int, seconds float64, fields ...string) string {
	return row(conc, 0, append([]string{fmt.Sprintf(`"scenario_type": "agentic-coding", "kv_offloading": "none", "dataset": {"hf_dataset_name": "traces"},
		"num_requests_total": 1600, "num_requests_successful": 600, "request_metrics": {"latency": {"full_response_itl": {}, "itl": {"p90": 0.05}},
		"throughput": {"duration_seconds": %v, "per_gpu": {"total_tput_tps": 900}}}`, seconds)}, fields...)...)
}

func evalRow(strict, flexible string, fields ...string) string {
	return fmt.Sprintf(`{"hw": "CLUSTER:H200-EAST", "model_prefix": "heron", "framework": "vllm", "precision": "fp8", "isl": 8192, "osl": 1024, "tp": 8, "conc": 4,
		"task": "gsm8k", "n_eff": 1319, "em_strict_se": "N/A", "em_strict": %s,
			"em_flexible": %s%s}`, strict, flexible, strings.Join(append([]string{""}, fields...), ", "))
}

func list(rows ...string) string { return "[" + strings.Join(rows, ",") + "]" }

// stored gives a value as it is after a stay in the database.
func stored[T any](value T) T {
	decoded := new(T)
	return *must(decoded, json.Unmarshal(must(json.Marshal(value)), decoded))
}

func setOf(rows ...string) Set { return setOfFile(list(rows...)) }

func setOfFile(content string) Set {
	return stored(must(ReadFolder(defaults, fstest.MapFS{"rows.json": {Data: []byte(content)}})))
}

// input is a sweep whose run is matched by row.
type input struct {
	Judge
	points   []plan.Point
	set      Set
	evalJobs int
}

// inputOf plans every point of a master, and an eval for each of its rows.
func inputOf(master string, set Set) input {
	head := expand(master)
	return input{Judge: Judge{Head: head, Settings: defaults}, points: pointsOf(head), set: set}
}

func pointsOf(head *matrix.Matrix) (points []plan.Point) {
	for _, kind := range []plan.Kind{plan.Throughput, plan.Eval} {
		for _, point := range head.Points() {
			if kind == plan.Throughput || hasRows(point) && point.Conc == point.Row.Points[len(point.Row.Points)-1].Conc {
				points = append(points, plan.Point{ID: plan.ID(fmt.Sprint(kind, point.ID())), Kind: kind, Point: point})
			}
		}
	}
	return points
}

func (in input) report() Report {
	return reportOf(in.Judge, in.points, MatchByRow(in.points, in.set, in.evalJobs))
}

// reportOf also checks that the report passes exactly when no point's verdict is bad.
func reportOf(judge Judge, points []plan.Point, m Matching) Report {
	report, anyBad := judge.Report(points, m), false
	for _, point := range points {
		verdict := judge.Point(point, m.Results[point.ID])
		isBad := verdict.UnderFloor || verdict.Unreadable || len(verdict.Gaps) > 0
		if isBad != (verdict.Reason != "") || isBad && !verdict.Judged {
			panic(fmt.Sprintf("%+v contradicts itself", verdict))
		}
		anyBad = anyBad || isBad
	}
	if report.Passed() == anyBad {
		panic(fmt.Sprintf("the verdicts disagree with %+v", report))
	}
	return report
}

func (in *input) setBaseline(earlier Set) {
	in.Baselines, _ = BaselinesFrom(earlier, in.points, in.Head, in.Head, "before")
}

// stub is an artifact with its download.
type stub struct {
	ID, Size  int64
	Name      string
	CreatedAt time.Time
	Expired   bool
	Open      func(context.Context) (io.ReadCloser, error)
}

func readStubs(ctx context.Context, settings config.Results, stubs []stub, options ReadOptions) (Set, error) {
	var artifacts []ci.Artifact
	for i, s := range stubs {
		artifacts = append(artifacts, ci.Artifact{ID: s.ID, Ref: strconv.Itoa(i), Name: s.Name, Size: s.Size, CreatedAt: s.CreatedAt, Expired: s.Expired})
	}
	options.Open = func(ctx context.Context, a ci.Artifact) (io.ReadCloser, error) {
		return stubs[must(strconv.Atoi(a.Ref))].Open(ctx)
	}
	return Read(ctx, settings, artifacts, options)
}

func read(artifacts ...stub) Set {
	return stored(must(readStubs(context.Background(), defaults, artifacts, ReadOptions{})))
}

var onePoint = fixed("a", "{tp: 8, conc-list: [4]}")

func zipped(namesAndContents ...string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for pair := range slices.Chunk(namesAndContents, 2) {
		must(io.WriteString(must(archive.Create(pair[0])), pair[1]))
	}
	return must(&buffer, archive.Close()).String()
}

func upload(name string, minute int64, content string) stub {
	return stub{ID: minute, Name: name, CreatedAt: time.Unix(minute*60, 0), Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content)), nil
	}}
}

func wantText(t *testing.T, got []string, want string) {
	t.Helper()
	if text := strings.Join(got, "\n"); !strings.Contains(text, want) || want == "" && text != "" {
		t.Errorf("got %q, want %q", text, want)
	}
}
