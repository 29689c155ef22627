package render

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// LocalSync gives, in Markdown, the commands that merge the target branch into a
// pull request whose changelog conflicts. repoURL is the target's repository.
func LocalSync(number int, repoURL, target string) string {
	return codeBlock(syncCommands(number, repoURL, target))
}

func codeBlock(commands []string) string { return "```sh\n" + strings.Join(commands, "\n") + "\n```" }

// syncCommands fetches by address, as the remote's name differs on a fork.
func syncCommands(number int, repoURL, target string) []string {
	if strings.HasPrefix(target, "-") || strings.HasPrefix(target, "+") {
		target = "refs/heads/" + target
	}
	return []string{
		"git fetch " + shellWord(repoURL) + " " + shellWord(target),
		"git merge --no-commit FETCH_HEAD",
		fmt.Sprintf("sweepgate fix --pr %d", number),
		"git commit --all --no-edit",
		"git push",
	}
}

func shellWord(text string) string {
	// Quote refuses only a zero byte, which printable has replaced.
	word, _ := syntax.Quote(printable(text), syntax.LangBash)
	return word
}
