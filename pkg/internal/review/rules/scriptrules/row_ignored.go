package scriptrules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// RowIgnored reports the single-node rows whose launch script newly runs something else than they say.
func RowIgnored(p *rules.Pass) {
	head, base := newScripts(p.Head), newScripts(p.Base)
	// A config with a new key may be a renamed one, so it is compared with the removed rows that had the same script.
	removed := map[string][]*matrix.Row{}
	for _, row := range p.RemovedRows() {
		removed[row.ScriptStem()] = append(removed[row.ScriptStem()], row)
	}
	for _, rows := range group.By(slices.Concat(p.NewRows, matrix.RowsOf(p.Diff.Touched)), (*matrix.Row).ConfigKey) {
		found := group.FlatMap(rows, head.mismatches)
		if len(found) == 0 {
			continue
		}
		before := cmp.Or(p.Base.Matrix.Config(rows[0].Config), &matrix.Config{Rows: removed[rows[0].ScriptStem()]}).Rows
		old := group.Set(group.FlatMap(before, base.mismatches), mismatch.key)
		found = slices.DeleteFunc(found, func(m mismatch) bool { return old[m.key()] })
		for _, m := range group.Unique(found, func(m mismatch) string { return m.subject }) {
			p.Report(rows[0].Path, m.line, rows[0].Config+" "+m.subject, "%s %s", quote(rows[0].Config), m.message)
		}
	}
}

// mismatch is a way in which a script does not run what its row says. The line and the value are the row's.
type mismatch struct {
	fault
	value string
}

func (m mismatch) key() string { return m.subject + " " + m.value }

// mismatches compares a row with its launch script, if it has exactly one.
func (s *scripts) mismatches(row *matrix.Row) (found []mismatch) {
	files := s.Files.Of(row)
	if len(files) != 1 || path.Ext(files[0]) != ".sh" {
		return nil
	}
	name := quote(path.Base(files[0]))
	add := func(line int, field, value, format string, args ...any) {
		found = append(found, mismatch{fault{line, row.Scenario + " " + field, fmt.Sprintf(format, args...)}, value})
	}
	// This search of the script's text works for every engine, and for scripts that cannot be followed.
	for _, setting := range shell.Settings {
		if value := row.Settings.Get(setting.Field); value != nil && slices.Contains(s.ignoredBy(files[0]), setting.Field) {
			add(value.Line, setting.Field, value.String(), "sets %s, but %s neither reads %s nor has a flag for it, "+
				"so the results would be filed under a setting that never ran. Pass it to the server, or remove it from the rows.",
				quote(setting.Field), name, quote("$"+setting.Variable))
		}
	}
	if s.Files.OwnScript(row) == "" {
		return found
	}
	for _, point := range row.Points {
		run := s.evaluate(point)
		if run.FailsAt > 0 {
			add(point.Line, "exit", row.Layout()+row.Settings.Get("kv-offload-backend").String(), "would not start at concurrency %d: with this row's values, "+
				"%s exits with an error at line %d. Add a branch for them to the script, or correct the row.", point.Conc, name, run.FailsAt)
		}
		// If it is not known which of several launches is reached, all must differ.
		all := group.FlatMap(run.Launches, func(l shell.Launch) []serving.Difference {
			return serving.Compare(serving.OfRow(row)[0], serving.OfLaunch(l))
		})
		for _, same := range group.By(all, func(d serving.Difference) serving.Property { return d.Property }) {
			if d := same[0]; len(same) == len(run.Launches) {
				add(d.Row.Line, d.Row.Source, d.Row.Written, "has %s %s, but at concurrency %d %s starts the server with %s %s. "+
					"The script decides what runs and the row what it is called, so make them agree.",
					quote(d.Row.Source), quote(d.Row.Written), point.Conc, name, d.Property, quote(d.Run.Value))
			}
		}
	}
	return found
}

func (s *scripts) ignoredBy(file string) []string {
	if _, known := s.ignored[file]; !known {
		s.ignored[file] = ignoredFields(s.Side, file)
	}
	return s.ignored[file]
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
