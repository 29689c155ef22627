package signoff

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

var phrase = config.Default().SignOff.Phrase

func exampleTemplate() Template { return ParseTemplate([]byte(example.Files()[example.Checklist])) }

func replaced(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(example.SignOff("The GPU is new."))
}

func TestSignOffsAsPeopleWriteThem(t *testing.T) {
	for name, body := range map[string]string{
		"plain":              replaced(),
		"CRLF and a BOM":     "\ufeff" + replaced("\n", "\r\n"),
		"capitals and stars": replaced("- [x]", "* [X]"),
		"numbers":            replaced("- [x]", "1. [x]"),
		"full width":         replaced("[x]", "【x】", ",", "，"),
		"emoji":              replaced("[x]", "✅"),
		"no-break spaces":    replaced(" ", "\u00a0"),
		"lines above":        "LGTM, thanks!\n\n> an earlier question\n\n" + replaced(),
		"words before":       "Thanks! " + replaced(),
		"bold":               replaced("As a", "**as a", "have:", "have**", "### Details", "**Additional detail section:**"),
		"details":            "<details>\n<summary>Checklist</summary>\n\n" + replaced() + "\n</details>",
		"tight details":      "<details><summary>" + replaced("have:", "have:</summary>") + "</details>",
		"wrapped":            replaced(", and agree", ",\n  and agree"),
		"reworded":           replaced("Checked that the engine runs", "Verified the engine is running", "Seen a full sweep pass", "Saw the full sweep passed"),
		"with links": replaced("Its run is in the summary comment.", "https://github.example/runs/1",
			"template on.", "template on. (N/A here, there is none)"),
		"code in a summary": "<details>\n<summary>For <code>abc</code></summary>\n" + replaced("CODEOWNER", "code owner"),
		"an item repeated":  replaced() + "- [x] Seen a full sweep pass: https://github.example/runs/1\nSigned `code-owner`\n",
		"signed":            replaced() + "\nSigned: `code-owner`\n",
	} {
		forms, _ := (State{}).Find([]pull.Comment{{Body: body}}, exampleTemplate(), phrase)
		if len(forms) != 1 || forms[0].ticks() != 6 || folded(strings.Join(reasonsIn(forms[0]), " ")) != "the gpu is new" {
			t.Errorf("%s: %+v", name, forms)
		}
	}
}

func TestWhatIsNoSignOff(t *testing.T) {
	for name, comment := range map[string]pull.Comment{
		"a quotation":    {Body: "> " + replaced("\n", "\n> ")},
		"code":           {Body: "Fill this in:\n```\n" + replaced() + "```"},
		"hidden":         {Body: "<!--\n" + replaced() + "-->"},
		"a mention":      {Body: "Please start with " + phrase + " and so on."},
		"a quoted start": {Body: `"` + phrase + `" is how it starts.`},
		"a bot's":        {Body: replaced(), Bot: true},
		"a to-do list":   {Body: "- [x] rebase\n- [x] run the sweep\n- [ ] read the diff"},
	} {
		if forms, hints := (State{}).Find([]pull.Comment{comment}, exampleTemplate(), phrase); len(forms)+len(hints) > 0 {
			t.Errorf("%s: %+v %+v", name, forms, hints)
		}
	}
}

func TestUntickedBoxes(t *testing.T) {
	report, err := review.Run(t.Context(), review.Input{
		Base: example.Commit("a", example.Files()), Head: example.Commit("b", func() map[string]string {
			files := example.Files()
			maps.Copy(files, example.Bump(8, "v0.21.0"))
			return files
		}()), Settings: config.Default(),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		item, details string
		want          Status
	}{
		{"For an `append-only`", "", Holds},
		{"Checked that speculative", "", Holds},
		{"Checked that the engine", "", Fails},
		{"Checked that the engine", "Reasons and links go here.", Fails},
		{"Checked that the engine", "N/A", Fails},
		{"Checked that the engine", "Sweep run: https://github.example/runs/1", Fails},
		{"Checked that the engine", "Upstream lacks the kernel.", Holds},
		{"Checked that the engine", "上游缺少该内核", Holds},
		{"Checked that the engine", "LGTM, thanks! cc @maintainer @admin", Fails},
		{"Checked that the engine", "Validation and evals passed in https://github.example/runs/1", Fails},
		{"Checked that the engine", "Patch waiver: https://github.example/docs/waiver/8.md", Holds},
		{"", "Will fill this in tomorrow.", Fails},
		{"Linked the", "", Fails},
	} {
		body := strings.ReplaceAll(example.SignOff(c.details), "[x] "+c.item, []string{"[ ] ", "[N/A] ", "~~[-] "}[len(c.details)%3]+c.item)
		forms, _ := (State{}).Find([]pull.Comment{{Body: body}}, exampleTemplate(), phrase)
		if got := (Facts{Template: exampleTemplate(), Report: report}).checkChecklist(Signer{Checklist: forms[0]}); got.Status != c.want {
			t.Errorf("%q with %q: %+v", c.item, c.details, got)
		}
	}
}

func inUTF16(text string) []byte {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return out
}

func TestTemplatesAsPeopleSaveThem(t *testing.T) {
	file := example.Files()[example.Checklist]
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "```", "~~~~"),
		strings.Replace(file, "```", "```markdown", 1) + "```\n- [ ] other\n```\n"} {
		if template := ParseTemplate([]byte(text)); len(template.items) != 6 {
			t.Errorf("%q: %+v", text, template)
		}
	}
	for says, text := range map[string][]byte{"UTF-16": inUTF16(file), "no fenced block": []byte("- [ ] a"), "no item": []byte("```\na\n```")} {
		if problem := ParseTemplate(text).Problem; !strings.Contains(problem, says) {
			t.Errorf("%s: %q", says, problem)
		}
	}
}

