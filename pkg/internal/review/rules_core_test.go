package review_test

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

const recipeFolder = "benchmarks/multi_node/srt-slurm-recipes/"

// withRecipes gives the last two multi-node rows a recipe each, on lines 35 and 39.
func withRecipes(oldAndNew ...string) string {
	return edit(append([]string{
		"[300]\n", "[300]\n        srt-recipe: a.yaml\n", "[1200]\n", "[1200]\n        srt-recipe: b.yaml:zip_override_x[1]\n",
	}, oldAndNew...)...)
}

var recipes = files{
	recipeFolder + "a.yaml": "benchmark: {concurrencies: 300}\n",
	recipeFolder + "b.yaml": "base: {name: b}\nzip_override_x: {benchmark: {concurrencies: ['7', '300x1200']}}\n",
}

func TestUnreadableFiles(t *testing.T) {
	broken := edit("tp: 8, conc-list: [4, 8] }", "tp: 8, conc-list: [4, 8 }")
	check(t, []scenario{
		{"a broken master has no follow-on findings", nil, files{master: broken, log: logged("", "unknown")}, []string{"error yaml-syntax 15: closing bracket"}},
		{"a broken changelog has none either", nil, files{master: edit("v0.20.0", "v0.21.0"), log: example.Files()[log] + "  - config-keys: [x]\n"},
			[]string{"error yaml-syntax 12: indented by 2"}},
		{"repairing a master", files{master: broken}, files{master: edit()}, nil},
		{"repairing the changelog", files{log: example.Edit(log, "\n- config", "\n  - config")}, files{log: logged("", single)}, nil},
		{"a master that was broken before", files{master: broken}, files{"README.md": "text"}, nil},
		{"runners", nil, files{"configs/runners.yaml": "labels: [\n"}, []string{"error yaml-syntax 1"}},
		{"a recipe that a changed config names", over(recipes, files{recipeFolder + "a.yaml": "a: b: c\n"}), files{master: withRecipes(), log: logged("", multi)},
			[]string{"error yaml-syntax 1: `a: b: c`"}},
		{"a recipe that nothing names", nil, files{recipeFolder + "c.yaml": "a: b: c\n"}, nil},
		{"markers stand in for syntax", nil, files{log: example.Files()[log] + "<<<<<<< HEAD\n=======\n>>>>>>> main\n"},
			[]string{"error conflict-marker 12: `<<<<<<< HEAD`"}},
		{"markers in any text", nil, files{"notes.txt": "a\n>>>>>>> main\n", "blob.bin": "\x01\x00\n<<<<<<< x\n"}, []string{"error conflict-marker 2"}},
		{"markers that were there", files{"a/guide.md": "<<<<<<< ours\n"}, files{"a/guide.md": deleted, "b/guide.md": "More\n<<<<<<< ours\n"}, nil},
		{"settings that the change breaks", nil, files{config.Path: "rules:\n  yaml-syntx: off\n"},
			[]string{"error settings-invalid 2: Did you mean `yaml-syntax`?"}},
	})
}

func TestOnlyNewFaultsOfMastersAreReported(t *testing.T) {
	faulty := edit("[4, 8]", "[4, 8, 8]", "tp: 4, conc-start", "tp: 0, conc-start", "  precision: fp8\n", "  precision: fp8\n  precision: fp8\n", "[1200]",
		"[300]")
	second := "other:\n  image: a/b:1\n" + strings.SplitN(edit(), "v0.20.0\n", 2)[1]
	check(t, []scenario{
		{"new faults", nil, files{master: faulty, log: logged("", "heron-*")}, []string{
			"error duplicate-key 8: `precision` is also given on line 7", "error config-schema 15: `tp` has the value `0`",
			"error duplicate-point 16: Concurrency 8", "warning duplicate-concurrency 38: The curve lost 1200.",
		}},
		{"old faults under a new image", files{master: faulty},
			files{master: "\n" + strings.NewReplacer("v0.20.0", "v0.21.0", "1.2.0", "1.3.0").Replace(faulty), log: logged("", "heron-*")}, nil},
		{"two masters define one config", nil, files{"configs/a-master.yaml": second, log: logged("", "other")},
			[]string{"error duplicate-key 16: also defined in `configs/example-master.yaml`, line 17"}},
		{"two rows overlap", nil, files{master: edit("tp: 8, conc-list", "tp: 4, ep: 1, conc-list"), log: logged("", single)},
			[]string{"error duplicate-point 15: Concurrency 4, 8 of"}},
		{"a recipe repeats keys", over(recipes, files{master: withRecipes()}), files{recipeFolder + "a.yaml": "a: 1\na: 1\nb: 1\nb: 2\n"},
			[]string{"error duplicate-key 4", "warning changelog-missing 1", "notice duplicate-key 2"}},
	})
}

