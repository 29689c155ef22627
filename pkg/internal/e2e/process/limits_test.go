package process

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// times joins a format, filled in with each number from 1 to count.
func times(count int, format string) string {
	var out strings.Builder
	for i := range count {
		out.WriteString(strings.ReplaceAll(format, "§", fmt.Sprint(i+1)))
	}
	return out.String()
}

func manyFiles(count int, path, content string) githubtest.Files {
	files := githubtest.Files{}
	for i := range count {
		files[strings.ReplaceAll(path, "§", fmt.Sprint(i))] = strings.ReplaceAll(content, "§", fmt.Sprint(i))
	}
	return files
}

func configWith(key, settings, rows string) string {
	return key + ":\n  image: vllm/a:1\n  model: m\n  runner: h200\n  framework: vllm\n" + settings +
		"  scenarios:\n    fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      search-space:\n" + rows
}

// extreme is a change at or past a limit. says is "" for one that must be reviewed in full.
type extreme struct {
	name, says string
	files      func() githubtest.Files
}

func extremes() []extreme {
	const recipe = "benchmarks/single_node/srt-slurm-recipes/a.yaml"
	master := func(text string) githubtest.Files { return githubtest.Files{example.Master: text} }
	logged := func(files githubtest.Files, entries string) githubtest.Files {
		files[example.Changelog] = example.Files()[example.Changelog] + entries
		return files
	}
	all := example.Entry(8, "All", `"*"`)
	wide := "      - {tp: 1, conc-list: [" + times(999, "§,") + "]}\n"
	return []extreme{
		{"file size", "16 MiB", func() githubtest.Files { return master(strings.Repeat("# filler filler filler\n", 1<<20)) }},
		{"nesting", "100 levels", func() githubtest.Files { return master("a: " + strings.Repeat("[", 200_000)) }},
		{"aliases", "Aliases expand", func() githubtest.Files {
			text := "a0: &a0 [x]\n"
			for i := range 40 {
				text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
			}
			return master(text)
		}},
		{"values", "500,000 values", func() githubtest.Files { return master("a: [" + strings.Repeat("1,", 7<<20) + "]") }},
		{"fields", "1,000 fields", func() githubtest.Files { return master(configWith("a", times(100_000, "  f§: 1\n"), wide)) }},
		{"points of a config", "5,000 points", func() githubtest.Files { return master(configWith("a", "", strings.Repeat(wide, 6))) }},
		{"points", "100,000 points", func() githubtest.Files { return master(times(110, configWith("a§", "", wide))) }},
		{"points of all masters", "past the limit", func() githubtest.Files {
			return manyFiles(200, "configs/§-master.yaml", times(50, configWith("a§", "", wide)))
		}},
		{"settings", "64 MiB", func() githubtest.Files {
			return master(configWith("a", "  note: "+strings.Repeat("x", 1<<20)+"\n", wide))
		}},
		{"files", "3,000", func() githubtest.Files { return manyFiles(3001, "data/§.txt", "§") }},
		{"entries", "1,000 new", func() githubtest.Files {
			return logged(githubtest.Files{}, times(20_000, example.Entry(8, "§", "a§")))
		}},
		{"selection", "matching them", func() githubtest.Files {
			return logged(master(times(90, configWith("a§", "", wide))), strings.Repeat(all, 999))
		}},

		{"many points", "", func() githubtest.Files { return logged(master(times(99, configWith("a§", "", wide))), all) }},
		{"many configs", "", func() githubtest.Files {
			return logged(master(times(25_000, configWith("a§", "  g§: 1\n", "      - {tp: 1, conc-list: [1]}\n"))), all)
		}},
		{"many shared labels", "", func() githubtest.Files {
			return logged(master(configWith(example.SingleNode, "", times(2499, "      - {tp: §, conc-list: [§]}\n      - {tp: §, ep: 2, conc-list: [§]}\n"))), all)
		}},
		{"many curves", "", func() githubtest.Files {
			return logged(master(configWith(example.SingleNode, "", times(4999, "      - {tp: 1, isl: §, conc-list: [1]}\n"))), all)
		}},
		{"many broken configs", "", func() githubtest.Files { return master(times(99_000, "a§: 1\n")) }},
		{"many unknown keys", "", func() githubtest.Files {
			return logged(master(times(1000, configWith(strings.Repeat("a", 200)+"§", "", "      - {conc-list: [1]}\n"))),
				times(999, example.Entry(8, "§", strings.Repeat("ab", 100)+"§")))
		}},
		{"recipe variants", "recipes behind", func() githubtest.Files {
			files := logged(master(configWith("a", "", times(2000, "      - {tp: §, conc-list: [1], srt-recipe: a.yaml}\n"))), all)
			files[recipe] = "base:\n" + times(900, "  f§: 1\n") + "zip_override_a:\n  benchmark: {isl: [" + times(50_000, "§,") + "]}\n"
			return files
		}},
		{"a long script", "256 KiB", func() githubtest.Files { return githubtest.Files{example.Script: times(400_000, "git apply §\n")} }},
		{"a deep script", "100 levels", func() githubtest.Files {
			return githubtest.Files{example.Script: strings.Repeat("a $(", 50_000) + strings.Repeat(")", 50_000)}
		}},
		{"a less deep script", "100 levels", func() githubtest.Files {
			return githubtest.Files{example.Script: strings.Repeat("a $(", 200) + strings.Repeat(")", 200)}
		}},
		{"a script of variables", "", func() githubtest.Files {
			return githubtest.Files{example.Script: times(4000, "A=$A$A$B§; B§=$A; git apply $A; vllm serve $A\n")}
		}},
		{"a reordered changelog", "", func() githubtest.Files {
			return githubtest.Files{example.Changelog: times(999, example.Entry(8, "§", "a§")) + example.Files()[example.Changelog]}
		}},
		{"a late syntax error", "", func() githubtest.Files { return master("a:\n" + strings.Repeat("- [1, 2]\n", 160_000) + "b\n: ]") }},
	}
}

