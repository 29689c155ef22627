// Package example is a small benchmark repository, for the demo and the tests.
package example

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// The paths of the files that changes edit.
const (
	Master    = "configs/example-master.yaml"
	Changelog = "perf-changelog.yaml"
	Script    = "benchmarks/single_node/heron_fp8_h200.sh"
	Checklist = "docs/PR_REVIEW_CHECKLIST.md"
	Owners    = ".github/CODEOWNERS"
	Floors    = "utils/evals/thresholds.yaml"
	Workflow  = ".github/workflows/sweep.yml"
)

// The keys of its configs.
const (
	SingleNode = "heron-fp8-h200-vllm"
	MultiNode  = "heron-fp4-gb200-dynamo"
)

//go:embed all:files
var embedded embed.FS

// Files returns the repository's files by path.
func Files() map[string]string {
	files := map[string]string{}
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(embedded, "files", func(path string, entry fs.DirEntry, _ error) error {
		if content, _ := embedded.ReadFile(path); !entry.IsDir() {
			files[strings.TrimPrefix(path, "files/")] = string(content)
		}
		return nil
	})
	return files
}

// Edit returns a file with each old text replaced, once, by the new text after
// it. It panics if an old text is not there.
func Edit(path string, oldAndNew ...string) string {
	return replaceEach(path, Files()[path], oldAndNew)
}

func replaceEach(name, content string, oldAndNew []string) string {
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(content, pair[0]) {
			panic(fmt.Sprintf("example: %s has no %q", name, pair[0]))
		}
		content = strings.Replace(content, pair[0], pair[1], 1)
	}
	return content
}

// Entry returns a changelog entry, with the blank line before it.
func Entry(pr int, description string, keys ...string) string {
	return fmt.Sprintf("\n- config-keys:\n    - %s\n  description:\n    - %q\n  pr-link: https://github.example/example/benchmarks/pull/%d\n",
		strings.Join(keys, "\n    - "), description, pr)
}

// Bump returns a faultless change: a new image for the single-node config, with its entry.
func Bump(pr int, tag string) map[string]string {
	return map[string]string{
		Master:    Edit(Master, "v0.20.0", tag),
		Changelog: Files()[Changelog] + Entry(pr, "Update the image", SingleNode),
	}
}

// RecipePage is where the single-node config's recipe would be published.
const RecipePage = "https://recipes.vllm.ai/example/Heron-70B"

// SignOff returns the checklist with every box ticked, and the given lines as its details.
func SignOff(details ...string) string {
	form := strings.Split(Files()[Checklist], "```\n")[1]
	return strings.NewReplacer("[ ]", "[x]", "Reasons and links go here.", strings.Join(details, "\n- ")).Replace(form)
}
