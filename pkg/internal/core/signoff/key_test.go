package signoff

import (
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// The keys were computed before any of these verdicts was reworded.
func TestRewordedVerdictsKeepTheirKeys(t *testing.T) {
	sign := func(body string) func(*Facts) {
		return func(f *Facts) {
			f.Signers[0].Checklist, _ = f.Template.read(pull.Comment{Author: codeOwner, Body: body}, phrase)
		}
	}
	own := func(file string) func(*Facts) {
		return func(f *Facts) { f.Owners = parseOwners([]byte(file)).WithFaults("example", nil) }
	}
	complete, bumped := example.SignOff("Recipe: "+example.RecipePage), reviewed(t, bump())
	for _, c := range []struct {
		name, key string
		change    func(*Facts)
	}{
		{"no write access", "499310b42ef9", func(f *Facts) { f.Signers[0].Access = pull.ReadAccess }},
		{"a faulty line of CODEOWNERS", "7d5e98ad1458", own("* @code-owner\n/configs/ @a, @b")},
		{"a foreign team", "3e7a856ac9eb", own("* @other/core")},
		{"no tick", "c6f54f81271e", sign(strings.ReplaceAll(complete, "[x]", "[ ]"))},
		{"a box without a reason", "a774881741be", sign(strings.Replace(complete, "[x]", "[ ]", 1))},
		{"no sweep", "94b3a40c0760", func(f *Facts) { f.Sweeps.Sweeps = nil }},
		{"sweeps are off", "e90ad3bb268b", func(f *Facts) { f.Sweeps.Sweeps, f.Settings.Sweep.Workflow = nil, "" }},
		{"an open recipe", "7053055cb6ca", func(f *Facts) {
			sign(example.SignOff("Recipe: vllm-project/recipes#3"))(f)
			f.RecipePulls = map[RecipePull]PullState{{"vllm-project/recipes", 3}: Open}
		}},
		{"a finding without a reason", "ebf7127db92e", func(f *Facts) {
			f.Report = reviewed(t, bump(), files{example.Script: example.Files()[example.Script] + "git -C /opt/vllm apply faster.diff\n"}).Report
		}},
	} {
		facts := passing(bumped)
		c.change(&facts)
		if got := decide(facts).SignOffs[0]; got.Key() != c.key {
			t.Errorf("%s: the key is %s, want %s: %+v", c.name, got.Key(), c.key, got.Criteria)
		}
	}
}
