package setup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// relay is a step that dispatches another workflow. Its script is read by its
// looks, not parsed: what is not understood stands for any text.
type relay struct {
	target string
	line   int
	script string
	// env holds the workflow's, the job's and the step's variables.
	env map[string]string
}

const (
	// scriptValue is a value in JavaScript or in a shell: a quoted text, or the rest of the item.
	scriptValue = "(`[^`]*`|\"[^\"]*\"|'[^']*'|(?:\\$\\{\\{.*?\\}\\}|\\([^()\n]*\\)|[^\\s,;])+)"
	// maxAliases ends a chain of variables that is a loop.
	maxAliases = 6
	// minDigits is the shortest head that config.NamedRun accepts.
	minDigits = 12
)

var (
	dispatchCall = lazy.Regexp(`(?s)(?:createWorkflowDispatch\b.*?workflow_id\W+|\bgh workflow run\b[^\n]*?)([\w.-]+\.ya?ml)\b`)
	reference    = lazy.Regexp(`\$\{\{.*?\}\}|\$\{[^{}]*\}|\$\w+`)
	shortening   = lazy.Regexp(`(?:\.(?:slice|substring|substr)\(0, *|:0?:)(\d+)\)?$`)
	pullNumber   = lazy.Regexp(`\bnumber\b`)
	pullHead     = lazy.Regexp(`\bhead\W*sha\b|\bhead_sha\b`)
	variableName = lazy.Regexp(`^(?:(?:process\.)?env\.)?(\w+)$`)
)

func relaysIn(root *yamlx.Node) []relay {
	var relays []relay
	for _, job := range root.Get("jobs").Fields() {
		for _, step := range job.Value.Get("steps").Elements() {
			env := map[string]string{}
			for _, variable := range slices.Concat(root.Get("env").Fields(), job.Value.Get("env").Fields(), step.Get("env").Fields()) {
				env[variable.Key] = variable.Value.Str()
			}
			script := strings.ReplaceAll(step.Get("run").Str()+step.Get("with", "script").Str(), "\\\n", " ")
			if call := dispatchCall().FindStringSubmatch(script); call != nil {
				relays = append(relays, relay{target: call[1], line: step.Line, script: script, env: env})
			}
		}
	}
	return relays
}

// input returns what the step passes as an input, in the form of config.NamedRun.Name.
func (r relay) input(name string) (form string, passed bool) {
	name = regexp.QuoteMeta(name)
	flag := `(?:-[fF]|--(?:raw-)?field)\s+`
	if match := regexp.MustCompile(flag + `"` + name + `=([^"]*)"`).FindStringSubmatch(r.script); match != nil {
		return r.text(match[1], 0), true
	}
	if match := regexp.MustCompile(flag + name + `=` + scriptValue).FindStringSubmatch(r.script); match != nil {
		return r.text(strings.Trim(match[1], `"'`), 0), true
	}
	if match := regexp.MustCompile(`(?s)\binputs\b.*?[\s{,]['"]?` + name + `['"]?: *` + scriptValue).FindStringSubmatch(r.script); match != nil {
		return r.value(match[1], 0), true
	}
	return "", false
}

// text fills in the references of a text.
func (r relay) text(text string, depth int) string {
	return reference().ReplaceAllStringFunc(text, func(ref string) string { return r.value(strings.Trim(ref, "${} "), depth) })
}

// value gives the form of an expression's value.
func (r relay) value(expression string, depth int) string {
	if depth > maxAliases || expression == "" {
		return "*"
	}
	if strings.ContainsAny(expression[:1], "`\"'$") {
		return r.text(strings.Trim(expression, "`\"'"), depth+1)
	}
	if cut := shortening().FindStringSubmatch(expression); cut != nil {
		if digits, _ := strconv.Atoi(cut[1]); digits >= minDigits && r.value(strings.TrimSuffix(expression, cut[0]), depth+1) == "{sha}" {
			return "{sha}"
		}
		return "*"
	}
	if name := variableName().FindStringSubmatch(expression); name != nil {
		if set := regexp.MustCompile(`(?m)^\s*(?:\w+ )?` + name[1] + ` ?= ?` + scriptValue).FindStringSubmatch(r.script); set != nil {
			return r.value(set[1], depth+1)
		}
		if text, set := r.env[name[1]]; set {
			return r.text(text, depth+1)
		}
	}
	switch {
	case pullNumber().MatchString(expression):
		return "{pr}"
	case pullHead().MatchString(expression):
		return "{sha}"
	}
	return "*"
}
