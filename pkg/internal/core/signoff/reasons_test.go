package signoff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func signerOf(template Template, body string) Signer {
	checklist, _ := template.read(pull.Comment{Author: codeOwner, Body: body}, phrase)
	return Signer{Checklist: checklist}
}

func TestAReasonMustBeAboutItsItem(t *testing.T) {
	facts := passing(reviewed(t, bump()))
	for _, c := range []struct {
		note, details string
		want          Status
	}{
		{"", "Nice speedup on H200", Fails},
		{"", "H200 上提速明显", Fails},
		{"", "The recipe is still in review.", Fails},
		{"", "Item 2: the cluster is down", Fails},
		{"", "Item 3: N/A", Fails},
		{"", "3 of the curves are faster", Fails},
		{" (not applicable)", "", Fails},
		{" 不适用", "", Fails},
		{" https://github.example/runs/1", "", Fails},
		{" (one-line import fix)", "", Holds},
		{" 需要临时修复", "", Holds},
		{"\n  - It crashes on start otherwise.", "", Holds},
		{"", "Item 3: it crashes otherwise", Holds},
		{"", "Items 2 and 3: agreed with the vendor", Holds},
		{"", "第３条：否则无法启动", Holds},
		{"", "需要打补丁", Holds},
		{"", "Patch:\n- it crashes otherwise", Holds},
		{"", "The engine crashes otherwise.", Holds},
	} {
		body := strings.NewReplacer("[x] Checked that the engine", "[ ] Checked that the engine", "patched.", "patched."+c.note).Replace(example.SignOff(c.details))
		got := facts.checkChecklist(signerOf(facts.Template, body))
		if got.Status != c.want || c.want == Fails && !strings.Contains(fmt.Sprint(got.Evidence), "Item 3 has no reason") {
			t.Errorf("%q, %q: %+v", c.note, c.details, got)
		}
	}
}

func TestAReasonForNoEvals(t *testing.T) {
	facts := Facts{Template: exampleTemplate()}
	for details, want := range map[string]bool{
		"Nice speedup on H200": false,
		"Evals: N/A":           false,
		"Evals passed: https://github.example/runs/1": false,
		"No evals at 1k1k":                            true,
		"Accuracy cannot change, only a port does":    true,
		"该模型暂不支持评测":                                   true,
	} {
		evidence, got := facts.explains(evalsSubject, []Signer{signedBy("admin"), signerOf(facts.Template, example.SignOff(details))})
		if got != want || got && !strings.Contains(evidence.Text, details) {
			t.Errorf("%q: %v, %+v", details, got, evidence)
		}
	}
}

func TestASweepWithoutEvalsNeedsAReason(t *testing.T) {
	facts := passing(reviewed(t, bump()))
	attempt := &facts.Sweeps.Sweeps[0].Attempts[0]
	attempt.Evals, attempt.EvalsPassed = 0, 0
	expect(t, facts, Rejected, "sweep", "no eval job ran")
	facts.Signers[0].details = append(facts.Signers[0].details, "No evals at 1k1k")
	expect(t, facts, Passed, "sweep", "No evals at 1k1k")
}

func TestReasonsOnTheRealTemplate(t *testing.T) {
	template, block := realTemplate(t)
	for reason, want := range map[string][]int{
		"Nice speedup on H200":                              nil,
		"Runs faster on the new nodes, great results":       nil,
		"Throughput is up 12% for this model at every conc": nil,
		"Disagg, so there is no recipe to update":           {11},
		"This is an ATOM config":                            {9, 10, 11},
		"No MTP here":                                       {5, 6},
		"Evals are broken on this cluster":                  {4},
		"Vendor image, as MI455X is new":                    {9},
		"Waiver: https://github.example/docs/waiver/8.md":   {12},
		"第7条：下周才停用":                                         {7},
	} {
		signer := signerOf(template, strings.Replace(block, "insert any additional info here", reason, 1))
		var got []int
		for i, item := range template.items {
			if template.reasonFor(i, signer.Checklist) != "" {
				got = append(got, item.number)
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%q explains %v, want %v", reason, got, want)
		}
	}
}
