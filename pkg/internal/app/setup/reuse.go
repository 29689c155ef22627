package setup

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// reuseCommandsIn returns those of the commands that the workflows mention. It also looks in the scripts that they run, if "reus" is in a script's name.
func reuseCommandsIn(ctx context.Context, commit *repo.Commit, all workflows, commands []string) ([]string, error) {
	texts := group.Map(all, func(w workflow) string { return w.text })
	for _, file := range commit.Paths() {
		isRun := func(w workflow) bool { return strings.Contains(w.text, path.Base(file)) }
		if strings.Contains(path.Base(file), "reus") && slices.ContainsFunc(all, isRun) {
			script, err := commit.Read(ctx, file)
			if err != nil {
				return nil, err
			}
			texts = append(texts, string(script))
		}
	}
	return commandsIn(strings.Join(texts, "\n"), commands), nil
}

// commandsIn returns those of the commands that a text has as words of their own.
func commandsIn(text string, commands []string) []string {
	return group.Filter(commands, func(command string) bool {
		return regexp.MustCompile(`(?m)(^|[^\w/.})-])` + regexp.QuoteMeta(command) + `($|[^\w/-])`).MatchString(text)
	})
}
