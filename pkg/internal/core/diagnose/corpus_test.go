package diagnose_test

import (
	"os"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// SWEEPGATE_TEST_LOG_LINES names a table of causes and lines, with a heading.
func TestLabelledLogLines(t *testing.T) {
	path := os.Getenv("SWEEPGATE_TEST_LOG_LINES")
	if path == "" {
		t.Skip("SWEEPGATE_TEST_LOG_LINES is not set")
	}
	table, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	right, all := 0, 0
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		label, line, _ := strings.Cut(row, "\t")
		got, want := diagnoseLines(t, "starting", line, stepFails), config.Cause(label)
		if label == "proves-nothing" {
			want = config.UnknownCause
		}
		if got.Line == "" || !strings.Contains(line, got.Line) {
			t.Errorf("%q: quoted %q", line, got.Line)
		}
		if label == "ambiguous" {
			continue
		}
		if all++; got.Cause == want {
			right++
		} else if want == config.Workload && got.Cause != config.UnknownCause {
			t.Errorf("%q is the author's, but was taken for %s", line, got.Cause)
		} else {
			t.Logf("%q: got %s, want %s", line, got.Cause, want)
		}
	}
	t.Logf("%d of %d lines got their cause", right, all)
	if all == 0 || right*100 < all*85 {
		t.Error("that is under 85%")
	}
}
