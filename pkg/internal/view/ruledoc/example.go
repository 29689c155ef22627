package ruledoc

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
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

//go:embed examples/*.txtar
var archives embed.FS

// hunk is an edit to one file, in the lines of a diff. Without a line to keep or
// remove, it appends.
type hunk struct {
	role, path string
	lines      string
}

type ruleExample struct {
	rule  string
	hunks []hunk
}

func readExample(rule string) (ruleExample, error) {
	e := ruleExample{rule: rule}
	names, _ := fs.Glob(archives, "examples/*") // embedded files are always there
	for _, archive := range names {
		data, _ := archives.ReadFile(archive)
		for _, file := range txtar.Parse(data).Files {
			if name := strings.Fields(file.Name); name[0] == rule {
				e.hunks = append(e.hunks, hunk{name[1], name[2], string(file.Data)})
			}
		}
	}
	if len(e.hunks) == 0 {
		return e, fmt.Errorf("%s has no example", rule)
	}
	return e, nil
}

func (e ruleExample) show(role string) (text string) {
	for _, h := range e.hunks {
		if h.role == role {
			text += "# " + map[string]string{"recipes": "in the official recipes: "}[role] + h.path + "\n" + h.lines
		}
	}
	return text
}

func (e ruleExample) apply(role string, files map[string]string) (map[string]string, error) {
	files = maps.Clone(files)
	for _, h := range e.hunks {
		if h.role != role {
			continue
		}
		var before, after string
		for line := range strings.Lines(h.lines) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		switch {
		case before == "":
			files[h.path] += after
		case strings.Contains(files[h.path], before):
			files[h.path] = strings.Replace(files[h.path], before, after, 1)
		default:
			return nil, fmt.Errorf("an example of %s edits what %s does not have", e.rule, h.path)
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
