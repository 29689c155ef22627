package pull

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandParses(t *testing.T) {
	for _, spec := range Commands() {
		want := Command{Verb: spec.Verb}
		if spec.Arguments != "" {
			want.Rule, want.Text = "rule", "REASON"
		}
		if got := ParseCommands(spec.Usage()); !slices.Equal(got, []Command{want}) {
			t.Errorf("%s: got %v, want %v", spec.Usage(), got, want)
		}
		if own, _ := spec.Verb.Spec(); own != spec || spec.Help == "" || spec.Access < WriteAccess {
			t.Errorf("%s is listed twice, has no help, or is open to readers", spec.Usage())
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

func TestStoredCommands(t *testing.T) {
	table := commands
	t.Cleanup(func() { commands = table })
	commands = append(slices.Clone(table), CommandSpec{Verb: "pause"}, CommandSpec{Verb: "skip", Arguments: "RULE REASON"})
	for line, want := range map[string]string{
		"rerun":      `{"verb":"rerun"}`,
		"rerun all":  `{"verb":"rerun all"}`,
		"cancel":     `{"verb":"cancel"}`,
		"recheck":    `{"verb":"recheck"}`,
		"help":       `{"verb":"help"}`,
		"waive a b":  `{"verb":"waive","rule":"a","text":"b"}`,
		"frobnicate": `{"verb":"unknown","text":"/sweep frobnicate"}`,
		"pause":      `{"verb":"unknown","later_verb":"pause","text":"/sweep pause"}`,
		"skip a b":   `{"verb":"unknown","later_verb":"skip","rule":"a","text":"b"}`,
	} {
		command := ParseCommands("/sweep " + line)[0]
		stored, err := json.Marshal(command)
		if err != nil || string(stored) != want {
			t.Errorf("%s: stored as %s (%v), want %s", line, stored, err, want)
		}
		var back Command
		err = json.Unmarshal(stored, &back)
		if line == "pause" { // it keeps the text that an older release quotes in its refusal
			back.Text = strings.TrimPrefix(back.Text, "/sweep pause")
		}
		if err != nil || back != command {
			t.Errorf("%s: read back as %+v (%v)", line, back, err)
		}
	}
}
