package ruledoc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// ruleExample is a rule's examples. Package rules describes their format.
type ruleExample struct {
	rule  string
	edits []txtar.File
}

func (e ruleExample) show(role string) (text string) {
	for _, edit := range e.edits {
		if path, hasRole := strings.CutPrefix(edit.Name, role+" "); hasRole {
			text += "# " + map[string]string{"recipes": "in the official recipes: "}[role] + path + "\n" + string(edit.Data)
		}
	}
	return text
}

// apply makes the edits of one role. An edit that only adds lines appends them.
func (e ruleExample) apply(role string, files map[string]string) (map[string]string, error) {
	files = maps.Clone(files)
	for _, edit := range e.edits {
		path, hasRole := strings.CutPrefix(edit.Name, role+" ")
		if !hasRole {
			continue
		}
		var before, after string
		for line := range strings.Lines(string(edit.Data)) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		switch {
		case before == "":
			files[path] += after
		case strings.Contains(files[path], before):
			files[path] = strings.Replace(files[path], before, after, 1)
		default:
			return nil, fmt.Errorf("an example of %s edits what %s does not have", e.rule, path)
		}
	}
	return files, nil
}

// findings returns the rule's own findings for the change with the given role.
func (e ruleExample) findings(ctx context.Context, role string) ([]review.Finding, error) {
	base, baseErr := e.apply("given", example.Files())
	head, headErr := e.apply(role, base)
	recipes, recipesErr := e.apply("recipes", map[string]string{})
	in := review.Input{
		Base: example.Commit("base", base), Head: example.Commit("head", head), PR: 8, Today: time.Now(),
		Recipes: func(context.Context) (*repo.Commit, error) { return example.Commit("recipes", recipes), nil },
	}
	var settingsErr error
	in.Settings, settingsErr = config.Load(ctx, in.Base, review.RuleIDs())
	if err := errors.Join(baseErr, headErr, recipesErr, settingsErr); err != nil {
		return nil, err
	}
	report, err := review.Run(ctx, in)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(report.Findings, func(f review.Finding) bool { return f.Rule != e.rule }), nil
}
