package change

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Side is the base or the head of a change.
type Side struct {
	Tree
	config.Layout
	Matrix *matrix.Matrix
	Files  *matrix.Files

	masters []*File // in the order of Layout.Masters
}

// Side locates a commit's files. Matrix is left nil, as Load sets it.
func (t Tree) Side(paths config.Paths) *Side {
	layout := paths.Locate(t.Commit)
	return &Side{Tree: t, Layout: layout, Files: matrix.NewFiles(layout.Root, t.Paths()), masters: make([]*File, len(layout.Masters))}
}

// ReadMasters is for a side that is not part of a Change. It returns the masters that parse.
func (s *Side) ReadMasters() []*matrix.Master {
	s.masters = group.Map(s.Masters, s.parseMaster)
	return mastersOf(s.masters)
}

func mastersOf(files []*File) []*matrix.Master {
	masters := group.Map(files, func(file *File) *matrix.Master { return file.master })
	return group.Filter(masters, func(master *matrix.Master) bool { return master != nil })
}

// Master returns the master at a path or, failing that, the master with the same file name. Without either, it returns "" and an empty file.
func (s *Side) Master(file string) (string, *File) {
	at := slices.Index(s.Masters, file)
	if at < 0 {
		at = slices.IndexFunc(s.Masters, func(own string) bool { return path.Base(own) == path.Base(file) })
	}
	if at < 0 {
		return "", &File{}
	}
	return s.Masters[at], s.masters[at]
}

// Definitions returns the configs of all masters. Unlike Matrix.Configs, it keeps both configs if two masters define the same key.
func (s *Side) Definitions() []*matrix.Config {
	return group.FlatMap(mastersOf(s.masters), func(master *matrix.Master) []*matrix.Config { return master.Configs })
}

// InBenchmarks reports whether a path is under benchmarks/.
func (s *Side) InBenchmarks(file string) bool {
	return strings.HasPrefix(file, path.Join(s.Root, "benchmarks")+"/")
}

// Script parses a shell script. If it is too large, PastLimit is set.
func (t Tree) Script(file string) *shell.Script {
	return t.reader.scripts.Get(t.BlobID(file), func() *shell.Script {
		source, err := t.read(file, nil)
		script := shell.ParseScript(source)
		script.PastLimit = script.PastLimit || errors.Is(err, repo.ErrTooLarge)
		return script
	})
}

// RequiredScript is Head.Script, but fails the review if the script is too large.
func (c *Change) RequiredScript(file string) *shell.Script {
	script := c.Head.Script(file)
	if script.PastLimit {
		c.Head.reader.stop(file, "The script is past the limit of 256 KiB, or of 100 levels of nesting. Split it.")
	}
	return script
}

// Scripts returns a row's launch script, followed by the scripts in the same folder that it sources or runs.
func (s *Side) Scripts(row *matrix.Row) []string {
	if len(row.Recipes()) > 0 {
		return nil
	}
	return s.follow(s.Files.Of(row), func(script string) []string {
		siblings := group.Map(s.Script(script).SiblingsInvoked(), func(name string) string { return path.Join(path.Dir(script), name) })
		s.reader.spend(script, len(siblings)*comparisonBytes)
		return group.Filter(siblings, s.Has)
	})
}

// FilesRun returns the files that a row runs: its recipes and their shared blocks, or else its scripts.
func (s *Side) FilesRun(row *matrix.Row) []string {
	return slices.Concat(s.RecipeFiles(row), s.Scripts(row), s.Files.MultiNodeScripts(row))
}

// prefetch parses the recipes and launch scripts of some points in parallel.
func (s *Side) prefetch(points []matrix.Point) {
	rows := matrix.RowsOf(points)
	ReadEach(group.Unique(group.FlatMap(rows, s.RecipeFiles), group.Self), s.YAML)
	withoutRecipe := group.Filter(rows, func(row *matrix.Row) bool { return len(row.Recipes()) == 0 })
	ReadEach(group.Unique(group.FlatMap(withoutRecipe, s.Files.Of), group.Self), s.Script)
}

func (s *Side) blobIDs(files []string) []string {
	return slices.Sorted(slices.Values(group.Map(files, s.BlobID)))
}

// VariablesFor returns the variables that a script starts with: the point's settings, as
// the workflow names them. The variables that the row's other scripts assign are unknown.
func (s *Side) VariablesFor(point matrix.Point, file string, rowScripts []string) map[string]shell.Word {
	variables := map[string]shell.Word{}
	for _, other := range rowScripts {
		if other != file {
			s.Script(other).MarkAssigned(variables)
		}
	}
	for name, value := range map[string]string{
		"CONC": strconv.Itoa(point.Conc), "EP_SIZE": "1", "PP_SIZE": "1", "DCP_SIZE": "1", "PCP_SIZE": "1", "DP_ATTENTION": "false",
		"SPEC_DECODING": "none", "KV_OFFLOADING": "none", "KV_OFFLOAD_BACKEND": "", "EVAL_ONLY": "false",
	} {
		variables[name] = shell.Word{Text: value}
	}
	renamed := map[string]string{"ep": "EP_SIZE", "pp": "PP_SIZE", "dp-attn": "DP_ATTENTION"}
	for _, setting := range point.Row.Settings.Fields() {
		name := cmp.Or(renamed[setting.Key], strings.ToUpper(strings.ReplaceAll(setting.Key, "-", "_")))
		// For a mapping like {name: lmcache, version: 2}, the variable holds the name.
		if value := cmp.Or(setting.Value.Get("name"), setting.Value); value.True() {
			variables[name] = shell.Word{Text: "true"}
		} else if value.IsScalar() {
			variables[name] = shell.Word{Text: value.Str()}
		}
	}
	return variables
}
