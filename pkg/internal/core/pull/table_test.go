package pull

import (
	"slices"
	"testing"
)

func TestEveryCommandParses(t *testing.T) {
	for _, spec := range Commands() {
		want := Command{Verb: spec.Verb}
		switch spec.Verb {
		case Waive:
			want.Rule, want.Text = "rule", "REASON"
		case Rerun, Confirm:
			want.Text = "[KEY]"
		}
		if got := ParseCommands(spec.Usage()); !slices.Equal(got, []Command{want}) {
			t.Errorf("%s: got %v, want %v", spec.Usage(), got, want)
		}
		if own, _ := spec.Verb.Spec(); own != spec || spec.Help == "" {
			t.Errorf("%s is listed twice, or has no help", spec.Usage())
		}
		if got := ParseCommands("/sweep " + string(spec.Verb)); !slices.Equal(got, []Command{{Verb: spec.Verb}}) {
			t.Errorf("%s without arguments: got %v", spec.Verb, got)
		}
	}
}

func TestButtonsFitGitHubsLimits(t *testing.T) {
	fits := func(text string, most int) bool { return text != "" && len(text) <= most }
	for _, spec := range Commands() {
		offered := spec.Button != Button{} || slices.Contains([]Verb{Rerun, RerunAll, Recheck}, spec.Verb)
		b := spec.Verb.Button()
		sound := fits(b.Label, 20) && fits(b.Description, 40) && fits(b.Identifier, 20) && Verb(b.Identifier) == spec.Verb
		if offered && !sound {
			t.Errorf("%s has the button %+v", spec.Verb, b)
		}
	}
}
