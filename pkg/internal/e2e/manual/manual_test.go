// Package manual tests the manual's links and size, and generates the pages of the settings and the API.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const top = "../../../../"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(top + file)
	must(t, err)
	return string(content)
}

// filesUnder lists a folder's files, without test data and pictures.
func filesUnder(t *testing.T, folders ...string) (files []string) {
	t.Helper()
	for _, folder := range folders {
		must(t, fs.WalkDir(os.DirFS(top), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/testdata/") && path.Ext(name) != ".png" {
				files = append(files, name)
			}
			return err
		}))
	}
	return files
}

var (
	codeBlock    = regexp.MustCompile("(?s)```.*?```")
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`)
	// Outside the manual, a page is named from the repository's top. The users' own files in docs/ have other forms.
	pageName = regexp.MustCompile(`\bdocs/(?:(?:guides|reference)/)?[a-z][a-z.-]*\.(?:md|json|yaml)(?:#[\w-]+)?`)
)

// checkLink reports a missing file, or an anchor that GitHub would not make from one of the file's headings.
func checkLink(t *testing.T, from, target string) {
	t.Helper()
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := os.Stat(top + file); err != nil {
		t.Errorf("%s links to %s, which does not exist", from, file)
		return
	}
	isAnchor := func(match []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, file), ""), -1), isAnchor) {
		t.Errorf("%s links to %s, and there is no such heading", from, target)
	}
}

func TestEveryLinkHasItsTarget(t *testing.T) {
	for _, page := range filesUnder(t, "README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs") {
		for _, link := range markdownLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, page), ""), -1) {
			if strings.HasPrefix(link[1], "#") {
				checkLink(t, page, page+link[1])
			} else {
				checkLink(t, page, path.Join(path.Dir(page), link[1]))
			}
		}
	}
	for _, file := range filesUnder(t, ".ci", ".github", ".golangci.yml", "Dockerfile", "cmd", "deploy", "matrix", "pkg", "webhook") {
		if !strings.HasSuffix(file, "_test.go") {
			for _, target := range pageName.FindAllString(read(t, file), -1) {
				checkLink(t, file, target)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range filesUnder(t, "docs") {
		if path.Ext(page) == ".md" && !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

func TestTheWrittenPagesAreShort(t *testing.T) {
	const maxBytes = 85_000
	size := 0
	for _, page := range filesUnder(t, "docs") {
		if text := read(t, page); path.Ext(page) == ".md" && !strings.Contains(text, "\n> Generated from ") {
			size += len(text)
		}
	}
	if size > maxBytes {
		t.Errorf("the written pages have %d bytes, and may have %d; leave edge cases to tests and messages", size, maxBytes)
	}
}

func TestEveryMetricIsInTheManual(t *testing.T) {
	guide, metrics := read(t, "docs/guides/run-the-server.md"), 0
	name := regexp.MustCompile(`"sweepgate_(\w+)"`)
	for _, file := range filesUnder(t, "pkg/internal/adapter/metrics") {
		for _, match := range name.FindAllStringSubmatch(read(t, file), -1) {
			if metrics++; !strings.Contains(guide, "`"+match[1]+"`") {
				t.Errorf("the manual lacks the metric %s", match[0])
			}
		}
	}
	if metrics == 0 {
		t.Error("the pattern finds no metric at all")
	}
}
