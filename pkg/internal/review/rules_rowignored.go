package review

import (
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
)

var rowIgnored = Rule{
	ID: "row-ignored", Level: config.Warning,
	Doc: "A single-node row sets `ep`, `dp-attn` or `spec-decoding`, and its script neither reads the variable (`EP_SIZE`, `DP_ATTENTION`, `SPEC_DECODING`) nor has a flag for it. Being listed in `check_env_vars` is no read. A wrapper is judged by the script that it runs.",
	run: func(p *ruleRun) {
		head, base := newScriptJudge(p.change, p.head), newScriptJudge(p.change, p.base)
		renamed := map[string][]*matrix.Row{} // the rows of configs that are gone, by their scripts' stem
		for _, row := range rowsOf(p.diff.Removed) {
			if p.head.matrix.Config(row.Config) == nil {
				renamed[row.ScriptStem()] = append(renamed[row.ScriptStem()], row)
			}
		}
		seen := map[string]bool{}
		for _, row := range slices.Concat(p.newRows, rowsOf(p.diff.Touched)) {
			for _, setting := range launch.Settings() {
				subject := row.Config + " " + row.Scenario + " " + setting.Field
				if seen[subject] || !head.ignores(row, setting) {
					continue
				}
				seen[subject] = true
				before := renamed[row.ScriptStem()]
				if old := p.base.matrix.Config(row.Config); old != nil {
					before = old.Rows
				}
				if slices.ContainsFunc(before, func(was *matrix.Row) bool { return was.Scenario == row.Scenario && base.ignores(was, setting) }) {
					continue
				}
				p.report(row.Path, row.Settings.Get(setting.Field).Line, subject,
					"%s sets %s, but %s neither reads %s nor has a flag for it, so the results would be filed under a setting that never ran. Pass it to the server, or remove it from the rows.",
					quote(row.Config), quote(setting.Field), quote(path.Base(head.scriptOf(row))), quote("$"+setting.Variable))
			}
		}
	},
}

// scriptJudge tells which of a row's settings its launch script ignores, on one side.
type scriptJudge struct {
	change  *change
	side    *side
	ignored map[string][]string // fields, by script
}

func newScriptJudge(c *change, s *side) *scriptJudge {
	return &scriptJudge{c, s, map[string][]string{}}
}

// scriptOf returns "" unless the row is known to run one launch script.
func (j *scriptJudge) scriptOf(row *matrix.Row) string {
	if files := j.side.files.Of(row); len(files) == 1 && path.Ext(files[0]) == ".sh" && !row.MultiNode() {
		return files[0]
	}
	return ""
}

func (j *scriptJudge) ignores(row *matrix.Row, setting launch.Setting) bool {
	if row.Settings.Get(setting.Field) == nil {
		return false
	}
	file := j.scriptOf(row)
	if _, judged := j.ignored[file]; !judged && file != "" {
		j.ignored[file] = j.ignoredBy(file)
	}
	return slices.Contains(j.ignored[file], setting.Field)
}

// ignoredBy follows a script into those that it runs. Where one is unknown, nothing is ignored.
func (j *scriptJudge) ignoredBy(file string) []string {
	var used, ignored []string
	serves, files := false, []string{file}
	for i := 0; i < len(files); i++ {
		script := j.change.scriptIfReadable(j.side.commit, files[i])
		if script.PastLimit || script.Unparsed != nil {
			return nil
		}
		serves, used = serves || script.Serves(), append(used, script.Uses()...)
		for _, include := range script.Includes() {
			// The shared library reads the variables only to label the results.
			if strings.HasSuffix(include.Written, "_lib.sh") {
				continue
			}
			target := includedFile(j.side.commit, files[i], include)
			if sibling := path.Join(path.Dir(files[i]), path.Base(include.Written)); target == "" && j.side.commit.Has(sibling) {
				target = sibling
			}
			if target == "" && !include.Sourced || len(files) > maxIncludedScripts {
				return nil
			}
			if target != "" && !slices.Contains(files, target) {
				files = append(files, target)
			}
		}
	}
	for _, setting := range launch.Settings() {
		if serves && !slices.Contains(used, setting.Field) {
			ignored = append(ignored, setting.Field)
		}
	}
	return ignored
}
