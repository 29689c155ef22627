package results

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
)

func throughputs(set Set) (values []float64) {
	for _, row := range set.Rows {
		values = append(values, row.Throughput)
	}
	return values
}

func TestReadDownloadsAsFewAsWillDo(t *testing.T) {
	// Each artifact's one row has the artifact's minute for its throughput.
	at := func(name string, minute int64) stub {
		return upload(name, minute, zipped("agg.json", row(4, float64(minute)), "server.log", "not JSON"))
	}
	expired := func(a stub) stub { a.Expired = true; return a }
	for name, test := range map[string]struct {
		artifacts []stub
		want      []float64
	}{
		"collected":          {[]stub{at("bmk_a", 1), expired(at("bmk_b", 2)), at("results_bmk", 3), at("eval_server_logs_a", 4), at("agentic_a", 5)}, []float64{3}},
		"not collected":      {[]stub{at("bmk_agentic_b", 2), at("bmk_agentic_a", 1)}, []float64{1, 2}},
		"collected too soon": {[]stub{at("bmk_a", 1), at("results_bmk", 2), at("bmk_b", 3)}, []float64{2, 3}},
		"collected nothing":  {[]stub{at("bmk_a", 1), upload("results_bmk", 2, "[]")}, []float64{1}},
		"the newest alive":   {[]stub{at("results_bmk", 2), at("results_bmk", 1), expired(at("results_bmk", 3))}, []float64{2}},
		"raw, with a BOM":    {[]stub{upload("results_bmk", 1, "\ufeff "+list(row(4, 7), row(4, 7)))}, []float64{7}},
	} {
		if set := must(readStubs(t.Context(), defaults, test.artifacts, ReadOptions{})); !slices.Equal(throughputs(set), test.want) || len(set.Problems) > 0 {
			t.Errorf("%s: got %v and %q, want %v", name, throughputs(set), set.Problems, test.want)
		}
	}
}

func failing(err error) stub {
	return stub{Name: "results_bmk", Open: func(context.Context) (io.ReadCloser, error) { return nil, err }}
}

func TestWhatCannotBeReadNeverPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds artifacts past the limits")
	}
	bmk := func(content string) stub { return upload("results_bmk", 1, content) }
	for _, test := range []struct {
		artifact stub
		want     string
	}{
		{upload("run-stats", 1, "{}"), "no result artifact"},
		{stub{Name: "results_bmk", Expired: true}, "has expired"},
		{failing(nil), "has expired"},
		{stub{Name: "results_bmk", Size: maxZipped + 1}, "16 MiB"},
		{bmk(strings.Repeat(" ", maxZipped+1)), "16 MiB"},
		{bmk(zipped("a.json", strings.Repeat(" ", maxFile+1))), "64 MiB"},
		{bmk(zipped(slices.Repeat([]string{"a/", ""}, maxFiles+1)...)), "10,000 files"},
		{bmk(list(slices.Repeat([]string{"{}"}, maxRows+1)...)), "20,000 rows"},
		{bmk("{" + strings.Repeat(`"":0,`, maxFields) + `"":0}`), "500,000 fields"},
		{bmk("PK and no more"), "not a valid zip"},
		{bmk(zipped("a.txt", "[]")), "no JSON file"},
		{bmk(zipped("a`\n.json", "\r\n")), "`results_bmk/a' .json` cannot be read: it is empty"},
		{bmk(`{"a": `), "it is cut off in row 1"},
		{bmk("[" + row(4, 1)), "in row 2"},
		{bmk("[" + row(4, 1) + ", nope]"), "not valid JSON in row 2"},
		{bmk("[\n" + `{"a": NaN},` + "\n]"), "in row 2, as line 3 has a closing bracket after a comma"},
		{bmk("{\x00}\x00"), "UTF-16"},
		{bmk("[] []"), "text after its last row"},
		{bmk("[[]]"), "row 1 is not an object"},
		{upload("eval_results_all", 1, `[{"score": 0}]`), "without a `task`"},
	} {
		report := inputOf(onePoint, read(test.artifact)).report()
		if wantText(t, report.Problems, test.want); report.Passed() {
			t.Errorf("%s passes", test.want)
		}
	}
}

func TestAFailedDownloadIsAnError(t *testing.T) {
	broken := stub{Name: "results_bmk", Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF)), nil
	}}
	for _, artifact := range []stub{failing(io.ErrUnexpectedEOF), broken} {
		if _, err := readStubs(t.Context(), defaults, []stub{artifact}, ReadOptions{}); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNonFiniteNumbersAreReadAndTextStaysText(t *testing.T) {
	content := row(4, 9, `"image": "a \" NaN \\", "std_ttft": NaN, "isl": -Infinity, "median_intvty": Infinity, "median_tpot": 0.5`)
	var got Row
	if err := eachObject([]byte(content), func(o object) error { got = o.records("")[0].row(o.settings()); return nil }); err != nil {
		t.Fatal(err)
	}
	if got.Image != `a " NaN \` || got.Throughput != 9 || got.Interactivity != 2 || got.ISL != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestReadFolder(t *testing.T) {
	folder := fstest.MapFS{}
	for path, content := range map[string]string{
		"results_bmk/agg_bmk.json": list(row(4, 1), row(8, 2)), "bmk_a/agg_a.json": row(4, 1), "bmk_agentic_b/deep/b.json": agenticRow(4, 3600),
		"eval_results_all/agg_eval_all.json": list(evalRow("1", "1")), "server_logs_a/x.json": "broken", "run_stats.json": `{"h200": {"total": 1}}`,
	} {
		folder[path] = &fstest.MapFile{Data: []byte(content)}
	}
	set := must(ReadFolder(defaults, folder))
	if !slices.Equal(throughputs(set), []float64{1, 2, 900}) || len(set.Evals) != 1 ||
		len(set.Problems)+len(set.Notes) > 0 || !slices.Equal(set.ModelPrefixes(), []string{"heron"}) {
		t.Errorf("got %+v", set)
	}
	wantText(t, must(ReadFolder(defaults, fstest.MapFS{})).Problems, "no result artifact")
}

func FuzzRead(f *testing.F) {
	f.Add(list(row(4, 1, `"p99_ttft": NaN`), agenticRow(4, 3600), evalRow("0.9", "null")))
	f.Add(zipped("a.json", row(4, 1)))
	in := inputOf(fixed("a", "{tp: 8, conc-list: [4, 8]}"), Set{})
	in.setBaseline(setOf(row(2, 1), row(8, 2)))
	f.Fuzz(func(t *testing.T, content string) {
		in.set = must(readStubs(t.Context(), defaults, []stub{upload("results_bmk", 1, content)}, ReadOptions{}))
		if report := stored(in.report()); report.Measured+len(report.Missing) != 2 || report.Measured > len(in.set.Rows) {
			t.Errorf("got %+v", report)
		}
	})
}

func FuzzParsePublished(f *testing.F) {
	f.Add(list(published(4, 100, 1)))
	f.Fuzz(func(t *testing.T, reply string) {
		rows, _ := ParsePublished(strings.NewReader(reply))
		if kept := stored(rows); !reflect.DeepEqual(kept, rows) {
			t.Errorf("%+v is stored as %+v", rows, kept)
		}
	})
}