func TestDuplicateConcurrency(t *testing.T) {
	extra := func(base, row string) files {
		return files{master: base + "      - { decode: { tp: 4 }, " + row + " }\n", log: logged("", multi)}
	}
	powerOfTwo := edit("[300]", "[256]")
	check(t, []scenario{
		{"no power of two", nil, extra(edit(), "conc-list: [300]"), []string{"notice duplicate-concurrency 40: line 34"}},
		{"a power of two, with nothing lost", files{master: powerOfTwo}, extra(powerOfTwo, "conc-list: [256]"), []string{"notice duplicate-concurrency 40"}},
		{"a power of two, with a value lost", files{master: powerOfTwo}, files{master: edit("[300]", "[256]", "[24]", "[256]"), log: logged("", multi)},
			[]string{"warning duplicate-concurrency 31: lost 24"}},
		{"a curve that is drawn anew", files{master: edit("[24]", "[24, 48, 96, 192]")},
			files{master: edit("[24]", "[512]", "[300]", "[512]"), log: logged("", multi)}, []string{"notice duplicate-concurrency 34"}},
		{"another decoding", nil, extra(edit(), "spec-decoding: mtp, conc-list: [300]"), nil},
		{"a range overlaps", nil, extra(edit(), "conc-list: [300, 600]"), nil},
		{"both recipes list it", over(recipes, files{master: withRecipes()}), files{master: withRecipes("[1200]", "[300]"), log: logged("", multi)},
			[]string{"notice duplicate-concurrency 38: `b.yaml:zip_override_x[1]`"}},
	})
}