func TestOwners(t *testing.T) {
	owners := parseOwners([]byte("\ufeff* @all\r\n\r\n/configs/\t@Amd # the masters\r\n/configs/free.yaml\r\ndocs/* " +
		"@docs\r\n/文档/ @zh\r\n/bad/ @a，@b\r\n!x @no\r\n/ @root\r\n"))
	for path, want := range map[string]string{
		"configs/a.yaml": "Amd", "configs/free.yaml": "", "docs/a.md": "docs", "文档/说明.md": "zh",
		"docs/deep/a.md": "all Amd docs zh", "bad/a": "all Amd docs zh",
	} {
		var got []string
		list, _ := owners.of(path)
		for _, owner := range list {
			got = append(got, owner.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s belongs to %v, want %s", path, got, want)
		}
	}
	if !slices.Equal(owners.Faults, []OwnersFault{{Line: 7}, {Line: 8}, {Line: 9}}) || !strings.Contains(parseOwners(inUTF16("* @a")).Problem, "UTF-16") {
		t.Errorf("skipped %v", owners.Faults)
	}
}

// realTemplate returns the corpus's checklist, parsed and as it is written.
func realTemplate(t *testing.T) (Template, string) {
	t.Helper()
	dir := os.Getenv("SWEEPGATE_TEST_CORPUS")
	if dir == "" {
		t.Skip("set SWEEPGATE_TEST_CORPUS to a clone of the corpus")
	}
	file, err := exec.CommandContext(t.Context(), "git", "-C", dir, "show", "main:"+example.Checklist).Output()
	if err != nil {
		t.Fatal(err)
	}
	block, _ := pull.FirstFencedBlock(string(file))
	return ParseTemplate(file), block
}

// The real template has items that differ in a few words only.
func TestEachItemOfTheRealTemplateIsMissedAlone(t *testing.T) {
	template, block := realTemplate(t)
	lines := strings.Split(strings.ReplaceAll(block, "[ ]", "[x]"), "\n")
	for i := range template.items {
		// Its neighbour, given twice, must not stand in for it.
		edited := slices.Clone(lines)
		edited[i+1] = lines[(i+1)%len(template.items)+1]
		forms, _ := (State{}).Find([]pull.Comment{{Body: strings.Join(edited, "\n")}}, template, phrase)
		if form := forms[0]; form.boxes[i] || form.ticks() != len(template.items)-1 || len(form.details)+len(form.recipePages(config.Default())) > 0 {
			t.Errorf("without item %d: %v, details %q", i, form.boxes, form.details)
		}
	}
	var idle []string
	for _, item := range template.items {
		if item.about(func(topic topic) bool { return !topic.applies(&review.Report{Plan: matrix.Plan{Evals: []string{"a"}}}) }) {
			idle = append(idle, item.name[:20])
		}
	}
	if len(template.items) != 15 || len(idle) != 8 {
		t.Errorf("of %d items, these do not apply to a change without points: %q", len(template.items), idle)
	}
}

func FuzzChecklist(f *testing.F) {
	f.Add(example.Files()[example.Checklist], example.SignOff("vllm-project/recipes#1 https://github.com/sgl-project/sglang/pull/2", example.RecipePage),
		"* @a\n/b/** @c/d e@f.gh # i\n")
	f.Fuzz(func(t *testing.T, file, body, owners string) {
		facts := Facts{
			Template: ParseTemplate([]byte(file)), Owners: parseOwners([]byte(owners)), Settings: config.Default(),
			Report: &review.Report{Partial: true}, Changed: []string{"b/c", "文/d"},
		}
		comments := []pull.Comment{{Author: "a", Body: body}, {ID: 1, Author: "quoter", Body: "> " + strings.ReplaceAll(body, "\n", "\n> ")}}
		forms, _ := State{}.Find(comments, facts.Template, phrase)
		for _, form := range forms {
			facts.Signers = append(facts.Signers, Signer{Checklist: form, Access: pull.WriteAccess, Covers: "head"})
		}
		// No sweep has passed.
		for _, signature := range Decide(facts).SignOffs {
			if signature.Signer == "quoter" || signature.Verdict == Passed {
				t.Errorf("%+v", signature)
			}
		}
	})
}

func reasonsIn(checklist Checklist) (all []string) {
	checklist.firstReason(func(reason string) bool {
		all = append(all, reason)
		return false
	})
	return all
}