// Each runs under a cap on memory and on processor time, which kills what runs away.
func TestExtremeChanges(t *testing.T) {
	t.Parallel()
	for _, c := range extremes() {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, "")
			base := s.repo.Tip(githubtest.DefaultBranch)
			check := command(t, "check", "-C", s.repo.Dir(), "--base", base, "--head", s.repo.Commit("Extreme", c.files(), base), "--format", "markdown")
			capped := under(t, "ulimit -d 1000000; ulimit -t 60", check)
			out, _ := capped.CombinedOutput() // the exit code tells
			report, code := string(out), capped.ProcessState.ExitCode()
			if limited := strings.Contains(report, "**input-limit**"); limited != (c.says != "") ||
				!strings.Contains(report, c.says) || code != 1 && (limited || code != 0) {
				t.Errorf("%v:\n%.600s", capped.ProcessState, report)
			}
			t.Log(capped.ProcessState.UserTime(), "of processor time")
		})
	}
}

func TestTheServerOutlivesExtremeInput(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.limits = "ulimit -d 2000000"
	server := s.launch().ready()
	var pulls []*githubtest.Pull
	for _, c := range extremes() {
		if c.says != "" {
			pulls = append(pulls, s.open(2*len(pulls)+2, c.files()))
			pulls[len(pulls)-1].Label(maintainer, "full-sweep-fail-fast")
			pulls[len(pulls)-1].Comment(maintainer, "/sweep waive input-limit it is fine")
		}
	}
	plain := s.open(1, example.Bump(1, "v0.21.0"))
	for _, piece := range []string{">", "- ", "- [x] a\n", "[", "<details>", "/sweep help\n", "https://a.example/", " "} {
		plain.Comment("stranger", example.SignOff()+strings.Repeat(piece, 60_000/len(piece))+"/sweep")
	}
	server.deliver()
	if status := s.hub.Send(&githubtest.Delivery{GUID: "large", Event: "push", Body: make([]byte, 26<<20)}, server.url+"/webhook"); status/100 == 2 {
		t.Errorf("a body past the limit got %d", status)
	}
	server.settle()
	for _, pr := range pulls {
		if check := pr.Check("sweepgate / review"); check.Conclusion != "failure" || !strings.Contains(check.Output.Summary, "input-limit") {
			t.Errorf("pull request %d has %s: %.300s", pr.Number, check.Conclusion, check.Output.Summary)
		}
	}
	if plain.Check("sweepgate / review").Conclusion != "success" || len(s.repo.Runs()) > 0 {
		t.Errorf("there are %d runs, and the log is:\n%s", len(s.repo.Runs()), server.log.String())
	}
}