func TestChangelogRules(t *testing.T) {
	link := func(to string) files {
		return files{log: strings.Replace(logged("", single), "https://github.example/example/benchmarks/pull/8", to, 1)}
	}
	withoutMulti := strings.Split(edit(), "\n"+multi)[0]
	check(t, []scenario{
		{"deleted file", nil, files{log: deleted}, []string{"error changelog-rewritten 1: is deleted"}},
		{"edited entry", nil, files{log: example.Edit(log, "Add Heron", "Bring Heron")}, []string{"error changelog-rewritten 4: `Bring Heron on H200`"}},
		{"corrected link", nil, files{log: example.Edit(log, "pull/3", "pull/4")}, nil},
		{"line ends", nil, files{log: strings.ReplaceAll(logged("", single), "\n", "\r\n")}, []string{"error changelog-reformatted 1: CRLF"}},
		{"final newline", nil, files{log: strings.TrimSpace(logged("", single))}, []string{"error changelog-entry 17: without a newline"}},
		{"repeated field", nil, files{log: logged("  description: [again]\n", single)}, []string{"error duplicate-key 18"}},
		{"misspelt key", nil, files{log: logged("", "heron-fp8-h200-vlm")}, []string{"error changelog-key 14: Did you mean `heron-fp8-h200-vllm`?"}},
		{"pattern without a match", nil, files{log: logged("", "crane-*")}, []string{"error changelog-key 14: `crane-*`"}},
		{"retired", nil, files{master: withoutMulti, log: logged("  retired: true\n", multi)}, nil},
		{"retired but still there", nil, files{log: logged("  retired: true\n", multi)}, []string{"error changelog-key 14: still defines"}},
		{"removed without retired", nil, files{master: withoutMulti, log: logged("", multi)}, []string{"error changelog-key 14: `retired: true`"}},
		{"removal needs no entry", nil, files{master: withoutMulti}, nil},
		{"missing entry", nil, files{master: edit("v0.20.0", "v0.21.0")}, []string{"warning changelog-missing 3: 6 points"}},
		{"an entry for another scenario", nil, files{master: edit("v0.20.0", "v0.21.0"), log: logged("  scenario-type: [agentic-coding]\n", single)},
			[]string{"warning changelog-missing 3: leave out `fixed-seq-len`", "warning changelog-entry 14: no scenario"}},
		{"an evals-only entry", nil, files{master: edit("v0.20.0", "v0.21.0"), log: logged("  evals-only: true\n", single)}, nil},
		{"a pure rename", nil, files{master: edit(single+":", single+"-v2:")}, nil},
		{"a rename with a new image", nil, files{master: edit(single+":", single+"-v2:", "v0.20.0", "v0.21.0")}, []string{"warning changelog-missing 2: 6 points"}},
		{"a copy", nil, files{master: edit() + strings.Replace(withoutMulti, single+":", single+"-v2:", 1)}, []string{"warning changelog-missing 41: 6 points"}},
		{"renamed repository", nil, link("https://host/other/name/pull/8"), nil},
		{"another pull request", nil, link("https://host/o/r/pull/7"), []string{"warning changelog-link 17: names PR 7"}},
		{"suffix", nil, link("https://host/o/r/pull/8/files"), []string{"warning changelog-link 17: `/pull/8`"}},
		{"placeholder", nil, link("https://host/o/r/pull/XXXX"), []string{"notice changelog-link 17"}},
		{"raised level", files{config.Path: "rules: {changelog-link: error}"}, link("XX"), []string{"error changelog-link 17"}},
		{"a raised level leaves notices alone", files{config.Path: "rules: {changelog-link: error}"}, link("XXX"), []string{"notice changelog-link 17"}},
		{"turned off", files{config.Path: "rules: {changelog-link: off}"}, link("XX"), nil},
		{"a change cannot turn a rule off", nil, over(link("XX"), files{config.Path: "rules: {changelog-link: off}"}), []string{"warning changelog-link 17"}},
	})
}

func TestAppendOnly(t *testing.T) {
	const option = "  append-only: true\n"
	change := func(oldAndNew ...string) files {
		return files{master: edit(append([]string{"[4, 8]", "[2, 4, 8]"}, oldAndNew...)...), log: logged(option, single)}
	}
	afterRows := func(text string) files { return change("[2, 4, 8] }\n", "[2, 4, 8] }\n"+text) }
	check(t, []scenario{
		{"sound", nil, change(), nil},
		{"beside an ordinary entry", nil, over(change(), files{log: logged(option, single) + example.Entry(8, "Other", multi)}),
			[]string{"error append-only 18: beside the ordinary"}},
		{"with an eval option", nil, over(change(), files{log: logged(option+"  all-evals: true\n", single)}), []string{"error append-only 19: `all-evals`"}},
		{"nothing added", nil, files{log: logged(option, single)}, []string{"error append-only 18: adds no point"}},
		{"a point removed", nil, change("conc-end: 32", "conc-end: 16"), []string{"error append-only 18: concurrency 32"}},
		{"a point changed", nil, change("tp: 4, conc-start", "tp: 4, spec-decoding: mtp, conc-start"), []string{"error append-only 14: `spec-decoding`"}},
		{"an unselected config", nil, change("[24]", "[12, 24]"), []string{"error append-only 31: no `append-only` entry selects", "warning changelog-missing 31"}},
		{"a new curve", nil, afterRows("    - { isl: 8192, osl: 1024, search-space: [{ tp: 8, conc-list: [4] }] }\n"),
			[]string{"error append-only 16: no curve `8192/1024`"}},
		{"another image", nil, afterRows("      - { tp: 2, image: vllm/other:v1, conc-list: [4] }\n"), []string{"error append-only 16: `vllm/other:v1`"}},
		{"a new config", files{master: strings.Split(edit(), "\n"+multi)[0]}, files{master: edit(), log: logged(option, multi)},
			[]string{"error append-only 17: is new"}},
	})
}
