package scriptrules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// RowIgnored reports the settings of single-node rows that their launch script newly ignores.
func RowIgnored(p *rules.Pass) {
	headIgnores, baseIgnores := ignoresOn(p.Head), ignoresOn(p.Base)
	// A config with a new key may be a renamed one, so it is compared with the removed rows that had the same script.
	removed := map[string][]*matrix.Row{}
	for _, row := range p.RemovedRows() {
		removed[row.ScriptStem()] = append(removed[row.ScriptStem()], row)
	}
	seen := map[string]bool{}
	for _, row := range slices.Concat(p.NewRows, matrix.RowsOf(p.Diff.Touched)) {
		before := cmp.Or(p.Base.Matrix.Config(row.Config), &matrix.Config{Rows: removed[row.ScriptStem()]}).Rows
		for _, setting := range shell.Settings {
			subject := row.Config + " " + row.Scenario + " " + setting.Field
			if seen[subject] || !headIgnores(row, setting.Field) {
				continue
			}
			seen[subject] = true
			if !slices.ContainsFunc(before, func(was *matrix.Row) bool { return was.Scenario == row.Scenario && baseIgnores(was, setting.Field) }) {
				p.Report(row.Path, row.Settings.Get(setting.Field).Line, subject,
					"%s sets %s, but %s neither reads %s nor has a flag for it, so the results would be filed under a setting that never ran. "+
						"Pass it to the server, or remove it from the rows.",
					quote(row.Config), quote(setting.Field), quote(path.Base(p.Head.Files.Of(row)[0])), quote("$"+setting.Variable))
			}
		}
	}
}

// ignoresOn returns a test of whether a row sets a field, and runs exactly one launch script, which ignores that field.
func ignoresOn(s *change.Side) func(row *matrix.Row, field string) bool {
	ignored := map[string][]string{} // by script
	return func(row *matrix.Row, field string) bool {
		if row.Settings.Get(field) == nil || row.MultiNode() {
			return false
		}
		files := s.Files.Of(row)
		if len(files) != 1 || path.Ext(files[0]) != ".sh" {
			return false
		}
		if _, known := ignored[files[0]]; !known {
			ignored[files[0]] = ignoredFields(s, files[0])
		}
		return slices.Contains(ignored[files[0]], field)
	}
}

// ignoredFields returns the fields that neither a script nor the scripts that it runs use. It returns nil if one of those cannot be read.
func ignoredFields(s *change.Side, file string) []string {
	unused, startsServer := shell.Settings, false
	for files, i := []string{file}, 0; i < len(files); i++ {
		script := s.Script(files[i])
		if script.PastLimit || script.Unparsed != nil {
			return nil
		}
		unused, startsServer = script.Unused(unused), startsServer || script.UsesServer()
		for _, include := range script.Includes() {
			// The shared library reads the variables only to label the results.
			if strings.HasSuffix(include.Written, "_lib.sh") {
				continue
			}
			target := includedFile(s, files[i], include)
			if sibling := path.Join(path.Dir(files[i]), path.Base(include.Written)); target == "" && s.Has(sibling) {
				target = sibling
			}
			if target == "" && !include.Sourced || len(files) > maxIncludes {
				return nil
			}
			if target != "" && !slices.Contains(files, target) {
				files = append(files, target)
			}
		}
	}
	if !startsServer {
		return nil
	}
	return group.Map(unused, func(setting shell.Setting) string { return setting.Field })
}
