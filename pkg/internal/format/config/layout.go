package config

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	changelogName   = "perf-changelog.yaml"
	entryFolderName = "perf-changelog"
)

// Paths say where the files are, from the repository's top. What is left empty
// is found anew at each commit.
type Paths struct {
	Root      string
	Changelog string
	Masters   []string // patterns, as for path.Match
	Runners   string
	Checklist string
}

func (d *decoder) paths(section yamlx.Pair, into *Paths) {
	d.section(section, fields{
		"root":      func(p yamlx.Pair) { into.Root = d.path(p) },
		"changelog": func(p yamlx.Pair) { into.Changelog = d.path(p) },
		"masters":   func(p yamlx.Pair) { into.Masters = each(p, d.path) },
		"runners":   func(p yamlx.Pair) { into.Runners = d.path(p) },
		"checklist": func(p yamlx.Pair) { into.Checklist = d.path(p) },
	})
}

func (d *decoder) path(p yamlx.Pair) string {
	clean := path.Clean(d.name(p))
	if _, err := path.Match(clean, ""); err != nil || path.IsAbs(clean) || strings.HasPrefix(clean+"/", "../") {
		d.wrong(p, "a path from the repository's top, such as `configs/runners.yaml`")
	}
	return clean
}

// Layout is where the files are at one commit. A file that is not there is "".
type Layout struct {
	Root      string // "" for the repository's top
	Changelog string
	Masters   []string
	Runners   string
	Checklist string
	// EntryFolder holds one entry file for each pull request.
	EntryFolder string
}

// Locate finds the files in a commit.
func (p Paths) Locate(commit *repo.Commit) Layout {
	existing := func(file string) string {
		if commit.Has(file) {
			return file
		}
		return ""
	}
	root := p.root(commit)
	layout := Layout{
		Root:      root,
		Changelog: existing(p.ChangelogUnder(root)),
		Checklist: existing(cmp.Or(p.Checklist, path.Join(root, "docs/PR_REVIEW_CHECKLIST.md"))),
	}
	folder := path.Join(root, entryFolderName)
	if at, _ := slices.BinarySearch(commit.Paths(), folder+"/"); at < len(commit.Paths()) && strings.HasPrefix(commit.Paths()[at], folder+"/") {
		layout.EntryFolder = folder
	}
	if len(p.Masters) > 0 {
		layout.Masters = matching(commit, p.Masters)
	} else if masters := mastersIn(commit, path.Join(root, "configs")); len(masters) > 0 {
		layout.Masters = masters
	} else {
		layout.Masters = mastersIn(commit, ".github/configs")
	}
	runners := p.Runners
	if runners == "" && len(layout.Masters) > 0 {
		runners = path.Join(path.Dir(layout.Masters[0]), "runners.yaml")
	}
	layout.Runners = existing(runners)
	return layout
}

// ChangelogUnder returns where the changelog belongs for a Layout's root, whether or not it is there.
func (p Paths) ChangelogUnder(root string) string {
	return cmp.Or(p.Changelog, path.Join(root, changelogName))
}

// root returns the changelog's folder. If there are several changelogs, it takes the first that has masters
// beside it, so that a stray copy does not move the root. A changelog one level down comes before one at the top.
func (p Paths) root(commit *repo.Commit) string {
	var roots []string
	switch {
	case p.Root != "":
		roots = append(roots, p.Root)
	case p.Changelog != "":
		roots = append(roots, path.Dir(p.Changelog))
	default:
		for _, file := range commit.Paths() {
			folder, name, _ := strings.Cut(file, "/")
			holdsEntries := name == changelogName || strings.HasPrefix(name, entryFolderName+"/")
			if holdsEntries && !slices.Contains(roots, folder) {
				roots = append(roots, folder)
			}
		}
		if commit.Has(changelogName) || len(roots) == 0 {
			roots = append(roots, ".")
		}
	}
	at := slices.IndexFunc(roots, func(root string) bool { return len(mastersIn(commit, path.Join(root, "configs"))) > 0 })
	if root := roots[max(at, 0)]; root != "." {
		return root
	}
	return ""
}

func mastersIn(commit *repo.Commit, folder string) []string {
	return group.Filter(commit.Paths(), func(file string) bool { return strings.HasSuffix(file, "-master.yaml") && path.Dir(file) == folder })
}

func matching(commit *repo.Commit, patterns []string) []string {
	return group.Filter(commit.Paths(), func(file string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, file) // patterns were checked when read
			return matches
		})
	})
}
