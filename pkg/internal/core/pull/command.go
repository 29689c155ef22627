package pull

import (
	"strconv"
	"strings"
)

// Verb is what a command asks for.
type Verb string

// The verbs. Unknown stands for a /sweep line that fits none of the others.
const (
	Rerun    Verb = "rerun"
	RerunAll Verb = "rerun all"
	Cancel   Verb = "cancel"
	Recheck  Verb = "recheck"
	Waive    Verb = "waive"
	Help     Verb = "help"
	Unknown  Verb = "unknown"
)

// Command is one /sweep line.
type Command struct {
	Verb Verb   `json:"verb"`
	Rule string `json:"rule,omitempty"`
	// Text is a waiver's reason, or the whole of an unknown command.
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
	var commands []Command
	for _, line := range OwnLines(body) {
		words := strings.Fields(line)
		if len(words) > 0 && strings.EqualFold(words[0], "/sweep") && len(commands) < maxCommands {
			commands = append(commands, parseCommand(words[1:]))
		}
	}
	return commands
}

func parseCommand(words []string) Command {
	switch verb := Verb(strings.ToLower(strings.Join(words, " "))); verb {
	case Rerun, RerunAll, Cancel, Recheck, Help:
		return Command{Verb: verb}
	case "":
		return Command{Verb: Help}
	}
	if !strings.EqualFold(words[0], string(Waive)) {
		return Command{Verb: Unknown, Text: clip("/sweep " + strings.Join(words, " "))}
	}
	if len(words) == 1 {
		return Command{Verb: Waive}
	}
	return Command{Verb: Waive, Rule: clip(strings.ToLower(strings.Trim(words[1], "`:,"))), Text: clip(strings.Join(words[2:], " "))}
}

func clip(s string) string {
	runes := []rune(s)
	return string(runes[:min(len(runes), maxReasonRunes)])
}

// ParseReuse finds a comment's last `/reuse-sweep-run [ID]` or `/use ID`. The
// id is 0 when it names no run.
func ParseReuse(body string) (runID int64, found bool) {
	if !strings.Contains(body, "/reuse-sweep-run") && !strings.Contains(body, "/use") {
		return 0, false
	}
	for _, line := range OwnLines(body) {
		switch words := strings.Fields(line); {
		case len(words) == 1 && words[0] == "/reuse-sweep-run":
			runID, found = 0, true
		case len(words) == 2 && (words[0] == "/reuse-sweep-run" || words[0] == "/use"):
			if id, err := strconv.ParseInt(words[1], 10, 64); err == nil && id > 0 {
				runID, found = id, true
			}
		}
	}
	return runID, found
}
