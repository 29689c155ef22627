package config

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// NamedRun is a workflow whose dispatched runs say in their names what they sweep.
type NamedRun struct {
	Workflow string
	// Name is the whole run name. {pr} stands for the pull request's number, {sha} for
	// 12 or more digits of its head, and * for any text.
	Name string
}

// Matches reports whether a run's name is that of a sweep of a pull request's head.
func (n NamedRun) Matches(name string, pr int, head string) bool {
	// A * must not swallow part of a number or a SHA beside it.
	pattern := strings.NewReplacer(`\*\{`, `\*\b\{`, `\}\*`, `\}\b\*`).Replace(regexp.QuoteMeta(n.Name))
	pattern = strings.NewReplacer(`\*`, ".*", `\{pr\}`, strconv.Itoa(pr), `\{sha\}`, `([0-9a-f]{12,})`).Replace(pattern)
	form, err := regexp.Compile("^" + pattern + "$")
	if err != nil {
		return false
	}
	match := form.FindStringSubmatch(name)
	return len(match) > 1 && strings.HasPrefix(head, match[1])
}

func (d *decoder) follow(section yamlx.Pair, into *Sweep) {
	into.Follow = []string{}
	for _, item := range list(section) {
		if !item.Value.Is(yamlx.Map) {
			into.Follow = append(into.Follow, d.workflow(item))
			continue
		}
		var named NamedRun
		d.section(item, fields{
			"workflow": func(p yamlx.Pair) { named.Workflow = d.workflow(p) },
			"run-name": func(p yamlx.Pair) { named.Name = d.runName(p) },
		})
		d.require(item, "workflow", "run-name")
		into.FollowNamed = append(into.FollowNamed, named)
	}
}

func (d *decoder) runName(p yamlx.Pair) string {
	name := p.Value.Str()
	d.checkTyped(p.Line, name)
	if strings.Count(name, "{pr}") != 1 || strings.Count(name, "{sha}") != 1 {
		d.wrong(p, "a name in quotes that has `{pr}` and `{sha}` once each, such as `\"* PR #{pr} @ {sha}\"`")
	}
	return name
}
