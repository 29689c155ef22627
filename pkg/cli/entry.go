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
	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/review"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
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

func (f *entryFlags) add(ctx context.Context, out io.Writer, w *workingChangelog) error {
	report, err := review.Run(ctx, w.Input)
	if err != nil {
		return err
	}
	if report.Partial {
		return errors.New("the changelog or a master does not parse; `sweepgate check` says where")
	}
	keys, scenarios := unlogged(report)
	if len(keys) == 0 {
		fmt.Fprintln(out, "No entry is needed: every config that gains or changes points has one.")
		return nil
	}
	if len(f.description) == 0 {
		f.description = render.Changes(report, keys)
	}
	fields := yamlList("config-keys", keys) + yamlList("scenario-type", scenarios) + yamlList("description", f.description)
	entry, option := "- "+fields[2:]+"  pr-link: "+cmp.Or(w.link(), "XXX")+"\n", "  append-only: true\n"
	file, done, write := w.path, "Appended to", w.write
	content := func(entry string) []byte { return changelog.Append(w.head, entry) }
	if own := w.ownEntryFiles(); len(own) > 0 {
		return fmt.Errorf("a pull request has one entry; add %s to `config-keys` in %s", strings.Join(keys, ", "), own[0])
	} else if w.Base.Has(w.entryFile()) {
		return fmt.Errorf("%s has been merged already; check --pr", w.entryFile())
	} else if w.folder != "" {
		entry, option, file, done = strings.ReplaceAll(fields[2:], "\n  ", "\n"), option[2:], w.entryFile(), "Wrote"
		content, write = func(entry string) []byte { return []byte(entry) }, func(text []byte) error { return w.writeEntryFile(file, text) }
	}
	trial := w.Input
	trial.Head, trial.Settings.Rules = w.Head.With(file, content(entry+option)), nil
	tried, err := review.Run(ctx, trial)
	if err != nil {
		return err
	}
	objection := firstFinding(tried, "append-only")
	if f.appendOnly && objection.Rule != "" {
		return fmt.Errorf("the change does not qualify for --append-only: %s", objection.Message)
	} else if f.appendOnly {
		entry += option
	}
	if err := write(content(entry)); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s %s:\n\n%s", done, file, entry)
	if !f.appendOnly && objection.Rule == "" {
		fmt.Fprintf(out, "\nThis change only adds points to existing curves. To run only them (%d of %d), add this line to the entry:\n\n%s", len(tried.Plan.Points), countPoints(report, keys), option)
	}
	return nil
}

func countPoints(report *review.Report, keys []string) (count int) {
	for _, key := range keys {
		count += len(report.HeadMatrix.Config(key).Points())
	}
	return count
}

func firstFinding(report *review.Report, rule string) review.Finding {
	if at := slices.IndexFunc(report.Findings, func(f review.Finding) bool { return f.Rule == rule }); at >= 0 {
		return report.Findings[at]
	}
	return review.Finding{}
}

// unlogged returns the changed configs that no new entry names. The scenarios are
// nil when the default selects just those that changed.
func unlogged(report *review.Report) (keys, scenarios []string) {
	for _, point := range append(report.Diff.New(), report.Diff.Touched...) {
		row := point.Row
		if slices.ContainsFunc(report.Changelog.Entries, func(entry changelog.Entry) bool {
			return slices.ContainsFunc(entry.Keys(), func(key *yamlx.Node) bool { return matrix.Fits(key.Text, row.Config) })
		}) {
			continue
		}
		keys, scenarios = append(keys, row.Config), append(scenarios, row.Scenario)
	}
	keys, scenarios = slices.Compact(slices.Sorted(slices.Values(keys))), slices.Compact(slices.Sorted(slices.Values(scenarios)))
	for _, key := range keys {
		for _, scenario := range report.HeadMatrix.Config(key).Scenarios {
			if byDefault := scenario == matrix.FixedSeqLen || scenario == matrix.AgenticCoding; byDefault != slices.Contains(scenarios, scenario) {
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
	text := "  " + field + ":\n"
	for _, item := range items {
		if !plainName.MatchString(item) {
			item = strconv.Quote(item) // Go's escapes are YAML's too
		}
		text += "    - " + item + "\n"
	}
	return text
}
