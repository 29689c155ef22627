package signoff

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestMistakesInCodeOwners(t *testing.T) {
	const all = "* @code-owner\n"
	unknown := func(line int) []OwnersFault { return []OwnersFault{{Line: line, UnknownOwner: true}} }
	version := reviewed(t, bump())
	for name, c := range map[string]struct {
		file    string
		faults  []OwnersFault
		verdict Verdict
		says    string
	}{
		"empty":                       {"", nil, Unverified, "no line of it"},
		"only comments":               {"# owners\r* @admin\r", nil, Unverified, "no line of it"},
		"commas":                      {all + "/configs/ @a, @b", nil, Unverified, "line 2"},
		"commas, elsewhere":           {all + "/docs/ @a, @b", nil, Passed, "Line 2"},
		"commas, overridden":          {"/configs/ @a, @b\n" + all, nil, Passed, "Line 1"},
		"a range":                     {all + "/configs/[a-z]*.yaml @a", nil, Unverified, "line 2"},
		"a range, elsewhere":          {all + "/docs/[a-z]* @a", nil, Passed, "Line 2"},
		"no @":                        {all + "*.yaml admin", nil, Unverified, "line 2"},
		"known to GitHub alone":       {all + "/configs/ @code-owner", []OwnersFault{{Line: 2}}, Unverified, "line 2"},
		"an unknown owner":            {all + "/configs/ @gone", unknown(2), Unverified, "write access"},
		"beside the signer":           {all + "/configs/ @gone @code-owner", unknown(2), Passed, "Line 2"},
		"over another's line":         {all + "/configs/ @admin\n/configs/ @gone @code-owner", unknown(3), Unverified, "line 3"},
		"a foreign team":              {"* @other/core", unknown(1), Unverified, "is not in the organization `example`"},
		"a foreign team for the rest": {"* @other/core\n/configs/ @code-owner", unknown(1), Passed, "is not in the organization `example`"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := passing(version)
			facts.Owners = parseOwners([]byte(c.file)).WithFaults("example", c.faults)
			expect(t, facts, c.verdict, "owners", c.says)
		})
	}
}

func TestWhenNoSignOffIsNeeded(t *testing.T) {
	version := reviewed(t, bump())
	for file, want := range map[string]Verdict{
		"* @Example/Core\n/docs/ @a": Passed,
		"/docs/ @a":                  Passed,
		"* @example/core\n/configs/ @a @example/core": Unsigned,
		"* @example/core\n/configs/ @a, @b":           Unsigned,
		"* @a":                                        Unsigned,
		"":                                            Unsigned,
	} {
		facts := passing(version)
		facts.Signers, facts.Owners = nil, parseOwners([]byte(file))
		if got := Decide(facts); got.Verdict != Unsigned {
			t.Errorf("%q, by default: %+v", file, got)
		}
		facts.Settings.SignOff.CoreTeam = []string{"example/core"}
		if got := Decide(facts); got.Verdict != want || got.NotNeeded() != (want == Passed) {
			t.Errorf("%q: %+v", file, got)
		}
	}
}

func TestMultiNodeRecipes(t *testing.T) {
	facts := passing(reviewed(t, files{example.Master: example.Edit(example.Master, "framework: dynamo", "framework: dynamo-vllm")}))
	unlinked := []Signer{signerOf(facts.Template, example.SignOff())}
	for on, want := range map[bool]Status{false: NotApplicable, true: Fails} {
		facts.Settings.SignOff.MultiNodeRecipes = on
		if got := facts.checkRecipe(unlinked); got.Status != want {
			t.Errorf("%v: %+v", on, got)
		}
	}
}

func FuzzOwners(f *testing.F) {
	f.Add("\ufeff* @example/core\r\n/docs/**/*.md @a b@example.com # c\nconfigs/文?.yaml\u00a0@b, @c\n/ @d\n[x]\\ y @e/f\n", "docs/a/b.md")
	f.Fuzz(func(t *testing.T, file, path string) {
		owners := parseOwners([]byte(file)).WithFaults("example", []OwnersFault{{Line: 2, UnknownOwner: true}})
		facts := Facts{Owners: owners, Changed: []string{path}}
		verdict := facts.checkOwners(Signer{Checklist: Checklist{Comment: pull.Comment{Author: "a"}}, Access: pull.WriteAccess}, nil)
		if owners.Problem != "" && verdict.Status != Unknown {
			t.Errorf("a file that cannot be used gives %+v", verdict)
		}
		for _, remark := range owners.Remarks() {
			if strings.Count(remark, "`")%2 != 0 {
				t.Errorf("a remark is misshapen: %q", remark)
			}
		}
	})
}
