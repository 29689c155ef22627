package scriptrules

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// RowIgnored reports the single-node rows whose launch script newly runs something else than they say.
func RowIgnored(p *rules.Pass) {
	head, base, removedRows := &scripts{Side: p.Head}, &scripts{Side: p.Base}, p.RemovedRows()
	for _, rows := range group.By(slices.Concat(p.NewRows, matrix.RowsOf(p.Diff.Touched)), (*matrix.Row).ConfigKey) {
		found := group.FlatMap(rows, head.mismatches)
		if len(found) == 0 {
			continue
		}
		// A config with a new key may be a renamed one, so it is compared with the removed rows that had the same script.
		removed := group.Filter(removedRows, func(row *matrix.Row) bool { return row.ScriptStem() == rows[0].ScriptStem() })
		before := cmp.Or(p.Base.Matrix.Config(rows[0].Config), &matrix.Config{Rows: removed}).Rows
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

// switchVariables are the variables in which a script gets the fields that turn something on.
var switchVariables = map[string]string{"ep": "EP_SIZE", "dp-attn": "DP_ATTENTION", "spec-decoding": "SPEC_DECODING"}

// mismatches compares a row with its launch script, if it has one of its own.
func (s *scripts) mismatches(row *matrix.Row) (found []mismatch) {
	file := s.Files.OwnScript(row)
	if file == "" || len(row.Recipes()) > 0 {
		return nil
	}
	name, inRow := quote(path.Base(file)), serving.OfRow(row)[0]
	// A backend that is new to sweepgate may be turned on in any way, but not by scripts that never name it.
	backend := row.Settings.Get("kv-offload-backend", "name")
	namesBackend := func(script string) bool {
		return strings.Contains(string(s.Text(script))+s.library(script), backend.Str())
	}
	if backend != nil && inRow[serving.Offloading].Value == "" && !slices.ContainsFunc(s.Scripts(row), namesBackend) {
		inRow[serving.Offloading] = serving.Fact{Value: serving.On, Source: "kv-offload-backend", Written: backend.Str(), Line: backend.Line}
	}
	add := func(line int, field, value, format string, args ...any) {
		found = append(found, mismatch{fault{line, row.Scenario + " " + field, fmt.Sprintf(format, args...)}, value})
	}
	for _, point := range row.Points {
		run := s.evaluate(point)
		if run.FailsAt > 0 {
			add(point.Line, "exit", row.Layout()+row.Settings.Get("kv-offload-backend").String(), "would not start at concurrency %d: with this row's values, "+
				"%s exits with an error at line %d. Add a branch for them to the script, or correct the row.", point.Conc, name, run.FailsAt)
		}
		if len(run.Launches) == 1 && len(run.Launches[0].Unset) > 0 {
			add(point.Line, "unset", row.Layout(), "would not start at concurrency %d: with this row's values, nothing in %s sets %s, which a flag needs. "+
				"Correct that name, add a branch to the script, or correct the row.", point.Conc, name, quote("$"+run.Launches[0].Unset[0]))
		}
		// If it is not known which of several launches is reached, all must differ.
		all := group.FlatMap(run.Launches, func(l shell.Launch) []serving.Difference { return serving.Compare(inRow, serving.OfLaunch(l)) })
		for _, same := range group.By(all, func(d serving.Difference) serving.Property { return d.Property }) {
			switch d, variable := same[0], switchVariables[same[0].Row.Source]; {
			case len(same) < len(run.Launches):
			case variable != "" && d.Run.Source == "" && !bytes.Contains(s.Text(file), []byte(variable)):
				add(d.Row.Line, d.Row.Source, d.Row.Written, "sets %s, but %s neither reads `$%s` nor has a flag for it, so the results would be filed "+
					"under a setting that never ran. Pass it to the server, or remove it from the rows.", quote(d.Row.Source), name, variable)
			default:
				add(d.Row.Line, d.Row.Source, d.Row.Written, "has %s %s, but at concurrency %d %s starts the server with %s %s. "+
					"The script decides what runs and the row what it is called, so make them agree.",
					quote(d.Row.Source), quote(d.Row.Written), point.Conc, name, d.Property, quote(d.Run.Value))
			}
		}
	}
	return found
}
