package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

type entryFlags struct {
	changeFlags
	description []string
	appendOnly  bool
}

func newEntry() *cobra.Command {
	var f entryFlags
	cmd := &cobra.Command{
		Use:   "entry",
		Short: "Append an entry for the configs that the working tree changes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.withGit(func(git *repo.Git) error {
				w, err := f.workingChangelog(cmd.Context(), git)
				if err != nil {
					return err
				}
				return f.add(cmd.Context(), cmd.OutOrStdout(), w)
			})
		},
	}
	f.addDir(cmd)
	f.addBase(cmd)
	f.addPR(cmd)
	cmd.Flags().StringArrayVarP(&f.description, "description", "m", nil, "a line of the description, `TEXT`; may be repeated (default: what changes)")
	cmd.Flags().BoolVar(&f.appendOnly, "append-only", false, "run only the added points, if the change qualifies")
	return cmd
}

const appendOnlyLine = "append-only: true\n"

func (f *entryFlags) add(ctx context.Context, out io.Writer, w *workingChangelog) error {
	if slices.ContainsFunc(f.description, func(line string) bool { return strings.TrimSpace(line) == "" }) {
		return errors.New("-m is empty; say what changes, or leave it out")
	}
	report, err := review.Run(ctx, w.Input)
	if err != nil {
		return err
	}
	if report.Partial {
		return errors.New("the changelog or a master does not parse; `sweepgate check` says where")
	}
	keys, scenarios := unlogged(report)
	if len(keys) == 0 {
		say(out, "No entry is needed: every config that gains or changes points has one.")
		return nil
	}
	if own := w.ownEntryFiles(); len(own) > 0 {
		return fmt.Errorf("a pull request has one entry; add %s to `config-keys` in %s", strings.Join(keys, ", "), own[0])
	}
	if report.Changelog.AppendOnly && !f.appendOnly {
		return fmt.Errorf("this change's entry is `append-only`, and no ordinary one may stand beside it; give --append-only, or remove that line from %s", w.path)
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
	objection := firstMessage(tried, "append-only")
	if f.appendOnly {
		if objection != "" {
			return fmt.Errorf("the change does not qualify for --append-only: %s", objection)
		}
		fields += appendOnlyLine
	}
	if err := w.addEntry(out, fields); err != nil {
		return err
	}
	if !f.appendOnly && objection == "" {
		line := appendOnlyLine
		if w.folder == "" {
			line = "  " + line
		}
		fmt.Fprintf(out, "\nThis change only adds points to existing curves. To run only them (%d of %d), add this line to the entry:\n\n%s",
			len(tried.Plan.Points), countPoints(report, keys), line)
	}
	return nil
}

// withEntry returns the file that an entry with these fields goes into, and its new content.
func (w *workingChangelog) withEntry(fields string) (file string, content []byte) {
	if w.folder != "" {
		return w.entryFile(), []byte(fields)
	}
	return w.path, changelog.Append(w.head, listItem(fields))
}

// addEntry writes the entry, and shows it.
func (w *workingChangelog) addEntry(out io.Writer, fields string) error {
	file, content := w.withEntry(fields)
	if w.folder != "" {
		if err := w.writeEntryFile(file, content); err != nil {
			return err
		}
		say(out, "Wrote %s:", file)
		return writeText(out, "\n"+fields)
	}
	if err := w.write(content); err != nil {
		return err
	}
	say(out, "Appended to %s:", file)
	return writeText(out, "\n"+listItem(fields))
}

func listItem(fields string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(fields, "\n"), "\n", "\n  ") + "\n"
}

func countPoints(report *review.Report, keys []string) (count int) {
	for _, key := range keys {
		count += len(report.HeadMatrix.Config(key).Points())
	}
	return count
}

// firstMessage returns that of a rule's first finding, or "".
func firstMessage(report *review.Report, rule string) string {
	for _, finding := range report.Findings {
		if finding.Rule == rule {
			return finding.Message
		}
	}
	return ""
}

// unlogged returns the changed configs that no new entry selects. The scenarios are
// nil when the default selects just those that changed.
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
