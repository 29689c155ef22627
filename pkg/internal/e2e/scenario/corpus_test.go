package scenario

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// Real pull requests to InferenceX, where SWEEPGATE_TEST_CORPUS names a clone that has them as branches.
func TestRealPullRequests(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("SWEEPGATE_TEST_CORPUS")
	if dir == "" {
		t.Skip("set SWEEPGATE_TEST_CORPUS to a clone of the corpus")
	}
	for branch, c := range map[string]struct {
		inlineAt int
		says     []string
		// marks counts the visible ones that a selector finds on the page.
		marks map[string]string
	}{
		"pr-1797-29e08b9": {8529, []string{"concurrency 1229: line 8515", "lost 2151", "all 25 points are new", "on 25 points"},
			map[string]string{"a.duplicate": "2", "a.is-in-progress": "25"}},
		"pr-2676-e9bee35": {0, []string{"is a subset", "+ c1, 2, 4, 6, beside the base's c8", "4 points in 4 jobs"},
			map[string]string{"a.added": "4", "a.is-in-progress": "4"}},
		"pr-1267-9c7fb6f": {2133, []string{"new, 20 points", "names PR 1057"}, map[string]string{"a.added": "20"}},
		"pr-2086-8531c9e": {0, []string{"new, 16 points", "4,917 removed", "221 configs", "only the lowest concurrency"}, map[string]string{"a": "16"}},
	} {
		t.Run(branch, func(t *testing.T) {
			w := newWorld(t, nil)
			git, err := repo.Open(dir)
			w.must(errors.Join(err, w.Repo.Borrow(dir)))
			head, err := git.Resolve(t.Context(), branch)
			w.must(err)
			base, err := git.Resolve(t.Context(), branch+"^")
			w.must(err)
			w.Repo.SetBranch(main, w.Repo.Commit("Set up", with(sweepSettings(), files{example.Workflow: example.Files()[example.Workflow]}), base))
			number, _ := strconv.Atoi(strings.Split(branch, "-")[1])
			pr := request{w.Repo.Open(githubtest.PullSpec{Number: number, Title: branch, Author: author, Head: head}), w}
			pr.label(maintainer, fullSweep)
			pr.says(c.says...)
			w.runs("running")
			if inline := pr.posted(pull.Inline); c.inlineAt != 0 && (len(inline) != 1 || inline[0].Line != c.inlineAt) {
				t.Errorf("inline comments: %+v", inline)
			}
			b := newTab(t)
			b.do(chromedp.Navigate(pr.pageURL()))
			t.Log("the page loaded in", b.ask("Math.round(performance.getEntriesByType('navigation')[0].loadEventEnd)"), "ms")
			for selector, count := range c.marks {
				b.sees(".ladder "+selector, count)
			}
			b.save(branch)
			b.becomePhone()
			b.save(branch + "-phone")
			b.laddersAreLegible()
			b.do(chromedp.EmulateViewport(1000, 800))
			b.laddersAreLegible()
		})
	}
}
