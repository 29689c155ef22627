package setup

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/actions"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// workflow is one of a repository's own.
type workflow struct {
	actions.Workflow
	file string
	// label is a sweep label that it names while pull requests start it, or "".
	label string
	line  int
	// privileged is set when a fork's pull request starts it with the repository's secrets.
	privileged bool
}

func readWorkflows(ctx context.Context, commit *repo.Commit, settings config.Sweep) ([]workflow, error) {
	var all []workflow
	for _, file := range commit.Paths() {
		if extension := path.Ext(file); path.Dir(file)+"/" != actions.WorkflowFolder || extension != ".yml" && extension != ".yaml" {
			continue
		}
		data, err := commit.Read(ctx, file)
		if err != nil {
			return nil, err
		}
		w := workflow{Workflow: actions.ParseWorkflow(data), file: path.Base(file)}
		if doc, err := yamlx.Parse(data); err == nil {
			triggers := actions.Triggers(doc.Root.Get("on"))
			if w.privileged = slices.Contains(triggers, "pull_request_target"); w.privileged || slices.Contains(triggers, "pull_request") {
				w.label, w.line = labelIn(doc.Root, settings)
			}
		}
		all = append(all, w)
	}
	return all, nil
}

var quotedText = regexp.MustCompile(`['"]([^'"\n]+)['"]`)

// labelIn finds a sweep label in quotes, as a condition or a script has it. In prose it starts nothing.
func labelIn(node *yamlx.Node, settings config.Sweep) (label string, line int) {
	for _, match := range quotedText.FindAllStringSubmatch(strings.ReplaceAll(node.Str(), `'["`, `["`), -1) {
		if settings.Starts(match[1]) {
			return match[1], node.Line
		}
	}
	children := slices.Clone(node.Elements())
	for _, field := range node.Fields() {
		children = append(children, field.Value)
	}
	for _, child := range children {
		if label, line = labelIn(child, settings); label != "" {
			break
		}
	}
	return label, line
}
