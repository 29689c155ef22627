package scenario

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func TestOnlyTheCookbooksFolderIsRead(t *testing.T) {
	t.Parallel()
	// The way to the folder is three lists, and under its former name one more.
	for docs, lists := range map[string]int{"docs": 3, "docs_new": 4} {
		t.Run(docs, func(t *testing.T) {
			sglang := strings.Replace(example.Files()[example.Master], "framework: vllm", "framework: sglang", 1)
			w := newWorld(t, files{config.Path: "cookbook: upstream/sglang\n", example.Master: sglang})
			pr := w.open(files{example.Script: "sglang serve --tp $TP\n"})
			pr.shows(reviewCheck, "success", "The cookbook could not be read")

			const treeLimit = 50
			w.Hub.Configure(func(options *githubtest.Options) { options.TreeLimit = treeLimit })
			huge := files{
				"docs/index.md": "",
				docs + "/src/snippets/configs/example/heron-70b.jsx": `export const config = {modelNames: {default: "example/Heron-70B-FP8"},
					cells: [{match: {hw: "h200"}, verified: true, flags: ["--a"]}]};`,
				docs + "/src/snippets/configs/example/crane.jsx":           "export const config = {};",
				docs + "/src/snippets/autoregressive/egret-deployment.jsx": "export const Page = () => <p/>;",
			}
			for i := range treeLimit {
				huge[fmt.Sprintf("%s/%d/a.py", []string{"code", docs}[i%2], i)] = fmt.Sprint(i)
			}
			upstream, err := w.Hub.NewRepo("upstream", "sglang")
			w.must(err)
			upstream.SetBranch(main, upstream.Commit("Start", huge))
			reads := func(act func()) map[string]int {
				counts := map[string]int{}
				for _, call := range w.callsDuring(act) {
					if _, address, is := strings.Cut(call.Path, "/upstream/sglang/git/"); is {
						_, query, _ := strings.Cut(address, "?")
						counts[path.Dir(address)+query]++
					}
				}
				return counts
			}
			if got, want := fmt.Sprint(reads(pr.poke)), fmt.Sprintf("map[blobs:1 ref/heads:1 trees:%d treesrecursive=1:1]", lists); got != want {
				t.Errorf("got the calls %s, want %s", got, want)
			}
			pr.says("`heron-70b.jsx`", "Missing: `--a`.", "Only in the launch: `--tp-size`.")

			egret := files{example.Master: strings.Replace(sglang, "example/Heron-70B-FP8", "example/Egret-9B", 1)}
			if got := reads(func() { pr.Push("Another model", egret) }); len(got) > 0 {
				t.Errorf("not cached: %v", got)
			}
			pr.says("cannot be compared", "/upstream/sglang/blob/HEAD/"+docs+"/src/snippets/autoregressive/egret-deployment.jsx")
		})
	}
}
