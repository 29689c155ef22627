package review_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// filesIn reads a folder, which need not exist.
func filesIn(t *testing.T, folder ...string) files {
	t.Helper()
	all, root := files{}, os.DirFS(filepath.Join(folder...))
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, path)
		all[path] = string(data)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return all
}

// Each case is base/ with NAME/base/ laid over it, and then NAME/head/.
func TestCasesFromOutside(t *testing.T) {
	folder := os.Getenv("SWEEPGATE_TEST_CASES")
	if folder == "" {
		t.Skip("set SWEEPGATE_TEST_CASES to a folder of cases")
	}
	var cases map[string]struct {
		Fires                  string
		Jobs, Changed, Touched *int
	}
	if err := json.Unmarshal([]byte(filesIn(t, folder)["expect.json"]), &cases); err != nil {
		t.Fatal(err)
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			base := over(filesIn(t, folder, "base"), filesIn(t, folder, name, "base"))
			report, err := review.Run(t.Context(), review.Input{
				Base: example.Commit("base", base), Head: example.Commit("head", over(base, filesIn(t, folder, name, "head"))), Settings: config.Default(), PR: 900,
			})
			if err != nil {
				t.Fatal(err)
			}
			loud := slices.DeleteFunc(report.Findings, func(f review.Finding) bool { return f.Severity.Below(config.Warning) })
			if fired := slices.ContainsFunc(loud, func(f review.Finding) bool { return f.Rule == want.Fires }); !fired && (want.Fires != "" || len(loud) > 0) {
				t.Errorf("got %+v, want %q", loud, want.Fires)
			}
			for count, got := range map[*int]int{want.Jobs: len(report.Plan.Jobs()), want.Changed: len(report.Diff.Changed), want.Touched: len(report.Diff.Touched)} {
				if count != nil && got != *count {
					t.Errorf("a count is %d, want %d", got, *count)
				}
			}
		})
	}
}
