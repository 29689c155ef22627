package ruledoc_test

import (
	"flag"
	"os"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/view/ruledoc"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

// Making the page runs every rule's failing and passing example.
func TestThePageIsUpToDate(t *testing.T) {
	const file = "../../../../docs/rules.md"
	page, err := ruledoc.Page(t.Context())
	if err == nil && *update {
		err = os.WriteFile(file, []byte(page), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if onDisk, _ := os.ReadFile(file); string(onDisk) != page {
		t.Error("docs/rules.md has drifted; run go test ./pkg/internal/view/ruledoc -update")
	}
}
