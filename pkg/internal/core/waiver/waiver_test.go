package waiver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// edits are pairs of an old and a new text of the master.
type edits = []string

// find returns a rule's one finding in a change that branches off the example with onMain made.
func find(t *testing.T, rule string, onMain, change edits) review.Finding {
	t.Helper()
	base := example.Files()
	head := maps.Clone(base)
	base[example.Master], head[example.Master] = example.Edit(example.Master, onMain...), example.Edit(example.Master, slices.Concat(onMain, change)...)
	in := review.Input{Base: example.Commit("base", base), Head: example.Commit("head", head), PR: 8}
	var err error
	if in.Settings, err = config.Load(t.Context(), in.Base, review.RuleIDs()); err != nil {
		t.Fatal(err)
	}
	report, err := review.Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	found := slices.DeleteFunc(report.Findings, func(f review.Finding) bool { return f.Rule != rule })
	if len(found) != 1 {
		t.Fatalf("%q has %d findings of %s", change, len(found), rule)
	}
	return found[0]
}

func reworded(f review.Finding) review.Finding {
	f.Message = "In other words: " + strings.ToUpper(f.Message)
	return f
}

func waive(f review.Finding) waiver.List {
	return waiver.List{waiver.Waiver{Rule: f.Rule}.Covering([]review.Finding{f})}
}

func TestAWaiverCoversItsMistakeAndNoOther(t *testing.T) {
	merge := edits{"# A small", "#\n# A small", "[1200]", "[1200, 2400]"}
	for rule, c := range map[string]struct{ waived, altered edits }{
		"points-removed":    {edits{"[4, 8]", "[4]"}, edits{"[4, 8]", "[8]"}},
		"changelog-missing": {edits{"[4, 8]", "[4, 8, 16]"}, edits{"[4, 8]", "[4, 8, 64]"}},
		"duplicate-point":   {edits{"[4, 8]", "[4, 8, 4]"}, edits{"[4, 8]", "[4, 8, 4, 8]"}},
		"config-schema":     {edits{"tp: 8, conc", "tp: 0, conc"}, edits{"tp: 8, conc", "tp: x, conc"}},
		"image-unpinned":    {edits{"v0.20.0", "latest"}, edits{"v0.20.0", "nightly"}},
		"runner-unknown":    {edits{"runner: h200", "runner: h201"}, edits{"runner: h200", "runner: h202"}},
	} {
		t.Run(rule, func(t *testing.T) {
			finding, merged := find(t, rule, nil, c.waived), find(t, rule, merge, c.waived)
			if rule == "points-removed" && merged.Message == finding.Message {
				t.Fatal("the merge leaves the quoted total as it was")
			}
			waivers := waive(finding)
			for name, same := range map[string]review.Finding{"as it was": finding, "reworded": reworded(finding), "merged": merged} {
				if waivers.Of(same) == nil {
					t.Errorf("%s, it is not covered: %s", name, same.Message)
				}
			}
			if altered := find(t, rule, nil, c.altered); waivers.Of(altered) != nil {
				t.Errorf("another mistake is covered: %s", altered.Message)
			}
		})
	}
}

func TestAWaiverOutlastsAMergeIntoItsOwnConfig(t *testing.T) {
	change := edits{"[4, 8]", "[4, 16]"}
	for _, rule := range []string{"points-removed", "changelog-missing"} {
		if merged := find(t, rule, edits{"v0.20.0", "v0.21.0", "conc-end: 32", "conc-end: 64"}, change); waive(find(t, rule, nil, change)).Of(merged) == nil {
			t.Errorf("not covered: %s", merged.Message)
		}
	}
}

func TestWaiverKeyTellsApartPointsThatAMessageOnlyCounts(t *testing.T) {
	for _, rule := range []string{"points-removed", "changelog-missing"} {
		if waive(find(t, rule, nil, edits{"[4, 8]", "[4, 16]"})).Of(find(t, rule, nil, edits{"[4, 8]", "[8, 64]"})) != nil {
			t.Errorf("%s has one key for different points", rule)
		}
	}
}

