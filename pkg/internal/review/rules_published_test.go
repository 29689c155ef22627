package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const ingest = ".github/workflows/merge-ingest.yml"

func TestCurveShrinks(t *testing.T) {
	const file, fixed, agentic = "configs/wren-master.yaml", "fixed-seq-len: [{isl: 1024, osl: 1024, ", "agentic-coding: [{"
	wren := func(key, scenario, row string) string {
		return fmt.Sprintf("%s: {image: a/b:1, model: m, model-prefix: wren, runner: b200, precision: fp4, framework: trt, "+
			"scenarios: {%ssearch-space: [{%s}]}]}}\n", key, scenario, row)
	}
	pair := func(scenario, other string) files {
		return files{ingest: "", file: wren("a", scenario, "tp: 4, conc-list: [4, 8]") + wren("b", scenario, "tp: 8, conc-list: [1, 2, 4], "+other)}
	}
	both, sweep := pair(fixed, ""), files{log: logged("", "a")}
	editing := func(old, now string) files { return over(sweep, files{file: strings.Replace(both[file], old, now, 1)}) }
	twins := files{ingest: "", file: wren("a", fixed, "tp: 4, conc-list: [4, 8]") + wren("b", fixed, "tp: 4, conc-list: [4, 8]")}
	shrinks := []string{"warning curve-shrinks 13: remove 3 of their 5 points. Add `b` to"}
	checkRules(t, []string{"curve-shrinks"}, []scenario{
		{"a sibling is left out", both, sweep, shrinks},
		{"both are swept", both, files{log: logged("", "a", "b")}, nil},
		{"another cluster, and other spellings", pair(fixed, "runner: 'cluster:b200-x', precision: nvfp4, framework: trtllm"), sweep, shrinks},
		{"an identical sibling", twins, sweep, nil},
		{"an identical sibling keeps the old image", twins, over(sweep, files{file: strings.Replace(twins[file], "a/b:1", "a/b:2", 1)}), nil},
		{"another GPU", pair(fixed, "runner: b300"), sweep, nil},
		{"other lengths", pair(fixed, "isl: 8192"), sweep, nil},
		{"speculation has its own curve", pair(fixed, "spec-decoding: mtp"), sweep, nil},
		{"disaggregation has its own curve", pair(fixed, "disagg: true"), sweep, nil},
		{"an agentic curve pools them", pair(agentic, "spec-decoding: mtp, disagg: true, kv-offloading: dram"), sweep, shrinks},
		{"append-only", both, over(editing("[4, 8]", "[4, 8, 16]"), files{log: logged("  append-only: true\n", "a")}), nil},
		{"evals only", both, files{log: logged("  evals-only: true\n", "a")}, nil},
		{"the sibling is removed", both, over(sweep, files{file: wren("a", fixed, "tp: 4, conc-list: [4, 8]")}), nil},
		{"the sibling is renamed", both, editing("\nb:", "\nc:"), []string{"warning curve-shrinks 13: Add `c`"}},
		{"points that were never published", both, editing("[1, 2, 4]", "[1, 2, 4, 64]"), shrinks},
		{"a new config hides an old one", over(both, files{file: wren("b", fixed, "tp: 8, conc-list: [1, 2, 4]")}), over(both, sweep),
			[]string{"warning curve-shrinks 13: remove 3 of their 3 points"}},
		{"no dashboard", files{file: both[file]}, sweep, nil},
		{"the settings ask for it", files{file: both[file], config.Path: "rules: {curve-shrinks: warning}"}, sweep, shrinks},
	})
}

func TestWhatAPartialRunWouldRemove(t *testing.T) {
	head := files{master: edit("v0.20.0", "v0.21.0"), log: logged("", single)}
	report := run(t, files{ingest: ""}, head)
	if lost, published := report.LostByPublishing(report.Plan.Points[:1]); len(lost) != 5 || published != 6 {
		t.Errorf("one point of six removes %d of %d", len(lost), published)
	}
	if lost, _ := report.LostByPublishing(report.Plan.Points); len(lost) > 0 {
		t.Errorf("the whole plan removes %v", lost)
	}
	if lost, _ := run(t, nil, head).LostByPublishing(report.Plan.Points[:1]); len(lost) > 0 {
		t.Errorf("without a dashboard, it removes %v", lost)
	}
}
