package results

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each row has as many numbers as a real one, and a baseline.
func BenchmarkReadAndJudge(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var master strings.Builder
	var rows []string
	for i := range 500 {
		prefix := fmt.Sprint("heron", i)
		master.WriteString(strings.Replace(fixed(prefix, "{tp: 8, conc-start: 1, conc-end: 512}"), "prefix: heron", "prefix: "+prefix, 1))
		for conc := 1; conc <= 512; conc *= 2 {
			fields := []string{fmt.Sprintf(`"infmax_model_prefix": %q`, prefix)}
			for metric := range 32 {
				fields = append(fields, fmt.Sprintf(`"p%d_latency": %v`, metric, random.Float64()))
			}
			rows = append(rows, row(conc, float64(conc)*(10+random.Float64()), fields...))
		}
	}
	artifacts := []stub{upload("results_bmk", 1, zipped("agg_bmk.json", list(rows...)))}
	in := inputOf(master.String(), must(readStubs(b.Context(), defaults, artifacts, ReadOptions{})))
	in.setBaseline(in.set)
	b.ReportAllocs()
	for b.Loop() {
		in.set = must(readStubs(b.Context(), defaults, artifacts, ReadOptions{}))
		if report := in.report(); report.Measured != 5000 || report.Curves[499].Verdict != Same {
			b.Fatalf("%d points were measured", report.Measured)
		}
	}
}
