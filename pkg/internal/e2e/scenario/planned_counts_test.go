package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestAPlanOfOver256JobsGoesInBatchesAndEveryCountAgrees(t *testing.T) {
	concs := make([]string, 300)
	for i := range concs {
		concs[i] = fmt.Sprint(i + 1)
	}
	w, change := planWorld(t, nil), bump()
	change[example.Master] = strings.Replace(change[example.Master], "[4, 8]", "["+strings.Join(concs, ", ")+"]", 1)
	pr := w.open(change)
	pr.says("305 points in 305 jobs, including 1 eval")
	pr.says("| `h200` | 305 |")
	pr.label(maintainer, "full-sweep-enabled")
	var got []string
	for _, batch := range w.planned(w.Repo.Runs()[0]).Batches {
		got = append(got, fmt.Sprint(len(batch.Jobs), " ", batch.Name))
	}
	if text := strings.Join(got, ", "); text != "256 single-node, 47 single-node, 1 single-node eval" {
		t.Errorf("after the canary come %s", text)
	}
}
