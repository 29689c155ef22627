package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

var update = flag.Bool("update", false, "rewrite docs/reference/commands.md")

const commandsIntroduction = `# Commands

> Generated from the commands' help. [Do not edit it here](../../CONTRIBUTING.md#the-manual).

## Sweep commands

Write a command on its own line, in a new comment on the pull request. It needs write access. A quotation, a code block or an edit gives no command.

| Comment | Effect |
|---|---|
%s
## The command line

Every command exits with 0 on success, with 1 if it found an error, and with 2 if it could not run. A command that reads a repository needs git.
` + "`NO_COLOR` turns colours off. `sweepgate completion SHELL` prints a completion script for bash, zsh, fish or powershell.\n"

func TestTheCommandsPageIsUpToDate(t *testing.T) {
	for _, name := range []string{"public-url", "github-url"} {
		t.Setenv(variableOf(name), "") // setup shows them as defaults
	}
	var rows, page strings.Builder
	for _, spec := range pull.Commands() {
		fmt.Fprintf(&rows, "| `%s` | %s |\n", spec.Usage(), spec.Help)
	}
	fmt.Fprintf(&page, commandsIntroduction, rows.String())
	for _, cmd := range newRoot().Commands() {
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n```text\n%s\n%s```\n", cmd.CommandPath(), about, cmd.UseLine(), cmd.Flags().FlagUsagesWrapped(110))
	}
	const file = "../../docs/reference/commands.md"
	if *update {
		if err := os.WriteFile(file, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if onDisk, _ := os.ReadFile(file); string(onDisk) != page.String() {
		t.Error("docs/reference/commands.md has drifted; run go test ./pkg/cli -run UpToDate -update")
	}
}
