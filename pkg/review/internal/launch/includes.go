package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Include is another script that a script sources or runs.
type Include struct {
	Line    int
	Sourced bool
	// Written is the path as it stands, and Beside the same from the script's
	// own folder, or "" if it does not start there.
	Written, Beside string
	// Optional is set when the script tests for the file, or makes it.
	Optional bool
}

// Includes returns the scripts that this one sources or runs.
func (s *Script) Includes() []Include {
	var includes []Include
	for _, call := range s.Calls {
		words := call.Words
		sourced := call.Name() == "source" || call.Name() == "."
		if sourced || call.Name() == "bash" || call.Name() == "sh" {
			words = slices.DeleteFunc(slices.Clone(words[1:]), func(word Word) bool { return strings.HasPrefix(word.Text, "-") })
		}
		if len(words) == 0 {
			continue
		}
		if written := s.expandHead(words[0].Text); sourced || strings.HasSuffix(written, ".sh") {
			includes = append(includes, Include{Line: call.Line, Sourced: sourced, Written: written, Beside: beside(written)})
		}
	}
	if len(includes) > 0 {
		optional := map[string]bool{}
		for _, match := range testedOrWritten.FindAllSubmatch(s.source, -1) {
			optional[path.Base(s.expandHead(strings.ReplaceAll(string(match[1]), `"`, "")))] = true
		}
		for i := range includes {
			includes[i].Optional = optional[path.Base(includes[i].Written)]
		}
	}
	return includes
}

const (
	ownPath   = `\$(?:0|BASH_SOURCE|\{(?:0|BASH_SOURCE(?:\[0\])?(?::-\$0)?)\})`
	ownFolder = `(?:\$\(dirname (?:-- )?(?:` + ownPath + `|\$\((?:realpath|readlink -f) ` + ownPath + `\))\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\})`
)

var (
	fromOwnFolder   = regexp.MustCompile(`^(?:` + ownFolder + `|\$\( ?cd (?:-- )?` + ownFolder + `([\w./-]*)[ &>/\w]*(?:&&|;) pwd(?: -P)? ?\))(/[\w./+-]+)$`)
	leadingVariable = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)\})`)
	testedOrWritten = regexp.MustCompile(`(?: -[efrs] |> ?)((?:"?\$\([^()\n]*\))?[^\s;\]]+)`)
)

// expandHead replaces the variable that a path starts with, if it has only one value.
func (s *Script) expandHead(text string) string {
	const maxSteps, maxPathBytes = 4, 1024
	for range maxSteps {
		match := leadingVariable.FindStringSubmatch(text)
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

func beside(written string) string {
	match := fromOwnFolder.FindStringSubmatch(strings.ReplaceAll(written, `"`, ""))
	if match == nil {
		return ""
	}
	return path.Clean("." + match[1] + match[2])
}
