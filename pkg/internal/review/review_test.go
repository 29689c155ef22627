package review_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

const (
	master, log   = example.Master, example.Changelog
	single, multi = example.SingleNode, example.MultiNode
	deleted       = "\x00"
)

type files = map[string]string

func over(base, changes files) files {
	all := maps.Clone(base)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_, content string) bool { return content == deleted })
	return all
}

// run reviews pull request 8. base is laid over the example, and head over that.
func run(t testing.TB, base, head files) *review.Report {
	t.Helper()
	base = over(example.Files(), base)
	in := review.Input{Base: example.Commit("base", base), Head: example.Commit("head", over(base, head)), PR: 8,
		Today: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	if in.Settings, err = config.Load(t.Context(), in.Base, review.RuleIDs()); err != nil {
		t.Fatal(err)
	}
	report, err := review.Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func edit(oldAndNew ...string) string { return example.Edit(master, oldAndNew...) }

// logged is the changelog with an entry for keys, whose options start at line 18.
func logged(options string, keys ...string) string {
	return example.Files()[log] + example.Entry(8, "A change", keys...) + options
}

// scenario is a change and its findings, each as "LEVEL RULE LINE: part of the message".
type scenario struct {
	name       string
	base, head files
	want       []string
}

// check looks at the findings of the core rules, which end with duplicate-concurrency.
func check(t *testing.T, scenarios []scenario) {
	t.Helper()
	ids := review.RuleIDs()
	checkRules(t, ids[:slices.Index(ids, "duplicate-concurrency")+1], scenarios)
}

func checkRules(t *testing.T, rules []string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			findings := slices.DeleteFunc(run(t, s.base, s.head).Findings, func(f review.Finding) bool { return !slices.Contains(rules, f.Rule) })
			agree := slices.EqualFunc(findings, s.want, func(f review.Finding, want string) bool {
				place, says, _ := strings.Cut(want, ": ")
				return place == fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Line) && strings.Contains(f.Message, says)
			})
			if !agree {
				for _, f := range findings {
					t.Logf("got  %s %s %d: %s", f.Severity, f.Rule, f.Line, f.Message)
				}
				t.Errorf("want %q", s.want)
			}
		})
	}
}

func TestPlan(t *testing.T) {
	agentic := edit("heron-fp4-gb200-dynamo:",
		"    agentic-coding: [{search-space: [{tp: 8, conc-list: [1]}]}]\n    video-generation: [{search-space: [{gpus: 1, conc-list: [1, 2]}]}]\n\n"+
			"heron-fp4-gb200-dynamo:")
	for _, c := range []struct {
		name                string
		head                files
		points, jobs, evals int
	}{
		{"pattern", files{log: logged("", "heron-*")}, 9, 9, 2},
		{"selected twice", files{log: logged("", single, "h*-vllm") + example.Entry(8, "Again", single)}, 6, 6, 1},
		{"misplaced", files{log: example.Entry(8, "First", multi) + example.Files()[log]}, 3, 3, 1},
		{"edited old entry", files{log: example.Edit(log, "Add Heron", "Bring Heron")}, 0, 0, 0},
		{"default scenarios", files{master: agentic, log: logged("", single)}, 7, 7, 1},
		{"named scenario", files{master: agentic, log: logged("  scenario-type: [video-generation]\n", single)}, 2, 1, 1},
		{"evals only", files{log: logged("  evals-only: true\n", single)}, 0, 0, 1},
		{"all evals", files{log: logged("  all-evals: true\n", single)}, 0, 0, 1},
		{"no evals", files{log: logged("  no-evals: true\n", single)}, 6, 6, 0},
		{"append-only", files{master: edit("[4, 8]", "[1, 2, 4, 8]"), log: logged("  append-only: true\n", single)}, 2, 2, 0},
		{"retired", files{log: logged("  retired: true\n", single)}, 0, 0, 0},
	} {
		plan := run(t, nil, c.head).Plan
		if len(plan.Points) != c.points || len(plan.Jobs()) != c.jobs || len(plan.Evals) != c.evals {
			t.Errorf("%s: %d points, %d jobs, %d evals", c.name, len(plan.Points), len(plan.Jobs()), len(plan.Evals))
		}
	}
}

func TestMovingTheFilesIsNoChange(t *testing.T) {
	moved := files{}
	for path, content := range example.Files() {
		if !strings.HasPrefix(path, ".github/") {
			moved[path], moved["bench/"+path] = deleted, content
		}
	}
	if report := run(t, nil, moved); !report.Diff.Empty() || len(report.Findings) > 0 || !report.Changelog.Appended {
		t.Errorf("diff %+v, findings %v", report.Diff, report.Findings)
	}
}

func TestAChangedScriptTouchesItsPoints(t *testing.T) {
	report := run(t, nil, files{example.Script: "echo\n"})
	if len(report.Diff.Touched) != 6 || !report.Relevant || len(report.Findings) != report.Count(config.Notice) {
		t.Errorf("%d touched, findings %v", len(report.Diff.Touched), report.Findings)
	}
	if run(t, nil, files{"README.md": "text"}).Relevant {
		t.Error("a README is not something that we read")
	}
}

func TestAFindingKeepsItsIDWhenItsLineMoves(t *testing.T) {
	head := files{master: edit("[1200]", "[300]"), log: logged("", multi)}
	first := run(t, nil, head).Findings[0]
	head[master] = "# one more line\n" + head[master]
	if second := run(t, nil, head).Findings[0]; second.Line != first.Line+1 || second.ID != first.ID || !slices.Equal(second.About, first.About) {
		t.Errorf("%+v became %+v", first, second)
	}
}

func TestSweepKey(t *testing.T) {
	change := over(example.Bump(8, "v0.21.0"), files{"runners/launch.sh": "one"})
	key := run(t, nil, change).SweepKey
	mainMoved := files{master: edit("runtime:1.2.0", "runtime:1.9.0"), log: example.Files()[log] + example.Entry(7, "Other", multi), "lib.sh": "new"}
	for name, c := range map[string]struct {
		base, head files
		kept       bool
	}{
		"docs":              {nil, files{"docs/a.MD": "text"}, true},
		"wording and link":  {nil, files{log: example.Files()[log] + example.Entry(9, "Reworded", single)}, true},
		"comment in master": {nil, files{master: "# note\n" + change[master]}, true},
		"merge from main": {mainMoved,
			files{master: strings.Replace(mainMoved[master], "v0.20.0", "v0.21.0", 1), log: mainMoved[log] + example.Entry(8, "Update", single)}, true},
		"another image":    {nil, files{master: edit("v0.20.0", "v0.22.0")}, false},
		"entry option":     {nil, files{log: change[log] + "  no-evals: true\n"}, false},
		"other file":       {nil, files{"runners/launch.sh": "two"}, false},
		"script from main": {files{example.Script: "echo\n"}, nil, false},
	} {
		if kept := run(t, c.base, over(change, c.head)).SweepKey == key; kept != c.kept {
			t.Errorf("%s: kept is %t", name, kept)
		}
	}
}
