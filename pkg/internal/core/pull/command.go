package pull

import (
	"strings"
)

// Verb is what a command asks for.
type Verb string

// The verbs. Unknown stands for a /sweep line that fits none of the others.
const (
	Rerun       Verb = "rerun"
	RerunAll    Verb = "rerun all"
	Cancel      Verb = "cancel"
	Confirm     Verb = "confirm"
	Recheck     Verb = "recheck"
	Waive       Verb = "waive"
	Sync        Verb = "sync"
	Merge       Verb = "merge"
	MergeCancel Verb = "merge cancel"
	Help        Verb = "help"
	Unknown     Verb = "unknown"
)

// CommandSpec is one row of the table of commands.
type CommandSpec struct {
	Verb Verb
	// Arguments name what follows the verb, or are "" for a command that takes nothing.
	Arguments string
	Help      string
	// Button is zero for a command that no check offers.
	Button Button
}

// Commands returns the table of commands, in the order of the help.
func Commands() []CommandSpec { return commands }

var commands = []CommandSpec{
	{
		Verb: Rerun, Arguments: "[KEY]",
		Help:   "Runs the points without a good result. With a key, runs all points of that config. It waits for a running sweep to end.",
		Button: Button{Label: "Rerun failed jobs", Description: "Also those that fail-fast cancelled"},
	},
	{Verb: RerunAll, Help: "Reruns every job.", Button: Button{Label: "Rerun all jobs", Description: "Runs the whole sweep again"}},
	{Verb: Confirm, Arguments: "[KEY]", Help: "Measures the worst points of a slower curve on both the head and the merge base."},
	{Verb: Cancel, Help: "Cancels the sweep."},
	{
		Verb: Recheck, Help: "Reviews the pull request again, and retries work that failed.",
		Button: Button{Label: "Check again", Description: "Reviews the pull request again"},
	},
	{Verb: Waive, Arguments: "RULE REASON", Help: "Waives the rule's current findings. The author can do this only if they are an admin."},
	{
		Verb: Sync, Help: "Merges the target branch into the pull request, and repairs its new entries. Needs `merge.sync`.",
		Button: Button{Label: "Sync the branch", Description: "Merges the target branch into this one"},
	},
	{Verb: Merge, Help: "Merges the pull request once it is ready. Needs `merge.method`."},
	{Verb: MergeCancel, Help: "Withdraws the order to merge."},
	{Verb: Help, Help: "Lists these commands."},
}

// Spec returns a verb's row. It is false for a verb that has none.
func (v Verb) Spec() (CommandSpec, bool) {
	for _, spec := range commands {
		if spec.Verb == v {
			return spec, true
		}
	}
	return CommandSpec{}, false
}

// Usage is the command as people type it.
func (s CommandSpec) Usage() string {
	return strings.TrimSpace("/sweep " + string(s.Verb) + " " + s.Arguments)
}

// Button returns the button that gives the verb.
func (v Verb) Button() Button {
	spec, _ := v.Spec()
	spec.Button.Identifier = string(v)
	return spec.Button
}

// Command is one /sweep line.
type Command struct {
	Verb Verb   `json:"verb"`
	Rule string `json:"rule,omitempty"`
	// Text is a waiver's reason, the key of the config to rerun or confirm, or the whole of an unknown command.
	Text string `json:"text,omitempty"`
}

const (
	// MaxCommentBytes is how much of a comment is read: all that GitHub allows.
	MaxCommentBytes = 4 * 65_536
	maxCommands     = 10
	maxReasonRunes  = 200
)

// ParseCommands returns the /sweep commands in a comment.
func ParseCommands(body string) []Command {
	if !strings.Contains(strings.ToLower(body), "/sweep") {
		return nil
	}
	var found []Command
	for _, line := range OwnLines(body) {
		words := strings.Fields(line)
		if len(words) > 0 && strings.EqualFold(words[0], "/sweep") && len(found) < maxCommands {
			found = append(found, parseCommand(words[1:]))
		}
	}
	return found
}

func parseCommand(words []string) Command {
	if len(words) == 0 {
		return Command{Verb: Help}
	}
	if spec, known := Verb(strings.ToLower(strings.Join(words, " "))).Spec(); known {
		return Command{Verb: spec.Verb}
	}
	switch verb := Verb(strings.ToLower(words[0])); {
	case verb == Waive:
		return Command{Verb: verb, Rule: clip(strings.ToLower(strings.Trim(words[1], "`:,"))), Text: clip(strings.Join(words[2:], " "))}
	case (verb == Rerun || verb == Confirm) && len(words) == 2:
		return Command{Verb: verb, Text: clip(strings.Trim(words[1], "`"))}
	}
	return Command{Verb: Unknown, Text: clip("/sweep " + strings.Join(words, " "))}
}

func clip(s string) string {
	runes := []rune(s)
	return string(runes[:min(len(runes), maxReasonRunes)])
}