func TestOnlyAnUnwaivedErrorBlocks(t *testing.T) {
	waived, warning := review.Finding{Rule: "a", ID: "1", Severity: config.Error}, review.Finding{Rule: "a", ID: "2", Severity: config.Warning}
	ofAnotherRule := review.Finding{Rule: "b", ID: "1", Severity: config.Error}
	waivers, all := slices.Concat(waive(waived), waive(waived)), []review.Finding{waived, warning, ofAnotherRule}
	waivers[1].Actor = "newest"
	if got := waivers.Of(waived); got == nil || got.Actor != "newest" {
		t.Errorf("it is waived by %+v", got)
	}
	if waivers.BlocksAny(all[:2]) || !waivers.BlocksAny(all) || len(waivers.Unwaived(all)) != 2 {
		t.Errorf("unwaived: %+v", waivers.Unwaived(all))
	}
}

func TestWaiversOfAnOlderRelease(t *testing.T) {
	finding := find(t, "changelog-missing", nil, edits{"[4, 8]", "[4, 8, 16]"})
	altered := find(t, "changelog-missing", nil, edits{"[4, 8]", "[4, 8, 16, 32]"})
	var old waiver.List
	if err := json.Unmarshal(fmt.Appendf(nil, `[{"rule":%q,"findings":[%q]}]`, finding.Rule, waiver.MessageKey(finding)), &old); err != nil {
		t.Fatal(err)
	}
	if old.Of(finding) == nil || old.Of(altered) != nil || old.Of(reworded(finding)) != nil {
		t.Error("a stored waiver must cover its own message, and no other")
	}
	own, ofAnotherRule := waiver.KeysOf(finding), finding
	ofAnotherRule.Rule = "other"
	for name, c := range map[string]struct {
		waivers   waiver.List
		now       review.Finding
		wasWaived bool
		want      []string
	}{
		"same message":              {old, finding, false, own},
		"reworded, shown as waived": {old, reworded(finding), true, own},
		"altered":                   {old, altered, false, nil},
		"another rule":              {old, ofAnotherRule, true, nil},
		"keyed already":             {waive(finding), altered, true, own},
	} {
		got := c.waivers.Rekeyed([]review.Finding{c.now}, func(id string) bool { return c.wasWaived && id == finding.ID })
		if !slices.Equal(got[0].Keys, c.want) || (got.Of(reworded(finding)) != nil) != (c.want != nil) {
			t.Errorf("%s: got the keys %v, want %v", name, got[0].Keys, c.want)
		}
		if !slices.Equal(got[0].MessageKeys, c.waivers[0].MessageKeys) || old[0].Keys != nil {
			t.Fatalf("%s: it changed the message keys, or its receiver", name)
		}
	}
}

// The keys are those that the release with database format 4 gave this finding.
func TestStoredWaiversOfAFindingAboutSeveralConfigs(t *testing.T) {
	both := find(t, "changelog-missing", nil, edits{"[4, 8]", "[4, 8, 16]", "[1200]", "[1200, 2400]"})
	altered := find(t, "changelog-missing", nil, edits{"[4, 8]", "[4, 8, 16]", "[1200]", "[1200, 4800]"})
	for name, stored := range map[string]waiver.Waiver{
		"granted": {Keys: []string{"b44f45a98450b5939df640ec0ed2f037", "c8b320e012ed7686604ad29d6c0e3fbf", "b4374c0c9531684a60221f703732c200"}},
		"rekeyed": {Keys: []string{"b44f45a98450b5939df640ec0ed2f037"}, Rekeyed: true},
	} {
		stored.Rule = both.Rule
		if waivers := (waiver.List{stored}); waivers.Of(both) == nil || waivers.Of(altered) != nil {
			t.Errorf("%s: it must cover its own finding, and no other", name)
		}
	}
	if got := waive(both)[0]; len(got.Keys) != 2 || got.MessageKeys != nil {
		t.Errorf("a new waiver is %+v", got)
	}
}
