package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Include is another script that a script sources.
type Include struct {
	Line int
	// Written is the path as in the script. If it starts at the script's own
	// folder, as in $(dirname "$0")/a.sh, Relative is the rest. Otherwise Relative is "".
	Written, Relative string
	// Optional is set when the script tests for the file, or writes it.
	Optional bool
}

func (c Call) sources() bool { return c.Name() == "source" || c.Name() == "." }

// target returns the word that names what a call sources or runs. It is empty if there is none.
func (c Call) target() Word {
	words := c.Words
	if c.sources() || c.Name() == "bash" || c.Name() == "sh" {
		words = words[1:]
	}
	return cmp.Or(group.Filter(words, func(word Word) bool { return !strings.HasPrefix(word.Text, "-") })...)
}

var scriptName = lazy.Regexp(`(\.\./)?[\w.+-]+\.sh\b`)

// findSiblings returns the file names of the scripts that this script may source or run,
// except those in the parent folder. Unlike Includes, it tries every value of a variable.
func (s *Script) findSiblings() []string {
	var names []string
	for _, word := range s.assigned.withValues(group.Map(s.Calls, Call.target)) {
		for _, match := range scriptName().FindAllStringSubmatch(word.Text, -1) {
			if match[1] == "" {
				names = append(names, match[0])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Includes returns the scripts that this one sources.
func (s *Script) Includes() []Include {
	sourcing := group.Filter(s.Calls, Call.sources)
	if len(sourcing) == 0 {
		return nil
	}
	optional := group.Set(testedOrWritten().FindAllSubmatch(s.source, -1), func(match [][]byte) string {
		return path.Base(s.expandLeadingVariable(strings.ReplaceAll(string(match[1]), `"`, "")))
	})
	var includes []Include
	for _, call := range sourcing {
		if written := s.expandLeadingVariable(call.target().Text); written != "" {
			includes = append(includes, Include{call.Line, written, relativePath(written), optional[path.Base(written)]})
		}
	}
	return includes
}

const (
	ownPath   = `\$(?:0|BASH_SOURCE|\{(?:0|BASH_SOURCE(?:\[0\])?(?::-\$0)?)\})`
	ownFolder = `(?:\$\(dirname (?:-- )?(?:` + ownPath + `|\$\((?:realpath|readlink -f) ` + ownPath + `\))\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\})`
)

var (
	fromOwnFolder   = lazy.Regexp(`^(?:` + ownFolder + `|\$\( ?cd (?:-- )?` + ownFolder + `([\w./-]*)[ &>/\w]*(?:&&|;) pwd(?: -P)? ?\))(/[\w./+-]+)$`)
	leadingVariable = lazy.Regexp(`^\$(?:(\w+)|\{(\w+)\})`)
	testedOrWritten = lazy.Regexp(`(?: -[efrs] |> ?)((?:"?\$\([^()\n]*\))?[^\s;\]]+)`)
)

// expandLeadingVariable replaces the variable that a path starts with, if it has only one value.
func (s *Script) expandLeadingVariable(text string) string {
	const maxSteps, maxPathBytes = 4, 1024
	for range maxSteps {
		match := leadingVariable().FindStringSubmatch(text)
		if match == nil {
			break
		}
		values := s.assigned[match[1]+match[2]]
		if len(values) != 1 || len(values[0].Text) > maxPathBytes {
			break
		}
		text = values[0].Text + text[len(match[0]):]
	}
	return text
}

func relativePath(written string) string {
	match := fromOwnFolder().FindStringSubmatch(strings.ReplaceAll(written, `"`, ""))
	if match == nil {
		return ""
	}
	return path.Clean("." + match[1] + match[2])
}
