package ruledoc_test

import (
	_ "embed"
	"flag"
	"os"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/ruledoc"
)

//go:embed introduction.md
var introduction string

var update = flag.Bool("update", false, "rewrite docs/reference/rules.md")

// Making the page runs every rule's failing and passing example.
func TestThePageIsUpToDate(t *testing.T) {
	const file = "../../../../docs/reference/rules.md"
	page := introduction
	for _, id := range review.RuleIDs() {
		section, err := ruledoc.Explain(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		page += "\n" + section
	}
	if *update {
		if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if onDisk, _ := os.ReadFile(file); string(onDisk) != page {
		t.Error("docs/reference/rules.md has drifted; run go test ./pkg/internal/view/ruledoc -update")
	}
}
