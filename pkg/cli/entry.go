package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

type entryFlags struct {
	changeFlags
	description []string
	appendOnly  bool
}

func newEntry() *cobra.Command {
	var f entryFlags
	cmd := f.attach(&cobra.Command{
		Use:   "entry",
		Short: "Append a changelog entry for the configs that the working tree changes",
		Args:  cobra.NoArgs,
	}, f.run, "base", "pr")
	cmd.Flags().StringArrayVarP(&f.description, "description", "m", nil, "a line of the description, `TEXT`; may be repeated (default: what changes)")
	cmd.Flags().BoolVar(&f.appendOnly, "append-only", false, "sweep only the added points; the change must do nothing else")
	return cmd
}

const appendOnlyLine = "append-only: true\n"

func (f *entryFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	if slices.ContainsFunc(f.description, func(line string) bool { return strings.TrimSpace(line) == "" }) {
		return errors.New("-m is empty; say what changes, or leave it out")
	}
	w, err := f.workingChangelog(ctx)
	if err != nil {
		return err
	}
	report, err := review.Run(ctx, w.Input)
	if err != nil {
		return err
	}
	if report.Partial {
		return errors.New("the changelog or a master config does not parse; `sweepgate check` says where")
	}
	keys, scenarios := unlogged(report)
	if len(keys) == 0 {
		say(out, "No entry is needed: every config that gains or changes points has one.")
		return nil
	}
	if own := w.ownEntryFiles(); len(own) > 0 {
		return fmt.Errorf("a pull request has one entry; add %s to `config-keys` in %s, or give --pr if that file is another pull request's",
			strings.Join(keys, ", "), own[0])
	}
	if report.Changelog.AppendOnly && !f.appendOnly {
		return fmt.Errorf("this change has an `append-only` entry, so it cannot add an ordinary one; give --append-only, or remove that line from %s", w.path)
	}
	if w.Base.Has(w.entryFile()) {
		return fmt.Errorf("%s has been merged already; check --pr", w.entryFile())
	}
	if len(f.description) == 0 {
		f.description = phrase.Changes(report, keys)
	}
	fields := yamlList("config-keys", keys) + yamlList("scenario-type", scenarios) + yamlList("description", f.description)
	if w.folder == "" {
		fields += "pr-link: " + cmp.Or(w.link(), "XXX") + "\n"
	}

	// The rule itself says whether the change qualifies, so it must be on.
	trial := w.Input
	trial.Head, trial.Settings.Rules = w.Head.With(w.withEntry(fields+appendOnlyLine)), nil
	tried, err := review.Run(ctx, trial)
	if err != nil {
		return err
	}
	objections := group.Filter(tried.Findings, func(finding review.Finding) bool { return finding.Rule == "append-only" })
	if f.appendOnly {
		if len(objections) > 0 {
			return fmt.Errorf("the change does not qualify for --append-only: %s", objections[0].Message)
		}
		fields += appendOnlyLine
	}
	file, content := w.withEntry(fields)
	if err := w.write(file, content); err != nil {
		return err
	}
	verb, indent := "Wrote", ""
	if w.folder == "" {
		verb, indent, fields = "Appended to", "  ", listItem(fields)
	}
	say(out, "%s %s:", verb, file)
	if !f.appendOnly && len(objections) == 0 {
		all := group.FlatMap(keys, func(key string) []matrix.Point { return report.HeadMatrix.Config(key).Points() })
		fields += fmt.Sprintf("\nThis change only adds points to existing curves. To run only them (%d of %d), add this line to the entry:\n\n%s",
			len(tried.Plan.Points), len(all), indent+appendOnlyLine)
	}
	return writeText(out, "\n"+fields)
}

// withEntry returns the file that an entry with these fields goes into, and its new content.
func (w *workingChangelog) withEntry(fields string) (file string, content []byte) {
	if w.folder != "" {
		return w.entryFile(), []byte(fields)
	}
	return w.path, changelog.Append(w.head, listItem(fields))
}

func listItem(fields string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(fields, "\n"), "\n", "\n  ") + "\n"
}

// unlogged returns the changed configs that no new entry selects, and their changed scenarios.
// scenarios is nil if an entry without `scenario-type` selects exactly those.
func unlogged(report *review.Report) (keys, scenarios []string) {
	for _, point := range append(report.Diff.New(), report.Diff.Touched...) {
		if !slices.ContainsFunc(report.Changelog.Entries, func(entry changelog.Entry) bool { return entry.Selects(point.Row.Curve) }) {
			keys, scenarios = append(keys, point.Row.Config), append(scenarios, point.Row.Scenario)
		}
	}
	slices.Sort(keys)
	slices.Sort(scenarios)
	keys, scenarios = slices.Compact(keys), slices.Compact(scenarios)
	for _, key := range keys {
		for _, scenario := range report.HeadMatrix.Config(key).Scenarios {
			if matrix.IsTextScenario(scenario) != slices.Contains(scenarios, scenario) {
				return keys, scenarios
			}
		}
	}
	return keys, nil
}

var plainName = regexp.MustCompile(`^[a-z]\w*(-[\w.]+|\.\w+)+$`)

func yamlList(field string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	text := field + ":\n"
	for _, item := range items {
		if !plainName.MatchString(item) {
			item = strconv.Quote(item) // Go's escapes are YAML's too
		}
		text += "  - " + item + "\n"
	}
	return text
}
